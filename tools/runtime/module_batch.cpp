#include "tools/runtime/module_batch.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "loader/linker.hpp"
#include "ports/system/descriptor.hpp"
#include "tools/text/files.hpp"
#include "vm/native_api/registry.hpp"
#include "vm/term/print.hpp"

namespace joist {
namespace {

namespace fs = std::filesystem;
using assembler::Severity;

std::size_t hash_of_file(const fs::path& path) {
    try {
        return std::hash<std::string>()(read_file(path));
    } catch (const std::runtime_error&) {
        return 0;
    }
}

}  // namespace

std::string suggest_export(const Image::Import& wanted, const std::vector<Image::Import>& exports) {
    std::vector<std::string> names;
    for (const Image::Import& exported : exports) {
        if (exported.name == wanted.name) return name_of(exported) + " exists";
        names.push_back(name_of(exported));
    }
    const std::optional<std::string> nearest = assembler::nearest(name_of(wanted), names);
    return nearest ? fmt::format("did you mean {}?", *nearest) : "";
}

std::string name_of(const Image::Import& function) {
    return fmt::format("{}:{}/{}", to_string(function.module), to_string(function.name),
                       function.arity);
}

std::vector<Image::Import> exports_of(const Image& image) {
    std::vector<Image::Import> exports;
    for (const std::uint32_t index : image.exports)
        exports.push_back({image.name, image.functions[index].name, image.functions[index].arity});
    return exports;
}

std::vector<Term> ModuleLoader::Batch::open_files(const std::vector<fs::path>& paths) {
    // A file that comes later is not to be found first on behalf of an earlier one.
    for (const fs::path& path : paths) opening_.insert(path.stem().string());
    std::vector<Term> names;
    for (const fs::path& path : paths) {
        if (const std::optional<Term> name = loader_.contents_
                                                 ? add_bytes(path, *loader_.contents_, std::nullopt)
                                                 : add_file(path, std::nullopt)) {
            names.push_back(*name);
        } else {
            // Its errors have been reported, and should not be again on behalf of its callers.
            broken_.insert(path.stem().string());
        }
    }
    opening_.clear();
    return names;
}

std::optional<ImageFile> ModuleLoader::Batch::open_alone(const Origin& origin) {
    if (origin.is_file()) return loader_.reader_.open(origin.path, loader_.atoms_, export_test());
    if (origin.source.empty())
        return loader_.reader_.from_bytecode(origin.path, origin.bytecode, loader_.atoms_);
    return loader_.reader_.from_source(origin.path, origin.source, loader_.atoms_,
                                       exports_anything);
}

std::optional<Term> ModuleLoader::Batch::add_file(const fs::path& path,
                                                  std::optional<Term> expected) {
    try {
        return add_bytes(path, loader_.reader_.read(path), expected);
    } catch (const std::runtime_error& error) {
        loader_.reader_.report_error(error.what());
    }
    return std::nullopt;
}

std::optional<Term> ModuleLoader::Batch::add_bytes(const fs::path& path, std::string_view bytes,
                                                   std::optional<Term> expected) {
    if (jbc::is_bundle(bytes)) return add_bundle(path, bytes, expected);
    // Only a file that the loader was given has no name expected of it.
    if (loader_.is_checking_ && !expected && ImageReader::is_source(path, bytes))
        return add(lint(path, bytes), expected);
    if (expected && ImageReader::is_beam(path, bytes) &&
        (defers_program() || loader_.search_.is_in_otp(path)))
        return add(loader_.reader_.outline(path, bytes, loader_.atoms_), *expected);
    return add(loader_.reader_.from_bytes(path, bytes, loader_.atoms_, export_test()), expected);
}

// Whether the functions of the program's own .beam files, when those are found and not named, can
// wait until they are called. A command that runs nothing is meant to check them.
bool ModuleLoader::Batch::defers_program() const {
    return !loader_.is_checking_ && !loader_.is_bundling_;
}

// The module of an extension may use the extension's language, which an outline lacks.
std::optional<Term> ModuleLoader::Batch::add_origin(const Origin& origin, Term expected) {
    if (origin.is_file()) return add_file(origin.path, expected);
    const bool is_of_extension =
        origin.is_builtin &&
        std::ranges::count(builtin_modules(), atom_text(expected), &BuiltinModule::name) == 0;
    const bool has_outline = origin.source.empty()
                                 ? ImageReader::is_beam(origin.path, origin.bytecode)
                                 : !is_of_extension;
    if (!has_outline || (origin.is_bundled && !defers_program()))
        return add(open_alone(origin), expected);
    const std::string_view bytes = origin.source.empty() ? origin.bytecode : origin.source;
    return add(loader_.reader_.outline(origin.path, bytes, loader_.atoms_), expected);
}

std::optional<Term> ModuleLoader::Batch::add(std::optional<ImageFile> file,
                                             std::optional<Term> expected) {
    if (!file || !note(file->path, file->verified.image(), expected)) return std::nullopt;
    return opened_.emplace_back(std::move(*file)).verified.image().name;
}

std::optional<Term> ModuleLoader::Batch::add(std::optional<OutlineFile> file, Term expected) {
    if (!file || !note(file->path, file->verified.image(), expected)) return std::nullopt;
    outlined_.push_back(std::move(*file));
    return expected;
}

bool ModuleLoader::Batch::note(const fs::path& path, const Image& image,
                               std::optional<Term> expected) {
    const Term name = image.name;
    if (expected && name != *expected) {
        loader_.reader_.report_error(fmt::format("{} holds the module {}, not {}", path.string(),
                                                 to_string(name), to_string(*expected)));
        return false;
    }
    const auto [position, is_new] = known_.try_emplace(atom_text(name), ModuleInfo{path, {}});
    if (!is_new && !loader_.is_checking_) {
        loader_.reader_.report_error(fmt::format("the module {} is in both {} and {}",
                                                 to_string(name), position->second.path.string(),
                                                 path.string()));
        return false;
    }
    std::ranges::copy(exports_of(image), std::back_inserter(position->second.exports));
    spdlog::debug("module {} is {}", atom_text(name), path.string());
    return true;
}

bool ModuleLoader::Batch::is_still_broken(std::string_view name, const fs::path& path) {
    std::unique_lock lock(loader_.mutex_);
    const auto found = loader_.broken_.find(name);
    if (found == loader_.broken_.end()) return false;
    const std::size_t reported = found->second;
    lock.unlock();
    return hash_of_file(path) == reported;
}

const ModuleLoader::ModuleInfo* ModuleLoader::Batch::find_or_open(Term name) {
    const std::string_view text = atom_text(name);
    if (known_.contains(text)) return &known_.at(text);
    if (broken_.contains(text) || is_native_module(text)) return nullptr;
    if (std::optional<ModuleInfo> loaded = loader_.known(name))
        return &(known_[text] = std::move(*loaded));
    // Otherwise a passing lack of descriptors would be remembered as a lack of OTP.
    const auto lacks_descriptors = [] { return !Descriptor(dup(STDERR_FILENO)).is_open(); };
    if (loader_.search_.uses_installed_otp() && loader_.find_builtin(text) == nullptr &&
        lacks_descriptors())
        return nullptr;
    const std::optional<Origin> origin = loader_.origin_of(text);
    if (!origin || (origin->is_file() && lacks_descriptors())) return nullptr;

    const auto opening = opening_.emplace(text).first;
    const bool is_added = !is_still_broken(text, origin->path) && add_origin(*origin, name);
    opening_.erase(opening);
    if (is_added) {
        ModuleInfo& added = known_.at(text);
        added.is_builtin = origin->is_builtin;
        added.is_carried = origin->is_carried;
        added.is_bundled |= origin->is_bundled;
        added.has_file = origin->is_file();
        return &added;
    }
    broken_.emplace(text);
    const std::size_t contents = hash_of_file(origin->path);
    const std::lock_guard lock(loader_.mutex_);
    loader_.broken_[text] = contents;
    return nullptr;
}

bool ModuleLoader::Batch::is_exported(const Image::Import& function) {
    // The assembler knows the built-in natives already, but not those of plug-ins.
    if (loader_.code_.natives().find(function.module, function.name, function.arity) != nullptr)
        return true;
    const ModuleInfo* module = find_or_open(function.module);
    return module != nullptr && std::ranges::count(module->exports, function) != 0;
}

bool ModuleLoader::Batch::check_import(const ImageFile& file, std::uint32_t index) {
    const bool is_checking = loader_.is_checking_;
    const Image::Import& import = file.verified.image().imports[index];
    const std::string_view module = atom_text(import.module);
    if (loader_.code_.natives().find(import.module, import.name, import.arity) != nullptr)
        return true;
    const Extension* extension = loader_.extension_with(import);
    if (extension != nullptr &&
        (extension->is_enabled || is_checking || extension->is_meant_for(file.verified.image())))
        return true;
    if (is_exported(import)) return true;
    const assembler::Place place = place_of_import(file, index);
    if (extension != nullptr) {
        loader_.reader_.report(
            {Severity::error, place,
             fmt::format("{} {}", name_of(import), extension->messages.about_native),
             std::string(extension->messages.native_hint)});
        return false;
    }
    if (known_.contains(module)) {
        const ModuleInfo& found = known_.at(module);
        loader_.reader_.report(
            {Severity::error, place,
             found.is_carried
                 ? fmt::format("{} is not in the standard library", name_of(import))
                 : fmt::format("{} is not exported by {}", name_of(import), found.path.string()),
             suggest_export(import, found.exports)});
        return false;
    }
    if (broken_.contains(module)) return false;
    const assembler::Diagnostic missing{
        is_checking ? Severity::warning : Severity::error, place,
        fmt::format("unknown function {}: it is not a native, and no module {} was found",
                    name_of(import), to_string(import.module)),
        loader_.advice_on_missing()};
    if (is_checking && std::ranges::count(loader_.files_, file.path) != 0) {
        loader_.report_on_given_file(missing);
    } else {
        loader_.reader_.report(missing);
    }
    return is_checking;
}

// A module that a running program found is linked even if something that it imports is missing:
// that has been reported, and calling it raises `undef`.
bool ModuleLoader::Batch::link_opened() {
    warn_of_missing_funs();
    bool all_is_well = true;
    // NOLINTNEXTLINE(modernize-loop-convert): checking an import may open another file
    for (std::size_t i = 0; i < opened_.size(); ++i) {
        const Image& image = opened_[i].verified.image();
        const ModuleInfo& module = known_.at(atom_text(image.name));
        if (image.erlang || module.is_builtin || module.is_carried) continue;
        for (std::uint32_t import = 0; import < image.imports.size(); ++import) {
            all_is_well &= check_import(opened_[i], import);
        }
    }
    for (OutlineFile& file : std::exchange(outlined_, {})) {
        const auto report = [&reader = loader_.reader_, path = file.path](const std::string& what) {
            reader.report_file_error(path, what);
        };
        all_is_well &= link_and_add(file.path, file.verified.image().name, [&] {
            return link_deferred(std::move(file.verified), loader_.code_, report);
        });
    }
    for (ImageFile& file : std::exchange(opened_, {})) {
        all_is_well &= link_and_add(file.path, file.verified.image().name,
                                    [&] { return link(std::move(file.verified), loader_.code_); });
    }
    return all_is_well;
}

bool ModuleLoader::Batch::link_and_add(const fs::path& path, Term module,
                                       const std::function<std::unique_ptr<Module>()>& make) {
    const std::string_view name = atom_text(module);
    try {
        std::unique_ptr<Module> linked = make();
        linked->is_sticky = known_.at(name).is_builtin;
        const std::lock_guard lock(loader_.mutex_);
        if (loader_.code_.add(std::move(linked)) == nullptr) return true;
        loader_.known_[name] = std::move(known_.at(name));
        loader_.broken_.erase(name);
        return true;
    } catch (const LinkError& error) {
        loader_.reader_.report_error(
            fmt::format("cannot link {}: {}", path.string(), error.what()));
        return false;
    }
}

}  // namespace joist
