#include "asm/syntax/constants.hpp"

#include <fmt/core.h>

#include "asm/source/limits.hpp"
#include "asm/source/reporter.hpp"
#include "vm/term/bit_syntax.hpp"
#include "vm/term/map.hpp"

namespace joist::assembler {
namespace {

using Kind = Expression::Kind;

// A wider number, as in <<0:1000000>>, is built when the program runs, to keep its file small.
constexpr std::size_t widest_folded_number = 4096;  // bits

bool all_constant(std::span<const Expression> parts) {
    return std::ranges::all_of(parts, &Expression::is_constant);
}

std::size_t total_bytes(std::span<const Expression> parts) {
    std::size_t total = 0;
    for (const Expression& part : parts) total += part.bytes;
    return total;
}

std::vector<Term> values_of(std::span<const Expression> parts) {
    std::vector<Term> values;
    values.reserve(parts.size());
    for (const Expression& part : parts) values.push_back(part.value);
    return values;
}

void check_size(std::size_t bytes, Span span) {
    if (bytes <= max_literal_bytes) return;
    throw SourceError(span,
                      fmt::format("constants take more than {} MiB", max_literal_bytes >> 20));
}

// The byte order of `native` is that of the machine that runs the program, not of this one.
bool can_fold(const Expression& segment) {
    if (!all_constant(segment.parts) || segment.segment.endian == Endian::native) return false;
    const Term size = segment.parts[1].value;
    return segment.segment.type == SegmentType::bits || !size.is_size() ||
           size.size_value() <= widest_folded_number / segment.segment.unit;
}

}  // namespace

Term Constants::atom(std::string_view text, Span span) {
    const Term result = atoms_.intern(text);
    if (result.is_value()) return result;
    throw SourceError(span,
                      text.size() > max_atom_characters
                          ? fmt::format("an atom has at most {} characters", max_atom_characters)
                          : "there are too many atoms");
}

Expression Constants::make(Term value, Span span, std::size_t part_bytes) {
    Expression result = Expression::of(Kind::constant, span);
    result.bytes = part_bytes + sizeof(Term);
    if (value.is_bitstring()) result.bytes += bits::view(value).size / 8;
    if (value.is_big()) result.bytes += value.fields().size_bytes();
    check_size(result.bytes, span);
    result.value = pool_.seal(value);
    return result;
}

Expression Constants::binary(std::string_view bytes, Span span) {
    return make(bits::from_bytes(arena(), bytes), span);
}

Expression Constants::fold(Expression expression) {
    switch (expression.kind) {
    case Kind::list: return fold_list(std::move(expression));
    case Kind::map: return fold_map(std::move(expression));
    case Kind::bits: return fold_bits(std::move(expression));
    case Kind::format: return fold_format(std::move(expression));
    default: break;
    }
    if (expression.kind != Kind::tuple || !all_constant(expression.parts)) return expression;
    return make(arena().tuple(values_of(expression.parts)), expression.span,
                total_bytes(expression.parts));
}

Expression Constants::fold_list(Expression list) {
    std::vector<Expression>& parts = list.parts;
    while (parts.size() > 1 && all_constant(std::span(parts).last(2))) {
        const Expression tail = std::move(parts.back());
        parts.pop_back();
        parts.back() = make(arena().cons(parts.back().value, tail.value), list.span,
                            parts.back().bytes + tail.bytes);
    }
    if (parts.size() == 1) return std::move(parts.front());
    return list;
}

Expression Constants::fold_map(Expression map) {
    const Expression& base = map.parts.front();
    if (!base.is_constant() || !base.value.is_map() || map::size(base.value) != 0) return map;
    std::vector<map::Entry> entries;
    std::size_t bytes = 0;
    for (const Expression& entry : std::span(map.parts).subspan(1)) {
        if (entry.kind != Kind::put_entry || !all_constant(entry.parts)) return map;
        entries.push_back({entry.parts[0].value, entry.parts[1].value});
        bytes += total_bytes(entry.parts);
    }
    check_size(bytes, map.span);
    return make(map::from_entries(arena(), entries), map.span, bytes);
}

Expression Constants::fold_bits(Expression bits) {
    if (!std::ranges::all_of(bits.parts, can_fold)) return bits;
    std::vector<bits::Piece> pieces;
    std::size_t bytes = folded_bytes_;
    for (const Expression& segment : bits.parts) {
        pieces.push_back({segment.parts[0].value, segment.parts[1].value, segment.segment});
        bytes += segment.parts[0].bytes;
    }
    check_size(bytes, bits.span);
    LooseArena scratch;
    const Term built = bits::build(scratch, pieces);
    for (std::size_t i = 0; built == Term::none() && i < pieces.size(); ++i) {
        if (bits::build(scratch, {&pieces[i], 1}).is_value()) continue;
        throw SourceError(bits.parts[i].span,
                          "this value does not suit the type and size of its segment");
    }
    return keep_bitstring(built, bits.span);
}

Expression Constants::fold_format(Expression format) {
    if (!all_constant(format.parts)) return format;
    check_size(folded_bytes_ + total_bytes(format.parts), format.span);
    LooseArena scratch;
    return keep_bitstring(bits::format(scratch, values_of(format.parts)), format.span);
}

// Copied, so that a literal never has room that a running program could append to.
Expression Constants::keep_bitstring(Term built, Span span) {
    if (!built.is_value()) throw SourceError(span, "this bitstring cannot be built");
    folded_bytes_ += bits::view(built).size / 8;
    return make(bits::from_view(arena(), bits::view(built)), span);
}

void Constants::define(const Token& name, std::optional<Expression> value) {
    if (named_.emplace(name.text, std::move(value)).second) return;
    throw SourceError(name.span,
                      fmt::format("the constant {} is defined twice", backquoted(name.text)));
}

Expression Constants::named(const Token& use) const {
    const std::string_view name = use.text.substr(1);
    const auto found = named_.find(name);
    if (found == named_.end()) {
        std::vector<std::string> known;
        known.reserve(named_.size());
        for (const auto& [spelling, value] : named_) known.emplace_back(spelling);
        throw SourceError(use.span,
                          fmt::format("no constant {} is defined above", backquoted(use.text)),
                          name == "MODULE" ? "write the module's name, which is an atom"
                                           : did_you_mean(name, known, "?"));
    }
    std::optional<Expression> result = found->second;
    if (!result) throw SourceError::consequence();
    result->span = use.span;
    return *result;
}

}  // namespace joist::assembler
