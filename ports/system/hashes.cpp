// Hashes and random bytes, on OpenSSL.
#include "ports/system/calls.hpp"
#include "ports/system/openssl.hpp"
#include "vm/natives/iodata.hpp"
#include "vm/proc/worker.hpp"
#include "vm/store/stores.hpp"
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

Result not_installed(Context& context) {
    return context.error("not_installed"_atom, byte_list(context.heap(), "libssl.so.3"));
}

// With a key, it is an HMAC.
Result digest(Context& context, Term hash, Term iodata, Term key = Term::none()) {
    const Term data = natives::flatten_iodata(context, iodata);
    if (name_of(hash) == nullptr || !data.is_value()) return context.badarg();
    if (!openssl()) return not_installed(context);
    const Bytes bytes(data);
    context.charge(bytes.size() / sizeof(Term));
    std::array<unsigned char, EVP_MAX_MD_SIZE> sum{};
    std::size_t size = 0;
    const std::string secret = text_of_binary(key.is_value() ? key : Term::nil()).value_or("");
    const bool is_done =
        key.is_value()
            ? openssl()->EVP_Q_mac(nullptr, "HMAC", nullptr, name_of(hash), nullptr, secret.data(),
                                   secret.size(), bytes.data(), bytes.size(), sum.data(),
                                   sum.size(), &size) != nullptr
            : openssl()->EVP_Q_digest(nullptr, name_of(hash), nullptr, bytes.data(), bytes.size(),
                                      sum.data(), &size) == 1;
    if (!is_done) return context.error("notsup"_atom, hash);
    return bits::from_bytes(context.heap(), {reinterpret_cast<const char*>(sum.data()), size});
}

bool is_state(Term term) { return term.is_tuple(3) && term[0] == "hash_state"_atom; }

Result hash(Context& context, Args args) { return digest(context, args[0], args[1]); }

Result begin_hash(Context& context, Args args) {
    if (name_of(args[0]) == nullptr) return context.badarg();
    return context.heap().tuple({"hash_state"_atom, args[0], Term::nil()});
}

Result update_hash(Context& context, Args args) {
    const Term more = natives::flatten_iodata(context, args[1]);
    if (!is_state(args[0]) || !more.is_value()) return context.badarg();
    return context.heap().tuple({args[0][0], args[0][1], context.heap().cons(args[0][2], more)});
}

Result finish_hash(Context& context, Args args) {
    return is_state(args[0]) ? digest(context, args[0][1], args[0][2]) : context.badarg();
}

Result mac(Context& context, Args args) {
    const Term key = natives::flatten_iodata(context, args[2]);
    if (args[0] != "hmac"_atom) return context.error("notsup"_atom, args[0]);
    return key.is_value() ? digest(context, args[1], args[3], key) : context.badarg();
}

Result are_equal(Context& context, Args args) {
    if (!bits::is_binary(args[0]) || !bits::is_binary(args[1]) ||
        byte_count(args[0]) != byte_count(args[1]))
        return context.badarg();
    if (!openssl()) return not_installed(context);
    return make_boolean(openssl()->CRYPTO_memcmp(Bytes(args[0]).data(), Bytes(args[1]).data(),
                                                 byte_count(args[0])) == 0);
}

Result random_bytes(Context& context, Args args) {
    if (!args[0].is_size() || args[0].size_value() > INT32_MAX) return context.badarg();
    const BlankBinary blank = blank_binary(context.heap(), args[0].size_value());
    if (const auto& draw = context.worker().stores().draw) {
        for (std::uint8_t& byte : std::span(blank.data, args[0].size_value()))
            byte = static_cast<std::uint8_t>(draw());
        return blank.term;
    }
    if (!openssl()) return not_installed(context);
    const bool is_done =
        openssl()->RAND_bytes(blank.data, static_cast<int>(args[0].small_value())) == 1;
    return is_done ? blank.term : context.error("low_entropy"_atom);
}

constexpr auto hash_table =
    std::to_array<std::pair<std::string_view, NativeBody>>({{"hash", hash},
                                                            {"hash_init", begin_hash},
                                                            {"hash_update", update_hash},
                                                            {"hash_final", finish_hash},
                                                            {"mac", mac},
                                                            {"hash_equals", are_equal},
                                                            {"strong_rand_bytes", random_bytes}});

}  // namespace

SystemCalls hash_calls() { return hash_table; }

}  // namespace joist
