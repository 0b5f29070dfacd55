// The table of commands, and those that move the program or set breakpoints.
#include "tools/debugger/session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "tools/debugger/interrupts.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/text/printable.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist::debugger {
namespace {

std::uint32_t steps_in(std::span<const std::string> words) {
    constexpr std::uint32_t most_steps = 1'000'000;
    return words.empty() ? 1 : parse_number(words[0], 1, most_steps);
}

}  // namespace

template <StepKind kind>
void Session::step(Words words) {
    navigator_.step(kind, steps_in(words));
    show_pause(true);
}

template <StepKind kind>
void Session::step_backwards(Words words) {
    navigator_.step_backwards(kind, steps_in(words));
    show_pause(true);
}

std::span<const Session::Command> Session::commands() {
    using enum StepKind;
    static constexpr auto table = std::to_array<Command>({
        {"break", " b ", "[PLACE]", 1, false, &Session::set_breakpoint,
         "stops at 12, app.jasm:12, f/2 or app:f; alone, lists them"},
        {"delete", " d ", "[N...]", SIZE_MAX, false, &Session::delete_breakpoints,
         "removes those breakpoints, or all"},
        {"continue", " c run ", "", 0, true, &Session::resume,
         "runs to a breakpoint, a crash or the end"},
        {"step", " s ", "[N]", 1, true, &Session::step<into_calls>,
         "runs to the selected process's next line"},
        {"next", " n ", "[N]", 1, true, &Session::step<over_calls>, "does so, but over calls"},
        {"finish", "", "", 0, true, &Session::step<out_of_call>,
         "runs until the selected frame has returned"},
        {"back", " reverse-step rs ", "[N]", 1, true, &Session::step_backwards<into_calls>,
         "goes back to the selected process's last line"},
        {"reverse-next", " rn ", "[N]", 1, true, &Session::step_backwards<over_calls>,
         "does so, but over calls"},
        {"reverse-finish", "", "", 0, true, &Session::step_backwards<out_of_call>,
         "goes back to the line that made the selected frame's call"},
        {"reverse-continue", " rc ", "", 0, true, &Session::resume_backwards,
         "goes back to the last breakpoint or crash"},
        {"restart", "", "", 0, false, &Session::restart, "goes back to the first line"},
        {"print", " p registers ", "[NAME...]", SIZE_MAX, false, &Session::print,
         "shows those registers of the selected frame, or all"},
        {"stack", " bt where ", "[N]", 1, false, &Session::stack,
         "shows the selected process's frames"},
        {"frame", " f ", "[N]", 1, false, &Session::frame, "selects a frame, and shows its line"},
        {"up", "", "", 0, true, &Session::up, "selects the caller's frame"},
        {"down", "", "", 0, true, &Session::down, "selects the callee's frame"},
        {"list", " l ", "[PLACE]", 1, true, &Session::list, "shows source; again, shows more"},
        {"mailbox", " m ", "[PROCESS] [N]", 2, false, &Session::mailbox,
         "shows the messages of a process, or of the selected one"},
        {"processes", " ps ", "[N]", 1, false, &Session::processes, "shows where each process is"},
        {"process", "", "[PROCESS]", 1, false, &Session::process,
         "selects a process, by its pid or its name"},
        {"events", "", "", 0, false, &Session::events,
         "shows what the processes last did to each other"},
        {"help", " h ", "", 0, false, &Session::help, "shows this list"},
        {"quit", " q exit ", "", 0, false, &Session::quit, "ends the program and the debugger"},
    });
    return table;
}

std::vector<std::string> Session::command_names() {
    std::vector<std::string> names;
    for (const Command& command : commands()) names.emplace_back(command.name);
    return names;
}

int Session::obey_all() {
    navigator_.start();
    show_pause();
    if (reader_.is_terminal()) write_output("Type `help` for the commands.\n");
    while (!is_over_) {
        interrupts::clear();
        const std::optional<std::string> line = reader_.read();
        if (!line) break;
        interrupts::clear();
        try {
            obey(*line);
        } catch (const CommandError& error) {
            report_error(printable(error.what()));
            has_had_error_ = true;
        }
    }
    if (has_had_error_ && !reader_.is_terminal()) return exit_code::bad_input;
    return navigator_.run().has_ended() ? program_exit_code_ : exit_code::success;
}

void Session::obey(const std::string& line) {
    const std::vector<std::string> words =
        line.empty() && reader_.is_terminal() ? to_repeat_ : split_words(line);
    if (words.empty()) return;
    to_repeat_.clear();
    const auto command = std::ranges::find_if(commands(), [&words](const Command& each) {
        return each.name == words[0] ||
               each.aliases.find(' ' + words[0] + ' ') != std::string_view::npos;
    });
    if (command == commands().end())
        throw CommandError(fmt::format("there is no command `{}`: `help` lists them", words[0]));
    if (words.size() - 1 > command->most_words) {
        throw CommandError(fmt::format("write it as `{}{}{}`", command->name,
                                       command->usage.empty() ? "" : " ", command->usage));
    }
    (this->*command->obey)(Words(words).subspan(1));
    if (command->repeats) to_repeat_ = {words[0]};
}

void Session::help(Words /*words*/) {
    std::string text;
    for (const Command& command : commands()) {
        const std::string_view aliases = command.aliases;
        const std::size_t last = aliases.empty() ? 0 : aliases.size() - 1;
        text += fmt::format(
            "{:<22} {}{}\n", fmt::format("{} {}", command.name, command.usage), command.help,
            aliases.empty() ? "" : fmt::format(" ({})", aliases.substr(1, last - 1)));
    }
    write_output(text + "Going back, and `events`, need --sim. Ctrl-C pauses a running program.\n");
}

void Session::quit(Words /*words*/) { is_over_ = true; }

void Session::set_breakpoint(Words words) {
    Breakpoints& breakpoints = navigator_.breakpoints();
    const auto show = [](const Breakpoint& breakpoint, std::string_view remark) {
        write_output(fmt::format("breakpoint {} at {}{}\n", breakpoint.number,
                                 printable(breakpoint.text()), remark));
    };
    if (words.empty()) {
        for (const Breakpoint& breakpoint : breakpoints.all()) show(breakpoint, "");
        if (breakpoints.all().empty()) write_output("there are no breakpoints\n");
        return;
    }
    const Place place = parse_place(words[0]);
    const std::optional<StackFrame> from = navigator_.frame();
    const FoundPlace found = find_place(navigator_.run(), place, from ? &*from : nullptr);
    show(breakpoints.add(place, found),
         found.is_checked ? "" : ", if there proves to be code there");
}

void Session::delete_breakpoints(Words words) {
    if (words.empty()) navigator_.breakpoints().clear();
    for (const std::string& word : words)
        navigator_.breakpoints().remove(parse_number(word, 1, UINT32_MAX));
}

void Session::resume(Words /*words*/) {
    navigator_.resume();
    show_pause();
}

void Session::resume_backwards(Words /*words*/) {
    if (!navigator_.resume_backwards())
        write_output("no breakpoint or crash comes earlier, so this is the start\n");
    show_pause();
}

void Session::restart(Words /*words*/) {
    navigator_.restart();
    show_pause();
}

}  // namespace joist::debugger
