#include "tools/debugger/catalogue.hpp"

#include <utf8.h>

#include <algorithm>
#include <utility>

#include "tools/text/byte_order_mark.hpp"
#include "tools/text/files.hpp"

namespace joist::debugger {
namespace {

namespace fs = std::filesystem;

fs::path normal_path(const fs::path& path) {
    std::error_code ignored;
    return fs::absolute(path, ignored).lexically_normal();
}

bool is_plain_file(const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored);
}

std::vector<std::string> split_lines(std::string_view text) {
    text = without_byte_order_mark(text);
    std::vector<std::string> lines;
    while (!text.empty()) {
        text.remove_prefix(lines.emplace_back(text.substr(0, text.find_first_of("\r\n"))).size());
        if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
    }
    return lines;
}

}  // namespace

// A .jbc file has no names of registers, but its source may lie beside it.
ModuleNotes::ModuleNotes(Catalogue& catalogue, fs::path path, bool is_of_otp)
    : catalogue_(catalogue), path_(std::move(path)), is_library_(is_of_otp || path_.empty()) {
    const fs::path extension = path_.extension();
    if (is_library_ || extension == ".beam" || extension == ".erl") return;
    try {
        assemble(extension == ".jbc" ? fs::path(path_).replace_extension(".jasm") : path_);
    } catch (const std::runtime_error&) {
        names_.clear();  // there is no source, and the module is debugged without it
    }
}

void ModuleNotes::assemble(const fs::path& source) {
    assembler::Environment environment = catalogue_.reader_.assembler_environment(exports_anything);
    environment.read_file = [this](const fs::path& file) {
        std::string text = catalogue_.read(file);
        texts_.try_emplace(file.filename().string(), split_lines(text));
        return text;
    };
    if (!ImageReader::is_source(source, catalogue_.read(source))) return;
    assembler::DebugInfo info;
    assembler::Assembled result = assembler::assemble_for_debugging(
        environment.read_file(source), source, catalogue_.atoms_, environment, info);
    if (!result.image) return;
    assembled_.emplace(std::move(*result.image));
    for (std::size_t i = 0; i < info.functions.size(); ++i) {
        names_.emplace_back(assembled_->image().functions[i], assembled_->facts(i),
                            std::move(info.functions[i]));
    }
}

bool ModuleNotes::is_own(const std::string& file) {
    return !is_library_ && (std::ranges::count(catalogue_.folders_, path_.parent_path()) != 0 ||
                            text_of(file) != nullptr);
}

// Compiled Erlang names its source as the compiler was given it.
const std::vector<std::string>* ModuleNotes::text_of(const std::string& file) {
    const auto [entry, is_new] = texts_.try_emplace(file);
    std::optional<std::vector<std::string>>& text = entry->second;
    if (is_new && !path_.empty()) {
        const fs::path folder = path_.parent_path();
        const fs::path name = fs::path(file).filename();
        const std::vector<fs::path> places{folder / name, folder / "../src" / name,
                                           folder / ".." / file, file};
        const auto found = std::ranges::find_if(places, is_plain_file);
        try {
            if (found != places.end()) text = split_lines(catalogue_.read(*found));
        } catch (const std::runtime_error&) {
            text.reset();  // its lines are shown by their numbers alone
        }
    }
    return text ? &*text : nullptr;
}

FunctionNames* ModuleNotes::names_of(std::size_t index, std::uint64_t wanted) {
    const bool fits = index < names_.size() && fingerprint(names_[index].source()) == wanted;
    return fits ? &names_[index] : nullptr;
}

const VerifiedImage* ModuleNotes::image() {
    if (assembled_ && path_.extension() != ".jbc") return &*assembled_;
    if (!std::exchange(has_sought_image_, true) && is_plain_file(path_)) {
        if (auto file = catalogue_.reader_.open(path_, catalogue_.atoms_, exports_anything))
            opened_.emplace(std::move(file->verified));
    }
    return opened_ ? &*opened_ : nullptr;
}

Catalogue::Catalogue(const ProgramSources& sources)
    : reader_(sources.extensions, {[this](const fs::path& path) { return read(path); },
                                   [](const assembler::Diagnostic& /*reported_by_loader*/) {}}) {
    for (const fs::path& file : sources.files) folders_.push_back(normal_path(file).parent_path());
}

std::string Catalogue::read(const fs::path& path) {
    const fs::path key = normal_path(path);
    const std::lock_guard lock(files_mutex_);
    const auto found = files_.find(key);
    return found != files_.end() ? found->second
                                 : files_.emplace(key, read_file(path)).first->second;
}

ModuleNotes* Catalogue::find(Program& program, std::string_view module) {
    if (const auto found = modules_.find(module); found != modules_.end()) return &found->second;
    if (!utf8::is_valid(module.begin(), module.end())) return nullptr;
    // The loader reads only the text of an atom that names none of its modules.
    Term name = program.atoms.find(module);
    if (!name.is_atom()) name = atoms_.intern(module);
    if (!name.is_atom()) return nullptr;
    const std::optional<std::string> located = program.loader.locate(name);
    if (!located && program.code.added(name) == nullptr) return nullptr;
    const fs::path path = located.value_or("").empty() ? fs::path() : normal_path(*located);
    const std::string root = program.loader.otp().value_or(Otp{}).root;
    const bool is_of_otp =
        !root.empty() && path.string().starts_with((normal_path(root) / "lib" / "").string());
    return &modules_.try_emplace(std::string(module), *this, path, is_of_otp).first->second;
}

}  // namespace joist::debugger
