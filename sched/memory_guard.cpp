#include "sched/memory_guard.hpp"

#include <fmt/format.h>

#include <map>

#include "sched/scheduler.hpp"
#include "vm/proc/holdings.hpp"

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
    if (!is_urgent && (chores != 0 || !doomed_.empty() || start < next_count_)) return;
    bytes_at_count_ = bytes;
    runtime_.inspect_from(scheduler, [&] {
        if (is_urgent || chores == 0) kill_largest(scheduler);
    });
    // Counting a million processes must leave them time to run.
    next_count_ = start + 4 * (scheduler.now() - start);
}

std::vector<MemoryGuard::Holder> MemoryGuard::count_holdings(bool& is_any_away) {
    std::map<Pid, std::size_t> away;
    for (const std::unique_ptr<Scheduler>& scheduler : runtime_.schedulers())
        away.insert(scheduler->away().begin(), scheduler->away().end());
    is_any_away = !away.empty();
    std::map<Pid, std::size_t> in_tables;
    for (const std::shared_ptr<ets::Table>& table : runtime_.stores().tables.all())
        in_tables[table->owner.load()] += table->totals().words * sizeof(Term);

    std::vector<Holder> holders;
    for (const Pid pid : runtime_.processes().pids()) {
        const Process& process = *runtime_.processes().find(pid);
        const auto gone = away.find(pid);
        const auto tables = in_tables.find(pid);
        holders.push_back(
            {&process, ProcessTable::slot_bytes() +
                           (tables != in_tables.end() ? tables->second : 0) +
                           (gone != away.end() ? gone->second + bytes_of_signals(process)
                                               : bytes_held(process))});
    }
    return holders;
}

void MemoryGuard::kill_largest(Scheduler& scheduler) {
    const auto [bytes, limit] = use();
    if (bytes <= limit) return;
    bool is_any_away = false;
    std::vector<Holder> holders = count_holdings(is_any_away);
    const auto is_less = [](const Holder& a, const Holder& b) {
        return std::pair(a.bytes, a.process->pid) < std::pair(b.bytes, b.process->pid);
    };
    std::ranges::make_heap(holders, is_less);
    std::size_t counted = 0;
    for (const Holder& holder : holders) counted += holder.bytes;
    // What is unaccounted for may be about to be freed, or make a process that is away the largest.
    if (holders.empty() ||
        ((is_any_away || chores != 0) && counted + holders.front().bytes < bytes))
        return;

    std::size_t killed = 0;
    // A little more than the excess, or many small processes would be counted for each one killed.
    for (std::size_t freed = 0; freed + limit - limit / 256 < bytes && !holders.empty();) {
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
}

}  // namespace joist
