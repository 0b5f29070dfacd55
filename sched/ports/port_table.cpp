#include "sched/ports/port_table.hpp"
#include "vm/assert.hpp"

namespace joist {

void PortTable::destroy_all() {
    for (std::size_t index = 0; index < slots_used_; ++index) delete slot(index).exchange(nullptr);
    retired_.clear();
}

Port* PortTable::add(std::unique_ptr<Port> port) {
    JOIST_ASSERT(port->id.is_nil() && port->inbox.is_waiting());
    const std::lock_guard lock(mutex_);
    if (next_ids_.empty()) {
        if (slots_used_ == limit_) return nullptr;
        next_ids_.push_back(slots_used_++);
    }
    port->id = Term::port(next_ids_.back());
    next_ids_.pop_back();
    Port* added = port.release();
    slot(added->id.payload() % highest_limit).store(added, std::memory_order_release);
    return added;
}

void PortTable::remove(Port& port) {
    JOIST_ASSERT(port.inbox.is_closed() && find(port.id) == &port);
    const std::lock_guard lock(mutex_);
    slot(port.id.payload() % highest_limit).store(nullptr, std::memory_order_release);
    next_ids_.push_back(port.id.payload() + highest_limit);
    retired_.emplace_back(epochs_.advance(), &port);
    const Epochs::Epoch oldest = epochs_.oldest();
    while (!retired_.empty() && retired_.front().first <= oldest) retired_.pop_front();
}

std::vector<Port*> PortTable::all() {
    const std::lock_guard lock(mutex_);
    std::vector<Port*> ports;
    for (std::size_t index = 0; index < slots_used_; ++index) {
        if (Port* port = slot(index).load(std::memory_order_acquire)) ports.push_back(port);
    }
    return ports;
}

}  // namespace joist
