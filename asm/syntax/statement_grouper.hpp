// Joins the lines of a statement, and separates labels from what follows them.
#pragma once

#include <vector>

#include "asm/source/reporter.hpp"
#include "asm/syntax/token.hpp"

namespace joist::assembler {

class StatementGrouper {
public:
    explicit StatementGrouper(Reporter& reporter) : reporter_(reporter) {}

    // Takes the tokens of the next line.
    void add(const Statement& line);
    std::vector<Statement> finish();

private:
    bool carries_on(const Statement& line) const;
    void close(const Token& closer);
    void report_unclosed();
    void finish_statement();

    Reporter& reporter_;
    std::vector<Statement> statements_;
    std::vector<Token> open_;  // brackets
};

}  // namespace joist::assembler
