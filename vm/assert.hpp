// Checks of invariants: what is true whatever the input, unless Joist itself has a fault. A
// condition must have no effect. One that is false prints its place and aborts. Any thread may use
// them.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace joist {

#ifdef NDEBUG
constexpr bool has_assertions = false;
#else
constexpr bool has_assertions = true;
#endif

[[noreturn, gnu::cold, gnu::noinline]] inline void fail_invariant(const char* condition,
                                                                  const char* file, int line) {
    static_cast<void>(std::fprintf(stderr, "joist: internal error at %s:%d: expected %s\n", file,
                                   line, condition));
    std::abort();
}

}  // namespace joist

// Checked in every build. It is for code that only a simulation runs, where checks matter more than
// speed.
#define JOIST_CHECK(...) \
    ((__VA_ARGS__) ? void() : ::joist::fail_invariant(#__VA_ARGS__, __FILE__, __LINE__))

// Checked in the builds for tests and sanitisers. A release compiles the condition, so that it
// cannot go stale, but never evaluates it.
#define JOIST_ASSERT(...)                      \
    (!::joist::has_assertions || (__VA_ARGS__) \
         ? void()                              \
         : ::joist::fail_invariant(#__VA_ARGS__, __FILE__, __LINE__))
