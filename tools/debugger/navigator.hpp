// Moves the program forwards and backwards, and keeps the user's choice of a process and a frame.
// For the main thread. A move that cannot be made throws a CommandError, and changes nothing.
//
// To go backwards, one replay runs up to the present and notes the last event that fits. A second
// runs up to that event, and takes the place of the present run.
#pragma once

#include <memory>
#include <optional>

#include "tools/debugger/breakpoints.hpp"

namespace joist::debugger {

// How far one step takes the selected process.
enum class StepKind : std::uint8_t {
    into_calls,
    over_calls,
    out_of_call,
};

class Navigator {
public:
    // Only this many of the innermost frames can be selected.
    static constexpr std::size_t most_frames = 100'000;

    explicit Navigator(const Request& request) : request_(request), catalogue_(request.sources) {}

    // False after errors in the program, which have been reported.
    bool load();
    const Request& request() const { return request_; }
    Run& run() { return *run_; }
    Breakpoints& breakpoints() { return breakpoints_; }

    // Runs to the first line of the program's own code.
    void start();
    // Runs to a breakpoint, a crash or the end. A step stops at those too.
    void resume();
    void step(StepKind kind, std::uint32_t count);
    // Goes back to the last breakpoint or crash. If there is none, goes to the start and gives
    // false.
    bool resume_backwards();
    void step_backwards(StepKind kind, std::uint32_t count);
    void restart();

    Pid selected() const { return selected_; }
    // Also selects its innermost frame of the program's own code.
    void select(Pid pid);
    std::size_t frame_number() const { return frame_number_; }
    void select_frame(std::size_t number);
    std::optional<StackFrame> frame();

private:
    // Which lines a step may end at.
    struct StepRange {
        bool has_line(const Event& event) const;

        Pid pid;
        std::string library;  // a module that counts as the program's own, since it is paused there
        std::size_t depth;    // that of the deepest frame whose lines count
    };

    bool is_always_stopped_at(const Event& event) const;
    StepRange range_of(StepKind kind);
    void advance(const Goal& goal);
    void select_after_move();
    // The moment of the `count`th event before the present that fits, or of the first if there are
    // fewer.
    std::optional<Moment> find_earlier(const Goal& fits, std::uint32_t count);
    std::unique_ptr<Run> replay(Run::Purpose purpose, const Goal& goal);
    void go_to(Moment moment);
    void need_simulation() const;
    void need_unended_run() const;

    const Request& request_;
    Catalogue catalogue_;
    Breakpoints breakpoints_;
    std::unique_ptr<Run> run_;
    Moment start_ = 0;
    Pid selected_ = Pid::nobody();
    std::size_t frame_number_ = 0;
};

}  // namespace joist::debugger
