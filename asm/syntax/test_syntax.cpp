#include "asm/syntax/test_syntax.hpp"

#include <fmt/core.h>

#include <array>

#include "asm/source/reporter.hpp"

namespace joist::assembler {
namespace {

constexpr auto comparisons = std::to_array<Comparison>({
    {"<", isa::Opcode::if_lt, false},
    {">=", isa::Opcode::if_ge, false},
    {">", isa::Opcode::if_lt, true},
    {"=<", isa::Opcode::if_ge, true},
    {"==", isa::Opcode::if_eq, false},
    {"/=", isa::Opcode::if_ne, false},
    {"=:=", isa::Opcode::if_same, false},
    {"=/=", isa::Opcode::if_not_same, false},
});

}  // namespace

const Comparison* find_comparison(std::string_view spelling) {
    const auto* found = std::ranges::find(comparisons, spelling, &Comparison::spelling);
    return found != comparisons.end() ? found : nullptr;
}

bool is_negation(const Token& first, const Token& second, const Token& third) {
    return first.is("not") &&
           (second.kind == Token::Kind::name || second.kind == Token::Kind::defined_name ||
            second.is("true") || second.is("false") ||
            (second.kind == Token::Kind::word && third.is("(")));
}

TypeTest type_test_named(const Token& name) {
    const auto* test = std::ranges::find(type_test_names, name.text);
    if (test != type_test_names.end()) return static_cast<TypeTest>(test - type_test_names.begin());
    const std::vector<std::string> known(type_test_names.begin(), type_test_names.end());
    throw SourceError(name.span, fmt::format("unknown type test {}", backquoted(name.text)),
                      did_you_mean(name.text, known));
}

}  // namespace joist::assembler
