#include "sched/memory/memory_census.hpp"

#include <set>

#include "sched/state/delivery.hpp"
#include "sched/watching/reports.hpp"

namespace joist {
namespace {

using Holder = MemoryCensus::Holder;

// A parent of this many new children, or a family with this many new members, may be a spawn loop.
constexpr std::size_t many_children = 8;
// A family that gains members less often than this is a server's ordinary work.
constexpr std::chrono::milliseconds most_time_between_births{5};

MemoryCensus::FamilyName family_name_of(const Process& process) {
    const std::optional<FunctionName> function = started_in(process);
    return function ? std::pair(function->module.bits(), function->name.bits())
                    : MemoryCensus::FamilyName{};
}

std::size_t bytes_of_passing_signals(const Process& process) {
    std::size_t bytes = 0;
    process.inbox.each_from_newest([&bytes](const Signal& signal) {
        if (signal.kind == SignalKind::demonitor || signal.kind == SignalKind::unlink ||
            signal.kind == SignalKind::monitor)
            bytes += held_in(signal).bytes();
    });
    return bytes;
}

void count_timers(RuntimeState& runtime, std::map<Pid, std::size_t>& held) {
    for (SchedulerState* each : runtime.scheduler_states()) {
        each->timers.each([&](const Timer& timer) {
            if (timer.signal == nullptr) return;
            const Pid holder = runtime.processes().contains(timer.starter)
                                   ? timer.starter
                                   : addressee_of(runtime, timer).value_or(Pid::nobody());
            held[holder] += TimingWheel::timer_bytes() + held_in(*timer.signal).bytes();
        });
    }
}

void count_tables(RuntimeState& runtime, std::map<Pid, std::size_t>& held) {
    for (const std::shared_ptr<ets::Table>& table : runtime.shared().tables.all()) {
        std::size_t& owners = held[table->owner.load()];
        owners += table->totals().words * sizeof(Term);
        for (ets::Stripe& stripe : table->stripes()) owners += stripe.share_of_binaries();
    }
}

void count_ports(RuntimeState& runtime, std::map<Pid, std::size_t>& held) {
    for (const Port* port : runtime.ports().all()) {
        const std::optional<Pid> holder = port->holder();
        if (!holder) continue;
        std::size_t& owners = held[*holder];
        owners += port->held_bytes();
        port->inbox.each_from_newest([&](const Signal& sent) { owners += held_in(sent).bytes(); });
    }
}

template <class Key, class Value>
Value value_or_zero(const std::map<Key, Value>& values, const Key& key) {
    const auto found = values.find(key);
    return found != values.end() ? found->second : Value{};
}

std::size_t rise(std::size_t then, std::size_t now) { return now - std::min(now, then); }

// The highest scores first, and of equal ones those in the latest slots, until they hold `needed`
// bytes.
std::vector<Holder> enough_of(std::vector<Holder> holders, std::size_t needed, auto score) {
    std::ranges::sort(holders, std::greater(), [&score](const Holder& holder) {
        return std::tuple(score(holder), holder.bytes, holder.process->pid.index());
    });
    std::size_t count = 0;
    for (std::size_t freed = 0; freed < needed && count < holders.size(); ++count)
        freed += holders[count].bytes;
    holders.resize(count);
    return holders;
}

}  // namespace

MemoryCensus::MemoryCensus(RuntimeState& runtime, std::size_t limit,
                           std::map<Pid, std::size_t> besides, const Baseline& baseline)
    : taken_at_(runtime.now()), limit_(limit) {
    std::map<Pid, MemoryUsage> away;
    for (SchedulerState* each : runtime.scheduler_states())
        away.insert(each->dirty_jobs.away().begin(), each->dirty_jobs.away().end());
    count_timers(runtime, besides);
    count_tables(runtime, besides);
    count_ports(runtime, besides);

    const std::vector<Pid> pids = runtime.processes().pids();
    holders_.reserve(pids.size());
    for (const Pid pid : pids) {
        Process& process = *runtime.processes().find(pid);
        const auto gone = away.find(pid);
        const bool is_away = gone != away.end();
        MemoryUsage held = is_away ? gone->second : held_by(process);
        held += held_in_signals(process, is_away);
        const std::size_t passing = bytes_of_passing_signals(process);
        if (passing >= limit / 128) backlogged_.push_back(pid);
        held.terms -= passing;
        const std::size_t bytes =
            ProcessTable::slot_bytes() + held.bytes() + value_or_zero(besides, pid);
        const auto known = baseline.processes.find(pid);
        const FamilyName name =
            known != baseline.processes.end() ? known->second.family : family_name_of(process);
        Family& family = families_.try_emplace(name, Family{name}).first->second;
        family.bytes += bytes;
        ++family.members;
        if (!is_away) family.reductions += process.reductions;
        bytes_ += bytes;
        holders_.push_back({&process, &family, bytes});
    }
}

std::size_t MemoryCensus::leave_out(const std::vector<Pid>& sorted_pids) {
    const std::size_t before = bytes_;
    std::erase_if(holders_, [&](const Holder& holder) {
        if (!std::binary_search(sorted_pids.begin(), sorted_pids.end(), holder.process->pid))
            return false;
        holder.family->bytes -= holder.bytes;
        --holder.family->members;
        bytes_ -= holder.bytes;
        return true;
    });
    return before - bytes_;
}

// How many children each process has, for those that have `many_children` or more.
std::map<Pid, std::size_t> MemoryCensus::count_children() const {
    std::vector<Pid> parents;
    parents.reserve(holders_.size());
    for (const Holder& holder : holders_) parents.push_back(holder.process->parent);
    std::sort(parents.begin(), parents.end());
    std::map<Pid, std::size_t> children;
    for (auto first = parents.begin(); first != parents.end();) {
        const auto end = std::upper_bound(first, parents.end(), *first);
        const auto count = static_cast<std::size_t>(end - first);
        if (count >= many_children) children.emplace(*first, count);
        first = end;
    }
    return children;
}

MemoryCensus::Baseline MemoryCensus::baseline() const {
    constexpr std::size_t most_noted = 4096;
    Baseline baseline{taken_at_, {}, count_children(), families_};
    for (const Holder& holder : holders_) {
        if (holder.bytes > limit_ / most_noted)
            baseline.processes[holder.process->pid] = {holder.bytes, holder.family->name};
    }
    return baseline;
}

std::vector<Holder> MemoryCensus::members_of(const Family& family) const {
    std::vector<Holder> members;
    members.reserve(family.members);
    std::ranges::copy_if(holders_, std::back_inserter(members),
                         [&family](const Holder& holder) { return holder.family == &family; });
    return members;
}

MemoryCensus::Verdict MemoryCensus::blame_growth(const Baseline& baseline, std::size_t needed) {
    if (holders_.empty()) return {};
    const auto growth_of = [&baseline](const Holder& holder) {
        return rise(value_or_zero(baseline.processes, holder.process->pid).bytes, holder.bytes);
    };
    const auto family_growth_of = [&baseline](const std::pair<const FamilyName, Family>& entry) {
        return rise(value_or_zero(baseline.families, entry.first).bytes, entry.second.bytes);
    };
    const Holder& fastest = *std::ranges::max_element(holders_, {}, growth_of);
    const auto& fastest_family = *std::ranges::max_element(families_, {}, family_growth_of);
    const std::size_t family_growth = family_growth_of(fastest_family);
    // Less than this is the ordinary coming and going of a program.
    if (std::max(growth_of(fastest), family_growth) < limit_ / 16) return {};
    if (2 * growth_of(fastest) >= family_growth) {
        const bool is_largest =
            fastest.bytes == std::ranges::max(holders_, {}, &Holder::bytes).bytes;
        return {is_largest ? Blame::size : Blame::growth, {fastest}};
    }

    const auto& [name, family] = fastest_family;
    const std::size_t births = rise(value_or_zero(baseline.families, name).members, family.members);
    const bool is_fast = taken_at_ - baseline.taken_at <
                         most_time_between_births * static_cast<std::int64_t>(births);
    if (births >= many_children && is_fast &&
        2 * births * (family.bytes / family.members) >= family_growth) {
        Verdict verdict = blame_spawn_loop(baseline, family);
        if (!verdict.culprits.empty()) return verdict;
    }
    return {Blame::growth, enough_of(members_of(family), needed, growth_of)};
}

// The culprits take the place of the holders, since there may be millions.
MemoryCensus::Verdict MemoryCensus::blame_spawn_loop(const Baseline& baseline,
                                                     const Family& family) {
    std::map<Pid, std::size_t> spawners = count_children();
    std::erase_if(spawners, [&baseline](const auto& entry) {
        return rise(value_or_zero(baseline.children, entry.first), entry.second) < many_children;
    });
    const auto find = [this](Pid pid) -> const Holder* {
        const auto found = std::ranges::lower_bound(
            holders_, pid.index(), {},
            [](const Holder& holder) { return holder.process->pid.index(); });
        return found != holders_.end() && found->process->pid == pid ? &*found : nullptr;
    };

    std::set<const Holder*> outsiders;
    std::vector<bool> is_child_of_spawner(holders_.size());
    // Those that a member started, or whose parent has ended, and the members that started them.
    std::vector<bool> is_in_chain(holders_.size());
    const auto index_of = [this](const Holder* holder) {
        return static_cast<std::size_t>(holder - holders_.data());
    };
    for (const Holder& member : holders_) {
        if (member.family != &family) continue;
        const Holder* parent = find(member.process->parent);
        if (parent == nullptr || parent->family == &family) {
            is_in_chain[index_of(&member)] = true;
            if (parent != nullptr) is_in_chain[index_of(parent)] = true;
        } else if (spawners.contains(parent->process->pid)) {
            is_child_of_spawner[index_of(&member)] = true;
            outsiders.insert(parent);
        }
    }
    const auto count = [](const std::vector<bool>& set) {
        return std::count(set.begin(), set.end(), true);
    };
    const bool is_chain = count(is_in_chain) > count(is_child_of_spawner);
    if (!is_chain && outsiders.empty()) return {};

    Verdict verdict{Blame::spawning, {}};
    if (!is_chain) {
        for (const Holder* spawner : outsiders) verdict.spawners.push_back(spawner->process);
    }
    std::size_t kept = 0;
    for (std::size_t i = 0; i < holders_.size(); ++i) {
        if ((is_chain ? is_in_chain : is_child_of_spawner)[i]) holders_[kept++] = holders_[i];
    }
    holders_.resize(kept);
    // Half of the limit, so that the loop's surviving children leave room for other processes.
    verdict.culprits = is_chain ? std::move(holders_)
                                : enough_of(std::move(holders_), limit_ / 2,
                                            [](const Holder& one) { return one.bytes; });
    verdict.culprits.front().bytes = family.bytes;
    return verdict;
}

MemoryCensus::Verdict MemoryCensus::blame_size(std::size_t needed) const {
    if (holders_.empty()) return {};
    const Holder& largest = *std::ranges::max_element(holders_, {}, &Holder::bytes);
    const Family& family = *std::ranges::max(holders_, {}, [](const Holder& holder) {
                                return holder.family->bytes;
                            }).family;
    if (2 * largest.bytes >= family.bytes) return {Blame::size, {largest}};
    return {Blame::size,
            enough_of(members_of(family), needed, [](const Holder& one) { return one.bytes; })};
}

MemoryCensus::Verdict MemoryCensus::blame_activity(const Baseline& baseline) const {
    if (holders_.empty()) return {};
    const auto& busiest = *std::ranges::max_element(families_, {}, [&baseline](const auto& entry) {
        return entry.second.members == 0
                   ? INT64_MIN
                   : entry.second.reductions -
                         value_or_zero(baseline.families, entry.first).reductions;
    });
    return {Blame::activity,
            enough_of(members_of(busiest.second), 1, [](const Holder& one) { return one.bytes; })};
}

}  // namespace joist
