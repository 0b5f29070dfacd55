#include "tools/module_loader.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "loader/linker.hpp"
#include "vm/natives/catalogue.hpp"
#include "vm/term/print.hpp"

namespace joist {
namespace {

namespace fs = std::filesystem;
using assembler::Severity;

std::string name_of(const Image::Import& function) {
    return fmt::format("{}:{}/{}", to_string(function.module), to_string(function.name),
                       function.arity);
}

std::string suggest(const Image::Import& wanted, const std::vector<Image::Import>& exports) {
    std::vector<std::string> names;
    for (const Image::Import& exported : exports) {
        if (exported.name == wanted.name) return name_of(exported) + " exists";
        names.push_back(name_of(exported));
    }
    const std::optional<std::string> nearest = assembler::nearest(name_of(wanted), names);
    return nearest ? fmt::format("did you mean {}?", *nearest) : "";
}

}  // namespace

std::optional<Term> ModuleLoader::load_files(const std::vector<fs::path>& paths) {
    const std::lock_guard lock(mutex_);
    const bool all_opened = open_named(paths);
    const Term first = all_opened ? opened_.front().verified.image().name : Term::none();
    return link_opened() && all_opened ? std::optional(first) : std::nullopt;
}

bool ModuleLoader::check_files(const std::vector<fs::path>& paths) {
    is_checking_ = true;
    return load_files(paths).has_value();
}

void ModuleLoader::load_on_first_use(Term name) {
    const std::lock_guard lock(mutex_);
    if (seek(name)) link_opened();
}

bool ModuleLoader::open_named(const std::vector<fs::path>& paths) {
    bool all_opened = true;
    auto next_folder = folders_.begin();
    for (const fs::path& path : paths) {
        next_folder = folders_.insert(next_folder, path.parent_path()) + 1;
        if (open(path, std::nullopt)) continue;
        all_opened = false;
        // Its errors have been reported, and should not be again on behalf of its callers.
        broken_.insert(path.stem().string());
    }
    return all_opened;
}

bool ModuleLoader::open(const fs::path& path, std::optional<Term> expected) {
    std::optional<ImageFile> file = open_image(path, atoms_);
    if (!file) return false;
    const Image& image = file->verified.image();
    if (expected && image.name != *expected) {
        report_error(fmt::format("{} holds the module {}, not {}", path.string(),
                                 to_string(image.name), to_string(*expected)));
        return false;
    }
    const auto [position, is_new] = known_.try_emplace(atom_text(image.name), Known{path, {}});
    if (!is_new && !is_checking_) {
        report_error(fmt::format("the module {} is in both {} and {}", to_string(image.name),
                                 position->second.path.string(), path.string()));
        return false;
    }
    for (const std::uint32_t index : image.exports) {
        const Image::Function& function = image.functions[index];
        position->second.exports.push_back({image.name, function.name, function.arity});
    }
    spdlog::debug("module {} is {}", atom_text(image.name), path.string());
    opened_.push_back(std::move(*file));
    return true;
}

// Whether the module has been opened, now or before.
bool ModuleLoader::seek(Term name) {
    const std::string_view text = atom_text(name);
    if (known_.contains(text)) return true;
    const bool names_a_file =
        text.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
    if (broken_.contains(text) || !names_a_file) return false;
    for (const fs::path& folder : folders_) {
        for (const char* extension : {".jasm", ".jbc"}) {
            const fs::path path = folder / (std::string(text) + extension);
            std::error_code ignored;
            if (!fs::is_regular_file(path, ignored)) continue;
            if (open(path, name)) return true;
            broken_.emplace(text);
            return false;
        }
    }
    return false;
}

bool ModuleLoader::check_import(const ImageFile& file, std::uint32_t index) {
    const Image::Import& import = file.verified.image().imports[index];
    const std::string_view module = atom_text(import.module);
    if (find_native(module, atom_text(import.name), import.arity) != nullptr) return true;
    if (seek(import.module)) {
        const std::vector<Image::Import>& exports = known_.at(module).exports;
        if (std::ranges::find(exports, import) != exports.end()) return true;
        report_import(file, index, Severity::error,
                      fmt::format("{} is not exported by {}", name_of(import),
                                  known_.at(module).path.string()),
                      suggest(import, exports));
        return false;
    }
    if (broken_.contains(module)) return false;
    report_import(file, index, is_checking_ ? Severity::warning : Severity::error,
                  fmt::format("unknown function {}: it is not a native, and no module {} was found",
                              name_of(import), to_string(import.module)),
                  "name the module's file too, or give its folder with -L");
    return is_checking_;
}

// A module that a running program found is linked even if something that it imports is missing:
// that has been reported, and calling it raises `undef`.
bool ModuleLoader::link_opened() {
    bool all_is_well = true;
    // NOLINTNEXTLINE(modernize-loop-convert): checking an import may open another file
    for (std::size_t i = 0; i < opened_.size(); ++i) {
        for (std::uint32_t import = 0; import < opened_[i].verified.image().imports.size();
             ++import) {
            all_is_well &= check_import(opened_[i], import);
        }
    }
    for (ImageFile& file : std::exchange(opened_, {})) {
        try {
            code_.add(link(std::move(file.verified), code_));
        } catch (const LinkError& error) {
            report_error(fmt::format("cannot link {}: {}", file.path.string(), error.what()));
            all_is_well = false;
        }
    }
    return all_is_well;
}

}  // namespace joist
