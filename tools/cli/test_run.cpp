#include "tools/cli/test_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "sched/watching/reports.hpp"
#include "tools/cli/exploration.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/text/files.hpp"
#include "vm/proc/exit_cause.hpp"
#include "vm/proc/process.hpp"
#include "vm/term/print.hpp"

namespace joist::cli {
namespace {

// Removes the first line from the text, and gives it without its ending.
std::string_view take_source_line(std::string_view& text) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
    return line;
}

// Whether the statement carries on in the next line.
bool is_continued(std::string_view line) {
    const std::size_t last_quote = line.find_last_of("\"'");
    line = line.substr(0, line.find('%', last_quote == std::string_view::npos ? 0 : last_quote));
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    return line.ends_with("=>") || line.ends_with("<<") ||
           (!line.empty() && std::string_view("([{,|").find(line.back()) != std::string_view::npos);
}

// The statement that starts at that line, with the number of each of its lines.
std::string numbered_statement(std::string_view text, std::size_t first) {
    constexpr std::size_t most_lines = 20;
    constexpr std::size_t most_columns = 500;
    std::string shown;
    for (std::size_t number = 1; !text.empty() && number < first + most_lines; ++number) {
        const std::string_view line = take_source_line(text);
        if (number < first) continue;
        shown += fmt::format("{:>5} | {}\n", number, line.substr(0, most_columns));
        if (!is_continued(line)) break;
    }
    return shown;
}

// The file, and those that it includes at any depth. Throws std::runtime_error if one is
// unreadable.
std::vector<std::filesystem::path> with_included_files(const std::filesystem::path& module) {
    std::vector<std::filesystem::path> files{module};
    for (std::size_t i = 0; i < files.size(); ++i) {
        const std::string source = read_file(files[i]);
        for (std::string_view text = source; !text.empty();) {
            std::string_view line = take_source_line(text);
            line.remove_prefix(std::min(line.find_first_not_of(" \t\xef\xbb\xbf"), line.size()));
            if (!line.starts_with(".include")) continue;
            line.remove_prefix(line.find('"') + 1);
            const std::filesystem::path file =
                files[i].parent_path() / line.substr(0, line.find('"'));
            std::error_code ignored;
            const auto is_same = [&](const auto& other) {
                return std::filesystem::equivalent(file, other, ignored);
            };
            if (std::filesystem::is_regular_file(file, ignored) &&
                std::ranges::none_of(files, is_same))
                files.push_back(file);
        }
    }
    return files;
}

// The source at an entry of a stack trace. Empty unless its module was assembled from a file.
std::string source_of_entry(Term entry, Library& library) {
    const std::string place = place_of_entry(entry);
    if (place.empty() || !entry[0].is_atom()) return {};
    const std::filesystem::path module = library.locate(entry[0]).value_or("");
    if (module.extension() != ".jasm") return {};
    const std::size_t colon = place.rfind(':');
    std::size_t line = 0;
    std::from_chars(place.data() + colon + 1, place.data() + place.size(), line);
    try {
        // A stack trace has a file's name without its folder.
        std::vector<std::filesystem::path> files = with_included_files(module);
        std::erase_if(files,
                      [&](const auto& file) { return file.filename() != place.substr(0, colon); });
        if (line == 0 || files.size() != 1) return {};
        return fmt::format("at {}:\n{}", place, numbered_statement(read_file(files.front()), line));
    } catch (const std::runtime_error&) {
        return {};  // the stack trace still has the place
    }
}

// The innermost statement of the user's that a process ended in, and the value that did not match.
std::string statement_and_value(const ExitCause& cause, Library& library) {
    constexpr std::size_t most_value_bytes = 4000;
    std::string text;
    for (Term rest = cause.trace; rest.is_cons() && text.empty(); rest = rest.tail())
        text = source_of_entry(rest.head(), library);
    const Term reason = cause.reason;
    if (reason.is_tuple(2) && reason[0] == "badmatch"_atom)
        text += fmt::format("the value is {}\n", to_string(reason[1], most_value_bytes));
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
    setup.write = [](Stream, std::string_view) { return std::error_code(); };
    Vm vm(program, options, std::move(setup));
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

void run_test(const TestFunction& test, const RunOptions& options, const TestProgress& progress) {
    const std::unique_ptr<Program> program = load_again(test, options, false);
    Vm vm(*program, options.vm);
    progress.begin_run();
    progress.finish(TestRun(test, *program, vm).run());
    vm.quick_exit(exit_code::success);
}

// Loading takes far longer than most runs, so the modules are kept from one run to the next, unless
// a run has changed them or has turned out to depend on the runs before it.
void explore_test(const TestFunction& test, const RunOptions& options, const SimulationFlags& flags,
                  std::uint64_t runs, const TestProgress& progress) {
    std::unique_ptr<Program> program;
    bool needs_fresh_modules = false;
    for (std::uint64_t run = 0; run < runs; ++run) {
        progress.begin_run();
        const SimulatedRuntime::Setup setup = explored_simulation(flags, run);
        if (runs > 1) {
            if (program == nullptr || needs_fresh_modules || program->code.has_been_changed())
                program = load_again(test, options, true);
            if (passes_quietly(test, *program, options.vm, setup)) continue;
            progress.repeat_run();
        }
        const std::string failure = failure_in_full(test, options, setup);
        if (!failure.empty()) return progress.finish(failure);
        needs_fresh_modules = true;
    }
    progress.finish("");
}

}  // namespace joist::cli
