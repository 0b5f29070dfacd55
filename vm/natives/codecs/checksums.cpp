// CRC-32, Adler-32 and MD5 of iodata, and Erlang's portable hashes of any term.
#include <md5.h>
#include <zlib.h>

#include <cstring>

#include "vm/native_api/default_argument.hpp"
#include "vm/natives/binaries/iodata.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/portable_hash.hpp"

namespace joist::natives {
namespace {

bool is_uint32(Term term) { return term.is_size() && term.size_value() <= UINT32_MAX; }

// Returns what `digest` makes of the bytes.
template <typename Digest>
Result with_bytes(Context& context, Term iodata, Digest digest) {
    const Term binary = flatten_iodata(context, iodata);
    if (!binary.is_value()) return context.checked(binary);
    context.charge(byte_count(binary) / sizeof(Term));
    return digest(Bytes(binary));
}

using Checksum = uLong (*)(uLong, const Bytef*, z_size_t);

template <Checksum checksum>
Result sum_on(Context& context, Args args) {
    if (!is_uint32(args[0])) return context.badarg();
    return with_bytes(context, args[1], [&](const Bytes& bytes) {
        if (bytes.size() == 0) return args[0];
        return Term::from_size(checksum(args[0].size_value(), bytes.data(), bytes.size()));
    });
}

template <Checksum checksum, int initial>
Result sum(Context& context, Args args) {
    const std::array both = {Term::small(initial), args[0]};
    return sum_on<checksum>(context, both.data());
}

template <uLong (*combined)(uLong, uLong, z_off_t)>
Result combine(Context& context, Args args) {
    if (!std::all_of(args, args + 3, is_uint32)) return context.badarg();
    if (args[2] == Term::small(0) && combined == adler32_combine) return args[0];
    return Term::from_size(
        combined(args[0].size_value(), args[1].size_value(), args[2].small_value()));
}

// An unfinished MD5 travels as the bytes of its state. Any bytes of that size are a safe state.
Term pack_state(Arena& arena, const MD5_CTX& state) {
    return bits::from_bytes(arena, {reinterpret_cast<const char*>(&state), sizeof state});
}

std::optional<MD5_CTX> unpack_state(Term term) {
    if (!bits::is_binary(term) || byte_count(term) != sizeof(MD5_CTX)) return std::nullopt;
    MD5_CTX state;
    std::memcpy(&state, Bytes(term).data(), sizeof state);
    return state;
}

MD5_CTX fresh_state() {
    MD5_CTX state{};
    MD5Init(&state);
    return state;
}

Term final_digest(Arena& arena, MD5_CTX state) {
    const BlankBinary digest = blank_binary(arena, MD5_DIGEST_LENGTH);
    MD5Final(digest.data, &state);
    return digest.term;
}

Result md5(Context& context, Args args) {
    return with_bytes(context, args[0], [&](const Bytes& bytes) {
        MD5_CTX state = fresh_state();
        MD5Update(&state, bytes.data(), bytes.size());
        return final_digest(context.heap(), state);
    });
}

Result md5_init(Context& context, Args /*args*/) {
    return pack_state(context.heap(), fresh_state());
}

Result md5_update(Context& context, Args args) {
    auto state = unpack_state(args[0]);
    if (!state) return context.badarg();
    return with_bytes(context, args[1], [&](const Bytes& bytes) {
        MD5Update(&*state, bytes.data(), bytes.size());
        return pack_state(context.heap(), *state);
    });
}

Result md5_final(Context& context, Args args) {
    const auto state = unpack_state(args[0]);
    return state ? final_digest(context.heap(), *state) : context.badarg();
}

// The result counts from `least`.
template <std::optional<PortableHash> (*hash)(Term), std::size_t least>
Result hash_in_range(Context& context, Args args) {
    if (!args[1].is_small() || args[1].size_value() - 1 > UINT32_MAX) return context.badarg();
    const auto hashed = hash(args[0]);
    if (!hashed) return context.checked(Term::too_large());
    context.charge(hashed->steps);
    return Term::from_size(least + hashed->value % args[1].size_value());
}

using enum NativeKind;

constexpr auto checksums_natives = std::to_array<Native>({
    {"erlang:crc32(IoData) -> Checksum", pure, sum<crc32_z, 0>, "Computes the CRC-32 of `IoData`.",
     work::whole_of<0>},
    {"erlang:crc32(Previous, IoData) -> Checksum", pure, sum_on<crc32_z>,
     "Continues the CRC-32 `Previous` over `IoData`.", work::whole_of<1>},
    {"erlang:crc32_combine(First, Second, SecondSize) -> Checksum", pure, combine<crc32_combine>,
     "Computes the CRC-32 of two pieces joined, from that of each and the size of the second."},
    {"erlang:adler32(IoData) -> Checksum", pure, sum<adler32_z, 1>,
     "Computes the Adler-32 checksum of `IoData`.", work::whole_of<0>},
    {"erlang:adler32(Previous, IoData) -> Checksum", pure, sum_on<adler32_z>,
     "Continues the Adler-32 checksum `Previous` over `IoData`.", work::whole_of<1>},
    {"erlang:adler32_combine(First, Second, SecondSize) -> Checksum", pure,
     combine<adler32_combine>,
     "Computes the Adler-32 of two pieces joined, from that of each and the size of the second."},
    {"erlang:md5(IoData) -> Digest", pure, md5, "Computes the 16-byte MD5 digest of `IoData`.",
     work::times<work::whole_of<0>, 4>},
    {"erlang:md5_init() -> State", pure, md5_init,
     "Starts an MD5 digest that is computed in pieces."},
    {"erlang:md5_update(State, IoData) -> NewState", pure, md5_update,
     "Adds `IoData` to an unfinished MD5 digest.", work::whole_of<1>},
    {"erlang:md5_final(State) -> Digest", pure, md5_final,
     "Finishes an MD5 digest, and returns its 16 bytes."},
    {"erlang:phash2(Term) -> Hash", pure,
     with_default<hash_in_range<phash2, 0>, Term::small(1 << 27)>,
     "Hashes `Term` to 27 bits, with the same result on every machine and on BEAM.",
     work::times<work::whole_of<0>, 4>},
    {"erlang:phash2(Term, Range) -> Hash", pure, hash_in_range<phash2, 0>,
     "Hashes `Term` to an integer from 0 to `Range - 1`, the same on every machine and on BEAM.",
     work::times<work::whole_of<0>, 4>},
    {"erlang:phash(Term, Range) -> Hash", pure, hash_in_range<phash, 1>,
     "Hashes `Term` to an integer from 1 to `Range`, with Erlang's older portable hash.",
     work::times<work::whole_of<0>, 4>},
});

}  // namespace

NativeGroup groups::checksums() { return {"Checksums and hashes", checksums_natives}; }

}  // namespace joist::natives
