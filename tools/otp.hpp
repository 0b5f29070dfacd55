// Finds an installed Erlang/OTP, without running it.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "vm/code/library.hpp"

namespace joist {

struct OtpInstall {
    Otp facts;
    std::vector<std::filesystem::path> folders;  // of its modules, stdlib's first
};

// `root` is what its code:root_dir() gives. Empty if there is no OTP there.
std::optional<OtpInstall> otp_at(const std::filesystem::path& root);

// That of the first `erl` on PATH.
std::optional<OtpInstall> otp_on_path();

}  // namespace joist
