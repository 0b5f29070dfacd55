// Lets work on terms say that it is about to be long, wherever it finds that out.
//
// Code that has changed nothing yet runs within a Repeatable. If long work would then keep others
// waiting, TooLong is thrown, and the interpreter begins that code again on a dirty thread. Outside
// a Repeatable the work just goes on. Each thread has its own state, which is empty between calls.
#pragma once

#include <cstddef>

namespace joist {

// In steps, such as list cells or words: about half a millisecond.
constexpr std::size_t long_work = std::size_t{1} << 17;

namespace effort {

struct TooLong {};

class Watcher {
public:
    virtual bool minds_long_work() = 0;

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

[[gnu::noinline, gnu::cold]] inline void announce() {
    if (watcher != nullptr && watcher->minds_long_work()) throw TooLong{};
}

inline void expect(std::size_t steps) {
    if (steps >= long_work) [[unlikely]]
        announce();
}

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
