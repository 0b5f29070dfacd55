#include "tools/module_search.hpp"

#include <fmt/core.h>

namespace joist {

ModuleSearch::ModuleSearch(std::vector<Path> folders, const std::optional<Path>& otp_root)
    : folders_(std::move(folders)) {
    if (!otp_root) return;
    add_otp(otp_at(*otp_root));
    if (otp_) return;
    throw std::runtime_error(fmt::format(
        "there is no Erlang/OTP in {}: it has no lib/stdlib-*. Give --otp the folder that "
        "`erl -noshell -eval 'io:put_chars(code:root_dir()), halt().'` prints",
        otp_root->string()));
}

void ModuleSearch::add_otp(std::optional<OtpInstall> install) {
    has_sought_otp_ = true;
    if (!install) return;
    otp_ = install->facts;
    folders_.insert(folders_.end(), install->folders.begin(), install->folders.end());
}

const std::optional<Otp>& ModuleSearch::otp() {
    if (!has_sought_otp_) add_otp(otp_on_path());
    return otp_;
}

const std::vector<ModuleSearch::Path>& ModuleSearch::folders() {
    otp();
    return folders_;
}

void ModuleSearch::set_folders(std::vector<Path> folders) {
    otp();
    folders_ = std::move(folders);
}

std::optional<ModuleSearch::Path> ModuleSearch::find(std::string_view module) {
    if (module.find_first_of(std::string_view("/\0", 2)) != std::string_view::npos)
        return std::nullopt;
    for (std::size_t i = 0; i < folders_.size() || i < folders().size(); ++i) {
        for (const char* extension : {".jasm", ".jbc", ".beam"}) {
            Path path = folders_[i] / (std::string(module) + extension);
            std::error_code ignored;
            if (std::filesystem::is_regular_file(path, ignored)) return path;
        }
    }
    return std::nullopt;
}

}  // namespace joist
