#include "asm/syntax/term_parser.hpp"

#include <fmt/core.h>

#include "asm/source/characters.hpp"
#include "asm/source/limits.hpp"
#include "asm/syntax/numbers.hpp"
#include "asm/syntax/quoted_text.hpp"
#include "asm/syntax/segment_syntax.hpp"
#include "asm/syntax/test_syntax.hpp"
#include "vm/term/bits.hpp"
#include "vm/term/identity.hpp"
#include "vm/term/map.hpp"
#include "vm/term/number.hpp"

namespace joist::assembler {
namespace {

using Kind = Expression::Kind;
using TokenKind = Token::Kind;

Expression pair_of(Kind kind, Span span, Expression first, Expression second) {
    Expression result = Expression::of(kind, span);
    result.parts.reserve(2);
    result.parts.push_back(std::move(first));
    result.parts.push_back(std::move(second));
    return result;
}

Term default_size(SegmentType type) {
    if (type == SegmentType::bits) return "all"_atom;
    if (is_utf(type)) return Term::small(0);
    return Term::small(type == SegmentType::integer ? 8 : 64);
}

bool is_text(const Expression& value) {
    return value.kind == Kind::format || (value.is_constant() && value.value.is_bitstring());
}

void check_size(const SegmentLayout& layout, const std::optional<Expression>& size, Span span) {
    const SegmentType type = layout.segment.type;
    if (is_utf(type) && (size || layout.has_unit)) {
        throw SourceError(span, "a utf segment has no size and no unit");
    }
    if (layout.has_unit && !size && type != SegmentType::bits) {
        throw SourceError(span, "a segment with a unit needs a size");
    }
    if (!size || size->kind == Kind::name || size->kind == Kind::pinned) return;
    if (!size->is_constant() || !size->value.is_size()) {
        throw SourceError(size->span, "a size is a register, or an integer from 0");
    }
}

}  // namespace

std::string Signature::spelling() const {
    return fmt::format("{}{}/{}", module ? atom_spelling(atom_text(*module)) + ":" : "",
                       atom_spelling(atom_text(name)), arity);
}

// NOLINTBEGIN(misc-no-recursion): check_depth() allows no more than max_nesting

Expression TermParser::constant() {
    Expression result = value();
    if (result.is_constant()) return result;
    throw SourceError(result.span, "this must be a constant, known when the program is assembled");
}

std::uint64_t TermParser::number(std::string_view what, std::uint64_t most) {
    if (reader_.peek().kind != TokenKind::number &&
        reader_.peek().kind != TokenKind::defined_name) {
        throw reader_.unexpected(what);
    }
    const Expression result = scalar();
    if (result.value.is_size() && result.value.size_value() <= most) {
        return result.value.size_value();
    }
    throw SourceError(result.span, fmt::format("{} is an integer from 0 to {}", what, most));
}

Expression TermParser::function_name() {
    if (reader_.peek().kind == TokenKind::name) return name(Mode::value);
    if (reader_.peek().kind == TokenKind::defined_name) return scalar();
    const Span span = reader_.peek().span;
    return constants_.make(atom("the name of a function"), span);
}

Term TermParser::atom(std::string_view wanted) {
    if (!reader_.peek().is_atom()) {
        throw reader_.unexpected(wanted, reader_.peek().kind == TokenKind::name
                                             ? "it starts with a small letter, or is in 'quotes'"
                                             : "");
    }
    const Token& token = reader_.take();
    return constants_.atom(token_text(token), token.span);
}

Signature TermParser::signature() {
    Signature result;
    const Span start = reader_.peek().span;
    result.name = atom("a function, such as `f/1`");
    if (reader_.accept(":")) {
        result.module = std::exchange(result.name, atom("the name of a function"));
    }
    if (!reader_.accept("/")) throw reader_.unexpected("`/` and an arity");
    result.arity = static_cast<std::uint32_t>(number("an arity", max_function_arity));
    result.span = reader_.since(start);
    return result;
}

std::vector<Expression> TermParser::arguments() {
    std::vector<Expression> result;
    reader_.expect("(");
    reader_.list_until(")", [&] { result.push_back(value()); });
    if (result.size() > max_function_arity) {
        throw SourceError(result[max_function_arity].span,
                          fmt::format("a function takes at most {} arguments", max_function_arity));
    }
    return result;
}

Expression TermParser::term(Mode mode) {
    if (mode == Mode::value) {
        Expression left = side();
        if (!is_comparison(reader_.peek())) return left;
        const std::string_view spelling = reader_.take().text;
        Expression right = side();
        const Span span = left.span.through(right.span);
        Expression test = pair_of(Kind::comparison, span, std::move(left), std::move(right));
        test.name = spelling;
        return test;
    }
    Expression result = primary(mode);
    if (!reader_.peek().is("=")) return result;
    Expression alias = Expression::of(Kind::alias, result.span);
    alias.parts.push_back(std::move(result));
    while (reader_.accept("=")) alias.parts.push_back(primary(mode));
    return alias;
}

Expression TermParser::side() {
    const Token& first = reader_.peek();
    if (first.kind == TokenKind::word) {
        if (first.text.starts_with("is_") && reader_.peek(1).is("(")) return type_test();
        if (is_negation(first, reader_.peek(1), reader_.peek(2))) {
            Expression negation = Expression::of(Kind::negation, reader_.take().span);
            negation.parts.push_back(side());
            return negation;
        }
    }
    Expression result = primary(Mode::value);
    if (!reader_.peek().is("#") || !reader_.peek(1).is("{")) return result;
    return map(Mode::value, std::move(result));
}

Expression TermParser::type_test() {
    check_depth();
    const Token& word = reader_.take();
    const TypeTest test = type_test_named(word);
    ++depth_;
    Expression result = Expression::of(Kind::type_test, word.span, arguments());
    --depth_;
    result.value = Term::small(static_cast<std::int64_t>(test));
    const std::size_t count = result.parts.size();
    if (count == 1 || (count == 2 && test == TypeTest::function)) return result;
    throw SourceError(word.span,
                      fmt::format("{} takes 1 argument, not {}", backquoted(word.text), count));
}

void TermParser::check_depth() const {
    if (depth_ <= max_nesting) return;
    throw SourceError(reader_.peek().span, fmt::format("terms nest more than {} deep", max_nesting),
                      "name an inner part with `.const`, or build it in a register");
}

Expression TermParser::primary(Mode mode) {
    check_depth();
    const Token& next = reader_.peek();
    if (next.kind == TokenKind::name || next.is("^")) return name(mode);
    if (next.kind == TokenKind::word) return word(mode);
    if (next.kind == TokenKind::format_open) {
        if (mode == Mode::pattern) throw SourceError(next.span, "an f-string cannot be a pattern");
        return format();
    }
    if (next.is("{")) return tuple(mode);
    if (next.is("[")) return list(mode);
    if (next.is("#") && reader_.peek(1).is("{")) return map(mode, std::nullopt);
    if (next.is("<<")) return bits(mode);
    return scalar();
}

Expression TermParser::scalar() {
    const Token& token = reader_.peek();
    if ((token.is("-") || token.is("+")) && reader_.peek(1).kind == TokenKind::number) {
        reader_.take();
        Term value = number_value(constants_.arena(), reader_.take());
        if (token.is("-")) {
            value = value.is_float() ? constants_.arena().flonum(-value.float_value())
                                     : number::negate(constants_.arena(), value);
        }
        return constants_.make(value, reader_.since(token.span));
    }
    switch (token.kind) {
    case TokenKind::number:
        return constants_.make(number_value(constants_.arena(), reader_.take()), token.span);
    case TokenKind::character: {
        const std::u32string text = to_code_points(token_text(reader_.take()));
        if (text.size() != 1) throw SourceError(token.span, "`$` takes one character");
        return constants_.make(Term::small(text[0]), token.span);
    }
    case TokenKind::text: return constants_.binary(token_text(reader_.take()), token.span);
    case TokenKind::char_list: return char_list(reader_.take());
    case TokenKind::quoted_atom: return constants_.make(atom("an atom"), token.span);
    case TokenKind::defined_name:
        if (reader_.peek(1).is("(") && !constants_.is_defined(token.text.substr(1))) {
            throw SourceError(token.span,
                              "a macro is used on a line of its own, and gives no value",
                              "pass it the register to set");
        }
        return constants_.named(reader_.take());
    default: throw reader_.unexpected("a term");
    }
}

Expression TermParser::char_list(const Token& token) {
    std::vector<Term> codes;
    for (const char32_t c : to_code_points(token_text(token))) codes.push_back(Term::small(c));
    return constants_.make(constants_.arena().list(codes), token.span,
                           codes.size() * 2 * sizeof(Term));
}

Expression TermParser::name(Mode mode) {
    const Span start = reader_.peek().span;
    const bool pinned = reader_.accept("^");
    if (pinned && mode == Mode::value)
        throw SourceError(start, "`^` belongs in a pattern", "leave it out");
    const Token& token = reader_.expect(TokenKind::name, "a register");
    if (token.text == "_") {
        if (pinned || mode == Mode::value)
            throw SourceError(token.span, "`_` has no value to read");
        return Expression::of(Kind::ignored, token.span);
    }
    Expression result = Expression::of(pinned ? Kind::pinned : Kind::name, token.span);
    result.name = token.text;
    return result;
}

Expression TermParser::word(Mode mode) {
    const Token& token = reader_.peek();
    const bool is_called = reader_.peek(1).is("(");
    if (token.is("fun") && reader_.peek(1).is_atom() &&
        (reader_.peek(2).is("/") || reader_.peek(2).is(":") || reader_.peek(2).is("("))) {
        return fun(mode);
    }
    if (token.is("self") && is_called && mode == Mode::value) {
        reader_.take();
        reader_.take();
        reader_.expect(")");
        return Expression::of(Kind::self, reader_.since(token.span));
    }
    const bool is_call_statement = token.is("call") && reader_.peek(1).is_atom() &&
                                   (reader_.peek(2).is("(") || reader_.peek(2).is(":"));
    if (is_called || is_call_statement || (reader_.peek(1).is(":") && reader_.peek(3).is("("))) {
        throw SourceError(token.span, "a call cannot be part of a term",
                          "give it a line of its own: `Result = call ...`");
    }
    if (token.is("self")) {
        context_.reporter.warning({token.span, "`self` is an atom here, not the pid",
                                   "write `self()` for the pid, or `'self'` for the atom"});
    }
    return constants_.make(atom("an atom"), token.span);
}

Expression TermParser::fun(Mode mode) {
    const Span start = reader_.take().span;
    const Signature function = signature();
    if (function.module) {
        context_.check_external_fun(function);
        return constants_.make(
            make_external_fun(constants_.arena(), *function.module, function.name, function.arity),
            reader_.since(start));
    }
    if (mode == Mode::pattern) throw SourceError(reader_.since(start), "a fun cannot be a pattern");
    Expression result = Expression::of(Kind::local_fun, function.span);
    result.value = function.name;
    result.parts.push_back(constants_.make(Term::small(function.arity), function.span));
    return result;
}

Expression TermParser::tuple(Mode mode) {
    const Span start = reader_.take().span;
    std::vector<Expression> parts;
    ++depth_;
    reader_.list_until("}", [&] { parts.push_back(term(mode)); });
    --depth_;
    return constants_.fold(Expression::of(Kind::tuple, reader_.since(start), std::move(parts)));
}

Expression TermParser::list(Mode mode) {
    const Span start = reader_.take().span;
    if (reader_.accept("]")) return constants_.make(Term::nil(), reader_.since(start));
    std::vector<Expression> parts;
    ++depth_;
    for (bool more = true; more; more = reader_.accept(",")) parts.push_back(term(mode));
    const bool has_tail = reader_.accept("|");
    parts.push_back(has_tail ? term(mode) : constants_.make(Term::nil(), start));
    --depth_;
    if (!reader_.accept("]")) throw reader_.unexpected(has_tail ? "`]`" : "`,`, `|` or `]`");
    return constants_.fold(Expression::of(Kind::list, reader_.since(start), std::move(parts)));
}

Expression TermParser::map(Mode mode, std::optional<Expression> base) {
    const bool has_base = base.has_value();
    const Span start = has_base ? base->span : reader_.peek().span;
    reader_.expect("#");
    reader_.expect("{");
    std::vector<Expression> parts;
    parts.push_back(has_base ? std::move(*base)
                             : constants_.make(map::empty(constants_.arena()), start));
    ++depth_;
    reader_.list_until("}", [&] { parts.push_back(entry(mode, has_base)); });
    --depth_;
    Expression result = Expression::of(Kind::map, reader_.since(start), std::move(parts));
    if (mode == Mode::pattern) return result;
    return constants_.fold(std::move(result));
}

Expression TermParser::entry(Mode mode, bool has_base) {
    Expression key = given(mode);
    const Token& arrow = reader_.peek();
    if (!reader_.accept("=>") && !reader_.accept(":=")) throw reader_.unexpected("`=>` or `:=`");
    if (mode == Mode::pattern && arrow.is("=>")) {
        throw SourceError(arrow.span, "a map pattern has `:=`, not `=>`");
    }
    if (mode == Mode::value && !has_base && arrow.is(":=")) {
        throw SourceError(arrow.span, "a new map has no key for `:=` to update", "write `=>`");
    }
    return pair_of(arrow.is("=>") ? Kind::put_entry : Kind::exact_entry, arrow.span, std::move(key),
                   term(mode));
}

Expression TermParser::given(Mode mode) {
    return mode == Mode::pattern && reader_.peek().is("^") ? name(mode) : term(Mode::value);
}

Expression TermParser::bits(Mode mode) {
    const Span start = reader_.take().span;
    std::vector<Expression> segments;
    ++depth_;
    reader_.list_until(">>", [&] { segment(mode, segments); });
    --depth_;
    Expression result = Expression::of(Kind::bits, reader_.since(start), std::move(segments));
    // A pattern such as <<256>> matches nothing, though the same text builds <<0>>.
    if (mode == Mode::pattern && !result.parts.empty()) return result;
    return constants_.fold(std::move(result));
}

void TermParser::segment(Mode mode, std::vector<Expression>& segments) {
    const Token& first = reader_.peek();
    Expression value = primary(mode);
    std::optional<Expression> size;
    if (reader_.accept(":")) size = given(mode);
    SegmentLayout layout;
    if (reader_.accept("/")) layout = read_layout(reader_);
    const Span span = reader_.since(first.span);
    if (is_text(value) && !layout.has_type && !size) layout.segment.type = SegmentType::bits;
    check_size(layout, size, span);
    if (!size) size = constants_.make(default_size(layout.segment.type), span);
    const auto add = [&](Expression part) {
        segments.push_back(pair_of(Kind::segment, span, std::move(part), *size));
        segments.back().segment = layout.segment;
    };
    if (first.kind != TokenKind::text || layout.segment.type == SegmentType::bits) {
        add(std::move(value));
        return;
    }
    for (const char32_t c : to_code_points(token_text(first))) {
        add(constants_.make(Term::small(c), first.span));
    }
}

Expression TermParser::format() {
    const Span start = reader_.take().span;
    std::vector<Expression> parts;
    ++depth_;
    while (reader_.peek().kind != TokenKind::format_close) {
        if (reader_.accept("{")) {
            parts.push_back(value());
            reader_.expect("}");
        } else {
            const Span span = reader_.peek().span;
            std::string text;
            while (reader_.peek().kind == TokenKind::format_line)
                text += token_text(reader_.take());
            if (text.empty()) text = token_text(reader_.expect(TokenKind::format_text, "text"));
            parts.push_back(constants_.binary(text, span));
        }
    }
    --depth_;
    reader_.take();
    return constants_.fold(Expression::of(Kind::format, reader_.since(start), std::move(parts)));
}

// NOLINTEND(misc-no-recursion)

}  // namespace joist::assembler
