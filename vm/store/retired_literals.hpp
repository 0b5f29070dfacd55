// Purged modules and replaced persistent terms. Terms anywhere may still point into them, so they
// wait here until a LiteralSweep has shown that none does. Any thread may use it.
#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "vm/code/module.hpp"
#include "vm/heap/stored_term.hpp"

namespace joist {

// Literals that are freed together. Those of one area never point into another.
struct LiteralArea {
    std::unique_ptr<Module> module;  // or else null, and they are the sealed `term`
    StoredTerm term;
    std::size_t bytes;

    static LiteralArea of(StoredTerm sealed) {
        const std::size_t bytes = sizeof(LiteralArea) + sealed.bytes();
        return {nullptr, std::move(sealed), bytes};
    }
};

class RetiredLiterals {
public:
    // Less than this is not worth holding the schedulers for.
    static constexpr std::size_t least_swept_bytes = std::size_t{1} << 20;

    // Does nothing if the module is null.
    void add(std::unique_ptr<Module> module);
    void add(StoredTerm sealed);
    // Counts towards the next sweep something else that only a sweep frees.
    void note(std::size_t bytes);

    // The size of the areas that are waiting.
    std::size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }
    // The bytes that have been retired since the last sweep.
    std::size_t fresh_bytes() const { return fresh_bytes_.load(std::memory_order_relaxed); }

    // Asks for a sweep however little it may free, as when memory is short.
    void request_sweep();
    bool wants_sweep() const { return wants_sweep_.load(std::memory_order_relaxed); }
    bool is_sweep_requested() const { return is_requested_.load(std::memory_order_relaxed); }
    // No sweep is wanted until there are that many fresh bytes.
    void put_off_until(std::size_t fresh_bytes);

    // While this is set a sweep is long overdue, and waits for a dirty thread. A native that would
    // add more should yield and try again.
    std::atomic<bool> is_backed_up = false;

    // For a sweep, which puts back the areas that are still in use.
    std::vector<LiteralArea> take_all();
    void put_back(std::vector<LiteralArea> areas);

private:
    void add(LiteralArea area);
    void note_locked(std::size_t bytes);

    std::mutex mutex_;
    std::vector<LiteralArea> areas_;
    std::size_t sweep_at_bytes_ = least_swept_bytes;
    // These change only under the lock.
    std::atomic<std::size_t> bytes_ = 0;
    std::atomic<std::size_t> fresh_bytes_ = 0;
    std::atomic<bool> is_requested_ = false;
    alignas(cache_line_bytes) std::atomic<bool> wants_sweep_ = false;  // read at every step
};

}  // namespace joist
