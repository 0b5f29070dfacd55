// Where ports live. An id is the index of a slot and a generation; any scheduler may look one up,
// without a lock. As with processes, one that is removed is freed only when every scheduler has
// moved on: see Epochs.
#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "sched/ports/port.hpp"
#include "sched/sync/epochs.hpp"
#include "vm/heap/pages.hpp"

namespace joist {

class PortTable {
public:
    static constexpr std::size_t highest_limit = std::size_t{1} << 20;

    PortTable(std::size_t limit, Epochs& epochs)
        : limit_(std::min(limit, highest_limit)),
          epochs_(epochs),
          slots_(highest_limit * sizeof(void*), Pages::Size::small) {}
    PortTable(const PortTable&) = delete;
    PortTable& operator=(const PortTable&) = delete;
    ~PortTable() { destroy_all(); }

    std::size_t limit() const { return limit_; }

    // Null if there is none. The pointer is good for the rest of the step.
    Port* find(Term id) const {
        Port* port = slot(id.payload() % highest_limit).load(std::memory_order_acquire);
        return port != nullptr && port->id == id ? port : nullptr;
    }

    // Null at the limit.
    Port* add(std::unique_ptr<Port> port);
    // Its inbox must be closed.
    void remove(Port& port);
    std::vector<Port*> all();
    // Once no scheduler runs.
    void destroy_all();

private:
    std::atomic<Port*>& slot(std::size_t index) const {
        return reinterpret_cast<std::atomic<Port*>*>(slots_.data())[index];
    }

    const std::size_t limit_;
    Epochs& epochs_;
    Pages slots_;
    std::mutex mutex_;
    std::size_t slots_used_ = 0;
    std::vector<std::uint64_t> next_ids_;  // of the slots that are free
    std::deque<std::pair<Epochs::Epoch, std::unique_ptr<Port>>> retired_;
};

}  // namespace joist
