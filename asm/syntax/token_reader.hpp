// Reads the tokens of one statement from left to right. When a token is not what was expected, it
// throws SourceError.
#pragma once

#include <span>
#include <string_view>

#include "asm/source/reporter.hpp"
#include "asm/syntax/token.hpp"
#include "vm/assert.hpp"

namespace joist::assembler {

class TokenReader {
public:
    // Throws SourceError::consequence() if a mistake in the statement has been reported already.
    explicit TokenReader(const Statement& statement);

    const Token& peek(std::size_t ahead = 0) const {
        return next_ + ahead < tokens_.size() ? tokens_[next_ + ahead] : end_;
    }
    const Token& take() { return at_end() ? end_ : tokens_[next_++]; }
    bool at_end() const { return next_ == tokens_.size(); }

    // Takes the keyword or symbol if it is next.
    bool accept(std::string_view spelling);
    void expect(std::string_view spelling);
    const Token& expect(Token::Kind kind, std::string_view wanted);
    void expect_end() const;

    // From `first` to the latest token taken.
    Span since(Span first) const {
        JOIST_ASSERT(next_ != 0);
        return first.through(tokens_[next_ - 1].span);
    }

    // "expected WANTED, found ...", at the next token.
    SourceError unexpected(std::string_view wanted, std::string hint = {}) const;

    // Reads items with commas between them, and then `closer`.
    template <typename ReadItem>
    // NOLINTNEXTLINE(misc-no-recursion): the term parser limits its depth
    void list_until(std::string_view closer, ReadItem read_item) {
        if (accept(closer)) return;
        read_item();
        while (accept(",")) read_item();
        if (!accept(closer)) throw unexpected("`,` or " + backquoted(closer));
    }

private:
    std::span<const Token> tokens_;
    std::size_t next_ = 0;
    Token end_;
};

}  // namespace joist::assembler
