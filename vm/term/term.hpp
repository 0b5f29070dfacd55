// A term is one 64-bit word. The low two bits say what it is:
//
//   00  a small integer of 62 bits, so that addition and comparison work on the word as it is
//   01  a pointer to a cons cell: two words, no header
//   10  a pointer to a box: a header word, then a payload (see Box)
//   11  anything else, told apart by the low byte: atoms, pids, ports, [], headers and markers
//
// Bit 2 of a pointer marks a literal. A literal belongs to a module or is a persistent term, and
// points only to literals, so the collector and the copier pass it by. Between two steps of its
// scheduler, C++ may keep one only in a process, a signal or a table: see LiteralSweep.
//
// Terms are immutable, except for the position of a cursor. A pointer term may be used only by the
// thread that owns its heap, and a literal by any thread.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

namespace joist {

// What a box holds. The words after the header are listed for each kind.
enum class Box : std::uint8_t {
    // Every payload word is a term, or a word whose low bits make it look like a small integer.
    tuple,           // the elements
    flat_map,        // a tuple of keys in key order, then the values
    trie_map,        // see trie.hpp
    trie_node,       // part of a trie_map, never a value by itself
    trie_collision,  // likewise
    closure,         // a Lambda pointer, then the captured values
    external_fun,    // module, name, arity
    slice,           // a heap_bits or a shared_handle; first bit; end bit
    cursor,          // as slice, but the first bit moves as it is read
    reference,       // a unique number; a note for its maker's use
    // Made by another node, or by another run of this one: see node.hpp.
    foreign_reference,
    foreign_port,
    foreign_pid,
    // The payload is raw data.
    flonum,        // a finite double
    positive_big,  // GMP limbs, least significant first; never a value that fits a small integer
    negative_big,  // likewise
    heap_bits,     // the size in bits, then the bytes

    shared_handle,  // see SharedHandle; only ever the base of a slice or cursor
};

constexpr bool holds_terms(Box kind) { return kind < Box::flonum; }

class Term {
public:
    static constexpr int small_shift = 2;
    static constexpr std::int64_t small_max = (std::int64_t{1} << 61) - 1;
    static constexpr std::int64_t small_min = -small_max - 1;
    static constexpr std::uint64_t literal_bit = 4;

    Term() = default;

    static constexpr Term from_bits(std::uint64_t bits) { return Term(bits); }
    constexpr std::uint64_t bits() const { return bits_; }

    // Identity of the word. Equal terms need not be identical unless one is immediate: see
    // compare.hpp.
    constexpr bool operator==(const Term&) const = default;

    // Small integers.
    static constexpr bool fits_small(std::int64_t n) { return n >= small_min && n <= small_max; }
    static constexpr Term small(std::int64_t n) {
        return Term(static_cast<std::uint64_t>(n) << small_shift);
    }
    static constexpr Term from_size(std::size_t n) { return Term(n << small_shift); }
    constexpr bool is_small() const { return (bits_ & 3) == 0; }
    constexpr bool is_size() const { return is_small() && small_value() >= 0; }
    constexpr std::int64_t small_value() const {
        return static_cast<std::int64_t>(bits_) >> small_shift;
    }
    constexpr std::size_t size_value() const { return bits_ >> small_shift; }

    // Other immediates, each with a payload of 56 bits.
    static constexpr Term nil() { return immediate(nil_tag, 0); }
    static constexpr Term atom(std::uint64_t payload) { return immediate(atom_tag, payload); }
    static constexpr Term pid(std::uint64_t payload) { return immediate(pid_tag, payload); }
    static constexpr Term port(std::uint64_t payload) { return immediate(port_tag, payload); }
    constexpr bool is_nil() const { return *this == nil(); }
    constexpr bool is_atom() const { return low_byte() == atom_tag; }
    constexpr bool is_pid() const { return low_byte() == pid_tag; }
    constexpr bool is_port() const { return low_byte() == port_tag; }
    constexpr std::uint64_t payload() const { return bits_ >> 8; }

    // Markers are not values, and never reach a register or a heap. An operation returns none()
    // for "no such thing" or "wrong argument", and too_large() past a limit of the system.
    static constexpr Term marker(std::uint64_t n) { return immediate(marker_tag, n); }
    static constexpr Term none() { return marker(0); }
    static constexpr Term too_large() { return marker(1); }
    constexpr bool is_value() const { return low_byte() != marker_tag; }

    // Pointers.
    static Term cons_at(const Term* cell) { return Term(std::bit_cast<std::uint64_t>(cell) | 1); }
    static Term box_at(const Term* box) { return Term(std::bit_cast<std::uint64_t>(box) | 2); }
    constexpr bool is_cons() const { return ((bits_ - 1) & 3) == 0; }
    constexpr bool is_box() const { return ((bits_ - 2) & 3) == 0; }
    constexpr bool is_pointer() const { return ((bits_ + 1) & 2) != 0; }
    constexpr bool is_immediate() const { return !is_pointer(); }
    // A pointer that is not a literal.
    constexpr bool is_on_heap() const { return ((bits_ - 1) & 6) == 0; }
    Term* words() const { return std::bit_cast<Term*>(bits_ & ~std::uint64_t{7}); }

    constexpr bool is_list() const { return is_cons() || is_nil(); }
    Term head() const { return words()[0]; }
    Term tail() const { return words()[1]; }

    // Headers. `size` counts the words after the header.
    static constexpr Term header(Box kind, std::size_t size) {
        return immediate(header_tag, size << 8 | static_cast<std::uint64_t>(kind));
    }
    constexpr bool is_header() const { return low_byte() == header_tag; }
    constexpr Box header_kind() const { return static_cast<Box>(bits_ >> 8 & 0xff); }
    constexpr std::size_t header_size() const { return bits_ >> 16; }

    // Boxes.
    Box kind() const { return words()->header_kind(); }
    bool is(Box box) const { return is_box() && kind() == box; }
    bool is_between(Box first, Box last) const {
        return is_box() && kind() >= first && kind() <= last;
    }
    std::span<Term> fields() const { return {words() + 1, words()->header_size()}; }

    bool is_tuple() const { return is(Box::tuple); }
    bool is_tuple(std::size_t size) const {
        return is_box() && *words() == header(Box::tuple, size);
    }
    std::size_t arity() const { return words()->header_size(); }
    Term operator[](std::size_t index) const { return words()[index + 1]; }

    bool is_float() const { return is_box() && *words() == header(Box::flonum, 1); }
    double float_value() const { return std::bit_cast<double>(words()[1].bits_); }

    bool is_big() const { return is_between(Box::positive_big, Box::negative_big); }
    bool is_integer() const { return is_small() || is_big(); }
    bool is_number() const { return is_small() || is_between(Box::flonum, Box::negative_big); }
    bool is_map() const { return is_between(Box::flat_map, Box::trie_map); }
    bool is_fun() const { return is_between(Box::closure, Box::external_fun); }
    bool is_bitstring() const { return is(Box::heap_bits) || is_between(Box::slice, Box::cursor); }
    // Like is_pid() and is_port(), this accepts only what this run of the VM made.
    bool is_reference() const { return is(Box::reference); }
    bool is_foreign() const { return is_between(Box::foreign_reference, Box::foreign_pid); }
    // Local or foreign, as Erlang's type tests have it.
    bool is_any_reference() const { return is_between(Box::reference, Box::foreign_reference); }
    bool is_any_port() const { return is_port() || is(Box::foreign_port); }
    bool is_any_pid() const { return is_pid() || is(Box::foreign_pid); }

private:
    static constexpr std::uint8_t atom_tag = 0x03;
    static constexpr std::uint8_t pid_tag = 0x07;
    static constexpr std::uint8_t port_tag = 0x0b;
    static constexpr std::uint8_t header_tag = 0x0f;
    static constexpr std::uint8_t nil_tag = 0x13;
    static constexpr std::uint8_t marker_tag = 0x17;

    constexpr explicit Term(std::uint64_t bits) : bits_(bits) {}
    static constexpr Term immediate(std::uint8_t tag, std::uint64_t payload) {
        return Term(payload << 8 | tag);
    }
    constexpr std::uint8_t low_byte() const { return static_cast<std::uint8_t>(bits_); }

    std::uint64_t bits_;
};

static_assert(sizeof(Term) == sizeof(void*), "Joist needs a 64-bit machine");

}  // namespace joist
