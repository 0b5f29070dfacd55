#include "tools/load/grpc/message_terms.hpp"

#include <charconv>
#include <cmath>
#include <limits>

#include "ports/system/descriptor.hpp"
#include "tools/load/grpc/framing.hpp"
#include "tools/load/http/request.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/characters.hpp"
#include "vm/term/integer.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/map.hpp"
#include "vm/term/number.hpp"
#include "vm/term/print.hpp"

namespace joist::load {
namespace {

using protobuf::Value;

Term term_of(Value value) { return std::bit_cast<Term>(value); }
Value value_of(Term term) { return std::bit_cast<Value>(term); }

// A feeder's cells are text, so a number may be written as text too.
template <class Number>
std::optional<Number> number_in_text(const std::optional<std::string>& text) {
    if (!text) return std::nullopt;
    Number number{};
    const auto [end, error] = std::from_chars(text->data(), text->data() + text->size(), number);
    if (error != std::errc() || end != text->data() + text->size()) return std::nullopt;
    return number;
}

// libprotobuf's frames lie between a native and this, and must not be unwound half-way through a
// change to what threads share. So nothing is abandoned while one of these lasts.
class TermMapping final : public protobuf::Terms {
public:
    TermMapping(Arena& arena, AtomTable& atoms) : arena_(arena), atoms_(atoms) {}

    std::optional<std::int64_t> signed_in(Value value) override {
        const Term term = term_of(value);
        return term.is_integer() ? number::to_int64(term)
                                 : number_in_text<std::int64_t>(text_of_binary(term));
    }
    std::optional<std::uint64_t> unsigned_in(Value value) override {
        const Term term = term_of(value);
        if (term.is_size()) return term.size_value();
        return number_in_text<std::uint64_t>(term.is_integer() ? integer::to_text(term)
                                                               : text_of_binary(term));
    }
    std::optional<double> real_in(Value value) override {
        const Term term = term_of(value);
        if (term.is_number()) return number::to_double(term);
        // This reads `infinity`, `-infinity` and `nan` too.
        return number_in_text<double>(term.is_atom() ? std::string(atom_text(term))
                                                     : text_of_binary(term));
    }
    std::optional<std::string_view> atom_in(Value value) override {
        if (!term_of(value).is_atom()) return std::nullopt;
        return atom_text(term_of(value));
    }
    std::optional<std::string> text_in(Value value) override {
        const Term term = term_of(value);
        if (term.is_number()) return to_string(term);
        std::optional<std::string> text =
            bits::is_binary(term) ? text_of_binary(term) : native_text(term);
        if (!text || !is_utf8(*text)) return std::nullopt;
        return std::move(*text);
    }
    std::optional<std::string> bytes_in(Value value) override {
        std::string bytes;
        if (!append_iodata(bytes, term_of(value))) return std::nullopt;
        return bytes;
    }
    std::optional<std::vector<Value>> elements_in(Value value) override {
        std::vector<Value> elements;
        Term rest = term_of(value);
        for (; rest.is_cons(); rest = rest.tail()) elements.push_back(value_of(rest.head()));
        if (!rest.is_nil()) return std::nullopt;
        return elements;
    }
    std::optional<std::vector<protobuf::Entry>> entries_in(Value value) override {
        if (!term_of(value).is_map()) return std::nullopt;
        std::vector<protobuf::Entry> entries;
        for (const map::Entry& entry : map::entries(term_of(value)))
            entries.push_back({value_of(entry.key), value_of(entry.value)});
        return entries;
    }
    bool is_number(Value value) override { return term_of(value).is_number(); }

    Value make_signed(std::int64_t whole) override {
        return value_of(number::from_int64(arena_, whole));
    }
    Value make_unsigned(std::uint64_t whole) override {
        return value_of(number::from_uint64(arena_, whole));
    }
    Value make_real(double real) override {
        if (std::isfinite(real)) return value_of(arena_.flonum(real));
        return make_atom(std::isnan(real) ? "nan" : real > 0 ? "infinity" : "-infinity");
    }
    Value make_atom(std::string_view name) override {
        return value_of(name_term(name, arena_, atoms_));
    }
    Value make_binary(std::string_view bytes) override {
        const Term binary = bits::from_bytes(arena_, bytes);
        is_too_large |= !binary.is_value();
        return value_of(binary.is_value() ? binary : Term::nil());
    }
    Value make_list(std::span<const Value> elements) override {
        return value_of(joist::make_list(arena_, elements.size(), [elements](std::size_t index) {
            return term_of(elements[index]);
        }));
    }
    Value make_map(std::span<const protobuf::Entry> entries) override {
        std::vector<map::Entry> pairs;
        pairs.reserve(entries.size());
        for (const protobuf::Entry& entry : entries)
            pairs.push_back({term_of(entry.key), term_of(entry.value)});
        return value_of(map::from_entries(arena_, pairs));
    }

    bool is_too_large = false;

private:
    Arena& arena_;
    AtomTable& atoms_;
    const effort::Uninterrupted uninterrupted_;
};

}  // namespace

void append_request(std::string& out, const protobuf::Method& method, Term request, Arena& arena,
                    AtomTable& atoms) {
    std::string bytes;
    TermMapping terms(arena, atoms);
    const std::optional<protobuf::Mismatch> mismatch =
        method.encode(terms, value_of(request), bytes);
    if (!mismatch) return append_grpc_message(out, bytes);
    // A report shows the atoms of a crash, but not its binaries.
    const Term place = name_term(mismatch->place, arena, atoms);
    throw ArgumentError{
        name_term(mismatch->what, arena, atoms),
        mismatch->wanted.empty()
            ? place
            : arena.tuple({place, "takes"_atom, name_term(mismatch->wanted, arena, atoms)})};
}

Term read_reply(const protobuf::Method& method, std::string_view bytes, Arena& arena,
                AtomTable& atoms) {
    TermMapping terms(arena, atoms);
    const std::optional<Value> reply = method.decode(terms, bytes);
    return reply && !terms.is_too_large ? term_of(*reply) : Term::none();
}

Term name_term(std::string_view name, Arena& arena, AtomTable& atoms) {
    const Term atom = is_utf8(name) ? atoms.intern(name, AtomTable::Use::data) : Term::none();
    return atom.is_value() ? atom : bits::from_bytes(arena, name);
}

}  // namespace joist::load
