// The usual ways to tell how long a native will take: see WorkEstimate. Each is quick beside the
// native itself, and accepts any terms, since it runs before the native has checked its arguments.
// It runs on the caller's scheduler thread.
#pragma once

#include "vm/native_api/native.hpp"

namespace joist::natives::work {

// The number of elements in a list, a tuple or a map, or of bytes in a bitstring or an integer.
// Counting may stop at `long_work`.
std::size_t top_size(Term term);
// About how many words the term has, with all its parts. Counting stops at `long_work`.
std::size_t whole_size(Term term);

// The sum of top_size() over the arguments at these indexes.
template <std::size_t... index>
std::size_t top_of(Context& /*context*/, Args args) {
    return (top_size(args[index]) + ...);
}

// The whole_size() of one argument.
template <std::size_t index>
std::size_t whole_of(Context& /*context*/, Args args) {
    return whole_size(args[index]);
}

// The argument is itself a count.
template <std::size_t index>
std::size_t count_in(Context& /*context*/, Args args) {
    return args[index].is_size() ? args[index].size_value() : 0;
}

// For work that takes about `factor` steps for each unit that `estimate` counts.
template <WorkEstimate estimate, std::size_t factor>
std::size_t times(Context& context, Args args) {
    return std::min(estimate(context, args), long_work) * factor;
}

// For work that handles about `divisor` units of `estimate` in one step.
template <WorkEstimate estimate, std::size_t divisor>
std::size_t over(Context& context, Args args) {
    return estimate(context, args) / divisor;
}

// The native may wait for the operating system, and so always runs on a dirty I/O thread.
inline std::size_t blocking(Context& /*context*/, Args /*args*/) { return blocking_work; }
// It may compute for any length of time, and so is a DirtyCall on a dirty CPU thread.
inline std::size_t unbounded(Context& /*context*/, Args /*args*/) { return blocking_work - 1; }

}  // namespace joist::natives::work
