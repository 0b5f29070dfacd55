#include "tools/runtime/module_loader.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <deque>

#include "loader/linker.hpp"
#include "ports/system/descriptor.hpp"
#include "tools/text/files.hpp"
#include "tools/text/standard_streams.hpp"
#include "vm/native_api/registry.hpp"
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

std::vector<fs::path> folders_of(const ProgramSources& sources) {
    std::vector<fs::path> folders;
    for (const fs::path& file : sources.files) {
        const fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
        if (std::ranges::count(folders, folder) == 0) folders.push_back(folder);
    }
    folders.insert(folders.end(), sources.libraries.begin(), sources.libraries.end());
    return folders;
}

std::size_t hash_of_file(const fs::path& path) {
    try {
        return std::hash<std::string>()(read_file(path));
    } catch (const std::runtime_error&) {
        return 0;
    }
}

}  // namespace

// The modules that one thread opens together, since they import each other, and then links. Should
// two batches open the same module, the first to link it wins.
class ModuleLoader::Batch {
public:
    explicit Batch(ModuleLoader& loader) : loader_(loader) {}

    // Gives the names of those that could be opened.
    std::vector<Term> open_files(const std::vector<fs::path>& paths);
    // The file does not join the batch, though what it imports does.
    std::optional<ImageFile> open_alone(const fs::path& path);
    // Null unless the module has been opened, now or before.
    const ModuleInfo* find_or_open(Term name);
    bool link_opened();

private:
    bool add(std::optional<ImageFile> file, std::optional<Term> expected);
    bool is_still_broken(std::string_view name, const fs::path& path);
    bool is_exported(const Image::Import& function);
    bool check_import(const ImageFile& file, std::uint32_t index);

    ModuleLoader& loader_;
    std::map<std::string_view, ModuleInfo> known_;  // by module name
    std::set<std::string, std::less<>> opening_;
    std::set<std::string, std::less<>> broken_;  // found, but reported as unusable
    std::deque<ImageFile> opened_;               // and not yet linked
};

ModuleLoader::ModuleLoader(AtomTable& atoms, CodeTable& code, const ProgramSources& sources)
    : atoms_(atoms),
      code_(code),
      files_(sources.files),
      reader_(sources.extensions),
      search_(folders_of(sources), sources.otp) {
    for (const fs::path& file : sources.plugins) plugins_.load(file, atoms, code);
}

std::optional<Term> ModuleLoader::load_files() {
    Batch batch(*this);
    const std::vector<Term> names = batch.open_files(files_);
    return batch.link_opened() && names.size() == files_.size() ? std::optional(names.front())
                                                                : std::nullopt;
}

bool ModuleLoader::check_files() {
    is_checking_ = true;
    return load_files().has_value();
}

std::optional<ImageFile> ModuleLoader::open_alone(const fs::path& path) {
    return Batch(*this).open_alone(path);
}

void ModuleLoader::load(Term module) {
    const std::string_view name = atom_text(module);
    std::unique_lock lock(mutex_);
    load_ended_.wait(lock, [&] { return !loading_.contains(name); });
    if (code_.state_of(module) != CodeTable::State::absent) return;
    loading_.insert(name);
    lock.unlock();
    const auto end_load = [this](const std::string_view* ended) {
        const std::lock_guard again(mutex_);
        loading_.erase(*ended);
        load_ended_.notify_all();
    };
    const std::unique_ptr<const std::string_view, decltype(end_load)> claim(&name, end_load);
    Batch batch(*this);
    if (batch.find_or_open(module) != nullptr) batch.link_opened();
}

Term ModuleLoader::install(Term module, const std::string& file,
                           std::optional<std::string_view> bytes) {
    const std::string_view name = atom_text(module);
    if (is_native_module(name) || find_builtin(name) != nullptr) return "sticky_directory"_atom;
    const std::optional<fs::path> path = bytes ? fs::path(file) : search_.find(name);
    if (!path) return "nofile"_atom;
    Batch batch(*this);
    std::optional<ImageFile> opened =
        bytes ? ImageReader::from_bytecode(*path, *bytes, atoms_) : batch.open_alone(*path);
    if (!opened || opened->verified.image().name != module) return "badfile"_atom;
    ModuleInfo facts{*path, exports_of(opened->verified.image()), false, bytes.has_value()};
    try {
        std::unique_ptr<Module> linked = link(std::move(opened->verified), code_);
        const std::lock_guard lock(mutex_);
        const CodeTable::Replaced outcome = code_.replace(std::move(linked));
        if (outcome == CodeTable::Replaced::has_old_code) return "not_purged"_atom;
        if (outcome == CodeTable::Replaced::has_unfinished_on_load) return "busy"_atom;
        known_[name] = std::move(facts);
        broken_.erase(name);
    } catch (const LinkError&) {
        return "badfile"_atom;
    }
    batch.link_opened();
    return "ok"_atom;
}

std::optional<ModuleLoader::ModuleInfo> ModuleLoader::known(Term module) {
    const std::lock_guard lock(mutex_);
    const auto found = known_.find(atom_text(module));
    if (found == known_.end() || code_.state_of(module) == CodeTable::State::absent)
        return std::nullopt;
    return found->second;
}

const BuiltinModule* ModuleLoader::find_builtin(std::string_view name) const {
    const auto find_in = [name](std::span<const BuiltinModule> modules) {
        const auto found = std::ranges::find(modules, name, &BuiltinModule::name);
        return found != modules.end() ? &*found : nullptr;
    };
    for (const Extension& extension : extensions()) {
        if (const BuiltinModule* module = find_in(extension.modules)) return module;
    }
    return find_in(builtin_modules());
}

const Extension* ModuleLoader::extension_with(const Image::Import& function) const {
    const auto is_it = [&function](const Native* native) {
        return native->arity == function.arity && native->name == atom_text(function.name) &&
               native->module == atom_text(function.module);
    };
    for (const Extension& extension : extensions()) {
        if (std::ranges::any_of(extension.natives, is_it)) return &extension;
    }
    return nullptr;
}

std::optional<std::string> ModuleLoader::locate(Term module) {
    const std::string_view name = atom_text(module);
    if (const std::optional<ModuleInfo> loaded = known(module)) {
        if (loaded->is_from_memory) return loaded->path.empty() ? "." : loaded->path.string();
        return loaded->is_builtin ? "" : fs::absolute(loaded->path).lexically_normal().string();
    }
    if (find_builtin(name) != nullptr) return "";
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
    const std::string_view name = atom_text(module);
    std::unique_lock lock(mutex_);
    const auto found = known_.find(name);
    if (is_native_module(name) || (found != known_.end() && found->second.is_builtin)) {
        return fmt::format("Joist's own module {} does not have that function", to_string(module));
    }
    if (found != known_.end() || broken_.contains(name)) return {};
    lock.unlock();
    return fmt::format("no module {} was found: {}", to_string(module), advice_on_missing());
}

std::vector<std::string> ModuleLoader::path() {
    const std::vector<fs::path> folders = search_.folders();
    return {folders.begin(), folders.end()};
}

bool ModuleLoader::set_path(const std::vector<std::string>& folders) {
    const std::vector<fs::path> before = search_.folders();
    const bool all_exist = std::ranges::all_of(folders, [&before](const fs::path& folder) {
        std::error_code ignored;
        return std::ranges::count(before, folder) != 0 || fs::is_directory(folder, ignored);
    });
    if (all_exist) search_.set_folders({folders.begin(), folders.end()});
    return all_exist;
}

std::optional<Otp> ModuleLoader::otp() { return search_.otp(); }

std::vector<Term> ModuleLoader::Batch::open_files(const std::vector<fs::path>& paths) {
    // A file that comes later is not to be found first on behalf of an earlier one.
    for (const fs::path& path : paths) opening_.insert(path.stem().string());
    std::vector<Term> names;
    for (const fs::path& path : paths) {
        if (add(open_alone(path), std::nullopt)) {
            names.push_back(opened_.back().verified.image().name);
        } else {
            // Its errors have been reported, and should not be again on behalf of its callers.
            broken_.insert(path.stem().string());
        }
    }
    opening_.clear();
    return names;
}

std::optional<ImageFile> ModuleLoader::Batch::open_alone(const fs::path& path) {
    return loader_.reader_.open(
        path, loader_.atoms_, [this](Term module, Term name, std::uint32_t arity) {
            return opening_.contains(atom_text(module)) || is_exported({module, name, arity});
        });
}

bool ModuleLoader::Batch::add(std::optional<ImageFile> file, std::optional<Term> expected) {
    if (!file) return false;
    const fs::path& path = file->path;
    const Image& image = file->verified.image();
    if (expected && image.name != *expected) {
        report_error(fmt::format("{} holds the module {}, not {}", path.string(),
                                 to_string(image.name), to_string(*expected)));
        return false;
    }
    const auto [position, is_new] = known_.try_emplace(atom_text(image.name), ModuleInfo{path, {}});
    if (!is_new && !loader_.is_checking_) {
        report_error(fmt::format("the module {} is in both {} and {}", to_string(image.name),
                                 position->second.path.string(), path.string()));
        return false;
    }
    std::ranges::copy(exports_of(image), std::back_inserter(position->second.exports));
    spdlog::debug("module {} is {}", atom_text(image.name), path.string());
    opened_.push_back(std::move(*file));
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
    const BuiltinModule* builtin = loader_.find_builtin(text);
    // Otherwise a passing lack of descriptors would be remembered as a lack of OTP.
    if (builtin == nullptr && !Descriptor(dup(STDERR_FILENO)).is_open()) return nullptr;
    const std::optional<fs::path> path =
        builtin != nullptr ? fmt::format("{}.jasm", text) : loader_.search_.find(text);
    if (!path) return nullptr;

    const auto opening = opening_.emplace(text).first;
    const auto anything = [](Term, Term, std::uint32_t) { return true; };
    const bool is_added =
        !is_still_broken(text, *path) &&
        add(builtin != nullptr
                ? loader_.reader_.from_source(*path, builtin->source, loader_.atoms_, anything)
                : open_alone(*path),
            name);
    opening_.erase(opening);
    if (is_added) {
        known_.at(text).is_builtin = builtin != nullptr;
        return &known_.at(text);
    }
    broken_.emplace(text);
    const std::size_t contents = hash_of_file(*path);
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
    if (extension != nullptr) {
        report_import(file, index, Severity::error,
                      fmt::format("{} {}", name_of(import), extension->messages.about_native),
                      std::string(extension->messages.native_hint));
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
    report_import(file, index, is_checking ? Severity::warning : Severity::error,
                  fmt::format("unknown function {}: it is not a native, and no module {} was found",
                              name_of(import), to_string(import.module)),
                  loader_.advice_on_missing());
    return is_checking;
}

// A module that a running program found is linked even if something that it imports is missing:
// that has been reported, and calling it raises `undef`.
bool ModuleLoader::Batch::link_opened() {
    bool all_is_well = true;
    // NOLINTNEXTLINE(modernize-loop-convert): checking an import may open another file
    for (std::size_t i = 0; i < opened_.size(); ++i) {
        const Image& image = opened_[i].verified.image();
        if (image.erlang || known_.at(atom_text(image.name)).is_builtin) continue;
        for (std::uint32_t import = 0; import < image.imports.size(); ++import) {
            all_is_well &= check_import(opened_[i], import);
        }
    }
    for (ImageFile& file : std::exchange(opened_, {})) {
        try {
            const std::string_view name = atom_text(file.verified.image().name);
            std::unique_ptr<Module> linked = link(std::move(file.verified), loader_.code_);
            linked->is_sticky = known_.at(name).is_builtin;
            const std::lock_guard lock(loader_.mutex_);
            if (loader_.code_.add(std::move(linked)) == nullptr) continue;
            loader_.known_[name] = std::move(known_.at(name));
            loader_.broken_.erase(name);
        } catch (const LinkError& error) {
            report_error(fmt::format("cannot link {}: {}", file.path.string(), error.what()));
            all_is_well = false;
        }
    }
    return all_is_well;
}

}  // namespace joist
