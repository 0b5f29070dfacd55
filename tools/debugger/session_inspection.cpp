// The commands that look at a paused run, and what is shown at each pause.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "tools/debugger/session.hpp"
#include "tools/debugger/views.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/text/printable.hpp"
#include "tools/text/standard_streams.hpp"
#include "vm/term/print.hpp"

namespace joist::debugger {
namespace {

// How many frames, messages or processes to show.
std::uint32_t rows_in(std::span<const std::string> words) {
    constexpr std::uint32_t usual_rows = 50;
    return words.empty() ? usual_rows : parse_number(words[0], 1, Navigator::most_frames);
}

}  // namespace

void Session::show_pause(bool is_after_step) {
    Run& run = navigator_.run();
    const Pause& pause = run.pause();
    switch (pause.event.kind) {
    case Event::Kind::end: return show_end();
    case Event::Kind::exit: last_shown_.clear(); return write_output(exit_view(run));
    case Event::Kind::crash: write_output(crash_view(run)); return show_selection();
    case Event::Kind::idle:
    case Event::Kind::line: break;
    }
    if (pause.is_interrupted) return show_selection("interrupted: ");
    if (const Breakpoint* breakpoint = navigator_.breakpoints().at(pause.event))
        return show_selection(fmt::format("breakpoint {}: ", breakpoint->number));
    show_selection("", is_after_step && !pause.event.is_first_of_call);
}

void Session::show_end() {
    Run& run = navigator_.run();
    if (!navigator_.request().run_test) {
        program_exit_code_ = run.vm().report_outcome();
        write_output(fmt::format("the run has ended, with exit code {}\n", program_exit_code_));
    } else if (run.test_failure().empty()) {
        program_exit_code_ = exit_code::success;
        write_output("the test has passed\n");
    } else {
        program_exit_code_ = exit_code::failure;
        write_output("the test has failed: " + printable(run.test_failure(), true));
    }
    last_shown_.clear();
    if (run.runtime().outcome().kind == Outcome::Kind::deadlocked) show_selection();
}

void Session::show_selection(const std::string& lead, bool may_be_brief) {
    Run& run = navigator_.run();
    const Pid pid = navigator_.selected();
    const std::string who = lead + process_name(run, pid);
    const std::optional<StackFrame> selected = navigator_.frame();
    listing_.reset();
    if (!selected) {
        last_shown_.clear();
        const Process* alive = find_process(run, pid);
        return write_output(who + (alive == nullptr           ? " is not alive\n"
                                   : is_readable(run, *alive) ? " is in no function\n"
                                                              : " is on a dirty thread\n"));
    }
    const std::string line = source_line(*selected);
    const std::string call =
        fmt::format("{} {} {} {} {}", pid.term().bits(), atom_text(selected->function.module),
                    selected->function.index, selected->location.file, selected->depth);
    const bool is_same_call = std::exchange(last_shown_, call) == call;
    if (!may_be_brief || !is_same_call || line.empty())
        write_output(fmt::format("{} in {}\n", who, frame_name(*selected)));
    write_output(line);
}

StackFrame Session::selected_frame() {
    readable_process(navigator_.run(), navigator_.selected());
    const std::optional<StackFrame> selected = navigator_.frame();
    if (!selected) throw CommandError("the selected process is in no function");
    return *selected;
}

Pid Session::process_named(const std::string& word) {
    if (const std::optional<Pid> pid = parse_pid(word)) return *pid;
    Run& run = navigator_.run();
    const Term name = run.program().atoms.find(unquoted(word));
    if (const auto pid = name.is_atom() ? run.runtime().registry().whereis(name) : std::nullopt)
        return *pid;
    if (word == "main") return run.runtime().main();
    throw CommandError(
        fmt::format("no process is registered as {}: give a name, or a pid such as <0.3.0>", word));
}

void Session::print(Words words) {
    write_output(registers_view(navigator_.run(), navigator_.selected(), selected_frame(), words));
}

void Session::stack(Words words) {
    write_output(stack_view(navigator_.run(), navigator_.selected(), navigator_.frame_number(),
                            rows_in(words)));
}

void Session::frame(Words words) {
    selected_frame();
    if (!words.empty()) navigator_.select_frame(parse_number(words[0], 0, UINT32_MAX));
    show_selection();
}

void Session::up(Words /*words*/) {
    selected_frame();
    navigator_.select_frame(navigator_.frame_number() + 1);
    show_selection();
}

void Session::down(Words /*words*/) {
    selected_frame();
    if (navigator_.frame_number() == 0) throw CommandError("this is the innermost frame");
    navigator_.select_frame(navigator_.frame_number() - 1);
    show_selection();
}

void Session::mailbox(Words words) {
    const bool names_process =
        words.size() == 2 ||
        (words.size() == 1 && std::isdigit(static_cast<unsigned char>(words[0][0])) == 0);
    const Pid pid = names_process ? process_named(words[0]) : navigator_.selected();
    write_output(
        mailbox_view(navigator_.run(), pid, rows_in(words.subspan(names_process ? 1 : 0))));
}

void Session::processes(Words words) {
    write_output(processes_view(navigator_.run(), navigator_.selected(), rows_in(words)));
}

// In a simulation, a process that has ended can be selected in order to go back into it.
void Session::process(Words words) {
    if (!words.empty()) {
        const Pid pid = process_named(words[0]);
        if (!navigator_.request().simulation && find_process(navigator_.run(), pid) == nullptr)
            throw CommandError(fmt::format("{} is not alive", to_string(pid.term())));
        navigator_.select(pid);
    }
    show_selection();
}

void Session::list(Words words) {
    constexpr std::size_t lines_before = 5;
    constexpr std::size_t lines_shown = 15;
    Run& run = navigator_.run();
    const std::optional<StackFrame> from = navigator_.frame();
    const auto text_of = [&run](std::string_view module, const std::string& file) {
        ModuleNotes* notes = run.stop_points().notes_of(module);
        return notes != nullptr && !file.empty() ? notes->text_of(file) : nullptr;
    };
    const bool has_line = from && from->code != nullptr;
    const std::vector<std::string>* selected_text =
        has_line ? text_of(atom_text(from->function.module), from->code->path(from->location.file))
                 : nullptr;
    if (!words.empty() || !listing_) {
        const std::vector<std::string>* text = selected_text;
        std::size_t line = 0;
        std::string module;
        if (words.empty()) {
            const StackFrame selected = selected_frame();
            line = selected.location.line;
            module = atom_text(selected.function.module);
        } else {
            const Place place = parse_place(words[0]);
            const FoundPlace found = find_place(run, place, from ? &*from : nullptr);
            text = text_of(found.module, found.file);
            line = place.line != 0 ? place.line : found.line;
            module = found.module;
        }
        if (text == nullptr)
            throw CommandError(fmt::format("the source of {} was not found", module));
        listing_ = Listing{text, std::max(line, lines_before + 1) - lines_before};
    }
    const std::vector<std::string>& text = *listing_->text;
    const std::size_t first = listing_->next_line;
    if (first > text.size()) throw CommandError(fmt::format("the file has {} lines", text.size()));
    listing_->next_line += lines_shown;
    write_output(source_lines(text, first, first + lines_shown - 1,
                              &text == selected_text ? from->location.line : 0));
}

void Session::events(Words /*words*/) {
    if (!navigator_.request().simulation)
        throw CommandError("only a simulated run keeps events: start the debugger with --sim");
    const std::string text = navigator_.run().vm().simulator().last_events();
    write_output(text.empty() ? "there have been no events\n" : text);
}

}  // namespace joist::debugger
