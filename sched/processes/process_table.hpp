// Where processes live. A pid is the index of a slot and a generation; looking one up takes no
// lock. Any scheduler may look up; each creates and removes under its own index.
//
// The slot's `pid` is released after the process is made, and changed when it ends. A sender that
// read it just before may still push to the process's closed inbox, so the slot is used again only
// when every scheduler has moved on: see Epochs. The table grows a chunk at a time and never moves.
#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "sched/processes/process_quota.hpp"
#include "sched/sync/epochs.hpp"
#include "vm/heap/pages.hpp"
#include "vm/proc/process.hpp"

namespace joist {

class ProcessTable {
public:
    // Leaves a quarter of the indexes for slots that wait to be used again.
    static constexpr std::size_t highest_limit = 100'000'000;

    ProcessTable(std::size_t limit, std::size_t schedulers, Epochs& epochs);

    // Null at the limit.
    Process* create(std::size_t scheduler);
    // The process must have closed its inbox. Its memory stays valid for the rest of the step.
    void remove(std::size_t scheduler, const Process& process);

    // Null if there is no such process. The pointer is good for the rest of the step.
    Process* find(Pid pid) const {
        Slot* chunk = chunk_of(pid.index()).load(std::memory_order_acquire);
        if (chunk == nullptr) return nullptr;
        Slot& slot = chunk[pid.index() % chunk_slots];
        return slot.pid.load(std::memory_order_acquire) == pid.term().bits() ? slot.process()
                                                                             : nullptr;
    }

    bool contains(Pid pid) const { return find(pid) != nullptr; }

    // For any thread: gives back the pages that hold only slots which no scheduler has claimed.
    void give_back_unused();

    // In the order of their slots.
    std::vector<Pid> pids() const;
    std::size_t count() { return quota_.in_use(); }
    std::size_t slots_made() const { return slots_made_.load(std::memory_order_relaxed); }
    std::size_t limit() const { return quota_.limit(); }
    static constexpr std::size_t slot_bytes() { return sizeof(Slot); }

private:
    struct alignas(cache_line_bytes) Slot {
        // The bits of the process's pid; when it has ended, the next generation, shifted as a
        // payload is. Zeroed memory is therefore a free slot.
        std::atomic<std::uint64_t> pid;
        alignas(Process) std::array<std::byte, sizeof(Process)> storage;

        Process* process() { return std::launder(reinterpret_cast<Process*>(storage.data())); }
    };

    static constexpr std::size_t chunk_slots = Pages::huge_page_bytes / sizeof(Slot);
    static_assert(std::has_single_bit(chunk_slots), "a process has outgrown its slot");
    static constexpr std::size_t most_slots = std::size_t{1} << Pid::index_bits;

    // Slots are taken, retired and passed between schedulers this many at a time.
    static constexpr std::size_t batch_slots = 64;
    struct Batch {
        std::array<std::uint32_t, batch_slots> indexes;
        std::size_t size = 0;
        Epochs::Epoch retired_in = 0;
    };

    struct alignas(cache_line_bytes) Local {
        Batch free;
        Batch retiring;
        std::deque<Batch> retired;
    };

    std::atomic<Slot*>& chunk_of(std::uint32_t index) const {
        return reinterpret_cast<std::atomic<Slot*>*>(directory_.data())[index / chunk_slots];
    }
    Slot& slot(std::uint32_t index) const {
        return chunk_of(index).load(std::memory_order_acquire)[index % chunk_slots];
    }
    void restock(Local& local);
    void share_reusable(Local& local);

    Pages directory_;
    Epochs& epochs_;
    ProcessQuota quota_;
    std::vector<Local> locals_;

    alignas(cache_line_bytes) std::mutex mutex_;
    std::vector<Pages> chunks_;
    std::vector<Batch> reusable_;
    std::atomic<std::uint32_t> slots_made_ = 0;
    // A slot whose page was given back has forgotten its generation. This is the highest of those,
    // and a zeroed slot goes on from it, so that no pid is made twice.
    std::atomic<std::uint64_t> forgotten_generation_ = 0;
};

}  // namespace joist
