// Which file holds a module. Any thread may use it, and none waits while another looks at folders.
#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "tools/runtime/otp.hpp"

namespace joist {

class ModuleSearch {
public:
    using Path = std::filesystem::path;

    // Throws std::runtime_error if `otp_root` is given and holds no OTP. Without it, the search
    // knows of no OTP until use_installed_otp().
    ModuleSearch(std::vector<Path> folders, const std::optional<Path>& otp_root);

    // From now on, the OTP of `erl` is sought once a module is in none of the folders. This must be
    // called before a second thread uses the search.
    void use_installed_otp();
    bool uses_installed_otp() const { return uses_installed_otp_; }
    // Whether the file is in one of OTP's folders. It is only for the time before a program runs.
    bool is_in_otp(const Path& file) const;
    // As OtpInstall::folders, and empty unless otp() has found one.
    const std::vector<Path>& otp_folders() const { return otp_folders_; }

    // Looks in each folder for NAME.jasm, NAME.jbc and then NAME.beam. A module that OTP's own
    // folders lack is not sought in them again until the path changes, since `erl` too takes those
    // folders to be fixed. Every other folder is looked at each time.
    std::optional<Path> find(std::string_view module);
    // Looks for a file of that name in the folders that are not OTP's.
    std::optional<Path> find_own_file(const std::string& name);

    // The search path, with OTP's folders.
    std::vector<Path> folders();
    void set_folders(const std::vector<Path>& folders);
    const std::optional<Otp>& otp();

private:
    struct Folder {
        Path path;
        bool is_of_otp;
    };
    using Folders = std::shared_ptr<const std::vector<Folder>>;

    void add_otp(std::optional<OtpInstall> install);
    Folders current_folders();

    bool uses_installed_otp_;
    // `otp_` and `otp_folders_` are set once, under this flag.
    std::once_flag otp_sought_;
    std::optional<Otp> otp_;
    std::vector<Path> otp_folders_;
    std::mutex mutex_;
    Folders folders_;
    std::set<std::string, std::less<>> missing_from_otp_;
};

}  // namespace joist
