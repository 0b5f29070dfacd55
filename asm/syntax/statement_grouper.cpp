#include "asm/syntax/statement_grouper.hpp"

#include <fmt/core.h>

#include <utility>

namespace joist::assembler {
namespace {

bool defines_label(std::span<const Token> tokens) {
    return tokens.size() >= 2 && tokens[0].kind == Token::Kind::label && tokens[1].is(":");
}

}  // namespace

void StatementGrouper::add(const Statement& line) {
    std::span<const Token> tokens = line.tokens;
    if (!carries_on(line)) {
        finish_statement();
        for (; tokens.size() > 2 && defines_label(tokens); tokens = tokens.subspan(2)) {
            statements_.push_back({{tokens[0], tokens[1]}, false});
        }
        statements_.emplace_back();
    }
    Statement& statement = statements_.back();
    statement.is_damaged = statement.is_damaged || line.is_damaged;
    statement.tokens.insert(statement.tokens.end(), tokens.begin(), tokens.end());
    for (const Token& token : tokens) {
        if (token.opens()) open_.push_back(token);
        if (token.closes() && !open_.empty()) close(token);
    }
}

std::vector<Statement> StatementGrouper::finish() {
    finish_statement();
    return std::move(statements_);
}

bool StatementGrouper::carries_on(const Statement& line) const {
    if (open_.empty() || defines_label(line.tokens) || line.is_only("end")) return false;
    const Token& last = statements_.back().tokens.back();
    return last.opens() || last.is(",") || last.is("|") || last.is("=>") || last.is(":=") ||
           line.first().closes() || line.first().is("|");
}

void StatementGrouper::close(const Token& closer) {
    constexpr std::string_view openers = "([{<";
    constexpr std::string_view closers = ")]}>";
    if (openers.find(open_.back().text[0]) != closers.find(closer.text[0])) report_unclosed();
    open_.pop_back();
}

void StatementGrouper::report_unclosed() {
    if (std::exchange(statements_.back().is_damaged, true)) return;
    reporter_.error(
        {open_.back().span, fmt::format("this {} is not closed", backquoted(open_.back().text))});
}

void StatementGrouper::finish_statement() {
    if (!open_.empty()) report_unclosed();
    open_.clear();
}

}  // namespace joist::assembler
