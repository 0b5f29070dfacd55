// Collects the running process: knows its roots, keeps the log of collections, and enforces
// max_heap_size. The copying itself is in vm/heap, and safe_points.cpp decides when to collect.
// Only the thread that runs the process touches it.
#pragma once

#include <optional>
#include <vector>

#include "vm/heap/active_heap.hpp"
#include "vm/proc/process.hpp"

namespace joist {

class Machine;

// False while a native has state in C++ that may point into the heap.
inline bool may_collect(const Process& process) {
    const ProcessExtension* extension = process.extension_if_any();
    return extension == nullptr || extension->pending.unfinished == nullptr;
}

// The collection that has been asked for, if it may be done now.
inline std::optional<Generations> collection_due(const Process& process, const ActiveHeap& heap) {
    if (!(process.wants_full_collection || heap.wants_collection()) || !may_collect(process))
        return std::nullopt;
    return process.wants_full_collection ? Generations::all : Generations::young;
}

class ProcessCollector final : public Mutator {
public:
    // Whether a process that is past its limit, but is let live, is reported again.
    enum class Report : bool { once, each_time };

    explicit ProcessCollector(Machine& machine) : machine_(machine) {}

    // At a safe point, where the live X registers are the first `live_x`.
    void collect(Generations generations, std::size_t live_x);
    // Collects both generations before the instruction at `site`, which is no safe point.
    void collect_before(const CodeSite& site);
    // For --collect-always, at a safe point.
    void collect_for_testing(std::size_t live_x);

    // After a collection: whether the process must be killed for passing its max_heap_size.
    bool is_past_max_heap_size(Report report = Report::each_time);

private:
    void request_safe_point() override;
    void request_memory(std::size_t bytes) override;
    bool has_room_to_copy(std::size_t bytes) override;
    void trace_roots(Evacuator& evacuator, Generations generations) override;
    void trace_roots(Compactor& compactor) override;

    void collect_from(const CodeSite* site, Generations generations, std::size_t live_x);
    void each_root(auto& tracer, Generations generations);

    Machine& machine_;
    // The roots of the present collection, besides the frames, the dictionary and the mailbox.
    const CodeSite* site_ = nullptr;
    std::size_t live_x_ = 0;
    std::vector<Term*> passed_messages_;

    std::size_t test_collections_ = 0;
    std::size_t skipped_safe_points_ = 0;
};

}  // namespace joist
