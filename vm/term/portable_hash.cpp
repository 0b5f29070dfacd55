#include "vm/term/portable_hash.hpp"

#include <array>
#include <cstdlib>
#include <utility>
#include <vector>

#include "vm/term/atom.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/identity.hpp"
#include "vm/term/integer.hpp"
#include "vm/term/limits.hpp"
#include "vm/term/map.hpp"
#include "vm/term/node.hpp"
#include "vm/term/work_stack.hpp"

namespace joist {
namespace {

using Word = std::uint32_t;

constexpr Word low(std::uint64_t value) { return static_cast<Word>(value); }
constexpr Word high(std::uint64_t value) { return static_cast<Word>(value >> 32); }

// Weinberger's hash of the UTF-8 text, with each Latin-1 character taken as one byte.
Word atom_hash(Term atom) {
    const std::string_view text = atom_text(atom);
    Word hash = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        Word byte = static_cast<std::uint8_t>(text[i]);
        if (byte == 0xc2 || byte == 0xc3) byte = (byte & 3) << 6 | (text[++i] & 0x3f);
        hash = (hash << 4) + byte;
        hash = (hash ^ (hash >> 28 << 4)) & 0x0fffffff;
    }
    return hash;
}

// The node takes no part, so a term hashes alike in the run that made it and in any other.
bool is_identifier(Term term) {
    return term.is_any_pid() || term.is_any_port() || term.is_any_reference();
}
Identifier::Words identifier_words(Term term) { return identifier_of(term, default_node).words; }

// Both zeros hash alike.
std::uint64_t float_bits(Term flonum) { return flonum.float_value() == 0 ? 0 : flonum[0].bits(); }

// Calls `take` with each 64 bits of the magnitude, least significant first, and whether it is last.
template <typename Take>
void for_each_limb(Term integer, Take take) {
    if (integer.is_small())
        return take(static_cast<std::uint64_t>(std::abs(integer.small_value())), true);
    for (const Term& limb : integer.fields()) take(limb.bits(), &limb == &integer.fields().back());
}

// Drives a hash over a term. Markers on the stack stand for what is left to do once a part ends.
template <typename Hasher>
class Walk {
public:
    std::optional<PortableHash> run(Term term) {
        for (;; term = pop()) {
            static_cast<Hasher*>(this)->visit(term);
            if (++steps_ > max_visited_parts) return std::nullopt;
            if (stack_.empty()) return PortableHash{hash_, steps_};
        }
    }

protected:
    // They are visited in the order given, before anything put off earlier.
    void put_off(std::span<const Term> terms) {
        for (std::size_t i = terms.size(); i > 0; --i) stack_.push(terms[i - 1]);
    }
    void put_off(std::initializer_list<Term> terms) { put_off({terms.begin(), terms.size()}); }
    Term pop() { return stack_.pop(); }

    Word hash_ = 0;
    std::size_t steps_ = 0;

private:
    WorkStack<Term> stack_;
};

// Bob Jenkins's lookup2, salted for each kind of term with a multiple of the golden ratio.
class Phash2 : public Walk<Phash2> {
public:
    void visit(Term term) {
        if (term.is_integer()) return visit_integer(term);
        if (term.is_cons()) return visit_list(term);
        if (term.is_box()) return visit_box(term);
        if (is_identifier(term)) return visit_identifier(term);
        if (term == pair_end) return end_pair();
        if (term == map_end) return end_map();
        if (term.is_nil()) return mix(Salt::nil, 2);
        if (hash_ != 0) return mix(Salt::atom, atom_hash(term));
        hash_ = atom_hash(term);
    }

private:
    enum class Salt : Word {
        plain = 1,
        nil = 2,
        atom = 3,
        bytes = 4,
        pid = 5,
        port = 6,
        reference = 7,
        tuple = 9,
        negative = 10,
        positive = 11,
        flonum = 12,
        binary = 13,
        fun_name = 14,
        odd_bits = 15,
        map_size = 16,
        map_pairs = 19
    };
    static constexpr Word golden = 0x9e3779b9;
    static constexpr Term pair_end = Term::marker(2);
    static constexpr Term map_end = Term::marker(3);

    static constexpr Word salted(Salt salt) { return golden * static_cast<Word>(salt); }

    void scramble(Word& a, Word& b) {
        constexpr std::array<std::array<int, 3>, 3> rounds = {
            {{13, 8, 13}, {12, 16, 5}, {3, 10, 15}}};
        for (const auto& shifts : rounds) {
            a = (a - b - hash_) ^ hash_ >> shifts[0];
            b = (b - hash_ - a) ^ a << shifts[1];
            hash_ = (hash_ - a - b) ^ b >> shifts[2];
        }
    }

    void mix(Salt salt, Word a, Word b = 0) {
        a += salted(salt);
        b += salted(salt);
        scramble(a, b);
    }

    void visit_integer(Term integer) {
        constexpr std::int64_t short_bound = 1 << 27;
        if (integer.is_small() && integer.small_value() >= -short_bound &&
            integer.small_value() < short_bound) {
            const auto value = static_cast<Word>(integer.small_value());
            if (integer.small_value() < 0) mix(Salt::plain, -value);
            return mix(Salt::plain, value);
        }
        const Salt salt = integer::is_negative(integer) ? Salt::negative : Salt::positive;
        for_each_limb(integer, [&](std::uint64_t limb, bool /*last*/) {
            mix(salt, low(limb), high(limb));
            ++steps_;
        });
    }

    void visit_identifier(Term term) {
        const Identifier::Words words = identifier_words(term);
        if (term.is_any_port()) return mix(Salt::port, words[0], words[1]);
        mix(term.is_any_pid() ? Salt::pid : Salt::reference, words[0]);
    }

    // A run of bytes is taken four at a time.
    void visit_list(Term list) {
        while (list.is_cons() && is_byte(list.head())) {
            Word packed = 0;
            for (int i = 0; i < 4 && list.is_cons() && is_byte(list.head()); ++i, ++steps_) {
                packed = packed << 8 | low(list.head().size_value());
                list = list.tail();
            }
            mix(Salt::bytes, packed);
        }
        if (list.is_cons()) return put_off({list.head(), list.tail()});
        put_off({list});
    }

    void visit_box(Term box) {
        if (box.is_bitstring()) return visit_bitstring(box);
        if (box.is_map()) return visit_map(box);
        if (box.is_float()) return mix(Salt::flonum, high(float_bits(box)), low(float_bits(box)));
        if (is_identifier(box)) return visit_identifier(box);
        if (box.is_tuple()) {
            mix(Salt::tuple, low(box.arity()));
            put_off(box.fields());
        } else if (box.is(Box::closure)) {
            mix(Salt::plain, low(closure_captured(box).size()), atom_hash(lambda_of(box).module));
            mix(Salt::plain, lambda_of(box).index, static_cast<std::uint32_t>(lambda_of(box).uniq));
            put_off(closure_captured(box));
        } else {
            mix(Salt::plain, low(fun_arity(box)), atom_hash(box[0]));
            mix(Salt::fun_name, atom_hash(box[1]));
        }
    }

    void visit_bitstring(Term bitstring) {
        hash_ += salted(Salt::binary);
        if (bits::view(bitstring).size == 0) return;
        mix_bytes(Bytes(bitstring).text());
        const bits::View view = bits::view(bitstring);
        if (view.size % 8 != 0) mix(Salt::odd_bits, view.size % 8, odd_bits(view));
    }

    void mix_bytes(std::string_view bytes) {
        constexpr std::size_t block = 3 * sizeof(Word);
        const auto word_at = [&](std::size_t at) {
            Word word = 0;
            for (std::size_t i = 0; i < sizeof(Word) && at + i < bytes.size(); ++i) {
                word |= Word{static_cast<std::uint8_t>(bytes[at + i])} << 8 * i;
            }
            return word;
        };
        Word a = golden;
        Word b = golden;
        for (std::size_t at = 0; at <= bytes.size(); at += block, ++steps_) {
            a += word_at(at);
            b += word_at(at + 4);
            // The last block is short, which leaves its third word room for the length.
            const bool is_last = bytes.size() - at < block;
            hash_ += is_last ? (word_at(at + 8) << 8) + low(bytes.size()) : word_at(at + 8);
            scramble(a, b);
        }
    }

    // Each pair is hashed from zero and the results are xored, so their order does not matter.
    void visit_map(Term map) {
        mix(Salt::map_size, low(map::size(map)));
        if (map::size(map) == 0) return;
        open_maps_.push_back({std::exchange(hash_, 0), 0});
        put_off({map_end});
        for (const auto [key, value] : map::entries(map)) put_off({key, value, pair_end});
    }
    void end_pair() { open_maps_.back().pairs ^= std::exchange(hash_, 0); }
    void end_map() {
        hash_ = open_maps_.back().before;
        mix(Salt::map_pairs, open_maps_.back().pairs);
        open_maps_.pop_back();
    }

    struct OpenMap {
        Word before;
        Word pairs;
    };
    std::vector<OpenMap> open_maps_;
};

// A polynomial hash, with a prime just above 2^28 for each kind of term.
class Phash : public Walk<Phash> {
public:
    void visit(Term term) {
        if (term.is_integer()) return visit_integer(term);
        if (term.is_cons()) return visit_cell(term);
        if (term.is_box()) return visit_box(term);
        if (term.is_atom()) return step(text, atom_hash(term));
        if (term.is_nil()) return step(positive, 1);
        if (term == list_end) return step(list, 0);
        if (term == tuple_end) return step(tuple, low(pop().size_value()));
        visit_identifier(term);
    }

private:
    enum Prime : Word {
        text = 268440163,
        digit = 268439161,
        positive = 268435459,
        negative = 268436141,
        pid = 268438633,
        flonum = 268437017,
        list = 268437511,
        tuple = 268439627,
        fun = 268440479,
        external_fun = 268440577,
        odd = 268440581,
        map = 268440593,
        map_offset = 268440611
    };
    static constexpr Term list_end = Term::marker(2);
    static constexpr Term tuple_end = Term::marker(3);  // the arity follows it

    void step(Prime prime, Word addend) { hash_ = hash_ * prime + addend; }
    void step_bytes(Prime prime, Word word) {
        for (int shift = 0; shift < 32; shift += 8) step(prime, word >> shift & 0xff);
    }
    void visit_identifier(Term term) {
        const Identifier::Words words = identifier_words(term);
        if (term.is_any_port() && words[1] != 0) step_bytes(external_fun, words[1]);
        step_bytes(term.is_any_pid() ? pid : tuple, words[0]);
        step(term.is_any_pid() ? flonum : fun, 0);
    }

    void visit_integer(Term integer) {
        for_each_limb(integer, [&](std::uint64_t limb, bool last) {
            step_bytes(digit, low(limb));
            if (!last || high(limb) != 0) step_bytes(digit, high(limb));
            ++steps_;
        });
        step(integer::is_negative(integer) ? negative : positive, 0);
    }

    void visit_cell(Term cell) {
        if (!cell.tail().is_cons()) put_off({list_end});
        put_off({cell.tail()});
        if (is_byte(cell.head())) return step(digit, low(cell.head().size_value()));
        put_off({cell.head()});
    }

    void visit_box(Term box) {
        if (box.is_bitstring()) return visit_bitstring(box);
        if (box.is_map()) return visit_map(box);
        if (box.is_fun()) return visit_fun(box);
        if (box.is_float()) return step(flonum, low(float_bits(box)) ^ high(float_bits(box)));
        if (is_identifier(box)) return visit_identifier(box);
        put_off({tuple_end, Term::from_size(box.arity())});
        put_off(box.fields());
    }

    void visit_bitstring(Term bitstring) {
        const Bytes bytes(bitstring);
        for (const char byte : bytes.text()) step(text, static_cast<std::uint8_t>(byte));
        if (const bits::View view = bits::view(bitstring); view.size % 8 != 0) {
            step(text, odd_bits(view));
            step(odd, view.size % 8);
        }
        step(negative, low(bytes.size()));
        steps_ += bytes.size() / sizeof(Term);
    }

    void visit_map(Term whole) {
        const PortableHash inner = phash2(whole).value_or(PortableHash{0, max_visited_parts});
        step(map, map_offset + inner.value);
        steps_ += inner.steps;
    }

    void visit_fun(Term box) {
        if (box.is(Box::closure)) {
            step(fun, low(closure_captured(box).size()));
            step(text, atom_hash(lambda_of(box).module));
            step(digit, lambda_of(box).index);
            step(digit, static_cast<std::uint32_t>(lambda_of(box).uniq));
            put_off(closure_captured(box));
        } else {
            step(external_fun, low(fun_arity(box)));
            step(text, atom_hash(box[0]));
            step(text, atom_hash(box[1]));
        }
    }
};

}  // namespace

std::optional<PortableHash> phash2(Term term) { return Phash2().run(term); }
std::optional<PortableHash> phash(Term term) { return Phash().run(term); }

}  // namespace joist
