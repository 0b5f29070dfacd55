// A term or a pattern as it is written, with its ground parts already folded into constants.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "asm/source/sources.hpp"
#include "vm/term/segment.hpp"
#include "vm/term/term.hpp"

namespace joist::assembler {

// NOLINTNEXTLINE(misc-no-recursion): nested no deeper than max_nesting
struct Expression {
    enum class Kind : std::uint8_t {
        constant,     // `value`
        name,         // a register
        pinned,       // ^Name
        ignored,      // _
        alias,        // parts: patterns that must all match
        tuple,        // parts: the elements
        list,         // parts: the elements, then the tail
        map,          // parts: the map to start from, then entries
        put_entry,    // parts: key => value
        exact_entry,  // parts: key := value
        bits,         // parts: segments
        segment,      // parts: value, size
        format,       // parts: what to join
        local_fun,    // `value` is the name; parts: the arity
        self,
        comparison,  // `name` is the operator; parts: its two sides
        type_test,   // `value` is the number of the TypeTest; parts: the arguments
        negation,    // parts: what follows `not`
    };

    Kind kind = Kind::constant;
    Span span;
    Term value = Term::nil();
    std::size_t bytes = 0;  // roughly what a constant takes, with shared parts written out
    std::string_view name;
    Segment segment;
    std::vector<Expression> parts;

    static Expression of(Kind kind, Span span, std::vector<Expression> parts = {}) {
        Expression result;
        result.kind = kind;
        result.span = span;
        result.parts = std::move(parts);
        return result;
    }

    bool is_constant() const { return kind == Kind::constant; }
    bool is_test() const {
        return kind == Kind::comparison || kind == Kind::type_test || kind == Kind::negation;
    }
};

}  // namespace joist::assembler
