// The module `crypto`, as far as hashes and random bytes, on OpenSSL.
#include <openssl/core_names.h>

#include <mutex>

#include "ports/system/calls.hpp"
#include "ports/system/new_resource.hpp"
#include "ports/system/openssl.hpp"
#include "vm/host/worker.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/binaries/iodata.hpp"
#include "vm/store/shared_state.hpp"
#include "vm/term/bytes.hpp"

namespace joist {
namespace {

// Erlang's names, and OpenSSL's.
constexpr auto hashes =
    std::to_array<std::pair<Term, const char*>>({{"md5"_atom, "MD5"},
                                                 {"sha"_atom, "SHA1"},
                                                 {"sha224"_atom, "SHA224"},
                                                 {"sha256"_atom, "SHA256"},
                                                 {"sha384"_atom, "SHA384"},
                                                 {"sha512"_atom, "SHA512"},
                                                 {"sha512_224"_atom, "SHA512-224"},
                                                 {"sha512_256"_atom, "SHA512-256"},
                                                 {"sha3_224"_atom, "SHA3-224"},
                                                 {"sha3_256"_atom, "SHA3-256"},
                                                 {"sha3_384"_atom, "SHA3-384"},
                                                 {"sha3_512"_atom, "SHA3-512"},
                                                 {"blake2b"_atom, "BLAKE2B-512"},
                                                 {"blake2s"_atom, "BLAKE2S-256"},
                                                 {"ripemd160"_atom, "RIPEMD160"},
                                                 {"sm3"_atom, "SM3"}});

const char* name_of(Term hash) {
    const auto* found = std::ranges::find(hashes, hash, &std::pair<Term, const char*>::first);
    return found != hashes.end() ? found->second : nullptr;
}

// Raises the reason that load_openssl() gave.
Result lack_of_openssl(Context& context, Term problem) {
    return context.error(problem[0], problem[1]);
}

struct Digest {
    std::array<unsigned char, EVP_MAX_MD_SIZE> bytes{};
    std::size_t size = 0;

    Term to_binary(Arena& heap) const {
        return bits::from_bytes(heap, {reinterpret_cast<const char*>(bytes.data()), size});
    }
    // Its first `wanted` bytes, unless that is none().
    Result cut_to(Context& context, Term wanted) {
        if (wanted.is_value() && (!wanted.is_size() || wanted.size_value() > size))
            return context.badarg();
        if (wanted.is_value()) size = wanted.size_value();
        return to_binary(context.heap());
    }
};

// With a key, it is an HMAC.
Result digest(Context& context, Term hash, Term iodata, Term key = Term::none(),
              Term length = Term::none()) {
    const Term data = natives::flatten_iodata(context, iodata);
    if (name_of(hash) == nullptr || !data.is_value()) return context.badarg();
    if (const Term problem = load_openssl(context.heap()); problem.is_value())
        return lack_of_openssl(context, problem);
    const Bytes bytes(data);
    context.charge(bytes.size() / sizeof(Term));
    Digest sum;
    const std::string secret = text_of_binary(key.is_value() ? key : Term::nil()).value_or("");
    const bool is_done =
        key.is_value()
            ? openssl().EVP_Q_mac(nullptr, "HMAC", nullptr, name_of(hash), nullptr, secret.data(),
                                  secret.size(), bytes.data(), bytes.size(), sum.bytes.data(),
                                  sum.bytes.size(), &sum.size) != nullptr
            : openssl().EVP_Q_digest(nullptr, name_of(hash), nullptr, bytes.data(), bytes.size(),
                                     sum.bytes.data(), &sum.size) == 1;
    if (!is_done) return context.error("notsup"_atom, hash);
    return sum.cut_to(context, length);
}

Result hash(Context& context, Args args) { return digest(context, args[0], args[1]); }

template <bool has_length>
Result mac(Context& context, Args args) {
    const Term key = natives::flatten_iodata(context, args[2]);
    if (args[0] != "hmac"_atom) return context.error("notsup"_atom, args[0]);
    if (!key.is_value()) return context.badarg();
    return digest(context, args[1], args[3], key, has_length ? args[4] : Term::none());
}

// About what OpenSSL allocates for the largest of its hashes.
constexpr std::size_t hash_state_bytes = 640;

// It never changes: each step works on a copy, so a state is a value that may be used again.
struct HashState final : Resource {
    OpenSslPointer<EVP_MD_CTX, &OpenSsl::EVP_MD_CTX_free> handle{openssl().EVP_MD_CTX_new()};

    // Null if memory has run out.
    std::unique_ptr<HashState> copy() const {
        auto other = std::make_unique<HashState>();
        if (other->handle == nullptr ||
            openssl().EVP_MD_CTX_copy_ex(other->handle.get(), handle.get()) != 1)
            return nullptr;
        return other;
    }
};

Result begin_hash(Context& context, Args args) {
    if (name_of(args[0]) == nullptr) return context.badarg();
    if (const Term problem = load_openssl(context.heap()); problem.is_value())
        return lack_of_openssl(context, problem);
    auto state = std::make_unique<HashState>();
    const EVP_MD* kind = openssl().EVP_get_digestbyname(name_of(args[0]));
    if (state->handle == nullptr || kind == nullptr ||
        openssl().EVP_DigestInit_ex(state->handle.get(), kind, nullptr) != 1)
        return context.error("notsup"_atom, args[0]);
    return new_resource(context, std::move(state), hash_state_bytes);
}

Result update_hash(Context& context, Args args) {
    const Term more = natives::flatten_iodata(context, args[1]);
    const auto* state = Resource::in<HashState>(args[0]);
    if (state == nullptr || !more.is_value()) return context.badarg();
    const Bytes bytes(more);
    context.charge(bytes.size() / sizeof(Term));
    std::unique_ptr<HashState> next = state->copy();
    if (next == nullptr ||
        openssl().EVP_DigestUpdate(next->handle.get(), bytes.data(), bytes.size()) != 1)
        return context.error("system_limit"_atom);
    return new_resource(context, std::move(next), hash_state_bytes);
}

Result finish_hash(Context& context, Args args) {
    const auto* state = Resource::in<HashState>(args[0]);
    if (state == nullptr) return context.badarg();
    const std::unique_ptr<HashState> last = state->copy();
    Digest sum;
    unsigned size = 0;
    if (last == nullptr ||
        openssl().EVP_DigestFinal_ex(last->handle.get(), sum.bytes.data(), &size) != 1)
        return context.error("system_limit"_atom);
    sum.size = size;
    return sum.to_binary(context.heap());
}

using MacPointer = OpenSslPointer<EVP_MAC_CTX, &OpenSsl::EVP_MAC_CTX_free>;

// Unlike the state of a hash it is changed in place, as BEAM's is.
struct MacState final : Resource {
    std::mutex mutex;
    MacPointer handle;
};

Result begin_mac(Context& context, Args args) {
    const Term key = natives::flatten_iodata(context, args[2]);
    if (args[0] != "hmac"_atom) return context.error("notsup"_atom, args[0]);
    if (name_of(args[1]) == nullptr || !key.is_value()) return context.badarg();
    if (const Term problem = load_openssl(context.heap()); problem.is_value())
        return lack_of_openssl(context, problem);
    const OpenSslPointer<EVP_MAC, &OpenSsl::EVP_MAC_free> kind(
        openssl().EVP_MAC_fetch(nullptr, "HMAC", nullptr));
    auto state = std::make_unique<MacState>();
    if (kind != nullptr) state->handle.reset(openssl().EVP_MAC_CTX_new(kind.get()));
    std::string name = name_of(args[1]);
    const std::array<OSSL_PARAM, 2> parameters{
        {OSSL_PARAM_utf8_string(OSSL_MAC_PARAM_DIGEST, name.data(), name.size()), OSSL_PARAM_END}};
    // To OpenSSL a null pointer is no key at all, so an empty key needs an address too.
    const std::string secret = text_of_binary(key).value_or("");
    if (state->handle == nullptr ||
        openssl().EVP_MAC_init(state->handle.get(),
                               reinterpret_cast<const unsigned char*>(secret.data()), secret.size(),
                               parameters.data()) != 1)
        return context.error("notsup"_atom, args[1]);
    // An HMAC holds three hashes.
    return new_resource(context, std::move(state), 3 * hash_state_bytes + secret.size());
}

Result update_mac(Context& context, Args args) {
    const Term more = natives::flatten_iodata(context, args[1]);
    auto* state = Resource::in<MacState>(args[0]);
    if (state == nullptr || !more.is_value()) return context.badarg();
    const Bytes bytes(more);
    context.charge(bytes.size() / sizeof(Term));
    const std::lock_guard lock(state->mutex);
    if (openssl().EVP_MAC_update(state->handle.get(), bytes.data(), bytes.size()) != 1)
        return context.error("system_limit"_atom);
    return args[0];
}

template <bool has_length>
Result finish_mac(Context& context, Args args) {
    auto* state = Resource::in<MacState>(args[0]);
    if (state == nullptr) return context.badarg();
    std::unique_lock lock(state->mutex);
    const MacPointer last(openssl().EVP_MAC_CTX_dup(state->handle.get()));
    lock.unlock();
    Digest sum;
    if (last == nullptr ||
        openssl().EVP_MAC_final(last.get(), sum.bytes.data(), &sum.size, sum.bytes.size()) != 1)
        return context.error("system_limit"_atom);
    return sum.cut_to(context, has_length ? args[1] : Term::none());
}

Result are_equal(Context& context, Args args) {
    if (!bits::is_binary(args[0]) || !bits::is_binary(args[1]) ||
        byte_count(args[0]) != byte_count(args[1]))
        return context.badarg();
    if (const Term problem = load_openssl(context.heap()); problem.is_value())
        return lack_of_openssl(context, problem);
    return make_boolean(openssl().CRYPTO_memcmp(Bytes(args[0]).data(), Bytes(args[1]).data(),
                                                byte_count(args[0])) == 0);
}

Result random_bytes(Context& context, Args args) {
    if (!args[0].is_size() || args[0].size_value() > INT32_MAX) return context.badarg();
    const BlankBinary blank = blank_binary(context.heap(), args[0].size_value());
    if (const auto& draw = context.worker().shared().hooks.draw) {
        for (std::uint8_t& byte : std::span(blank.data, args[0].size_value()))
            byte = static_cast<std::uint8_t>(draw());
        return blank.term;
    }
    if (const Term problem = load_openssl(context.heap()); problem.is_value())
        return lack_of_openssl(context, problem);
    const bool is_done =
        openssl().RAND_bytes(blank.data, static_cast<int>(args[0].small_value())) == 1;
    return is_done ? blank.term : context.error("low_entropy"_atom);
}

using enum NativeKind;
constexpr auto hash_natives = std::to_array<Native>({
    {"crypto:hash(Algorithm, IoData) -> Digest", effect, system_call<hash>,
     "Hashes `IoData` with an algorithm such as `md5`, `sha`, `sha256`, `sha3_512` or `blake2b`.",
     natives::work::whole_of<1>},
    {"crypto:hash_init(Algorithm) -> State", effect, system_call<begin_hash>,
     "Starts a hash that is computed in pieces."},
    {"crypto:hash_update(State, IoData) -> NewState", effect, system_call<update_hash>,
     "Adds `IoData` to an unfinished hash. The old state can still be used.",
     natives::work::whole_of<1>},
    {"crypto:hash_final(State) -> Digest", effect, system_call<finish_hash>,
     "Returns the digest of all that has been added to an unfinished hash."},
    {"crypto:mac(hmac, Algorithm, Key, IoData) -> Mac", effect, system_call<mac<false>>,
     "Computes the HMAC of `IoData` with a hash algorithm and a key.", natives::work::whole_of<3>},
    {"crypto:macN(hmac, Algorithm, Key, IoData, Length) -> Mac", effect, system_call<mac<true>>,
     "Computes the HMAC of `IoData`, and returns its first `Length` bytes.",
     natives::work::whole_of<3>},
    {"crypto:mac_init(hmac, Algorithm, Key) -> State", effect, system_call<begin_mac>,
     "Starts an HMAC that is computed in pieces."},
    {"crypto:mac_update(State, IoData) -> State", effect, system_call<update_mac>,
     "Adds `IoData` to an unfinished HMAC, changing the state in place.",
     natives::work::whole_of<1>},
    {"crypto:mac_final(State) -> Mac", effect, system_call<finish_mac<false>>,
     "Returns the HMAC of all that has been added to `State`."},
    {"crypto:mac_finalN(State, Length) -> Mac", effect, system_call<finish_mac<true>>,
     "Returns the first `Length` bytes of the HMAC of all that has been added to `State`."},
    {"crypto:hash_equals(Binary1, Binary2) -> Boolean", effect, system_call<are_equal>,
     "Compares two binaries of the same size, in a time that does not depend on their bytes."},
    {"crypto:strong_rand_bytes(Count) -> Binary", effect, system_call<random_bytes>,
     "Returns `Count` random bytes that are fit for keys. In a simulation they come from the "
     "seed.",
     natives::work::count_in<0>},
    {"crypto:start() -> ok", effect, natives::always<"ok"_atom>,
     "Does nothing, since `crypto` needs no starting."},
});

}  // namespace

NativeGroup system_groups::hashes() { return {"Checksums and hashes", hash_natives}; }

}  // namespace joist
