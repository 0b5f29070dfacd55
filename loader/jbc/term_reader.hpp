// Reads the atom and literal sections of a .jbc file, and then the terms that refer to them. One
// thread at a time may use a reader.
//
// A literal may use an earlier one many times, so a few bytes can stand for an enormous term. That
// costs nothing until the term is a map key, which is hashed and compared part by part. Each
// literal therefore has a weight, a bound on the steps that this takes, and the weight of all keys
// is limited.
#pragma once

#include <cstdint>
#include <vector>

#include "loader/jbc/bytes.hpp"
#include "vm/term/atom_table.hpp"
#include "vm/term/literal_pool.hpp"

namespace joist::jbc {

// The map keys of a file may together weigh key_weight_allowed, plus key_weight_per_byte for each
// byte of its literal section.
constexpr std::uint64_t key_weight_allowed = std::uint64_t{1} << 20;
constexpr std::uint64_t key_weight_per_byte = 64;

class TermReader {
public:
    TermReader(AtomTable& atoms, LiteralPool& pool) : table_(atoms), pool_(pool) {}

    void read_atoms(ByteReader& in);
    void read_literals(ByteReader& in);

    Term module_name() const { return atoms_.front(); }
    Term atom(ByteReader& in) const { return atom_at(in, in.number()); }
    Term term(ByteReader& in) const { return weighed(in).term; }

private:
    struct Weighed {
        Term term;
        std::uint64_t weight = 1;
    };

    Term atom_at(const ByteReader& in, std::uint64_t index) const;
    Weighed weighed(ByteReader& in) const;
    Weighed read_literal(ByteReader& in);
    Weighed read_cons(ByteReader& in);
    Weighed read_tuple(ByteReader& in);
    Weighed read_map(ByteReader& in);
    Weighed read_external_fun(ByteReader& in);

    AtomTable& table_;
    LiteralPool& pool_;
    std::vector<Term> atoms_;
    std::vector<Weighed> literals_;
    std::uint64_t key_weight_left_ = 0;
};

}  // namespace joist::jbc
