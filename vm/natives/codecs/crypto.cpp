// The module `crypto`, as far as hashes and random bytes. The bodies are in
// ports/system/hashes.cpp.
#include "vm/native_api/delegation.hpp"
#include "vm/natives/catalogue.hpp"

namespace joist::natives {
namespace {

using enum NativeKind;
constexpr auto crypto_natives = std::to_array<Native>({
    {"crypto", "hash", 2, effect, in_system,
     "The digest of iodata, by `md5`, `sha`, `sha256`, `sha3_512`, `blake2b` or their like.",
     work::whole_of<1>},
    {"crypto", "hash_init", 1, effect, in_system, "The state of a digest of nothing yet."},
    {"crypto", "hash_update", 2, effect, in_system,
     "A new state, with more iodata. The old one can still be used.", work::whole_of<1>},
    {"crypto", "hash_final", 1, effect, in_system, "The digest that a state comes to."},
    {"crypto", "mac", 4, effect, in_system, "The `hmac` by a hash, with a key, of iodata.",
     work::whole_of<3>},
    {"crypto", "macN", 5, effect, in_system, "The first bytes of `mac/4`.", work::whole_of<3>},
    {"crypto", "mac_init", 3, effect, in_system, "The state of an `hmac` by a hash, with a key."},
    {"crypto", "mac_update", 2, effect, in_system, "Adds iodata to that state, in place.",
     work::whole_of<1>},
    {"crypto", "mac_final", 1, effect, in_system, "The `hmac` that a state comes to."},
    {"crypto", "mac_finalN", 2, effect, in_system, "The first bytes of `mac_final/1`."},
    {"crypto", "hash_equals", 2, effect, in_system,
     "Compares two binaries of one size in constant time."},
    {"crypto", "strong_rand_bytes", 1, effect, in_system,
     "Random bytes that are fit for keys; in a simulation, from the seed.", work::count_in<0>},
    {"crypto", "start", 0, effect, always<"ok"_atom>, "`ok`: there is nothing to start."},
});

}  // namespace

Table crypto_table() { return crypto_natives; }

}  // namespace joist::natives
