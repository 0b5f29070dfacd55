// For a native with effects that copies one of its arguments as it goes, and cannot be abandoned
// half-way. For the thread that runs the process.
#pragma once

#include "vm/native_api/context.hpp"

namespace joist {

// Call this before the native's first effect. It puts a copy of `term` to the limit on memory,
// which may kill the process, and charges for that copy, so that a slice cannot make many large
// ones.
inline void admit_copy(Context& context, Term term) {
    if (!term.is_on_heap()) return;
    const effort::Killable killable(context);
    Copier& copier = context.copier();
    const std::size_t words = copier.measure({&term, 1});
    copier.forget();
    context.charge(words / copied_words_per_step);
}

// A native that is `body`, after admit_copy() of the argument at that index.
template <NativeBody body, std::size_t index>
Result copying(Context& context, Args args) {
    admit_copy(context, args[index]);
    return body(context, args);
}

}  // namespace joist
