#include "vm/term/node.hpp"

#include "vm/assert.hpp"
#include "vm/term/identity.hpp"

namespace joist {
namespace {

constexpr std::uint32_t low_half(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
constexpr std::uint32_t high_half(std::uint64_t value) { return low_half(value >> 32); }
constexpr std::uint64_t joined_halves(std::uint64_t low, std::uint64_t high) {
    return high << 32 | low;
}

// The id is in the most significant words, which decide the order on every VM. Its low half is in
// the first word too, since that is the only one that erlang:phash2 reads. The note lies between
// them, so that an alias or a timer still works after a round trip.
Identifier::Words words_of_reference(Term reference) {
    const auto id = static_cast<std::uint64_t>(reference_id(reference));
    const Term note = reference_note(reference);
    const std::uint64_t bits = note.is_immediate() ? note.bits() : 0;
    return {low_half(id), low_half(bits), high_half(bits), low_half(id), high_half(id)};
}

Term reference_of_words(Arena& arena, const Identifier::Words& words) {
    const std::uint64_t id = joined_halves(words[3], words[4]);
    const Term note = Term::from_bits(joined_halves(words[1], words[2]));
    if (words[0] != words[3] || id > max_reference_id || !(note.is_small() || note.is_pid()))
        return Term::none();
    return make_reference(arena, ReferenceId{id}, note);
}

Term make_foreign(Arena& arena, const Identifier& identifier, const Node& home) {
    std::size_t count = identifier.width;
    while (count > 0 && identifier.words[count - 1] == 0) --count;
    const Term result = arena.box(identifier.kind, 4 + count);
    Term* field = result.fields().data();
    *field++ = Term::from_bits(std::bit_cast<std::uint64_t>(&home));
    *field++ = Term::from_size(identifier.width);
    *field++ = identifier.node.name;
    *field++ = Term::from_size(identifier.node.creation);
    for (std::size_t i = 0; i < count; ++i) *field++ = Term::from_size(identifier.words[i]);
    return result;
}

}  // namespace

Identifier identifier_of(Term term, const Node& home) {
    if (term.is_pid())
        return {Box::foreign_pid, home, {Pid(term).index(), Pid(term).generation()}, 2};
    if (term.is_port())
        return {Box::foreign_port, home, {low_half(term.payload()), high_half(term.payload())}, 2};
    if (term.is_reference())
        return {Box::foreign_reference, home, words_of_reference(term), Identifier::most_words};
    JOIST_ASSERT(term.is_foreign());
    const std::span<const Term> identity = foreign_identity(term);
    Identifier identifier{
        term.kind(), {identity[0], low_half(identity[1].size_value())}, {}, term[1].size_value()};
    for (std::size_t i = 2; i < identity.size(); ++i)
        identifier.words[i - 2] = low_half(identity[i].size_value());
    return identifier;
}

Term make_identifier(Arena& arena, const Identifier& identifier, const Node& home) {
    JOIST_ASSERT(identifier.width <= Identifier::most_words);
    if (identifier.node != home) return make_foreign(arena, identifier, home);
    const Identifier::Words& words = identifier.words;
    if (identifier.kind == Box::foreign_pid) return pid_numbered(words[0], words[1]);
    if (identifier.kind == Box::foreign_port)
        return port_numbered(joined_halves(words[0], words[1]));
    return reference_of_words(arena, words);
}

}  // namespace joist
