// Adds the modules of a bundle to a batch, and keeps its other files for when they are wanted.
#include <fmt/format.h>

#include "tools/runtime/module_batch.hpp"

namespace joist {

std::optional<Term> ModuleLoader::Batch::add_bundle(const std::filesystem::path& path,
                                                    std::string_view bytes,
                                                    std::optional<Term> expected) {
    std::optional<jbc::Bundle> opened = loader_.reader_.bundle_from(path, bytes);
    if (!opened) return std::nullopt;
    // All are read before any is added, so that a damaged bundle leaves no module behind.
    std::vector<ImageFile> files;
    for (const std::string& module : opened->modules) {
        std::optional<ImageFile> file = loader_.reader_.from_jbc(path, module, loader_.atoms_);
        if (!file) return std::nullopt;
        files.push_back(std::move(*file));
    }
    if (loader_.is_checking_ || loader_.is_bundling_) {
        if (!check_bundled_modules(path, opened->files)) return std::nullopt;
        if (opened->otp && !check_bundled_modules(path, opened->otp->files)) return std::nullopt;
    }
    const Term first = files.front().verified.image().name;
    for (ImageFile& file : files) {
        const std::optional<Term> name = add(std::move(file), std::exchange(expected, {}));
        if (!name) return std::nullopt;
        known_.at(atom_text(*name)).is_bundled = true;
    }
    for (const std::string& what : opened->otp_needs)
        otp_needs_.push_back({path, what, opened->otp.has_value()});
    if (opened->otp) bundled_otps_.push_back(std::move(*opened->otp));
    const std::lock_guard lock(loader_.mutex_);
    loader_.bundled_files_.merge(opened->files);
    return first;
}

// A program that runs checks these modules only as it calls them.
bool ModuleLoader::Batch::check_bundled_modules(const std::filesystem::path& path,
                                                const jbc::BundledFiles& files) {
    bool all_is_well = true;
    for (const auto& [name, bytes] : files) {
        if (!name.ends_with(".beam") && !name.ends_with(".jbc")) continue;
        const std::string place = fmt::format("{}: {}", path.string(), name);
        all_is_well &= loader_.reader_.from_bytecode(place, bytes, loader_.atoms_).has_value();
    }
    return all_is_well;
}

}  // namespace joist
