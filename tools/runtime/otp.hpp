// Finds an installed Erlang/OTP. Any thread may call these.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "vm/code/library.hpp"

namespace joist {

struct OtpInstall {
    Otp facts;
    // The `ebin` folders of the newest version of each application, with stdlib's and kernel's
    // first.
    std::vector<std::filesystem::path> folders;
};

// `root` is what its code:root_dir() gives. Empty if there is no OTP there.
std::optional<OtpInstall> otp_at(const std::filesystem::path& root);

// The install of the first `erl` on PATH that leads to one. An `erl` that lies outside any install,
// such as the shim of a version manager, is run and asked.
std::optional<OtpInstall> otp_on_path();

}  // namespace joist
