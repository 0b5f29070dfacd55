#include "sched/processes/registry.hpp"

#include <mutex>
#include "vm/assert.hpp"

namespace joist {

bool Registry::add(Term name, Process& process) {
    const std::unique_lock lock(mutex_);
    JOIST_ASSERT(name.is_atom() && by_name_.size() == by_pid_.size());
    if (by_name_.contains(name.bits()) || by_pid_.contains(process.pid)) return false;
    process.is_named.store(true);
    if (process.inbox.is_closed()) return false;
    by_name_.emplace(name.bits(), process.pid);
    by_pid_.emplace(process.pid, name);
    return true;
}

bool Registry::remove(Term name) {
    const std::unique_lock lock(mutex_);
    const auto removed = by_name_.extract(name.bits());
    if (!removed.empty()) by_pid_.erase(removed.mapped());
    return !removed.empty();
}

void Registry::forget(const Process& process) {
    JOIST_ASSERT(process.inbox.is_closed());
    if (!process.is_named.load()) return;
    const std::unique_lock lock(mutex_);
    const auto removed = by_pid_.extract(process.pid);
    if (!removed.empty()) by_name_.erase(removed.mapped().bits());
}

std::optional<Pid> Registry::whereis(Term name) const {
    const std::shared_lock lock(mutex_);
    const auto found = by_name_.find(name.bits());
    return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Term> Registry::name_of(Pid pid) const {
    const std::shared_lock lock(mutex_);
    const auto found = by_pid_.find(pid);
    return found == by_pid_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<Term> Registry::names() const {
    const std::shared_lock lock(mutex_);
    std::vector<Term> all;
    all.reserve(by_pid_.size());
    for (const auto& [pid, name] : by_pid_) all.push_back(name);
    return all;
}

}  // namespace joist
