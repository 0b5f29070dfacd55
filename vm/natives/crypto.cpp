// The module `crypto`, as far as hashes and random bytes. The bodies are in
// ports/system/hashes.cpp.
#include "vm/natives/catalogue.hpp"
#include "vm/natives/delegation.hpp"

namespace joist::natives {
namespace {

using enum NativeKind;
constexpr auto crypto_natives = std::to_array<Native>({
    {"crypto", "hash", 2, effect, in_system,
     "The digest of iodata, by `md5`, `sha`, `sha256`, `sha3_512`, `blake2b` or their like.",
     work::whole_of<1>},
    {"crypto", "hash_init", 1, effect, in_system,
     "The state of a digest. It holds on to the data until the end."},
    {"crypto", "hash_update", 2, effect, in_system, "That state, with more iodata."},
    {"crypto", "hash_final", 1, effect, in_system, "The digest of that state.", work::whole_of<0>},
    {"crypto", "mac", 4, effect, in_system, "The `hmac` by a hash, with a key, of iodata.",
     work::whole_of<3>},
    {"crypto", "hash_equals", 2, effect, in_system,
     "Compares two binaries of one size in constant time."},
    {"crypto", "strong_rand_bytes", 1, effect, in_system,
     "Random bytes that are fit for keys; in a simulation, from the seed.", work::count_in<0>},
    {"crypto", "start", 0, effect, always<"ok"_atom>, "`ok`: there is nothing to start."},
});

}  // namespace

Table crypto_table() { return crypto_natives; }

}  // namespace joist::natives
