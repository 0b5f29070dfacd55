#include "tools/runtime/module_loader.hpp"

#include <fmt/format.h>

#include "loader/linker.hpp"
#include "tools/runtime/module_batch.hpp"
#include "tools/standard_library/standard_library.hpp"
#include "vm/native_api/registry.hpp"
#include "vm/term/print.hpp"

namespace joist {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> folders_of(const ProgramSources& sources) {
    if (sources.contents) return sources.libraries;
    std::vector<fs::path> folders;
    for (const fs::path& file : sources.files) {
        const fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
        if (std::ranges::count(folders, folder) == 0) folders.push_back(folder);
    }
    folders.insert(folders.end(), sources.libraries.begin(), sources.libraries.end());
    return folders;
}

// Null if the files do not have that module.
const jbc::BundledFiles::value_type* module_among(const jbc::BundledFiles& files,
                                                  std::string_view module) {
    for (const char* extension : {".beam", ".jbc"}) {
        const auto found = files.find(std::string(module) + extension);
        if (found != files.end()) return &*found;
    }
    return nullptr;
}

}  // namespace

ModuleLoader::ModuleLoader(AtomTable& atoms, CodeTable& code, const ProgramSources& sources)
    : atoms_(atoms),
      code_(code),
      files_(sources.files),
      contents_(sources.contents),
      reader_(sources.extensions, sources.hooks),
      search_(folders_of(sources), sources.otp) {
    for (const fs::path& file : sources.plugins) plugins_.load(file, atoms, code);
}

std::optional<Term> ModuleLoader::load_files() {
    Batch batch(*this, Batch::Purpose::whole_program);
    const std::vector<Term> names = batch.open_files(files_);
    if (!batch.choose_library()) return std::nullopt;
    return batch.link_opened() && names.size() == files_.size() ? std::optional(names.front())
                                                                : std::nullopt;
}

std::optional<ImageFile> ModuleLoader::open_alone(const fs::path& path) {
    return Batch(*this, Batch::Purpose::one_file).open_alone({.path = path});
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
    const std::optional<Origin> origin = bytes ? Origin{.path = file} : origin_of(name);
    if (!origin) return "nofile"_atom;
    Batch batch(*this);
    std::optional<ImageFile> opened =
        bytes ? reader_.from_bytecode(origin->path, *bytes, atoms_) : batch.open_alone(*origin);
    if (!opened || opened->verified.image().name != module) return "badfile"_atom;
    ModuleInfo facts{.path = origin->path,
                     .exports = exports_of(opened->verified.image()),
                     .is_from_memory = bytes.has_value(),
                     .is_carried = origin->is_carried,
                     .has_file = origin->is_file()};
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

std::optional<ModuleLoader::Origin> ModuleLoader::origin_of(std::string_view name) {
    const auto assembly = [name] { return fmt::format("{}.jasm", name); };
    if (const BuiltinModule* builtin = find_builtin(name))
        return Origin{.path = assembly(), .source = builtin->source, .is_builtin = true};
    std::unique_lock lock(mutex_);
    if (const auto* file = module_among(bundled_files_, name))
        return Origin{.path = file->first, .bytecode = file->second, .is_bundled = true};
    lock.unlock();
    if (std::optional<fs::path> path = search_.find(name)) return Origin{.path = std::move(*path)};
    const jbc::BundledOtp* bundled = bundled_otp();
    if (const auto* file = bundled != nullptr ? module_among(bundled->files, name) : nullptr)
        return Origin{.path = file->first, .bytecode = file->second, .is_carried = true};
    const bool is_replaced = search_.otp() || (bundled != nullptr && bundled->has_standard_library);
    if (const auto beam = is_replaced ? std::nullopt : carried_module(name))
        return Origin{.path = fmt::format("{}.beam", name), .bytecode = *beam, .is_carried = true};
    const std::span<const BuiltinModule> supplements = library_supplements();
    const auto found = std::ranges::find(supplements, name, &BuiltinModule::name);
    if (found == supplements.end()) return std::nullopt;
    return Origin{.path = assembly(), .source = found->source, .is_carried = true};
}

const jbc::BundledOtp* ModuleLoader::bundled_otp() {
    return bundled_otp_ && !search_.otp() ? &*bundled_otp_ : nullptr;
}

std::optional<std::string_view> ModuleLoader::bundled_file(const std::string& name) {
    std::unique_lock lock(mutex_);
    if (const auto found = bundled_files_.find(name); found != bundled_files_.end())
        return found->second;
    lock.unlock();
    const jbc::BundledOtp* bundled = bundled_otp();
    if (bundled == nullptr || !bundled->files.contains(name)) return std::nullopt;
    return bundled->files.at(name);
}

std::optional<std::string> ModuleLoader::locate(Term module) {
    if (const std::optional<ModuleInfo> loaded = known(module)) {
        if (loaded->is_from_memory) return loaded->path.empty() ? "." : loaded->path.string();
        if (!loaded->has_file) return "";
        return fs::absolute(loaded->path).lexically_normal().string();
    }
    const std::optional<Origin> origin = origin_of(atom_text(module));
    if (!origin) return std::nullopt;
    return origin->is_file() ? origin->path.string() : "";
}

bool ModuleLoader::has_read(const fs::path& file) {
    const std::lock_guard lock(mutex_);
    return std::ranges::any_of(known_, [&file](const auto& entry) {
        std::error_code ignored;
        return entry.second.has_file && fs::equivalent(entry.second.path, file, ignored);
    });
}

std::string ModuleLoader::advice_on_missing() {
    if (contents_) return "name the module's file too when the executable is built";
    std::string advice = "name the module's file too, or give its folder with -L";
    if (search_.otp()) return advice;
    return advice + ". If it is one of OTP's, " +
           (search_.uses_installed_otp()
                ? "put `erl` on PATH or give --otp, since no Erlang/OTP was found"
                : "give --otp or `.import` one of its functions, so that the program uses an "
                  "installed Erlang/OTP");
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

std::optional<Otp> ModuleLoader::otp() {
    if (const jbc::BundledOtp* bundled = bundled_otp())
        return Otp{{}, bundled->release, bundled->erts_version};
    return search_.otp() ? search_.otp() : carried_otp();
}

}  // namespace joist
