// The debugger's commands. For the main thread. docs/debugging.md describes each.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/debugger/command_reader.hpp"
#include "tools/debugger/navigator.hpp"

namespace joist::debugger {

class Session {
public:
    static std::vector<std::string> command_names();

    // The navigator has loaded the program, and not started it.
    Session(Navigator& navigator, CommandReader& reader) : navigator_(navigator), reader_(reader) {}

    // Until `quit` or the end of the input. Gives the exit code.
    int obey_all();

private:
    using Words = std::span<const std::string>;

    struct Command {
        std::string_view name;
        std::string_view aliases;  // each has a space before and after it
        std::string_view usage;
        std::size_t most_words;
        bool repeats;  // on a terminal, at an empty line
        void (Session::*obey)(Words words);
        std::string_view help;
    };

    // The source that `list` goes on with.
    struct Listing {
        const std::vector<std::string>* text;
        std::size_t next_line;
    };

    static std::span<const Command> commands();
    void obey(const std::string& line);

    // session.cpp
    void help(Words words);
    void quit(Words words);
    void set_breakpoint(Words words);
    void delete_breakpoints(Words words);
    void resume(Words words);
    void resume_backwards(Words words);
    template <StepKind kind>
    void step(Words words);
    template <StepKind kind>
    void step_backwards(Words words);
    void restart(Words words);

    // session_inspection.cpp
    void print(Words words);
    void stack(Words words);
    void frame(Words words);
    void up(Words words);
    void down(Words words);
    void mailbox(Words words);
    void processes(Words words);
    void process(Words words);
    void list(Words words);
    void events(Words words);
    // After a step, the process and function are left out if they are those that were last shown.
    void show_pause(bool is_after_step = false);
    void show_end();
    void show_selection(const std::string& lead = "", bool may_be_brief = false);
    StackFrame selected_frame();
    Pid process_named(const std::string& word);

    Navigator& navigator_;
    CommandReader& reader_;
    std::vector<std::string> to_repeat_;
    std::string last_shown_;  // the process, function and depth
    std::optional<Listing> listing_;
    int program_exit_code_ = 0;  // as of the latest time that the run ended
    bool has_had_error_ = false;
    bool is_over_ = false;
};

}  // namespace joist::debugger
