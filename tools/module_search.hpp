// Which file holds a module. One thread at a time may use it.
#pragma once

#include "tools/otp.hpp"

namespace joist {

class ModuleSearch {
public:
    using Path = std::filesystem::path;

    // Throws std::runtime_error if `otp_root` is given and holds no OTP. Without it, that of `erl`
    // is sought once a module is in none of the folders.
    ModuleSearch(std::vector<Path> folders, const std::optional<Path>& otp_root);

    // In each folder, as NAME.jasm, NAME.jbc and then NAME.beam.
    std::optional<Path> find(std::string_view module);

    // With OTP's.
    const std::vector<Path>& folders();
    void set_folders(std::vector<Path> folders);
    const std::optional<Otp>& otp();

private:
    void add_otp(std::optional<OtpInstall> install);

    std::vector<Path> folders_;
    std::optional<Otp> otp_;
    bool has_sought_otp_ = false;
};

}  // namespace joist
