#include "tools/runtime/module_search.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace joist {
namespace {

// A program may ask for any number of names, so the record of them starts afresh at this size.
constexpr std::size_t most_missing_names = 4096;

bool is_file_name(std::string_view name) {
    return name.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
}

// Clears `is_certain` if a file could not be examined, and so may be there after all.
std::optional<std::filesystem::path> module_file_in(const std::filesystem::path& folder,
                                                    std::string_view module, bool& is_certain) {
    for (const char* extension : {".jasm", ".jbc", ".beam"}) {
        std::filesystem::path path = folder / (std::string(module) + extension);
        std::error_code ignored;
        const std::filesystem::file_status status = std::filesystem::status(path, ignored);
        if (std::filesystem::is_regular_file(status)) return path;
        is_certain &= std::filesystem::status_known(status);
    }
    return std::nullopt;
}

}  // namespace

ModuleSearch::ModuleSearch(std::vector<Path> folders, const std::optional<Path>& otp_root)
    : uses_installed_otp_(otp_root.has_value()) {
    std::vector<Folder> own;
    for (Path& folder : folders) own.push_back({std::move(folder), false});
    folders_ = std::make_shared<const std::vector<Folder>>(std::move(own));
    if (!otp_root) return;
    std::call_once(otp_sought_, [&] { add_otp(otp_at(*otp_root)); });
    if (otp_) return;
    throw std::runtime_error(fmt::format(
        "there is no Erlang/OTP in {}: it has no lib/stdlib-*. Give --otp the folder that "
        "`erl -noshell -eval 'io:put_chars(code:root_dir()), halt().'` prints",
        otp_root->string()));
}

void ModuleSearch::use_installed_otp() {
    uses_installed_otp_ = true;
    missing_from_otp_.clear();
}

bool ModuleSearch::is_in_otp(const Path& file) const {
    return std::ranges::count(otp_folders_, file.parent_path()) != 0;
}

void ModuleSearch::add_otp(std::optional<OtpInstall> install) {
    if (!install) return;
    otp_ = install->facts;
    otp_folders_ = std::move(install->folders);
    const std::lock_guard lock(mutex_);
    std::vector<Folder> all = *folders_;
    for (const Path& folder : otp_folders_) all.push_back({folder, true});
    folders_ = std::make_shared<const std::vector<Folder>>(std::move(all));
}

const std::optional<Otp>& ModuleSearch::otp() {
    if (uses_installed_otp_) std::call_once(otp_sought_, [this] { add_otp(otp_on_path()); });
    return otp_;
}

ModuleSearch::Folders ModuleSearch::current_folders() {
    const std::lock_guard lock(mutex_);
    return folders_;
}

std::vector<ModuleSearch::Path> ModuleSearch::folders() {
    otp();
    const Folders folders = current_folders();
    std::vector<Path> paths;
    for (const Folder& folder : *folders) paths.push_back(folder.path);
    return paths;
}

void ModuleSearch::set_folders(const std::vector<Path>& folders) {
    otp();
    std::vector<Folder> all;
    for (const Path& folder : folders)
        all.push_back({folder, std::ranges::count(otp_folders_, folder) != 0});
    const std::lock_guard lock(mutex_);
    folders_ = std::make_shared<const std::vector<Folder>>(std::move(all));
    missing_from_otp_.clear();
}

std::optional<ModuleSearch::Path> ModuleSearch::find(std::string_view module) {
    if (!is_file_name(module)) return std::nullopt;
    std::unique_lock lock(mutex_);
    const Folders folders = folders_;
    const bool skips_otp = missing_from_otp_.contains(module);
    lock.unlock();

    bool is_certain = true;
    for (const Folder& folder : *folders) {
        if (folder.is_of_otp && skips_otp) continue;
        if (auto path = module_file_in(folder.path, module, is_certain)) return path;
    }
    otp();
    lock.lock();
    if (folders_ != folders) {  // OTP has just been found, or the path has been set
        lock.unlock();
        return find(module);
    }
    if (missing_from_otp_.size() == most_missing_names) missing_from_otp_.clear();
    if (is_certain) missing_from_otp_.emplace(module);
    return std::nullopt;
}

std::optional<ModuleSearch::Path> ModuleSearch::find_own_file(const std::string& name) {
    if (!is_file_name(name)) return std::nullopt;
    const Folders folders = current_folders();
    for (const Folder& folder : *folders) {
        std::error_code ignored;
        if (!folder.is_of_otp && std::filesystem::is_regular_file(folder.path / name, ignored))
            return folder.path / name;
    }
    return std::nullopt;
}

}  // namespace joist
