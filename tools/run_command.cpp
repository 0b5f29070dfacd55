// `joist run`.
#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "ports/drivers/console.hpp"
#include "ports/uv_reactor.hpp"
#include "sched/threaded_runner.hpp"
#include "tools/commands.hpp"
#include "tools/exit_code.hpp"
#include "tools/interrupts.hpp"
#include "tools/machine_limits.hpp"
#include "tools/module_loader.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"

namespace joist {
namespace {

// Until its `on_load` function has run, the entry leads there first.
const Export& find_main(CodeTable& code, const Module& module, const std::filesystem::path& file) {
    const auto is_main = [&module](std::uint32_t index) {
        return module.functions[index].name == "main"_atom && module.functions[index].arity == 1;
    };
    if (std::ranges::none_of(module.exports, is_main)) {
        throw std::runtime_error(fmt::format(
            "{} does not export main/1, so there is nothing to run; it needs {}", file.string(),
            module.erlang ? "`main(Args) -> ...` and `-export([main/1]).`"
                          : "`fn main(Args)` and `.export main/1`"));
    }
    return code.entry(module.name, "main"_atom, 1);
}

std::vector<std::unique_ptr<Reactor>> make_reactors(std::size_t count) {
    constexpr std::size_t other_descriptors = 16;
    const std::size_t needed = count * descriptors_per_uv_reactor + other_descriptors;
    if (const std::size_t limit = raise_descriptor_limit(); needed > limit) {
        throw std::runtime_error(fmt::format(
            "{} schedulers need {} file descriptors, but the limit is {}; use fewer (-S), or raise "
            "it (ulimit -n)",
            count, needed, limit));
    }
    std::vector<std::unique_ptr<Reactor>> reactors;
    while (reactors.size() < count) reactors.push_back(make_uv_reactor());
    return reactors;
}

Term argument_list(Arena& arena, const std::vector<std::string>& arguments, const Module& module) {
    return make_list(arena, arguments.size(), [&](std::size_t i) {
        return module.erlang ? foreign_character_list(arena, arguments[i])
                             : bits::from_bytes(arena, arguments[i]);
    });
}

void describe_surroundings(Stores& stores, const std::vector<std::string>& arguments) {
    stores.arguments = arguments;
    stores.os_pid = getpid();
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view text = *entry;
        const std::size_t sign = text.find('=');
        if (sign != std::string_view::npos)
            stores.environment.emplace(text.substr(0, sign), text.substr(sign + 1));
    }
}

int conclude(const Outcome& outcome, std::error_code output_error) {
    // A reader such as `head` has all that it wants, and the crash that follows is no news.
    if (output_error == std::errc::broken_pipe) return exit_code::failure;
    static_cast<void>(std::fputs(outcome.report.c_str(), stderr));
    if (output_error) report_error("cannot write to standard output: " + output_error.message());
    switch (outcome.kind) {
    case Outcome::Kind::interrupted: return exit_code::interrupted;
    case Outcome::Kind::crashed:
    case Outcome::Kind::deadlocked: return exit_code::failure;
    case Outcome::Kind::returned:
    case Outcome::Kind::halted: break;
    }
    return output_error && outcome.halt_code == 0 ? exit_code::failure : outcome.halt_code;
}

}  // namespace

int run_command(const RunRequest& request) {
    AtomTable atoms;
    CodeTable code(export_stub_handler());
    ModuleLoader loader(atoms, code, request.sources);
    const std::optional<Term> name = loader.load_files();
    if (!name) return exit_code::bad_input;
    const Module& module = *code.added(*name);
    const Export& main = find_main(code, module, request.sources.files.front());

    const std::size_t schedulers = request.schedulers != 0
                                       ? request.schedulers
                                       : std::min(usable_cpus(), RuntimeOptions::most_schedulers);
    auto output = std::make_unique<Console>(Stream::output);
    const Console& standard_output = *output;
    Runtime runtime(request.options, make_reactors(schedulers),
                    {std::move(output), std::make_unique<Console>(Stream::error)}, atoms, code);
    runtime.use_library(loader);
    describe_surroundings(runtime.stores(), request.arguments);
    LooseArena arena;
    runtime.start_main(main, argument_list(arena, request.arguments, module));
    {
        const InterruptWatch watch(runtime);
        run_on_threads(runtime);
    }
    const int code_to_exit_with = conclude(runtime.outcome(), standard_output.error());
#ifndef JOIST_SANITIZED
    // Freeing a million processes one by one would only keep the user waiting.
    std::_Exit(code_to_exit_with);
#endif
    return code_to_exit_with;
}

}  // namespace joist
