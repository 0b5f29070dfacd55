// Lets work on terms say that it is about to be long, wherever it finds that out.
//
// Code that has changed nothing yet runs within a Repeatable. If long work would then keep others
// waiting, TooLong is thrown, and the interpreter begins that code again on a dirty thread. Outside
// a Repeatable the work just goes on. Each thread has its own state, which is empty between calls.
//
// The same code may be abandoned for want of memory. Each large allocation within a Repeatable,
// those of `operator new` too, is first put to the watcher, which throws if it cannot be had yet.
#pragma once

#include <cstddef>

namespace joist {

// In steps, such as list cells or words: about half a millisecond.
constexpr std::size_t long_work = std::size_t{1} << 17;

// A request for this much memory is asked about first.
constexpr std::size_t large_request_bytes = std::size_t{1} << 20;

namespace effort {

struct TooLong {};

class Watcher {
public:
    virtual bool minds_long_work() = 0;
    virtual void request_memory(std::size_t /*bytes*/) {}

protected:
    ~Watcher() = default;
};

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): too deep to be passed down
inline constinit thread_local Watcher* watcher = nullptr;

// From here on, the running code cannot be begun again.
inline void commit() { watcher = nullptr; }

class Repeatable {
public:
    explicit Repeatable(Watcher* own) { watcher = own; }
    Repeatable(const Repeatable&) = delete;
    Repeatable& operator=(const Repeatable&) = delete;
    ~Repeatable() { commit(); }
};

// Within a Repeatable: for a change that does no harm if it is made again, but must be made whole.
class Unwatched {
public:
    Unwatched() { commit(); }
    Unwatched(const Unwatched&) = delete;
    Unwatched& operator=(const Unwatched&) = delete;
    ~Unwatched() { watcher = outer_; }

private:
    Watcher* outer_ = watcher;
};

[[gnu::noinline, gnu::cold]] inline void announce() {
    if (watcher != nullptr && watcher->minds_long_work()) throw TooLong{};
}

inline void expect(std::size_t steps) {
    if (steps >= long_work) [[unlikely]]
        announce();
}

inline void request_memory(std::size_t bytes) {
    if (bytes >= large_request_bytes && watcher != nullptr) [[unlikely]]
        watcher->request_memory(bytes);
}

// For memory that is taken in many small pieces. At each doubling it asks for as much again.
class AllocationTally {
public:
    void add(std::size_t bytes) {
        if ((bytes_ += bytes) < 2 * asked_) [[likely]]
            return;
        request_memory(asked_ = bytes_);
    }

private:
    std::size_t bytes_ = 0;
    std::size_t asked_ = large_request_bytes / 2;
};

// For work whose length shows only as it goes.
class Meter {
public:
    void add(std::size_t steps = 1) {
        if ((steps_ += steps) < long_work) [[likely]]
            return;
        steps_ = 0;
        announce();
    }

private:
    std::size_t steps_ = 0;
};

}  // namespace effort
}  // namespace joist
