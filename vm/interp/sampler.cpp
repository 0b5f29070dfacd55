#include "vm/interp/sampler.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "vm/interp/machine.hpp"
#include "vm/interp/stubs.hpp"

namespace joist {
namespace {

// A stop takes about 60 nanoseconds, so stops that are this far apart cost about one per cent.
constexpr Duration time_between_stops = std::chrono::microseconds(5);
// The stride varies by half of its mean either way, so the mean must leave room for that.
constexpr Reductions least_mean_stride = 4;
// Stepping goes on for a random time up to this, which is about a hundred ordinary stretches.
constexpr Duration longest_stepping = std::chrono::microseconds(1);
// A stretch counts as at least this long, so that stepping ends however coarse the clock is.
constexpr Duration shortest_stretch = std::chrono::nanoseconds(2);

}  // namespace

ThreadProfile& Sampler::enrol(Profiler& profiler, bool is_scheduler) {
    JOIST_ASSERT(!is_on());
    profile_ = &profiler.enrol(is_scheduler ? &owed_ : nullptr);
    return *profile_;
}

CallStack Sampler::call_stack(const SampledWork& work) {
    CallStack stack = top_of_stack(work);
    add_frames(stack, machine_.fp());
    return stack;
}

// A process that has returned from its last function has not even the bottom frame.
void Sampler::add_frames(CallStack& stack, Term* fp) const {
    const Process& process = machine_.process();
    if (fp != process.stack.base()) add_callers(stack, fp);
    if (!stack.empty()) return;
    stack.push_back(process.initial_call != nullptr ? StackEntry::of(*process.initial_call)
                                                    : StackEntry{StackEntry::Kind::scheduler});
}

void Sampler::leave_code(const CodeSite* site) {
    if (has_stretch_) end_stretch(site, machine_.fp());
    debt_ += owed_.take();
}

void Sampler::return_from_native(const CodeSite* site, const Native* native) {
    return_to_code({.site = site, .native = native});
}

void Sampler::return_from_own_work(StackEntry::Kind kind, const CodeSite* site,
                                   const Word* resume) {
    return_to_code({.site = site, .resume = resume, .kind = kind});
}

void Sampler::return_to_code(const SampledWork& work) {
    if (const Duration time = owed_.take(); time != Duration())
        profile_->add_sample(call_stack(work), time);
    if (is_stepping_) begin_stretch(work.site, work.resume);
}

void Sampler::begin_instruction(const CodeSite& site) { leave_code(&site); }

void Sampler::end_instruction(const CodeSite& site, bool is_still_running) {
    is_still_running ? return_to_code({.site = &site})
                     : end_without_stack({.site = &site}, nullptr);
}

void Sampler::forget_stretch() {
    has_stretch_ = false;
    debt_ += owed_.take();
}

void Sampler::end_without_stack(const SampledWork& work, const FunctionName* caller) {
    has_stretch_ = false;
    const Duration time = owed_.take();
    if (time == Duration()) return;
    CallStack stack = top_of_stack(work);
    if (caller != nullptr) stack.push_back(StackEntry::of(*caller));
    profile_->add_sample(stack, time);
}

void Sampler::settle(StackEntry::Kind kind) { end_without_stack({.kind = kind}, nullptr); }

void Sampler::begin_slice() {
    if (owed_.wants_attention()) [[unlikely]] {
        settle(StackEntry::Kind::scheduler);
        const Process& process = machine_.process();
        const bool is_parked = process.dirty_job == DirtyJobKind::none;
        if (is_stepping_) begin_stretch(nullptr, is_parked ? process.resume_at : nullptr);
    }
    withhold();
}

void Sampler::end_slice() {
    if (owed_.wants_attention()) [[unlikely]] {
        const Slice::End end = machine_.slice().end;
        if (has_stretch_ && (end == Slice::End::yielded || end == Slice::End::waiting))
            end_stretch(nullptr, machine_.process().parked_fp());
        forget_stretch();
    }
    next_stop_ -= machine_.used_reductions();
}

bool Sampler::stop(const Word* resume) {
    if (is_stepping_) {
        if (has_stretch_) end_stretch(nullptr, machine_.fp());
    } else if (machine_.used_reductions() >= next_stop_) {
        if (owed_.wants_attention()) debt_ += owed_.take();
        debt_ != Duration() ? begin_stepping() : plan_stop(machine_.worker().now());
    }
    withhold();
    if (is_stepping_) begin_stretch(nullptr, resume);
    return machine_.registers().reductions_left() > 0;
}

void Sampler::withhold() {
    Registers& registers = machine_.registers();
    const Reductions left = registers.reductions_left();
    const Reductions to_stop = std::max<Reductions>(next_stop_ - machine_.used_reductions(), 0);
    registers.fcalls = std::min(left, to_stop);
    registers.withheld = left - registers.fcalls;
}

// The stride follows the speed of the code, so that a debt is paid equally soon in slow code and in
// fast. It shrinks at once, but only doubles at a time.
void Sampler::plan_stop(Instant now) {
    const Duration took = std::max(now - std::exchange(last_stop_, now), Duration(1));
    mean_stride_ = std::max(std::min(stride_ * time_between_stops / took, 2 * mean_stride_),
                            least_mean_stride);
    stride_ = mean_stride_ / 2 +
              static_cast<Reductions>(random_below(static_cast<std::uint64_t>(mean_stride_) + 1));
    next_stop_ = machine_.used_reductions() + stride_;
}

// The next stop stays overdue meanwhile, so withhold() leaves FCALLS at zero. The quick stretches
// show what stopping and timing add to each. In a program that has none, that is taken to be no
// more than four readings of the clock.
void Sampler::begin_stepping() {
    constexpr int readings = 4;
    const Instant before = machine_.worker().now();
    Instant after = before;
    for (int i = 0; i < readings; ++i) after = machine_.worker().now();
    step_cost_ = std::min<Duration>(step_cost_, after - before);
    left_to_step_ = Duration(random_below(static_cast<std::uint64_t>(longest_stepping.count())));
    is_stepping_ = true;
    owed_.hold_attention();
}

void Sampler::begin_stretch(const CodeSite* site, const Word* resume) {
    Term* fp = machine_.fp();
    stretch_ = {.continued = site};
    if (resume == stubs::resume_caller()) {
        FrameWalk walk(fp);
        if (walk.pop()) stretch_.continued = &walk.site();
        fp = walk.fp();
    } else if (resume != nullptr && !is_stub(resume)) {
        stretch_.entered = resume[-1].function;
    }
    stretch_.depth = fp - machine_.process().stack.base();
    has_stretch_ = true;
    stretch_.start = machine_.worker().now();
}

// The stretch is counted at the instruction that ends it. A return or a tail call has no site and
// leaves no frame, so a stretch that ends in one is counted where it began.
void Sampler::end_stretch(const CodeSite* site, Term* fp) {
    const Instant now = machine_.worker().now();
    JOIST_ASSERT(is_stepping_ && has_stretch_ && debt_ != Duration());
    has_stretch_ = false;
    const Duration took = now - stretch_.start;
    // This moves towards the lower quartile of the times. Their minimum is well below the usual
    // cost, and the rest would count as the time of every short stretch.
    const bool is_one_in_four = random_below(4) == 0;
    if (took > step_cost_ && is_one_in_four) ++step_cost_;
    if (took < step_cost_ && !is_one_in_four) --step_cost_;
    left_to_step_ -= std::max(took - step_cost_, shortest_stretch);
    if (left_to_step_ > Duration()) return;

    const bool has_left = site == nullptr && fp - machine_.process().stack.base() == stretch_.depth;
    if (has_left) site = stretch_.continued;
    CallStack stack;
    if (site != nullptr) {
        stack.push_back(StackEntry::of(*site));
    } else if (has_left && stretch_.entered != nullptr) {
        stack.push_back(StackEntry::of(*stretch_.entered));
    }
    add_frames(stack, fp);
    profile_->add_sample(stack, std::exchange(debt_, {}));

    is_stepping_ = false;
    owed_.release_attention();
    last_stop_ = now;
    next_stop_ = machine_.used_reductions() + stride_;
}

// Marsaglia's xorshift.
std::uint64_t Sampler::random_below(std::uint64_t bound) {
    random_state_ ^= random_state_ << 13;
    random_state_ ^= random_state_ >> 7;
    random_state_ ^= random_state_ << 17;
    return random_state_ % bound;
}

}  // namespace joist
