#include "tools/runtime/program.hpp"

#include <fmt/format.h>

#include "ports/system/standard_natives.hpp"
#include "tools/text/files.hpp"
#include "vm/assert.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"

namespace joist {
namespace {

bool exports_main(const Module& module, std::uint32_t arity) {
    return std::ranges::any_of(module.exports, [&](std::uint32_t index) {
        return module.functions[index].name == "main"_atom &&
               module.functions[index].arity == arity;
    });
}

// Gleam's main has no arguments.
void check_main(const Module& module, const ProgramSources& sources) {
    const std::filesystem::path& file = sources.files.front();
    if (exports_main(module, 1) || (module.erlang && exports_main(module, 0))) return;
    for (const Extension& extension : sources.extensions) {
        if (extension.is_meant_for(module))
            throw std::runtime_error(
                fmt::format("{} {}", file.string(), extension.messages.about_module));
    }
    throw std::runtime_error(fmt::format(
        "{} does not export main/1, so there is nothing to run; it needs {}", file.string(),
        module.erlang ? "`main(Args) -> ...` and `-export([main/1]).`"
                      : "`fn main(Args)` and `.export main/1`"));
}

}  // namespace

Program::Program(const ProgramSources& sources, bool is_for_simulation)
    : code(interpreter_stubs(), std::make_shared<NativeRegistry>(standard_natives()),
           is_for_simulation),
      loader(atoms, code, sources),
      is_for_simulation_(is_for_simulation) {
    code.set_debug_hooks(sources.debug_hooks);
}

std::unique_ptr<Program> Program::load(const ProgramSources& sources, bool is_for_simulation) {
    JOIST_ASSERT(!sources.files.empty());
    // An executable holds a bundle, whatever its name is.
    const auto is_erlang_source = [&sources](const std::filesystem::path& file) {
        return !sources.contents && file.extension() == ".erl";
    };
    ProgramSources loadable = sources;
    std::erase_if(loadable.files, is_erlang_source);
    std::vector<std::string> to_compile;
    for (const std::filesystem::path& file : sources.files) {
        if (!is_erlang_source(file)) continue;
        read_file(file);  // throws if the file cannot be read
        to_compile.push_back(file.string());
        loadable.libraries.push_back(file.has_parent_path() ? file.parent_path() : ".");
    }
    auto program = std::make_unique<Program>(loadable, is_for_simulation);
    if (!to_compile.empty()) program->loader.use_installed_otp();
    program->erlang_sources_ = std::move(to_compile);
    if (loadable.files.empty()) return program;
    const std::optional<Term> name = program->loader.load_files();
    if (!name) return nullptr;
    if (is_erlang_source(sources.files.front())) return program;
    program->first_ = program->code.added(*name);
    check_main(*program->first_, sources);
    return program;
}

void Program::add_extension_natives() {
    for (const Extension& extension : loader.extensions()) {
        if (!extension.is_enabled) continue;
        for (const Native* native : extension.natives) code.natives().add_local(*native);
    }
}

// Until the module's `on_load` function has run, the entry leads there first.
void Program::start(Runtime& runtime, const std::vector<std::string>& arguments) {
    JOIST_ASSERT(first_ != nullptr || !erlang_sources_.empty());
    LooseArena arena;
    runtime.shared().os.arguments = arguments;
    const auto texts = [&arena](const std::vector<std::string>& words, bool are_lists) {
        return make_list(arena, words.size(), [&](std::size_t i) {
            return are_lists ? foreign_character_list(arena, words[i])
                             : bits::from_bytes(arena, words[i]);
        });
    };
    const Term passed = texts(arguments, first_ == nullptr || first_->erlang);
    if (erlang_sources_.empty() && exports_main(*first_, 1) &&
        !atom_text(first_->name).starts_with("Elixir."))
        return runtime.start_main(code.entry(first_->name, "main"_atom, 1), passed);
    runtime.start_main(code.entry("joist_start"_atom, "main"_atom, 1),
                       arena.tuple({first_ != nullptr ? first_->name : Term::nil(),
                                    texts(erlang_sources_, true), passed}));
}

}  // namespace joist
