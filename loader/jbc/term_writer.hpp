// Builds the atom and literal sections of a .jbc file. Entries are numbered in order of first use,
// and equal terms get one entry, so the bytes depend neither on addresses nor on which parts happen
// to be shared. One thread at a time may use a writer.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "loader/jbc/bytes.hpp"
#include "vm/term/term.hpp"

namespace joist::jbc {

class TermWriter {
public:
    // The atom's place in its section.
    std::uint64_t atom(Term term);
    // The number that stands for a constant of any depth.
    std::uint64_t term(Term root);

    ByteWriter atom_section() const;
    ByteWriter literal_section() const;

private:
    std::uint64_t immediate(Term term);
    std::uint64_t literal(Term term, std::span<const std::uint64_t> parts);

    std::vector<Term> atoms_;
    std::unordered_map<std::uint64_t, std::uint64_t> atom_indexes_;
    ByteWriter literals_;
    std::unordered_map<std::string, std::uint64_t> literal_by_bytes_;
    std::unordered_map<std::uint64_t, std::uint64_t> literal_by_address_;
};

}  // namespace joist::jbc
