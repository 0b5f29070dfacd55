// Finds out where one thread's CPU time goes, for a profile. Only that thread may use it.
//
// It rests only on what any engine must provide: FCALLS, the safe points, and frames that can be
// walked there. It never ends a slice, collects or charges, so the program runs as it would have.
//
// 1. Work that may take long, such as a native or a collection, lies between begin_work() and
//    end_work(). A tick (see OwedTime) that is noticed at the end came during that work.
// 2. A tick that is noticed anywhere else in a slice came during plain instructions, which do not
//    look for one. Its time is a *debt*, which the code that runs just afterwards must pay.
// 3. The place where a tick is noticed would be an unfair choice: it is always a native, or the end
//    of a slice, and a loop whose period divides the slice ends each slice in the same function. So
//    the sampler withholds some reductions from FCALLS, and thereby *stops* the code at a safe
//    point every few microseconds, after a random number of reductions.
// 4. Stops are spread by reductions, and one reduction may take a hundred times as long as another.
//    So at a stop with a debt, the sampler *steps*: it stops at every safe point, and times each
//    *stretch* of code between two of them, until a random amount of time has passed. The stretch
//    in which that happens pays the debt. A stretch never leaves its function.
// 5. A dirty thread does one thing at a time for a stack that stands still, so it times each job.
#pragma once

#include <cstddef>
#include <cstdint>

#include "vm/host/profiler.hpp"
#include "vm/proc/registers.hpp"

namespace joist {

class Machine;

class Sampler {
public:
    explicit Sampler(Machine& machine) : machine_(machine) {}

    ThreadProfile& enrol(Profiler& profiler, bool is_scheduler);
    bool is_on() const { return profile_ != nullptr; }

    // Rule 1. These may be called whether or not there is a profile.
    void begin_work(const CodeSite* site) {
        if (owed_.wants_attention()) [[unlikely]]
            leave_code(site);
    }
    void end_work(const CodeSite* site, const Native* native) {
        if (owed_.wants_attention()) [[unlikely]]
            return_from_native(site, native);
    }
    void end_work(StackEntry::Kind kind, const CodeSite* site, const Word* resume) {
        if (owed_.wants_attention()) [[unlikely]]
            return_from_own_work(kind, site, resume);
    }

    // The next five have nothing to do unless this is true.
    bool wants_attention() const { return owed_.wants_attention(); }
    [[gnu::cold, gnu::noinline]] void begin_instruction(const CodeSite& site);
    // The instruction may have ended the slice, and its stack is then out of reach.
    [[gnu::cold, gnu::noinline]] void end_instruction(const CodeSite& site, bool is_still_running);
    // These two enclose work after which the process has no stack.
    [[gnu::cold]] void forget_stretch();
    [[gnu::cold]] void end_without_stack(const SampledWork& work, const FunctionName* caller);
    // Between slices: the ticks that have come were for that work of the scheduler's.
    [[gnu::cold]] void settle(StackEntry::Kind kind);

    // The rest is only for a sampler that is on.

    // These enclose the running of a process that is attached to a scheduler.
    void begin_slice();
    void end_slice();
    // At a safe point where FCALLS has run out. Gives true if that was only because of the sampler,
    // and the process is simply to go on at `resume`.
    [[gnu::noinline]] bool stop(const Word* resume);
    // Sets FCALLS so that it runs out at the next stop.
    void withhold();

    // Rule 5, for a process that is attached.
    CallStack call_stack(const SampledWork& work);
    ThreadProfile& profile() { return *profile_; }

private:
    // How a stretch began. If neither pointer is set, its function is not known.
    struct Stretch {
        const FunctionName* entered = nullptr;
        const CodeSite* continued = nullptr;
        std::ptrdiff_t depth = 0;  // of the function's frame, in words
        Instant start{};
    };

    // These three take their arguments in registers, so that their callers need no room for them.
    [[gnu::cold, gnu::noinline]] void leave_code(const CodeSite* site);
    [[gnu::cold, gnu::noinline]] void return_from_native(const CodeSite* site,
                                                         const Native* native);
    [[gnu::cold, gnu::noinline]] void return_from_own_work(StackEntry::Kind kind,
                                                           const CodeSite* site,
                                                           const Word* resume);
    void return_to_code(const SampledWork& work);
    void plan_stop(Instant now);
    void begin_stepping();
    void begin_stretch(const CodeSite* site, const Word* resume);
    void end_stretch(const CodeSite* site, Term* fp);
    void add_frames(CallStack& stack, Term* fp) const;
    std::uint64_t random_below(std::uint64_t bound);

    OwedTime owed_;
    ThreadProfile* profile_ = nullptr;
    Machine& machine_;
    Duration debt_{};

    // The next stop is due once the present slice has used this many reductions.
    Reductions next_stop_ = 0;
    Reductions stride_ = 1;  // the reductions from the last stop to the next
    Reductions mean_stride_ = 1;
    Instant last_stop_{};

    bool is_stepping_ = false;
    bool has_stretch_ = false;
    Stretch stretch_;
    Duration left_to_step_{};
    Duration step_cost_ = Duration::max();  // what stopping and timing add to a stretch

    std::uint64_t random_state_ = 0x9e3779b97f4a7c15;
};

}  // namespace joist
