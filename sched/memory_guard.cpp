#include "sched/memory_guard.hpp"

#include <fmt/format.h>

#include "sched/scheduler.hpp"

namespace joist {
namespace {

constexpr std::size_t most_named = 10;

}  // namespace

std::size_t MemoryGuard::process_bytes() {
    std::int64_t block_bytes = dirty_block_bytes;
    for (const std::unique_ptr<Scheduler>& scheduler : runtime_.schedulers())
        block_bytes += scheduler->blocks().balance();
    return runtime_.processes().count() * ProcessTable::slot_bytes() +
           static_cast<std::size_t>(std::max<std::int64_t>(block_bytes, 0));
}

MemoryUse MemoryGuard::use() {
    return {process_bytes() + runtime_.depot().shared_bytes() + runtime_.stores().tables.bytes(),
            runtime_.options().max_memory};
}

void MemoryGuard::check(Scheduler& scheduler) {
    const auto [bytes, limit] = use();
    if (bytes <= limit) [[likely]]
        return;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return;
    std::erase_if(doomed_, [&scheduler](Pid pid) { return !scheduler.has_process(pid); });
    const Instant start = scheduler.now();
    const bool is_urgent = bytes > std::max(bytes_at_count_, limit) + limit / 16;
    if (!is_urgent && (!doomed_.empty() || start < next_count_)) return;
    bytes_at_count_ = bytes;
    bool has_killed = false;
    runtime_.inspect_from(scheduler, [&] { has_killed = kill_largest(scheduler); });
    // Counting a million processes must leave them time to run.
    next_count_ = start + (has_killed ? 4 : 50) * (scheduler.now() - start);
}

// Finding its binaries takes time, so that waits until it matters.
Holdings MemoryGuard::held_on_leaving(const Process& process) {
    const auto [bytes, limit] = use();
    return bytes > limit ? held_in_terms(process) : Holdings{bytes_of_terms(process)};
}

std::map<Pid, Holdings> MemoryGuard::count_timers_and_tables(Scheduler& scheduler) {
    std::map<Pid, Holdings> held;
    for (const std::unique_ptr<Scheduler>& each : runtime_.schedulers()) {
        each->timers().each([&](const Timer& timer) {
            if (timer.signal != nullptr)
                held[scheduler.addressee(timer).value_or(timer.starter)] += held_in(*timer.signal);
        });
    }
    for (const std::shared_ptr<ets::Table>& table : runtime_.stores().tables.all()) {
        Holdings& owners = held[table->owner.load()];
        owners.terms += table->totals().words * sizeof(Term);
        for (ets::Shard& shard : table->shards()) owners.binaries += shard.share_of_binaries();
    }
    return held;
}

std::vector<MemoryGuard::Holder> MemoryGuard::count_holdings(Scheduler& scheduler) {
    std::map<Pid, Holdings> away;
    for (const std::unique_ptr<Scheduler>& each : runtime_.schedulers())
        away.insert(each->away().begin(), each->away().end());
    const std::map<Pid, Holdings> besides = count_timers_and_tables(scheduler);

    std::vector<Holder> holders;
    for (const Pid pid : runtime_.processes().pids()) {
        const Process& process = *runtime_.processes().find(pid);
        const auto gone = away.find(pid);
        Holdings held = gone != away.end() ? gone->second : held_in_terms(process);
        held += held_in_signals(process, gone != away.end());
        if (const auto more = besides.find(pid); more != besides.end()) held += more->second;
        holders.push_back({&process, ProcessTable::slot_bytes() + held.bytes()});
    }
    return holders;
}

bool MemoryGuard::kill_largest(Scheduler& scheduler) {
    const std::size_t limit = runtime_.options().max_memory;
    std::vector<Holder> holders = count_holdings(scheduler);
    std::size_t bytes = 0;
    for (const Holder& holder : holders) bytes += holder.bytes;
    if (bytes <= limit) return false;
    const auto is_less = [](const Holder& a, const Holder& b) {
        return std::pair(a.bytes, a.process->pid) < std::pair(b.bytes, b.process->pid);
    };
    std::ranges::make_heap(holders, is_less);

    std::size_t killed = 0;
    // A little more than the excess, or many small processes would be counted for each one killed.
    for (std::size_t freed = 0; freed + limit - limit / 256 < bytes;) {
        std::ranges::pop_heap(holders, is_less);
        const auto [process, held] = holders.back();
        holders.pop_back();
        freed += held;
        if (!doomed_.insert(process->pid).second) continue;
        if (++killed <= most_named) {
            scheduler.report_overdraft(*process, held);
            scheduler.hurry(process->pid);
        }
        LooseArena arena;
        const Term order = arena.tuple({"EXIT"_atom, process->pid.term(), "kill"_atom});
        scheduler.deliver(process->pid, scheduler.make_signal(SignalKind::exit, order));
    }
    if (killed > most_named)
        scheduler.complain(fmt::format("joist: so were {} smaller ones\n", killed - most_named));
    return true;
}

}  // namespace joist
