#include "tools/program.hpp"

#include <fmt/format.h>

#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"

namespace joist {
namespace {

void check_main(const Module& module, const std::filesystem::path& file) {
    const auto is_main = [&module](std::uint32_t index) {
        return module.functions[index].name == "main"_atom && module.functions[index].arity == 1;
    };
    if (std::ranges::none_of(module.exports, is_main)) {
        if (module.load_test)
            throw std::runtime_error(file.string() + " is a load test; run it with `joist load`");
        throw std::runtime_error(fmt::format(
            "{} does not export main/1, so there is nothing to run; it needs {}", file.string(),
            module.erlang ? "`main(Args) -> ...` and `-export([main/1]).`"
                          : "`fn main(Args)` and `.export main/1`"));
    }
}

Term argument_list(Arena& arena, const std::vector<std::string>& arguments, const Module& module) {
    return make_list(arena, arguments.size(), [&](std::size_t i) {
        return module.erlang ? foreign_character_list(arena, arguments[i])
                             : bits::from_bytes(arena, arguments[i]);
    });
}

}  // namespace

std::unique_ptr<Program> Program::load(const Sources& sources, bool is_for_simulation) {
    auto program = std::make_unique<Program>(sources, is_for_simulation);
    const std::optional<Term> name = program->loader.load_files();
    if (!name) return nullptr;
    program->first_ = program->code.added(*name);
    check_main(*program->first_, sources.files.front());
    return program;
}

// Until the module's `on_load` function has run, the entry leads there first.
void Program::start(Runtime& runtime, const std::vector<std::string>& arguments) {
    LooseArena arena;
    runtime.stores().arguments = arguments;
    runtime.start_main(code.entry(first_->name, "main"_atom, 1),
                       argument_list(arena, arguments, *first_));
}

}  // namespace joist
