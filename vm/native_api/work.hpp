// The usual ways to tell how long a native will take: see WorkEstimate. Each is quick beside the
// native itself, and takes any terms.
#pragma once

#include "vm/native_api/native.hpp"

namespace joist::natives::work {

// The elements of a list, a tuple or a map, or the bytes of a bitstring or an integer.
std::size_t top_size(Term term);
// Likewise, with those of all its parts.
std::size_t whole_size(Term term);

template <std::size_t... index>
std::size_t top_of(Context& /*context*/, Args args) {
    return (top_size(args[index]) + ...);
}

template <std::size_t index>
std::size_t whole_of(Context& /*context*/, Args args) {
    return whole_size(args[index]);
}

// The argument is itself a count.
template <std::size_t index>
std::size_t count_in(Context& /*context*/, Args args) {
    return args[index].is_size() ? args[index].size_value() : 0;
}

// For work that takes about that many steps for each of the estimate's.
template <WorkEstimate estimate, std::size_t factor>
std::size_t times(Context& context, Args args) {
    return std::min(estimate(context, args), long_work) * factor;
}

template <WorkEstimate estimate, std::size_t divisor>
std::size_t over(Context& context, Args args) {
    return estimate(context, args) / divisor;
}

inline std::size_t blocking(Context& /*context*/, Args /*args*/) { return blocking_work; }
// It may compute for any length of time, and so is a DirtyCall on a dirty CPU thread.
inline std::size_t unbounded(Context& /*context*/, Args /*args*/) { return blocking_work - 1; }

}  // namespace joist::natives::work
