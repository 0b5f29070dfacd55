// Reads terms and patterns.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "asm/syntax/constants.hpp"
#include "asm/syntax/token_reader.hpp"

namespace joist::assembler {

// `name/arity`, or `module:name/arity`.
struct Signature {
    std::optional<Term> module;
    Term name = Term::nil();
    std::uint32_t arity = 0;
    Span span;

    std::string spelling() const;
};

// What a TermParser needs of the module that is being assembled.
struct TermContext {
    Constants& constants;
    Reporter& reporter;
    std::function<void(const Signature&)> check_external_fun;
};

// Every function here throws SourceError.
class TermParser {
public:
    TermParser(TokenReader& reader, const TermContext& context)
        : reader_(reader), context_(context), constants_(context.constants) {}

    // A term, or a test, which stands for `true` or `false`.
    Expression value() { return term(Mode::value); }
    Expression pattern() { return term(Mode::pattern); }
    // A value without registers.
    Expression constant();
    // A constant integer from 0 to `most`.
    std::uint64_t number(std::string_view what, std::uint64_t most);
    // A register, an atom or a named constant.
    Expression function_name();
    Term atom(std::string_view wanted);
    Signature signature();
    // `(A, B)`
    std::vector<Expression> arguments();

private:
    enum class Mode : std::uint8_t { value, pattern };

    Expression term(Mode mode);
    // One side of a comparison, or a whole value that is no comparison.
    Expression side();
    Expression type_test();
    void check_depth() const;
    Expression primary(Mode mode);
    Expression scalar();
    Expression name(Mode mode);
    Expression word(Mode mode);
    Expression fun(Mode mode);
    Expression tuple(Mode mode);
    Expression list(Mode mode);
    Expression map(Mode mode, std::optional<Expression> base);
    Expression entry(Mode mode, bool has_base);
    Expression bits(Mode mode);
    void segment(Mode mode, std::vector<Expression>& segments);
    Expression format();
    Expression char_list(const Token& token);
    // A map key or a segment size, which is a value even in a pattern.
    Expression given(Mode mode);

    TokenReader& reader_;
    const TermContext& context_;
    Constants& constants_;
    std::size_t depth_ = 0;
};

}  // namespace joist::assembler
