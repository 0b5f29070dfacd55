// Natives that need no code of their own, such as another with its last argument filled in. Any
// thread may use them.
#pragma once

#include <algorithm>
#include <array>

#include "vm/native_api/native.hpp"

namespace joist::natives {

// An immediate term in a form that a template can take.
struct Immediate {
    // NOLINTNEXTLINE(google-explicit-constructor): written as the term itself
    consteval Immediate(Term term) : bits(term.bits()) {}
    std::uint64_t bits;
};

// Passes `given` arguments on to `body`, and then `last`.
template <NativeBody body, Immediate last, std::size_t given = 1>
Result with_default(Context& context, Args args) {
    std::array<Term, given + 1> all;
    std::copy_n(args, given, all.begin());
    all.back() = Term::from_bits(last.bits);
    return body(context, all.data());
}

// A native that takes no notice of its arguments.
template <Immediate value>
Result always(Context& /*context*/, Args /*args*/) {
    return Term::from_bits(value.bits);
}

inline Result first_argument(Context& /*context*/, Args args) { return args[0]; }

}  // namespace joist::natives
