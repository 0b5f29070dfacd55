// `joist run`.
#include <fmt/format.h>

#include <cstdio>

#include "sched/threaded_runner.hpp"
#include "tools/commands.hpp"
#include "tools/exit_code.hpp"
#include "tools/files.hpp"
#include "tools/machine_limits.hpp"
#include "tools/real_vm.hpp"
#include "tools/watch/signal_watch.hpp"
#include "tools/watch/tables.hpp"
#include "tools/watch/top_view.hpp"
#include "tools/watch/trace_file.hpp"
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
        if (module.load_test)
            throw std::runtime_error(file.string() + " is a load test; run it with `joist load`");
        throw std::runtime_error(fmt::format(
            "{} does not export main/1, so there is nothing to run; it needs {}", file.string(),
            module.erlang ? "`main(Args) -> ...` and `-export([main/1]).`"
                          : "`fn main(Args)` and `.export main/1`"));
    }
    return code.entry(module.name, "main"_atom, 1);
}

Term argument_list(Arena& arena, const std::vector<std::string>& arguments, const Module& module) {
    return make_list(arena, arguments.size(), [&](std::size_t i) {
        return module.erlang ? foreign_character_list(arena, arguments[i])
                             : bits::from_bytes(arena, arguments[i]);
    });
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

std::size_t count_schedulers(const RunRequest& request, std::size_t cpus) {
    const std::size_t online = request.options.online;
    if (request.options.policy == PolicyKind::single && std::max(request.schedulers, online) > 1) {
        throw std::runtime_error("--policy single has one scheduler; leave out -S and --online");
    }
    if (request.options.policy == PolicyKind::single) return 1;
    const std::size_t count = request.schedulers != 0
                                  ? request.schedulers
                                  : std::min(cpus, RuntimeOptions::most_schedulers);
    if (online > count) {
        throw std::runtime_error(fmt::format(
            "--online {} is more than the {} schedulers; ask for more with -S", online, count));
    }
    return count;
}

RuntimeOptions complete_options(const RunRequest& request, std::size_t schedulers,
                                std::size_t cpus) {
    constexpr std::size_t busiest_shown = 10;
    RuntimeOptions options = request.options;
    options.usable_cpus = cpus;
    if (request.trace) options.trace_events = most_trace_events / schedulers;
    if (request.shows_statistics) options.busiest_kept = busiest_shown;
    const std::vector<int> allowed = request.binds ? allowed_cpus() : std::vector<int>();
    for (std::size_t i = 0; request.binds && i < schedulers; ++i)
        options.bindings.push_back(allowed[i % allowed.size()]);
    return options;
}

// False if the trace could not be written.
bool report_on_run(const RunRequest& request, Runtime& runtime) {
    if (request.shows_statistics)
        static_cast<void>(std::fputs(statistics_report(runtime).c_str(), stderr));
    try {
        if (const std::size_t lost = request.trace ? write_trace(runtime, *request.trace) : 0;
            lost != 0) {
            fmt::print(stderr,
                       "joist: the trace has the latest events; {} earlier ones were lost\n", lost);
        }
    } catch (const std::runtime_error& error) {
        report_error(error.what());
        return false;
    }
    return true;
}

}  // namespace

int run_command(const RunRequest& request) {
    const std::size_t cpus = usable_cpus();
    const std::size_t schedulers = count_schedulers(request, cpus);
    if (request.trace) check_writable(*request.trace);
    AtomTable atoms;
    CodeTable code(export_stub_handler());
    ModuleLoader loader(atoms, code, request.sources);
    const std::optional<Term> name = loader.load_files();
    if (!name) return exit_code::bad_input;
    const Module& module = *code.added(*name);
    const Export& main = find_main(code, module, request.sources.files.front());

    RealVm vm(complete_options(request, schedulers, cpus), schedulers, atoms, code, loader,
              request.arguments);
    Runtime& runtime = vm.runtime();
    LooseArena arena;
    runtime.start_main(main, argument_list(arena, request.arguments, module));
    ThreadedRunner runner(runtime);
    {
        const SignalWatch watch(runtime);
        std::optional<TopView> top;
        if (request.shows_top) top.emplace(runtime);
        runner.run();
    }
    int code_to_exit_with = conclude(runtime.outcome(), vm.output_error());
    if (!report_on_run(request, runtime) && code_to_exit_with == exit_code::success)
        code_to_exit_with = exit_code::failure;
    return vm.leave(code_to_exit_with);
}

}  // namespace joist
