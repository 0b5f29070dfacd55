#include "tools/module_loader.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "loader/linker.hpp"
#include "ports/system/descriptor.hpp"
#include "tools/load/natives/natives.hpp"
#include "tools/stand_ins.hpp"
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

std::vector<Image::Import> exports_of(const Image& image) {
    std::vector<Image::Import> exports;
    for (const std::uint32_t index : image.exports)
        exports.push_back({image.name, image.functions[index].name, image.functions[index].arity});
    return exports;
}

std::vector<fs::path> folders_of(const Sources& sources) {
    std::vector<fs::path> folders;
    for (const fs::path& file : sources.files) {
        const fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
        if (std::ranges::count(folders, folder) == 0) folders.push_back(folder);
    }
    folders.insert(folders.end(), sources.libraries.begin(), sources.libraries.end());
    return folders;
}

}  // namespace

ModuleLoader::ModuleLoader(AtomTable& atoms, CodeTable& code, const Sources& sources)
    : atoms_(atoms),
      code_(code),
      files_(sources.files),
      has_load_natives_(sources.has_load_natives),
      search_(folders_of(sources), sources.otp) {
    for (const fs::path& file : sources.plugins) plugins_.load(file, atoms, code);
}

std::optional<Term> ModuleLoader::load_files() {
    const std::lock_guard lock(mutex_);
    // A file that comes later is not to be found first on behalf of an earlier one.
    for (const fs::path& path : files_) opening_.insert(path.stem().string());
    std::vector<Term> names;
    for (const fs::path& path : files_) {
        if (add(open_alone(path), std::nullopt)) {
            names.push_back(opened_.back().verified.image().name);
        } else {
            // Its errors have been reported, and should not be again on behalf of its callers.
            broken_.insert(path.stem().string());
        }
    }
    opening_.clear();
    return link_opened() && names.size() == files_.size() ? std::optional(names.front())
                                                          : std::nullopt;
}

bool ModuleLoader::check_files() {
    is_checking_ = true;
    return load_files().has_value();
}

std::optional<ImageFile> ModuleLoader::open_alone(const fs::path& path) {
    return open_image(path, atoms_, [this](Term module, Term name, std::uint32_t arity) {
        return opening_.contains(atom_text(module)) || is_exported({module, name, arity});
    });
}

void ModuleLoader::load(Term module) {
    const std::lock_guard lock(mutex_);
    // It may have been deleted since.
    if (code_.state_of(module) == CodeTable::State::absent) known_.erase(atom_text(module));
    if (seek(module)) link_opened();
}

Term ModuleLoader::install(Term module, const std::string& file,
                           std::optional<std::string_view> bytes) {
    const std::lock_guard lock(mutex_);
    const std::string_view name = atom_text(module);
    if (is_built_in(name) || find_stand_in(name) != nullptr) return "sticky_directory"_atom;
    const std::optional<fs::path> path = bytes ? fs::path(file) : search_.find(name);
    if (!path) return "nofile"_atom;
    std::optional<ImageFile> opened =
        bytes ? open_bytecode(*path, *bytes, atoms_) : open_alone(*path);
    if (!opened || opened->verified.image().name != module) return "badfile"_atom;
    Known known{*path, exports_of(opened->verified.image()), false, bytes.has_value()};
    try {
        if (!code_.replace(link(std::move(opened->verified), code_))) return "not_purged"_atom;
    } catch (const LinkError&) {
        return "badfile"_atom;
    }
    known_[name] = std::move(known);
    if (const auto broken = broken_.find(name); broken != broken_.end()) broken_.erase(broken);
    link_opened();
    return "ok"_atom;
}

std::optional<std::string> ModuleLoader::locate(Term module) {
    const std::lock_guard lock(mutex_);
    const std::string_view name = atom_text(module);
    const auto known = known_.find(name);
    const bool is_loaded = known != known_.end() && code_.added(module) != nullptr;
    if (is_loaded && known->second.is_from_memory)
        return known->second.path.empty() ? "." : known->second.path.string();
    if (is_loaded)
        return known->second.is_stand_in
                   ? ""
                   : fs::absolute(known->second.path).lexically_normal().string();
    if (find_stand_in(name) != nullptr) return "";
    const std::optional<fs::path> path = search_.find(name);
    return path ? std::optional(path->string()) : std::nullopt;
}

std::string ModuleLoader::advice_on_missing() {
    return search_.otp()
               ? "name the module's file too, or give its folder with -L"
               : "name the module's file too, or give its folder with -L. If it is one of OTP's, "
                 "put `erl` on PATH or give --otp, since no Erlang/OTP was found";
}

std::string ModuleLoader::explain_missing(Term module) {
    const std::lock_guard lock(mutex_);
    const std::string_view name = atom_text(module);
    const auto known = known_.find(name);
    if (is_built_in(name) || (known != known_.end() && known->second.is_stand_in)) {
        return fmt::format("Joist's own module {} does not have that function", to_string(module));
    }
    if (known != known_.end() || broken_.contains(name)) return {};
    return fmt::format("no module {} was found: {}", to_string(module), advice_on_missing());
}

std::vector<std::string> ModuleLoader::path() {
    const std::lock_guard lock(mutex_);
    return {search_.folders().begin(), search_.folders().end()};
}

bool ModuleLoader::set_path(const std::vector<std::string>& folders) {
    const std::lock_guard lock(mutex_);
    const bool all_exist = std::ranges::all_of(folders, [this](const fs::path& folder) {
        std::error_code ignored;
        return std::ranges::count(search_.folders(), folder) != 0 ||
               fs::is_directory(folder, ignored);
    });
    if (all_exist) search_.set_folders({folders.begin(), folders.end()});
    return all_exist;
}

std::optional<Otp> ModuleLoader::otp() {
    const std::lock_guard lock(mutex_);
    return search_.otp();
}

bool ModuleLoader::add(std::optional<ImageFile> file, std::optional<Term> expected) {
    if (!file) return false;
    const fs::path& path = file->path;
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
    std::ranges::copy(exports_of(image), std::back_inserter(position->second.exports));
    spdlog::debug("module {} is {}", atom_text(image.name), path.string());
    opened_.push_back(std::move(*file));
    return true;
}

// Whether the module has been opened, now or before.
bool ModuleLoader::seek(Term name) {
    const std::string_view text = atom_text(name);
    if (known_.contains(text)) return true;
    if (broken_.contains(text) || is_built_in(text)) return false;
    const StandIn* stand_in = find_stand_in(text);
    // Otherwise a passing lack of descriptors would be remembered as a lack of the module.
    if (stand_in == nullptr && !Descriptor(dup(STDERR_FILENO)).is_open()) return false;
    const std::optional<fs::path> path =
        stand_in != nullptr ? fmt::format("{}.jasm", text) : search_.find(text);
    if (!path) return false;

    const auto opening = opening_.emplace(text).first;
    const auto anything = [](Term, Term, std::uint32_t) { return true; };
    const bool is_added =
        add(stand_in != nullptr ? open_source(*path, stand_in->source, atoms_, anything)
                                : open_alone(*path),
            name);
    opening_.erase(opening);
    if (!is_added) broken_.emplace(text);
    if (is_added) known_.at(text).is_stand_in = stand_in != nullptr;
    return is_added;
}

bool ModuleLoader::is_exported(const Image::Import& function) {
    const Export* entry = code_.find(function.module, function.name, function.arity);
    if (entry != nullptr && entry->native.load() != nullptr) return true;
    return seek(function.module) &&
           std::ranges::count(known_.at(atom_text(function.module)).exports, function) != 0;
}

bool ModuleLoader::check_import(const ImageFile& file, std::uint32_t index) {
    const Image::Import& import = file.verified.image().imports[index];
    const std::string_view module = atom_text(import.module);
    if (find_native(module, atom_text(import.name), import.arity) != nullptr) return true;
    const bool is_of_load_tests = load::is_native(module, atom_text(import.name), import.arity);
    if (is_of_load_tests && (has_load_natives_ || is_checking_ || file.verified.image().load_test))
        return true;
    if (is_exported(import)) return true;
    if (is_of_load_tests) {
        report_import(file, index, Severity::error, name_of(import) + " is only for load tests",
                      "declare a `.scenario`, and run it with `joist load`");
        return false;
    }
    if (known_.contains(module)) {
        const std::vector<Image::Import>& exports = known_.at(module).exports;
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
                  advice_on_missing());
    return is_checking_;
}

// A module that a running program found is linked even if something that it imports is missing:
// that has been reported, and calling it raises `undef`.
bool ModuleLoader::link_opened() {
    bool all_is_well = true;
    // NOLINTNEXTLINE(modernize-loop-convert): checking an import may open another file
    for (std::size_t i = 0; i < opened_.size(); ++i) {
        const Image& image = opened_[i].verified.image();
        if (image.erlang || known_.at(atom_text(image.name)).is_stand_in) continue;
        for (std::uint32_t import = 0; import < image.imports.size(); ++import) {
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
