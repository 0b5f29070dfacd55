// Registered names. Any scheduler may use it.
//
// An ending process must drop its name without every other one taking the lock. So add() sets the
// process's `is_named` and then checks that its inbox is open, while the process closes its inbox
// and then reads `is_named`. All four are sequentially consistent: one of them sees the other.
#pragma once

#include <map>
#include <optional>
#include <shared_mutex>
#include <unordered_map>
#include <vector>

#include "vm/proc/process.hpp"

namespace joist {

class Registry {
public:
    // False if the name is taken, or the process has a name or has ended.
    bool add(Term name, Process& process);
    bool remove(Term name);
    // Drops the name of a process that is ending, whose inbox must be closed.
    void forget(const Process& process);

    std::optional<Pid> whereis(Term name) const;
    std::optional<Term> name_of(Pid pid) const;
    // In the order of their pids.
    std::vector<Term> names() const;

private:
    mutable std::shared_mutex mutex_;
    std::unordered_map<std::uint64_t, Pid> by_name_;
    std::map<Pid, Term> by_pid_;
};

}  // namespace joist
