// A count that one thread at a time changes and any thread may read. It orders nothing, and costs
// no more than a plain integer.
#pragma once

#include <atomic>
#include <cstddef>

namespace joist {

class Counter {
public:
    std::size_t get() const { return value_.load(std::memory_order_relaxed); }
    void set(std::size_t value) { value_.store(value, std::memory_order_relaxed); }
    void add(std::size_t amount = 1) { set(get() + amount); }
    void subtract(std::size_t amount = 1) { set(get() - amount); }

private:
    std::atomic<std::size_t> value_ = 0;
};

}  // namespace joist
