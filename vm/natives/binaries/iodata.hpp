// Flattening iodata: a binary, or nested lists of bytes and binaries. For the thread that owns the
// context.
#pragma once

#include "vm/native_api/context.hpp"

namespace joist::natives {

// One binary with the same bytes. Gives none() if the term is not iodata, or too_large().
Term flatten_iodata(Context& context, Term iodata);

// The native erlang:list_to_binary/1.
Result list_to_binary(Context& context, Args args);

}  // namespace joist::natives
