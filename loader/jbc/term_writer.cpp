#include "loader/jbc/term_writer.hpp"

#include <bit>
#include <optional>

#include "loader/jbc.hpp"
#include "loader/jbc/layout.hpp"
#include "vm/term/atom.hpp"
#include "vm/term/bits.hpp"
#include "vm/term/integer.hpp"
#include "vm/term/map.hpp"

namespace joist::jbc {
namespace {

[[noreturn]] void refuse_constant() {
    throw FormatError("a constant cannot hold a pid, a port, a reference, a closure or a cursor");
}

std::uint64_t tagged(TermTag tag, std::uint64_t payload) {
    return payload << term_tag_bits | static_cast<std::uint64_t>(tag);
}

std::uint64_t zigzag(std::int64_t n) { return static_cast<std::uint64_t>(n * 2 ^ n >> 63); }

LiteralKind kind_of(Term term) {
    if (term.is_cons()) return LiteralKind::cons;
    switch (term.kind()) {
    case Box::tuple: return LiteralKind::tuple;
    case Box::flat_map:
    case Box::trie_map: return LiteralKind::map;
    case Box::flonum: return LiteralKind::flonum;
    case Box::positive_big: return LiteralKind::positive_integer;
    case Box::negative_big: return LiteralKind::negative_integer;
    case Box::heap_bits:
    case Box::slice: return LiteralKind::bitstring;
    case Box::external_fun: return LiteralKind::external_fun;
    default: refuse_constant();
    }
}

std::vector<Term> parts_of(Term term) {
    if (term.is_cons()) return {term.head(), term.tail()};
    if (term.is_tuple() || term.is(Box::external_fun)) {
        return {term.fields().begin(), term.fields().end()};
    }
    std::vector<Term> parts;
    if (!term.is_map()) return parts;
    for (const map::Entry& entry : map::sorted_entries(term)) {
        parts.push_back(entry.key);
        parts.push_back(entry.value);
    }
    return parts;
}

ByteWriter encode(Term term, std::span<const std::uint64_t> parts) {
    const LiteralKind kind = kind_of(term);
    ByteWriter out;
    out.number(static_cast<std::uint64_t>(kind));
    std::string bytes;
    switch (kind) {
    case LiteralKind::tuple: out.number(parts.size()); break;
    case LiteralKind::map: out.number(parts.size() / 2); break;
    case LiteralKind::flonum: out.fixed(std::bit_cast<std::uint64_t>(term.float_value())); break;
    case LiteralKind::positive_integer:
    case LiteralKind::negative_integer:
        for (const std::uint8_t byte : integer::magnitude(term)) bytes += static_cast<char>(byte);
        out.text(bytes);
        break;
    case LiteralKind::bitstring:
        bits::append_bytes(bytes, bits::view(term));
        out.number(bits::view(term).size);
        out.raw(bytes);
        break;
    case LiteralKind::cons:
    case LiteralKind::external_fun: break;
    }
    for (const std::uint64_t part : parts) out.number(part);
    return out;
}

}  // namespace

std::uint64_t TermWriter::atom(Term term) {
    if (!term.is_atom()) throw FormatError("a name is not an atom");
    const auto [entry, is_new] = atom_indexes_.try_emplace(term.bits(), atoms_.size());
    if (is_new) atoms_.push_back(term);
    return entry->second;
}

std::uint64_t TermWriter::term(Term root) {
    struct Task {
        Term term;
        std::optional<std::size_t> first_part;  // in `done`, once its parts are under way
    };
    std::vector<Task> tasks{{root, std::nullopt}};
    std::vector<std::uint64_t> done;
    while (!tasks.empty()) {
        const auto [next, first_part] = tasks.back();
        tasks.pop_back();
        if (first_part) {
            const std::uint64_t number = literal(next, std::span(done).subspan(*first_part));
            done.resize(*first_part);
            done.push_back(number);
        } else if (next.is_immediate()) {
            done.push_back(immediate(next));
        } else if (const auto seen = literal_by_address_.find(next.bits());
                   seen != literal_by_address_.end()) {
            done.push_back(seen->second);
        } else {
            tasks.push_back({next, done.size()});
            const std::vector<Term> parts = parts_of(next);
            for (std::size_t i = parts.size(); i > 0; --i) tasks.push_back({parts[i - 1], {}});
        }
    }
    return done.back();
}

std::uint64_t TermWriter::immediate(Term term) {
    if (term.is_small()) return tagged(TermTag::integer, zigzag(term.small_value()));
    if (term.is_atom()) return tagged(TermTag::atom, atom(term));
    if (term.is_nil()) return tagged(TermTag::nil, 0);
    refuse_constant();
}

std::uint64_t TermWriter::literal(Term term, std::span<const std::uint64_t> parts) {
    const auto [entry, is_new] = literal_by_bytes_.try_emplace(
        encode(term, parts).bytes(), tagged(TermTag::literal, literal_by_bytes_.size()));
    if (is_new) literals_.raw(entry->first);
    literal_by_address_.emplace(term.bits(), entry->second);
    return entry->second;
}

ByteWriter TermWriter::atom_section() const {
    ByteWriter out;
    out.number(atoms_.size());
    for (const Term entry : atoms_) out.text(atom_text(entry));
    return out;
}

ByteWriter TermWriter::literal_section() const {
    ByteWriter out;
    out.number(literal_by_bytes_.size());
    out.raw(literals_.bytes());
    return out;
}

}  // namespace joist::jbc
