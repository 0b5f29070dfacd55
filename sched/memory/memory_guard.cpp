#include "sched/memory/memory_guard.hpp"

#include <fmt/format.h>

#include <thread>

#include "sched/state/delivery.hpp"
#include "sched/watching/reports.hpp"

namespace joist {
namespace {

constexpr std::size_t most_named = 10;
constexpr std::chrono::milliseconds time_for_heirs{250};
// No instruction or native takes more than this for each reduction, short of a large request.
constexpr std::size_t most_bytes_per_reduction = 4096;
// A process with less than this is not worth collecting.
constexpr std::size_t least_collected_bytes = 1024;

StoredTerm make_kill_order() {
    LooseArena arena;
    Copier copier;
    StoredTerm order(copier, arena.tuple({"EXIT"_atom, Pid::nobody().term(), "kill"_atom}));
    order.seal();
    return order;
}

}  // namespace

// Finding a process's large binaries takes time, so they are left out while memory is plentiful.
MemoryUsage MemoryGuard::held_on_leaving(const Process& process) {
    return meter_.has_waiters() || meter_.total() > meter_.limit() / 4
               ? held_by(process)
               : MemoryUsage{bytes_of_terms(process) + bytes_of_extension(process)};
}

Reductions MemoryGuard::check(SchedulerState& own) {
    const std::size_t limit = meter_.limit();
    const std::size_t bytes = meter_.review();
    if (bytes < limit / 16 * 11 && !needs_baseline_) needs_baseline_ = true;
    const std::size_t next_mark = needs_baseline_ ? limit / 4 * 3 : limit;
    if (bytes > next_mark || meter_.has_waiters() || has_doomed_) [[unlikely]] {
        intervene(own, bytes);
        return 0;
    }
    return static_cast<Reductions>((next_mark - bytes) / most_bytes_per_reduction /
                                   runtime_.scheduler_states().size());
}

void MemoryGuard::intervene(SchedulerState& own, std::size_t bytes) {
    // The thread that has the lock may have lost its CPU, and this one must not run on meanwhile.
    std::unique_lock lock(mutex_, std::defer_lock);
    while (!lock.try_lock()) {
        if (runtime_.inspection().is_requested()) return;
        std::this_thread::yield();
    }
    const std::size_t limit = meter_.limit();
    const Instant start = own.reactor->now();
    const bool is_urgent =
        bytes > std::max(bytes_at_census_, limit) + (meter_.ceiling() - limit) / 2;
    // A waiter that has been killed cannot end before its wait does.
    if (meter_.has_waiters()) meter_.end_waits([this](Pid pid) { return is_doomed(pid); });
    while (doomed_ended_ < doomed_.size() && !runtime_.processes().contains(doomed_[doomed_ended_]))
        ++doomed_ended_;
    if (!is_urgent && doomed_ended_ < doomed_.size()) return;
    if (!is_urgent && runtime_.system_tasks_left != 0 && !meter_.has_waiters()) return;
    const bool is_short = bytes > limit || has_doomed_ || meter_.has_waiters();
    if (is_short && !is_urgent && !has_doomed_ && !meter_.has_waiters() && start < next_census_)
        return;

    runtime_.inspect_from(own, [&] {
        if (is_short) relieve(own);
        bytes_at_census_ = meter_.total();
        if (has_doomed_ || !needs_baseline_ || bytes_at_census_ <= limit / 4 * 3) return;
        baseline_ = take_census().baseline();
        needs_baseline_ = false;
    });
    // Where nobody is to blame, the program must still have time to run.
    if (is_short) next_census_ = std::max(next_census_, start + 4 * (own.reactor->now() - start));
}

// A process on a dirty thread is counted as it left, with what it has taken or wants since.
MemoryCensus MemoryGuard::take_census() {
    std::map<Pid, std::size_t> claimed;
    for (const auto& [pid, claim] : meter_.claims())
        claimed[pid] = std::min(claim.taken, meter_.limit()) + claim.wanted;
    return {runtime_, meter_.limit(), std::move(claimed), baseline_};
}

void MemoryGuard::relieve(SchedulerState& own) {
    const std::size_t limit = meter_.limit();
    std::size_t wanted = 0;
    for (const auto& [pid, claim] : meter_.claims()) wanted += claim.wanted;
    // A program whose live data nearly fills the limit would spend its time being collected.
    const auto has_room = [&] { return meter_.fresh_total() + wanted <= limit - limit / 32; };

    const bool had_doomed = has_doomed_;
    free_leftovers();
    // An heir has the tables of the killed, and needs a moment to delete them.
    if (had_doomed && doomed_.empty() && wanted == 0 && meter_.total() <= meter_.ceiling()) {
        next_census_ = own.reactor->now() + time_for_heirs;
        has_doomed_ = false;
        return;
    }
    if (!has_room()) collect_until(own, limit / 4 * 3 - std::min(wanted, limit / 4 * 3));
    if (!has_room()) kill_culprits(own, wanted);
    has_doomed_ = !doomed_.empty();
    if (doomed_.empty()) meter_.end_waits([](Pid) { return true; });
}

// The timers of a process that was killed for memory end with it.
void MemoryGuard::free_leftovers() {
    meter_.await_collections();
    const auto matters = [this](const Timer& timer) {
        return has_receiver(runtime_, timer) && !is_doomed(timer.starter);
    };
    for (SchedulerState* each : runtime_.scheduler_states()) {
        each->system_tasks.finish_freeing();
        each->timers.discard_unless(matters,
                                    [each](const Timer& timer) { discard_timer(*each, timer); });
    }
    std::erase_if(doomed_, [this](Pid pid) { return !runtime_.processes().contains(pid); });
    doomed_.shrink_to_fit();
    doomed_ended_ = 0;
    meter_.give_back();
}

bool MemoryGuard::is_away(Pid pid) {
    return std::ranges::any_of(runtime_.scheduler_states(), [pid](const auto& each) {
        return each->dirty_jobs.away().contains(pid);
    });
}

void MemoryGuard::collect_until(SchedulerState& own, std::size_t enough) {
    std::vector<std::pair<std::size_t, Pid>> sizes;
    for (const Pid pid : runtime_.processes().pids()) {
        if (is_away(pid) || is_doomed(pid)) continue;
        const std::size_t bytes = held_in_terms(*runtime_.processes().find(pid)).bytes();
        if (bytes >= least_collected_bytes) sizes.emplace_back(bytes, pid);
    }
    std::sort(sizes.rbegin(), sizes.rend());
    // The counted total falls at once, where the resident size waits for give_back().
    const std::size_t uncounted = meter_.total() - meter_.counted_bytes();
    std::size_t collected = 0;  // since the old heaps were last given back
    for (const auto& [bytes, pid] : sizes) {
        if (meter_.counted_bytes() + uncounted <= enough) break;
        own.interpreter.collect_parked(*runtime_.processes().find(pid), own.host);
        if ((collected += bytes) < meter_.limit() / 16) continue;
        collected = 0;
        meter_.give_back();
    }
    meter_.give_back();
}

// A closed port keeps what it has yet to write for as long as its reader likes.
std::size_t MemoryGuard::evict_orphaned_ports(SchedulerState& own, std::size_t needed) {
    std::vector<std::pair<std::size_t, Port*>> orphans;
    std::size_t held = 0;
    std::size_t freed = 0;
    for (Port* port : runtime_.ports().all()) {
        const std::optional<Pid> holder = port->holder();
        if (!holder || runtime_.processes().contains(*holder)) continue;
        (port->is_evicted ? freed : held) += port->held_bytes();
        if (!port->is_evicted) orphans.emplace_back(port->held_bytes(), port);
    }
    if (held < meter_.limit() / 16 || freed >= needed) return freed;
    std::ranges::stable_sort(orphans, std::greater(), &std::pair<std::size_t, Port*>::first);
    std::size_t count = 0;
    for (; count < orphans.size() && freed < needed; ++count) {
        const auto [bytes, port] = orphans[count];
        freed += bytes;
        port->is_evicted = true;
        notify_port(own, *port, Port::evict);
    }
    print_report(
        own.host,
        fmt::format("joist: memory is past --max-memory, so ports whose owners have ended were "
                    "reset, and lost their unwritten bytes: {} of them\n",
                    count));
    return freed;
}

void MemoryGuard::kill_culprits(SchedulerState& own, std::size_t wanted) {
    const std::size_t limit = meter_.limit();
    // Retired literals may be garbage, so nobody is killed before a sweep has had its chance.
    RetiredLiterals& retired = runtime_.shared().retired_literals;
    if (retired.bytes() >= limit / 64 && !std::exchange(has_asked_for_sweep_, true))
        retired.request_sweep();
    const std::size_t in_use = meter_.total();
    // A process that waits for room is on a dirty thread, and so would hold the sweep up.
    if (retired.is_sweep_requested() && wanted == 0 && in_use <= meter_.ceiling()) return;
    has_asked_for_sweep_ = false;
    const std::size_t garbage = reclaimer_.is_overdue() ? 0 : retired.fresh_bytes();
    std::size_t total = in_use - std::min(in_use, garbage) + wanted;
    // More than the excess, or many small holders would be counted for each one that goes.
    const std::size_t aim = limit - limit / 16;
    total -= std::min(total, evict_orphaned_ports(own, total - std::min(total, aim)));
    MemoryCensus::Verdict verdict;
    {
        MemoryCensus census = take_census();
        const std::size_t bytes = total - std::min(total, census.leave_out(doomed_));
        if (bytes <= limit - limit / 32) return;
        const std::size_t needed = bytes - aim;
        const std::size_t in_hand = bytes - std::min(bytes, wanted);
        for (const Pid pid : census.backlogged()) own.elevations.add_once(pid);
        // The monitors of a process that has ended hold their memory until all have been told.
        const bool may_pass = runtime_.system_tasks_left != 0 || !census.backlogged().empty();
        if (!needs_baseline_) verdict = census.blame_growth(baseline_, needed);
        if (verdict.culprits.empty() && may_pass && in_hand <= limit + limit / 4) return;
        if (verdict.culprits.empty() && 2 * census.bytes() >= bytes)
            verdict = census.blame_size(needed);
        if (verdict.culprits.empty() && in_hand > meter_.ceiling())
            verdict = census.blame_activity(baseline_);
    }

    // A waiter that is to blame alone is left to find that its request cannot be met.
    const std::map<Pid, MemoryMeter::Claim> claims = meter_.claims();
    const auto waits = [&claims](const MemoryCensus::Holder& holder) {
        const auto found = claims.find(holder.process->pid);
        return found != claims.end() && found->second.wanted != 0;
    };
    if (verdict.culprits.size() == 1 && waits(verdict.culprits[0])) return;

    for (Process* spawner : verdict.spawners) {
        if (!is_away(spawner->pid)) spawner->accounting().is_refused_a_spawn = true;
    }
    if (!kill_order_.view().is_box()) kill_order_ = make_kill_order();
    const std::size_t named = verdict.blame == Blame::spawning ? 1 : most_named;
    std::size_t killed = 0;
    doomed_.reserve(doomed_.size() + verdict.culprits.size());
    for (const auto& [process, family, bytes] : verdict.culprits) {
        if (++killed <= named)
            own.host.processes().report_memory_kill(*process, bytes, verdict.blame);
        doomed_.push_back(process->pid);
    }
    // The signals to half a million processes need the memory of their census.
    verdict.culprits = std::vector<MemoryCensus::Holder>();
    meter_.give_back();
    for (const Pid pid : std::span(doomed_).last(killed))
        deliver_signal(own, pid, own.host.make_signal(SignalKind::exit, kill_order_.view()));
    for (const Pid pid : std::span(doomed_).last(killed).first(std::min(killed, named)))
        own.elevations.add_until_exit(pid);
    std::sort(doomed_.begin(), doomed_.end());
    if (killed > named)
        print_report(own.host, fmt::format("joist: so were {} smaller ones\n", killed - named));
}

}  // namespace joist
