#include "tools/debugger/navigator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "tools/debugger/interrupts.hpp"
#include "vm/term/print.hpp"

namespace joist::debugger {

bool Navigator::load() {
    run_ = std::make_unique<Run>(request_, catalogue_, Run::Purpose::first);
    return run_->is_loaded();
}

void Navigator::start() {
    advance([](const Event& event) {
        return event.kind == Event::Kind::crash ||
               (event.kind == Event::Kind::line && event.point->function->notes().is_own);
    });
    start_ = run_->pause().event.moment;
}

bool Navigator::is_always_stopped_at(const Event& event) const {
    return event.kind == Event::Kind::crash || breakpoints_.at(event) != nullptr;
}

void Navigator::need_unended_run() const {
    if (!run_->has_ended()) return;
    throw CommandError(request_.simulation ? "the run has ended, so it can only go backwards"
                                           : "the run has ended");
}

void Navigator::advance(const Goal& goal) {
    need_unended_run();
    run_->advance(goal);
    select_after_move();
}

// At a pause that is in no process, the selection stays on one that can still be looked at.
void Navigator::select_after_move() {
    Pid pid = run_->pause().event.pid;
    if (pid == Pid::nobody())
        pid = find_process(*run_, selected_) != nullptr ? selected_ : run_->runtime().main();
    select(pid);
}

void Navigator::resume() {
    advance([this](const Event& event) { return is_always_stopped_at(event); });
}

bool Navigator::StepRange::has_line(const Event& event) const {
    if (event.kind != Event::Kind::line || event.pid != pid || event.depth > depth) return false;
    ProbedFunction& function = *event.point->function;
    return function.notes().is_own || atom_text(function.name().module) == library;
}

Navigator::StepRange Navigator::range_of(StepKind kind) {
    StepRange range{selected_, "", SIZE_MAX};
    const Pause& pause = run_->pause();
    const bool is_at_own_choice =
        pause.event.point != nullptr && pause.event.pid == selected_ && !pause.is_interrupted;
    if (is_at_own_choice) range.library = atom_text(pause.event.point->function->name().module);
    const std::optional<StackFrame> from = frame();
    if (kind == StepKind::out_of_call) {
        if (!from) throw CommandError("the selected process is in no function");
        range.depth = from->depth - 1;
    } else if (kind == StepKind::over_calls && from && (from->is_own() || is_at_own_choice)) {
        range.depth = from->depth;
    }
    return range;
}

void Navigator::step(StepKind kind, std::uint32_t count) {
    need_unended_run();
    if (find_process(*run_, selected_) == nullptr) {
        throw CommandError(fmt::format("{} has ended: select another process, or continue",
                                       to_string(selected_.term())));
    }
    for (bool has_stepped = true; has_stepped && count != 0; --count) {
        StepRange range = range_of(kind);
        const std::size_t own_depth = kind == StepKind::out_of_call ? range.depth + 1 : range.depth;
        has_stepped = false;
        advance([&](const Event& event) {
            if (is_always_stopped_at(event)) return true;
            if (event.pid != range.pid) return false;
            // Once the function has returned to a library, that may call back at any depth.
            if (event.kind == Event::Kind::line && event.depth < own_depth) range.depth = SIZE_MAX;
            has_stepped = range.has_line(event) && !interrupts::is_pending();
            return has_stepped || event.kind == Event::Kind::exit;
        });
    }
}

void Navigator::need_simulation() const {
    if (!request_.simulation)
        throw CommandError("only a simulated run can go backwards: start the debugger with --sim");
}

std::unique_ptr<Run> Navigator::replay(Run::Purpose purpose, const Goal& goal) {
    auto fresh = std::make_unique<Run>(request_, catalogue_, purpose);
    if (!fresh->is_loaded()) throw CommandError("the program no longer loads");
    fresh->advance(goal);
    if (fresh->pause().is_interrupted) throw CommandError("the replay was interrupted");
    return fresh;
}

std::optional<Moment> Navigator::find_earlier(const Goal& fits, std::uint32_t count) {
    need_simulation();
    const Moment present = run_->pause().event.moment;
    std::deque<Moment> found;
    const std::unique_ptr<Run> search = replay(Run::Purpose::search, [&](const Event& event) {
        if (event.moment == present) return true;
        if (fits(event)) found.push_back(event.moment);
        if (found.size() > count) found.pop_front();
        return false;
    });
    if (search->event_hash() != run_->event_hash() || search->pause().event.moment != present) {
        throw CommandError(
            "the replay went another way, so a file that the program reads must have changed");
    }
    return found.empty() ? std::nullopt : std::optional(found.front());
}

void Navigator::go_to(Moment moment) {
    run_ = replay(Run::Purpose::replay,
                  [moment](const Event& event) { return event.moment == moment; });
    run_->show_output();
    select_after_move();
}

bool Navigator::resume_backwards() {
    const std::optional<Moment> moment =
        find_earlier([this](const Event& event) { return is_always_stopped_at(event); }, 1);
    go_to(moment.value_or(start_));
    return moment.has_value();
}

void Navigator::step_backwards(StepKind kind, std::uint32_t count) {
    need_simulation();
    const StepRange range = range_of(kind);
    const std::optional<Moment> moment =
        find_earlier([&range](const Event& event) { return range.has_line(event); }, count);
    if (!moment) {
        throw CommandError(fmt::format("{} ran no line before this {}", to_string(selected_.term()),
                                       kind == StepKind::out_of_call ? "call" : "one"));
    }
    go_to(*moment);
}

void Navigator::restart() {
    need_simulation();
    go_to(start_);
}

void Navigator::select(Pid pid) {
    constexpr std::size_t frames_searched = 1000;
    selected_ = pid;
    frame_number_ = 0;
    const Pause& pause = run_->pause();
    if (pause.event.pid == pid && pause.event.kind == Event::Kind::line && !pause.is_interrupted)
        return;
    const std::vector<StackFrame> frames = frames_of(*run_, pid, frames_searched);
    const auto own = std::ranges::find_if(frames, &StackFrame::is_own);
    if (own != frames.end()) frame_number_ = static_cast<std::size_t>(own - frames.begin());
}

void Navigator::select_frame(std::size_t number) {
    if (number >= most_frames || frames_of(*run_, selected_, number + 1).size() <= number)
        throw CommandError(fmt::format("there is no frame {}", number));
    frame_number_ = number;
}

std::optional<StackFrame> Navigator::frame() {
    const std::vector<StackFrame> frames = frames_of(*run_, selected_, frame_number_ + 1);
    return frame_number_ < frames.size() ? std::optional(frames[frame_number_]) : std::nullopt;
}

}  // namespace joist::debugger
