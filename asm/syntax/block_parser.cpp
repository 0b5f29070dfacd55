#include "asm/syntax/block_parser.hpp"

#include <fmt/core.h>

#include <utility>

#include "asm/source/limits.hpp"

namespace joist::assembler {
namespace {

// Tells `if TEST goto @label`, even with a slip in its last two words, from the head of a block.
bool is_conditional_jump(std::span<const Token> tokens) {
    for (std::size_t i = 1; i < tokens.size(); ++i) {
        const Token& before = tokens[i - 1];
        const bool follows_a_term =
            i > 1 && (before.kind != Token::Kind::symbol || before.closes());
        if (tokens[i].kind == Token::Kind::label || (tokens[i].is("goto") && follows_a_term)) {
            return true;
        }
    }
    return false;
}

// NOLINTBEGIN(misc-no-recursion): no deeper than max_nesting
class BlockParser {
public:
    BlockParser(std::span<const Statement> statements, Reporter& reporter)
        : rest_(statements), reporter_(reporter) {}

    std::vector<Block> module() {
        std::vector<Block> result;
        bool is_outside_function = false;
        while (!rest_.empty()) {
            Block next = block(0);
            const bool belongs =
                next.kind == Block::Kind::function || next.kind == Block::Kind::directive;
            const Token& first = next.head->first();
            if (!belongs && !is_outside_function && !next.head->is_damaged) {
                reporter_.error({first.span, first.is("end")
                                                 ? "this `end` closes nothing"
                                                 : "expected `fn` or a directive: this is outside "
                                                   "any function"});
            }
            is_outside_function = !belongs;
            if (belongs) result.push_back(std::move(next));
        }
        return result;
    }

private:
    const Statement& take() { return *std::exchange(rest_, rest_.subspan(1)).data(); }
    bool is_at(std::string_view word) const { return !rest_.empty() && rest_[0].is_only(word); }

    Block block(std::size_t depth) {
        const Statement& head = take();
        Block result{block_kind(head.tokens), &head, {}, {}};
        if (result.kind < Block::Kind::function) return result;
        if (depth > max_nesting) {
            reporter_.fatal_error(
                {head.first().span, fmt::format("blocks nest more than {} deep", max_nesting)});
        }
        if (result.kind == Block::Kind::function) has_doubtful_if_ = false;
        if (result.kind == Block::Kind::if_block && head.is_damaged) has_doubtful_if_ = true;
        switch (result.kind) {
        case Block::Kind::try_block: read_try(result, depth); break;
        case Block::Kind::if_block: read_if(result, depth); break;
        case Block::Kind::receive:
        case Block::Kind::switch_block: read_clauses(result, depth); break;
        default: read_body(result, depth);
        }
        if (is_at("end")) {
            result.end = &take();
        } else if (!has_doubtful_if_) {
            reporter_.error({head.first().span,
                             fmt::format("this {} has no `end`", backquoted(head.first().text))});
        }
        return result;
    }

    // A body also ends at a statement that can only belong to a block further out.
    bool is_at_end_of_body() const {
        if (rest_.empty() || is_at("end")) return true;
        const Statement& next = rest_[0];
        return (open_tries_ > 0 && is_at("catch")) || (open_ifs_ > 0 && is_else(next)) ||
               (open_clauses_ > 0 && next.contains("->")) ||
               (next.first().is("fn") && block_kind(next.tokens) == Block::Kind::function);
    }

    void read_body(Block& parent, std::size_t depth) {
        while (!is_at_end_of_body()) {
            if (is_at("catch")) {
                reporter_.error({take().first().span, "this `catch` has no `try`"});
            } else if (is_else(rest_[0])) {
                reporter_.error({take().first().span, "this `else` has no `if`",
                                 "only an `if` without `goto` opens a block"});
            } else {
                parent.body.push_back(block(depth + 1));
            }
        }
    }

    void read_try(Block& parent, std::size_t depth) {
        ++open_tries_;
        read_body(parent, depth);
        --open_tries_;
        if (!is_at("catch")) {
            return reporter_.error({parent.head->first().span, "this `try` has no `catch`"});
        }
        take();
        read_clauses(parent, depth);
    }

    void read_if(Block& parent, std::size_t depth) {
        ++open_ifs_;
        read_body(parent, depth);
        while (!rest_.empty() && is_else(rest_[0])) {
            parent.clauses.push_back({Block::Kind::line, &take(), {}, {}});
            read_body(parent.clauses.back(), depth);
        }
        --open_ifs_;
    }

    void read_clauses(Block& parent, std::size_t depth) {
        ++open_clauses_;
        while (!rest_.empty() && !is_at("end") &&
               block_kind(rest_[0].tokens) == Block::Kind::line) {
            const Statement& head = take();
            parent.clauses.push_back({Block::Kind::line, &head, {}, {}});
            const Token& last = head.tokens.back();
            if (last.is("->") || (head.is_damaged && last.kind != Token::Kind::label)) {
                read_body(parent.clauses.back(), depth);
            }
        }
        --open_clauses_;
    }

    std::span<const Statement> rest_;
    Reporter& reporter_;
    std::size_t open_tries_ = 0;  // whose `catch` is still to come
    std::size_t open_ifs_ = 0;
    std::size_t open_clauses_ = 0;
    // This function has an `if` with a mistake in it, which may or may not have opened a block.
    bool has_doubtful_if_ = false;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

Block::Kind block_kind(std::span<const Token> tokens) {
    const auto contains = [tokens](std::string_view spelling) {
        return std::ranges::any_of(tokens, [&](const Token& token) { return token.is(spelling); });
    };
    const Token& first = tokens.front();
    if (first.kind == Token::Kind::directive) return Block::Kind::directive;
    if (first.kind == Token::Kind::label && contains(":")) return Block::Kind::label;
    if (first.kind != Token::Kind::word || contains("->")) return Block::Kind::line;
    if (tokens.size() > 1 && tokens[1].is("=")) return Block::Kind::line;
    if (first.is("fn")) return Block::Kind::function;
    if (first.is("try")) return Block::Kind::try_block;
    if (first.is("receive")) return Block::Kind::receive;
    if (first.is("switch")) return Block::Kind::switch_block;
    if (first.is("if") && !is_conditional_jump(tokens)) return Block::Kind::if_block;
    if (first.is("while")) return Block::Kind::while_block;
    return first.is("for") ? Block::Kind::for_block : Block::Kind::line;
}

bool is_else(const Statement& statement) {
    return statement.first().is("else") && !statement.contains("->") &&
           (statement.tokens.size() == 1 || !statement.tokens[1].is("="));
}

std::vector<Block> parse_blocks(std::span<const Statement> statements, Reporter& reporter) {
    return BlockParser(statements, reporter).module();
}

}  // namespace joist::assembler
