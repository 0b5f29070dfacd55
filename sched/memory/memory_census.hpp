// What each process of a VM holds at one moment, and which of them are to blame for a shortage.
// It is taken and read by one scheduler, while the others are held.
//
// The largest process need not be the one that is running away: it may be a cache that has long
// kept its size. So a census near the limit is compared with a Baseline, taken when memory passed
// three quarters of it, and the blame goes to whatever has grown most since. That is one process,
// or a family: all those that were started in one function. A family whose numbers grow fast is
// the work of a spawn loop. If its members start each other, all of those are to blame. Otherwise
// the spawner may be a supervisor or an acceptor with innocent children too, so it is only refused
// a spawn, and its largest and newest children go.
#pragma once

#include <map>
#include <vector>

#include "sched/state/runtime_state.hpp"
#include "vm/host/worker.hpp"
#include "vm/proc/memory_usage.hpp"

namespace joist {

class MemoryCensus {
public:
    // The module and name of a function.
    using FamilyName = std::pair<std::uint64_t, std::uint64_t>;
    struct Family {
        FamilyName name{};
        std::size_t bytes = 0;
        std::size_t members = 0;
        std::int64_t reductions = 0;
    };
    struct Holder {
        Process* process;
        Family* family;
        std::size_t bytes;
    };

    // An earlier census. To stay small, it leaves out small processes and parents of few children.
    struct Baseline {
        struct Entry {
            std::size_t bytes = 0;
            FamilyName family{};
        };

        Instant taken_at{};
        std::map<Pid, Entry> processes;
        std::map<Pid, std::size_t> children;
        std::map<FamilyName, Family> families;
    };

    struct Verdict {
        Blame blame = Blame::size;
        // The most guilty comes first. Of a spawn loop, its `bytes` are those of the whole family.
        std::vector<Holder> culprits;
        std::vector<Process*> spawners{};  // each is to be refused its next spawn
    };

    // `besides` is what some processes are to be charged that cannot be seen in them. A process
    // that is in the baseline keeps the family that it had there.
    MemoryCensus(RuntimeState& runtime, std::size_t limit, std::map<Pid, std::size_t> besides,
                 const Baseline& baseline);

    std::size_t bytes() const { return bytes_; }
    // The processes whose inboxes hold many signals that will be freed as soon as they are handled,
    // such as `monitor` and `unlink`. Nobody is charged for those signals.
    const std::vector<Pid>& backlogged() const { return backlogged_; }
    Baseline baseline() const;
    // Takes out the processes that will end anyway, and gives what they hold.
    std::size_t leave_out(const std::vector<Pid>& sorted_pids);

    // These two name one process, one spawn loop, or enough of a family to free `needed` bytes.
    // blame_growth() names nobody if nothing has grown by much. If it does name somebody, it may
    // have moved the holders into its verdict, and the census must not be asked again.
    Verdict blame_growth(const Baseline& baseline, std::size_t needed);
    Verdict blame_size(std::size_t needed) const;
    // For memory that no process is found to hold: the busiest is the likeliest to have taken it.
    Verdict blame_activity(const Baseline& baseline) const;

private:
    std::map<Pid, std::size_t> count_children() const;
    std::vector<Holder> members_of(const Family& family) const;
    Verdict blame_spawn_loop(const Baseline& baseline, const Family& family);

    Instant taken_at_;
    std::size_t limit_;
    std::size_t bytes_ = 0;
    std::vector<Holder> holders_;
    std::vector<Pid> backlogged_;
    std::map<FamilyName, Family> families_;
};

}  // namespace joist
