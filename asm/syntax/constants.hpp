// Makes the constants of a module: atoms, folded ground terms, and those that `.const` names.
#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "asm/syntax/expression.hpp"
#include "asm/syntax/token.hpp"
#include "vm/term/atom_table.hpp"
#include "vm/term/literal_pool.hpp"

namespace joist::assembler {

// Every function here may throw SourceError.
class Constants {
public:
    Constants(AtomTable& atoms, LiteralPool& pool) : atoms_(atoms), pool_(pool) {}

    Arena& arena() { return pool_.arena(); }
    Term atom(std::string_view text, Span span);

    // Makes a constant expression of `value`, which is immediate or was built in arena().
    // `part_bytes` is the size of the terms inside it.
    Expression make(Term value, Span span, std::size_t part_bytes = 0);
    Expression binary(std::string_view bytes, Span span);

    // Replaces a tuple, list, map, bitstring or f-string by its value, if that is known now. Of a
    // list that has registers in it, the constant elements after the last of them are folded.
    Expression fold(Expression expression);

    // `value` is empty if the definition had a mistake. Uses of the name then report no further
    // error.
    void define(const Token& name, std::optional<Expression> value);
    Expression named(const Token& use) const;
    bool is_defined(std::string_view name) const { return named_.contains(name); }

private:
    Expression fold_list(Expression list);
    Expression fold_map(Expression map);
    Expression fold_bits(Expression bits);
    Expression fold_format(Expression format);
    Expression keep_bitstring(Term built, Span span);

    AtomTable& atoms_;
    LiteralPool& pool_;
    std::map<std::string_view, std::optional<Expression>> named_;
    std::size_t folded_bytes_ = 0;
};

}  // namespace joist::assembler
