#include "tools/debugger/places.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "vm/native_api/registry.hpp"
#include "vm/term/bytes.hpp"

namespace joist::debugger {
namespace {

// The functions of a module, with the lines at which each can be stopped.
struct LineTable {
    struct Entry {
        std::string name;
        std::uint32_t arity;
        std::vector<Image::Location> lines{};
    };

    std::vector<std::string> files;
    std::vector<Entry> functions;  // none if the module cannot be read
    bool has_all_lines = false;
};

LineTable line_table_of_image(const VerifiedImage& verified, ModuleNotes& notes) {
    const Image& image = verified.image();
    LineTable table{image.files, {}, true};
    for (std::size_t f = 0; f < image.functions.size(); ++f) {
        const Image::Function& function = image.functions[f];
        const FunctionNames* names = notes.names_of(f, fingerprint(function));
        LineTable::Entry entry{std::string(atom_text(function.name)), function.arity};
        if (image.erlang) entry.lines.push_back(function.code.front().location);
        for (std::size_t i = 0; i < function.code.size(); ++i) {
            const Image::Location& line = function.code[i].location;
            if (verified.facts(f).instructions[i].reachable &&
                can_stop_before(function, i, image.erlang.has_value()) &&
                (names == nullptr || line != names->head()))
                entry.lines.push_back(line);
        }
        table.functions.push_back(std::move(entry));
    }
    return table;
}

const Module* loaded_module(Run& run, std::string_view name) {
    const Term atom = run.program().atoms.find(name);
    return atom.is_atom() ? run.program().code.added(atom) : nullptr;
}

// Stop points say exactly where a function can be stopped, but only a linked one has them.
LineTable line_table_of(Run& run, const std::string& name) {
    LineTable table;
    if (const Module* module = loaded_module(run, name)) {
        table.has_all_lines = true;
        for (const Term file : module->files)
            table.files.push_back(text_of_characters(file).value_or(""));
        for (const Function& function : module->functions) {
            LineTable::Entry entry{std::string(atom_text(function.name)), function.arity};
            ProbedFunction* code = run.stop_points().find(function);
            table.has_all_lines &= code != nullptr;
            for (const StopPoint& point : code ? code->points() : std::span<const StopPoint>()) {
                if (!is_hidden(point)) entry.lines.push_back(point.location);
            }
            table.functions.push_back(std::move(entry));
        }
    }
    if (table.has_all_lines) return table;
    ModuleNotes* notes = run.stop_points().notes_of(name);
    if (notes == nullptr) throw CommandError(fmt::format("the program has no module {}", name));
    const VerifiedImage* image = notes->image();
    return image != nullptr ? line_table_of_image(*image, *notes) : table;
}

// `owner` is a module, or a file of one. An included file may be in several, and any will do.
std::string module_owning(Run& run, const std::string& owner) {
    const std::string file = base_name(owner);
    for (const Module* module : run.program().code.modules()) {
        const auto is_it = [&file](Term path) {
            return base_name(text_of_characters(path).value_or("")) == file;
        };
        if (std::ranges::any_of(module->files, is_it)) return std::string(atom_text(module->name));
    }
    for (const std::string& name : {owner, std::filesystem::path(file).stem().string()}) {
        if (run.stop_points().notes_of(name) != nullptr) return name;
    }
    throw CommandError(fmt::format("the program has no file or module {}", owner));
}

FoundPlace find_line(Run& run, const std::string& module, const std::string& file,
                     std::uint32_t line) {
    const LineTable table = line_table_of(run, module);
    if (table.files.empty()) {
        throw CommandError(
            fmt::format("{} is not loaded yet, so name one of its functions instead", module));
    }
    auto path = std::ranges::find(table.files, base_name(file), base_name);
    if (path == table.files.end()) {
        path = std::ranges::find(table.files, module, [](const std::filesystem::path& each) {
            return each.stem().string();
        });
    }
    if (path == table.files.end()) path = table.files.begin();
    FoundPlace found{module, *path, 0, table.has_all_lines};
    if (!found.is_checked) return found;
    for (const LineTable::Entry& function : table.functions) {
        for (const Image::Location& each : function.lines) {
            if (table.files[each.file] == *path && each.line >= line &&
                (found.line == 0 || each.line < found.line))
                found.line = each.line;
        }
    }
    return found;
}

void refuse_native(Run& run, const std::string& module, const Place& place) {
    for (const Native* native : run.program().code.natives().built_in()) {
        if (native->module != module || native->name != place.function ||
            place.arity.value_or(native->arity) != native->arity)
            continue;
        throw CommandError(
            fmt::format("{}:{}/{} is a native, and has no lines: name a line that calls it", module,
                        place.function, native->arity));
    }
}

std::optional<FoundPlace> find_function(Run& run, const std::string& module, const Place& place) {
    refuse_native(run, module, place);
    const LineTable table = line_table_of(run, module);
    if (table.functions.empty()) return FoundPlace{module, "", 0, false};
    for (const LineTable::Entry& function : table.functions) {
        if (function.name != place.function ||
            place.arity.value_or(function.arity) != function.arity)
            continue;
        if (function.lines.empty()) return FoundPlace{module, ""};
        const Image::Location& first = function.lines.front();
        return FoundPlace{module, table.files[first.file], first.line};
    }
    return std::nullopt;
}

// The module of the frame comes first, and then the program's other modules.
std::vector<std::string> modules_to_search(Run& run, const StackFrame* from) {
    std::vector<std::string> names;
    if (from != nullptr && from->is_own()) names.emplace_back(atom_text(from->function.module));
    for (const Module* module : run.program().code.modules()) {
        ModuleNotes* notes = run.stop_points().notes_of(atom_text(module->name));
        if (notes != nullptr && notes->is_own(text_of_characters(module->files[0]).value_or("")))
            names.emplace_back(atom_text(module->name));
    }
    return names;
}

}  // namespace

std::string base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

FoundPlace find_place(Run& run, const Place& place, const StackFrame* from) {
    if (place.line != 0) {
        if (!place.owner.empty())
            return find_line(run, module_owning(run, place.owner), place.owner, place.line);
        if (from == nullptr || from->code == nullptr)
            throw CommandError(fmt::format("name the file too, as in app.jasm:{}", place.line));
        return find_line(run, std::string(atom_text(from->function.module)),
                         from->code->path(from->location.file), place.line);
    }
    for (const std::string& module :
         place.owner.empty() ? modules_to_search(run, from) : std::vector{place.owner}) {
        if (const std::optional<FoundPlace> found = find_function(run, module, place))
            return *found;
    }
    throw CommandError(
        fmt::format("{} has no function {}{}", place.owner.empty() ? "the program" : place.owner,
                    place.function, place.arity ? fmt::format("/{}", *place.arity) : ""));
}

}  // namespace joist::debugger
