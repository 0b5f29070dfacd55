#include "tools/load/plan/script_code.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "loader/beam.hpp"
#include "loader/bundle.hpp"
#include "loader/jbc.hpp"
#include "ports/system/standard_natives.hpp"
#include "tools/runtime/image_reader.hpp"
#include "tools/runtime/module_search.hpp"
#include "tools/text/files.hpp"

namespace joist::load {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> own_folders(const ProgramSources& sources) {
    std::vector<fs::path> folders;
    for (const fs::path& file : sources.files) folders.push_back(file.parent_path());
    for (const fs::path& folder : sources.libraries) {
        std::error_code ignored;
        if (!fs::exists(folder / "../../elixir/ebin/elixir.app", ignored))
            folders.push_back(folder);
    }
    return folders;
}

bool is_native_of(std::span<const Extension> extensions, const Image::Import& function) {
    const auto is_it = [&function](const Native* native) {
        return native->module == atom_text(function.module) &&
               native->name == atom_text(function.name) && native->arity == function.arity;
    };
    return std::ranges::any_of(extensions, [&is_it](const Extension& extension) {
        return std::ranges::any_of(extension.natives, is_it);
    });
}

}  // namespace

ScriptCode::ScriptCode(const ProgramSources& sources, std::span<const std::string> more_modules,
                       AtomTable& atoms)
    : extensions_(sources.extensions) {
    for (const fs::path& file : sources.files) read(file, atoms);
    ModuleSearch search(own_folders(sources), std::nullopt);
    std::set<std::string> sought;
    for (const VerifiedImage& module : modules_) sought.emplace(atom_text(module.image().name));
    const auto seek = [&](const std::string& name) {
        if (!sought.insert(name).second) return;
        if (const std::optional<fs::path> file = search.find(name)) read(*file, atoms);
    };
    for (const std::string& name : more_modules) seek(name);
    // NOLINTNEXTLINE(modernize-loop-convert): the loop reads more modules
    for (std::size_t i = 0; i < modules_.size(); ++i) {
        for (const Image::Import& function : modules_[i].image().imports) {
            if (!is_native_of(extensions_, function)) seek(std::string(atom_text(function.module)));
        }
    }
    called_count_ = modules_.size();
    // NOLINTNEXTLINE(modernize-loop-convert): the loop reads more modules
    for (std::size_t i = 0; i < modules_.size(); ++i) {
        const Image& image = modules_[i].image();
        for (const std::string& name : jbc::atoms_in_constants(image)) seek(name);
        for (const Image::Import& function : image.imports)
            seek(std::string(atom_text(function.module)));
    }
}

const Image* ScriptCode::find(Term name) const {
    for (const VerifiedImage& module : modules_) {
        if (module.image().name == name) return &module.image();
    }
    return nullptr;
}

void ScriptCode::add(Image image) {
    auto outcome = verify(image);
    if (auto* verified = std::get_if<VerifiedImage>(&outcome))
        modules_.push_back(std::move(*verified));
}

void ScriptCode::read(const fs::path& file, AtomTable& atoms) try {
    const auto read_and_list = [this](const fs::path& path) {
        std::string content = read_file(path);
        files_.push_back(path);
        return content;
    };
    const std::string bytes = read_and_list(file);
    if (jbc::is_bundle(bytes)) {
        for (const std::string& module : jbc::read_bundle(bytes).modules)
            add(jbc::read(module, atoms));
    } else if (jbc::has_magic(bytes)) {
        add(jbc::read(bytes, atoms));
    } else if (beam::has_magic(bytes)) {
        add(beam::read(bytes, atoms, standard_natives()));
    } else {
        const ImageReader reader(extensions_);
        assembler::Environment environment =
            reader.assembler_environment([](Term, Term, std::uint32_t) { return true; });
        environment.read_file = read_and_list;
        assembler::Assembled assembled = assembler::assemble(bytes, file, atoms, environment);
        if (assembled.image) modules_.push_back(std::move(*assembled.image));
    }
} catch (const std::runtime_error&) {
    // A file that cannot be read here cannot be loaded either, so none of its code will run.
    return;
}

}  // namespace joist::load
