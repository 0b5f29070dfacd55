#include "tools/language_server/scope.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "tools/reference/function_rows.hpp"
#include "tools/runtime/program.hpp"
#include "tools/standard_library/standard_library.hpp"
#include "vm/native_api/registry.hpp"

namespace joist::lsp {
namespace {

std::vector<Symbol> documented_functions_of(std::string_view module) {
    std::vector<Symbol> symbols;
    for (const FunctionRow& row : function_rows()) {
        const Signature& signature = row.signature;
        if (signature.module != module) continue;
        std::string prose = without_links(row.description);
        if (!row.kind.empty()) prose += fmt::format(" ({})", row.kind);
        symbols.push_back({Symbol::Kind::function,
                           std::string(signature.name),
                           signature.arity,
                           {fmt::format("{} -> {}", signature.call, signature.result), prose}});
    }
    return symbols;
}

// Null unless the module is assembly that is carried inside the program.
const BuiltinModule* source_inside_joist(std::string_view module) {
    for (const std::span<const BuiltinModule> all : {builtin_modules(), library_supplements()}) {
        const auto found = std::ranges::find(all, module, &BuiltinModule::name);
        if (found != all.end()) return &*found;
        if (carried_module(module)) break;
    }
    return nullptr;
}

std::vector<Symbol> symbols_inside_joist(const BuiltinModule& module) {
    std::vector<Symbol> symbols =
        exported_symbols({std::make_shared<const assembler::LexedFile>("", module.source)});
    for (Symbol& symbol : symbols) symbol.file = nullptr;
    return symbols;
}

// Bytecode has only the names of its functions to tell. `file` is empty for the carried library.
std::vector<Symbol> symbols_of_bytecode(Program& program, Term name, const std::string& file) {
    program.loader.load(name);
    const Module* module = program.code.added(name);
    if (module == nullptr) return {};
    const std::string origin =
        file.empty() ? fmt::format("% In the standard library, from OTP {}.", carried_otp().release)
                     : "% In " + file;
    const std::string_view module_name = atom_text(name);
    std::vector<Symbol> symbols{{Symbol::Kind::module,
                                 std::string(module_name),
                                 {},
                                 {fmt::format("{}\n.module {}", origin, module_name), {}}}};
    for (const std::uint32_t index : module->exports) {
        const std::string function(atom_text(module->functions[index].name));
        const std::uint32_t arity = module->functions[index].arity;
        symbols.push_back(
            {Symbol::Kind::function,
             function,
             arity,
             {fmt::format("{}\n{}:{}/{}", origin, module_name, function, arity), {}}});
    }
    return symbols;
}

// Adds the symbols of `more` that `symbols` lacks.
std::vector<Symbol> merged(std::vector<Symbol> symbols, std::vector<Symbol> more) {
    std::set<std::pair<std::string, std::optional<std::uint32_t>>> seen;
    for (const Symbol& symbol : symbols) seen.emplace(symbol.name, symbol.arity);
    for (Symbol& symbol : more) {
        if (!seen.contains({symbol.name, symbol.arity})) symbols.push_back(std::move(symbol));
    }
    return symbols;
}

}  // namespace

Scope::Scope(const Workspace& workspace, const Document& document)
    : workspace_(workspace),
      document_(document),
      files_(assembler::lex_with_includes(
          document.path, document.text,
          [&workspace](const std::filesystem::path& path) { return workspace.read(path); })) {
    if (!file().is_fragment()) return;
    const std::optional<std::filesystem::path> includer = workspace.includer_of(document);
    if (!includer) return;
    std::set<std::filesystem::path> seen;
    for (const auto& own : files_) seen.insert(identity_of(own->path()));
    for (const auto& other : workspace.lex_with_includes(*includer)) {
        if (!seen.contains(identity_of(other->path()))) files_.push_back(other);
    }
}

std::size_t Scope::offset_of(Position position) const {
    const std::string_view text = file().text();
    return offset_in(text.substr(0, text.size() - 1), document_.from_editor(position));
}

Range Scope::range_between(std::size_t start, std::size_t end) const {
    return {document_.to_editor(position_after(file().text().substr(0, start))),
            document_.to_editor(position_after(file().text().substr(0, end)))};
}

std::vector<Symbol> Scope::symbols_at(std::size_t offset) const {
    std::vector<Symbol> symbols = inner_symbols(files_.front(), offset);
    std::ranges::move(outer_symbols(files_), std::back_inserter(symbols));
    return symbols;
}

std::vector<Symbol> Scope::symbols_of_module(const std::string& module) const {
    std::vector<Symbol> own = exported_symbols(files_);
    if (std::ranges::any_of(own, [&module](const Symbol& symbol) {
            return symbol.kind == Symbol::Kind::module && symbol.name == module;
        }))
        return own;
    std::vector<Symbol> documented = documented_functions_of(module);
    if (is_native_module(module)) return documented;

    Program program(workspace_.program_of(document_.path));
    const Term name = program.atoms.intern(module);
    if (!name.is_atom()) return {};
    std::optional<std::string> found = program.loader.locate(name);
    if (!found && documented.empty()) {
        program.loader.use_installed_otp();
        found = program.loader.locate(name);
    }
    if (!found) return documented;
    if (found->ends_with(".jasm"))
        return merged(exported_symbols(workspace_.lex_with_includes(*found)),
                      std::move(documented));
    const BuiltinModule* inside = found->empty() ? source_inside_joist(module) : nullptr;
    return merged(std::move(documented), inside != nullptr
                                             ? symbols_inside_joist(*inside)
                                             : symbols_of_bytecode(program, name, *found));
}

std::set<std::string> Scope::module_names() const {
    std::set<std::string> names;
    for (const FunctionRow& row : function_rows()) names.emplace(row.signature.module);
    for (const BuiltinModule& module : builtin_modules()) names.emplace(module.name);
    for (const std::string& name : library_modules()) names.insert(name);
    // These serve other modules, and are not for programs.
    std::erase_if(names, [](const std::string& name) {
        return name.starts_with("joist_") || name.starts_with("erts_");
    });
    std::vector<std::filesystem::path> folders = workspace_.program_of(document_.path).libraries;
    folders.push_back(document_.path.parent_path());
    for (const std::filesystem::path& folder : folders) {
        for (const std::filesystem::path& source : Workspace::sources_in(folder))
            names.insert(source.stem().string());
    }
    return names;
}

}  // namespace joist::lsp
