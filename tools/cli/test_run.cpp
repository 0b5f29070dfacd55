#include "tools/cli/test_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "asm/lexed_file.hpp"
#include "sched/watching/reports.hpp"
#include "tools/cli/seed_search.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/runtime/shown_value.hpp"
#include "tools/text/files.hpp"
#include "vm/proc/exit_cause.hpp"
#include "vm/proc/process.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/print.hpp"

namespace joist::cli {
namespace {

// The statement that starts at that line, with the number of each of its lines.
std::string numbered_statement(const assembler::LexedFile& file, std::uint32_t first) {
    constexpr std::uint32_t most_lines = 20;
    constexpr std::size_t most_columns = 500;
    std::uint32_t last = first;
    for (const assembler::Statement& statement : file.statements()) {
        if (file.line_of(statement.first().span) > first) break;
        last = std::max(last, file.last_line_of(statement));
    }
    std::string shown;
    for (std::uint32_t number = first; number <= last && number < first + most_lines; ++number)
        shown += fmt::format("{:>5} | {}\n", number, file.line(number).substr(0, most_columns));
    return shown;
}

// A pipe was read to its end when the module was assembled, and to open it again might never end.
std::string read_source_again(const std::filesystem::path& path) {
    if (!std::filesystem::is_regular_file(path)) throw std::runtime_error("it is not a file");
    return read_file(path);
}

// The source at an entry of a stack trace. Empty unless its module was assembled from a file.
std::string source_of_entry(Term entry, Library& library) {
    if (!entry.is_tuple(4) || !entry[0].is_atom()) return {};
    const Term name = property(entry[3], "file"_atom);
    const Term line = property(entry[3], "line"_atom);
    const std::filesystem::path module = library.locate(entry[0]).value_or("");
    if (!name.is_value() || !line.is_size() || module.extension() != ".jasm") return {};
    assembler::LexedFiles files;
    try {
        files = assembler::lex_with_includes(module, read_source_again(module), read_source_again);
    } catch (const std::runtime_error&) {
        return {};  // the stack trace still has the place
    }
    // A stack trace has a file's name without its folder.
    const std::string wanted = text_of_characters(name).value_or("");
    std::erase_if(files, [&wanted](const auto& file) { return file->path().filename() != wanted; });
    if (files.size() != 1 || line.size_value() == 0 || line.size_value() > files[0]->line_count())
        return {};
    return fmt::format(
        "at {}:\n{}", place_of_entry(entry),
        numbered_statement(*files[0], static_cast<std::uint32_t>(line.size_value())));
}

// The innermost statement of the user's that a process ended in, and the value that did not match.
std::string statement_and_value(const ExitCause& cause, Library& library) {
    constexpr std::size_t most_value_bytes = 4000;
    std::string text;
    for (Term rest = cause.trace; rest.is_cons() && text.empty(); rest = rest.tail())
        text = source_of_entry(rest.head(), library);
    const Term reason = cause.reason;
    if (reason.is_tuple(2) && reason[0] == "badmatch"_atom)
        text += fmt::format("the value is {}\n", shown_value(reason[1], most_value_bytes));
    return text;
}

// One run of a test, as the main process of a VM.
class TestRun {
public:
    TestRun(const TestFunction& test, Program& program, Vm& vm)
        : vm_(vm), is_simulated_(program.is_for_simulation()) {
        vm.runtime().on_process_end = [this](Host& host, Process& process, const ExitCause& cause) {
            note_end(host, process, cause);
        };
        // A main process is always given one argument, which the test never reads.
        vm.runtime().start_main(program.code.entry(program.atoms.intern(test.module),
                                                   program.atoms.intern(test.function), 0),
                                Term::nil());
    }
    TestRun(const TestRun&) = delete;
    TestRun& operator=(const TestRun&) = delete;
    ~TestRun() { vm_.runtime().on_process_end = nullptr; }

    // Gives the failure, which is empty if the test passes.
    std::string run() {
        const Outcome& outcome = vm_.run();
        if (outcome.kind == Outcome::Kind::halted)
            return fmt::format("the test halted the VM with {}\n", outcome.halt_code);
        if (outcome.kind == Outcome::Kind::returned) {
            return has_returned_ ? ""
                                 : "the test exited with normal, and did not return\n" + detail_;
        }
        constexpr std::string_view prefix = "joist: ";
        const std::string& report = outcome.report;
        if (report.empty()) return "the test was stopped\n";
        return report.substr(report.starts_with(prefix) ? prefix.size() : 0) + detail_;
    }

private:
    // Any scheduler calls it. In a real VM, only that of the main process writes to a member.
    void note_end(Host& host, const Process& process, const ExitCause& cause) {
        Runtime& runtime = vm_.runtime();
        const bool is_main = process.pid == runtime.main();
        if (cause.kind == ExitCause::Kind::returned) {
            if (is_main) has_returned_ = true;
        } else if (is_main || (is_simulated_ && vm_.simulator().has_failed_on_crash())) {
            if (detail_.empty()) detail_ = statement_and_value(cause, runtime.library());
        } else if (cause.kind == ExitCause::Kind::error) {
            print_report(host, exit_report(runtime, process, cause) +
                                   statement_and_value(cause, runtime.library()));
        }
    }

    Vm& vm_;
    const bool is_simulated_;
    bool has_returned_ = false;
    std::string detail_;
};

std::unique_ptr<Program> load_again(const TestFunction& test, const RunOptions& options,
                                    bool is_for_simulation) {
    std::unique_ptr<Program> program =
        load_test_file(options.sources, test.file, is_for_simulation);
    if (program == nullptr) throw std::runtime_error(test.file.string() + " no longer loads");
    return program;
}

bool passes_quietly(const TestFunction& test, Program& program, const VmOptions& options,
                    SimulatedRuntime::Setup setup) {
    Vm vm(program, options, quietened(std::move(setup)));
    return TestRun(test, program, vm).run().empty();
}

// Runs as a replay does: with fresh modules, and with its output and its last events.
std::string failure_in_full(const TestFunction& test, const RunOptions& options,
                            SimulatedRuntime::Setup setup) {
    const std::unique_ptr<Program> program = load_again(test, options, true);
    setup.options.events_kept = usual_events;
    Vm vm(*program, options.vm, std::move(setup));
    const std::string failure = TestRun(test, *program, vm).run();
    if (failure.empty()) return {};
    return failure + "the last events, in virtual time:\n" + vm.simulator().last_events();
}

}  // namespace

std::string run_test_in(Vm& vm, Program& program, const TestFunction& test) {
    return TestRun(test, program, vm).run();
}

void run_test(const TestFunction& test, const RunOptions& options, const TestProgress& progress) {
    const std::unique_ptr<Program> program = load_again(test, options, false);
    Vm vm(*program, options.vm);
    progress.begin_run();
    progress.finish(TestRun(test, *program, vm).run());
    vm.quick_exit(exit_code::success);
}

void explore_test(const TestFunction& test, const RunOptions& options, const SimulationFlags& flags,
                  std::uint64_t runs, const TestProgress& progress) {
    ReusedProgram program([&] { return load_again(test, options, true); });
    for (std::uint64_t run = 0; run < runs; ++run) {
        progress.begin_run();
        const SimulatedRuntime::Setup setup = explored_simulation(flags, run);
        if (runs > 1) {
            if (passes_quietly(test, program.for_next_run(), options.vm, setup)) continue;
            progress.repeat_run();
        }
        const std::string failure = failure_in_full(test, options, setup);
        if (!failure.empty()) return progress.finish(failure);
        program.stop_reusing();
    }
    progress.finish("");
}

}  // namespace joist::cli
