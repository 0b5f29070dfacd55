#include "tools/debugger/views.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sched/watching/reports.hpp"
#include "tools/debugger/command_syntax.hpp"
#include "tools/runtime/shown_value.hpp"
#include "tools/text/printable.hpp"
#include "vm/term/print.hpp"

namespace joist::debugger {
namespace {

// Of a value that is one of many, and of one that was asked for by name.
constexpr std::size_t most_brief_bytes = 300;
constexpr std::size_t most_full_bytes = std::size_t{1} << 20;

std::string value_line(const RegisterValue& value) {
    return fmt::format("{} = {}{}\n", value.name, value.text,
                       value.kept_from ? fmt::format("  (as on line {})", *value.kept_from) : "");
}

// The messages in the mailbox, and then those that the process has yet to move there.
std::vector<Term> messages_of(const Process& process) {
    std::vector<Term> messages;
    for (const Signal* at = process.mailbox.oldest(); at != nullptr; at = at->following())
        messages.push_back(at->term);
    const auto accepted = static_cast<std::ptrdiff_t>(messages.size());
    process.inbox.each_from_newest([&](const Signal& signal) {
        const bool is_exit =
            signal.kind == SignalKind::exit || signal.kind == SignalKind::link_exit;
        if (signal.kind == SignalKind::aliased) messages.push_back(signal.term[1]);
        if (signal.kind == SignalKind::message || signal.kind == SignalKind::down ||
            (is_exit && process.traps_exits))
            messages.push_back(signal.term);
    });
    std::reverse(messages.begin() + accepted, messages.end());
    return messages;
}

// Where the process is in the program's own code, if it is, and otherwise where it is.
std::string whereabouts(Run& run, const Process& process) {
    constexpr std::size_t frames_searched = 100;
    const std::vector<StackFrame> frames = frames_of(run, process.pid, frames_searched);
    const auto own = std::ranges::find_if(frames, &StackFrame::is_own);
    if (own != frames.end()) return frame_name(*own);
    std::string text = frames.empty() ? "-" : frame_name(frames.front());
    if (const auto start = is_readable(run, process) ? started_in(process) : std::nullopt) {
        text += fmt::format(", started in {}:{}/{}", to_string(start->module),
                            to_string(start->name), start->arity);
    }
    return text;
}

}  // namespace

std::string process_name(Run& run, Pid pid) {
    const std::optional<Term> name = run.runtime().registry().name_of(pid);
    return to_string(pid.term()) + (name ? fmt::format(" ({})", to_string(*name)) : "");
}

std::string frame_name(const StackFrame& frame) {
    std::string text = fmt::format("{}:{}/{}", to_string(frame.function.module),
                                   to_string(frame.function.name), frame.function.arity);
    if (frame.code == nullptr || frame.location.line == 0) return text;
    return fmt::format("{} ({}:{})", text, printable(frame.code->file_name(frame.location.file)),
                       frame.location.line);
}

std::string source_line(const StackFrame& frame) {
    ModuleNotes* notes = frame.code != nullptr ? frame.code->notes().module : nullptr;
    const std::vector<std::string>* text =
        notes != nullptr ? notes->text_of(frame.code->path(frame.location.file)) : nullptr;
    const std::size_t line = frame.location.line;
    return text != nullptr ? source_lines(*text, line, line, 0) : "";
}

std::string source_lines(const std::vector<std::string>& text, std::size_t first, std::size_t last,
                         std::size_t current) {
    constexpr std::size_t most_columns = 500;
    std::string shown;
    for (std::size_t line = std::max<std::size_t>(first, 1); line <= std::min(last, text.size());
         ++line) {
        const std::string_view words = std::string_view(text[line - 1]).substr(0, most_columns);
        shown += fmt::format("{}{:>4} |{}{}\n", line == current ? '>' : ' ', line,
                             words.empty() ? "" : " ", printable(words, true));
    }
    return shown;
}

std::string crash_view(Run& run) {
    constexpr std::size_t most_reason_bytes = 4000;
    const Pause& pause = run.pause();
    const Exception& exception = pause.exception;
    const Term reason = exception.reason;
    const std::string who = process_name(run, pause.event.pid);
    std::string text =
        exception.kind == "error"_atom && reason.is_tuple(2) && reason[0] == "badmatch"_atom
            ? fmt::format("{} fails a match: the value is {}\n", who,
                          shown_value(reason[1], most_reason_bytes))
            : fmt::format("{} crashes: {}:{}\n", who, to_string(exception.kind),
                          to_string(reason, most_reason_bytes));
    if (exception.arguments.is_value()) {
        text += fmt::format("    with the arguments {}\n",
                            to_string(exception.arguments, most_reason_bytes));
    }
    // An exception that is raised again has the trace of the first time.
    const bool is_raised_again = exception.trace.is_value() && exception.trace.is_cons();
    const Term origin = is_raised_again ? exception.trace.head() : pause.culprit;
    if (origin.is_value() && origin.is_tuple())
        return text + fmt::format("    raised in {}\n", describe_entry(origin));
    const std::vector<StackFrame> top = frames_of(run, pause.event.pid, 1);
    if (top.empty() || top.front().is_own()) return text;
    return text + fmt::format("    raised in {}\n", frame_name(top.front()));
}

std::string exit_view(Run& run) {
    const Term reason = run.pause().exception.reason;
    return fmt::format(
        "{} ends{}\n", process_name(run, run.pause().event.pid),
        reason == "normal"_atom ? "" : " with " + to_string(reason, most_brief_bytes));
}

std::string registers_view(const Run& run, Pid pid, const StackFrame& frame,
                           std::span<const std::string> names) {
    const std::size_t most_bytes = names.empty() ? most_brief_bytes : most_full_bytes;
    const FunctionNames* known = frame.code != nullptr ? frame.code->notes().names : nullptr;
    const std::vector<RegisterValue> live = live_registers(frame, most_bytes);
    const std::vector<RegisterValue> values =
        known != nullptr && known->has_any() ? named_registers(run, pid, frame, most_bytes) : live;
    std::string text;
    if (names.empty()) {
        for (const RegisterValue& value : values) text += value_line(value);
        return text.empty() ? "no register has a value here\n" : text;
    }
    for (const std::string& name : names) {
        const bool is_named = std::ranges::count(values, name, &RegisterValue::name) != 0;
        const std::vector<RegisterValue>& among = is_named ? values : live;
        const auto found = std::ranges::find(among, name, &RegisterValue::name);
        if (found != among.end()) {
            text += value_line(*found);
            continue;
        }
        std::vector<std::string> others;
        for (const RegisterValue& value : values) others.push_back(value.name);
        throw CommandError(
            fmt::format("{} has no value in {}{}{}", name, frame_name(frame),
                        others.empty() ? "" : "; these have: ", fmt::join(others, ", ")));
    }
    return text;
}

const Process& readable_process(Run& run, Pid pid) {
    const Process* process = find_process(run, pid);
    if (process == nullptr)
        throw CommandError(fmt::format("{} is not alive", to_string(pid.term())));
    if (!is_readable(run, *process)) {
        throw CommandError(fmt::format(
            "{} is doing long work on a dirty thread, and cannot be read", to_string(pid.term())));
    }
    return *process;
}

std::string stack_view(Run& run, Pid pid, std::size_t selected, std::size_t most) {
    readable_process(run, pid);
    const std::vector<StackFrame> frames = frames_of(run, pid, most + 1);
    if (frames.empty()) return "it is in no function\n";
    std::string text;
    for (std::size_t i = 0; i < std::min(frames.size(), most); ++i)
        text += fmt::format("{}{:>4}  {}\n", i == selected ? '>' : ' ', i, frame_name(frames[i]));
    return frames.size() > most ? text + "and more, which `stack N` shows\n" : text;
}

std::string mailbox_view(Run& run, Pid pid, std::size_t most) {
    constexpr std::size_t most_message_bytes = 1000;
    const std::vector<Term> messages = messages_of(readable_process(run, pid));
    std::string text = fmt::format("{} has {} message{}\n", process_name(run, pid), messages.size(),
                                   messages.size() == 1 ? "" : "s");
    for (std::size_t i = 0; i < std::min(messages.size(), most); ++i)
        text += fmt::format("{:>5}  {}\n", i + 1, shown_value(messages[i], most_message_bytes));
    return messages.size() > most ? text + "and more, which `mailbox N` shows\n" : text;
}

std::string processes_view(Run& run, Pid selected, std::size_t most) {
    constexpr std::string_view layout = "{} {:<24} {:<10} {:>7}  {}\n";
    std::string text = fmt::format(layout, ' ', "process", "state", "mailbox", "place");
    std::size_t count = 0;
    for (const Pid pid : run.runtime().processes().pids()) {
        const Process* process = find_process(run, pid);
        if (process == nullptr || ++count > most) continue;
        const bool can_be_read = is_readable(run, *process);
        const std::size_t messages = can_be_read ? messages_of(*process).size() : 0;
        // A process learns that it has been woken only when it next runs.
        const bool is_woken =
            process->state() == ProcessState::waiting && process->inbox.has_signals();
        const ProcessState state = is_woken ? ProcessState::runnable : process->state();
        text += fmt::format(
            layout, pid == selected ? '>' : ' ', process_name(run, pid),
            can_be_read ? atom_text(state_names[static_cast<std::size_t>(state)]) : "dirty",
            can_be_read ? std::to_string(messages) : "-", whereabouts(run, *process));
    }
    if (count > most) text += fmt::format("and {} more, which `processes N` shows\n", count - most);
    return text;
}

}  // namespace joist::debugger
