#include "asm/syntax/block_parser.hpp"

#include <fmt/core.h>

#include <utility>

#include "asm/source/limits.hpp"

namespace joist::assembler {
namespace {

Block::Kind kind_of(const Statement& statement) {
    const Token& first = statement.first();
    if (first.kind == Token::Kind::directive) return Block::Kind::directive;
    if (first.kind == Token::Kind::label && statement.contains(":")) return Block::Kind::label;
    if (statement.contains("->")) return Block::Kind::line;
    if (first.is("fn")) return Block::Kind::function;
    if (first.is("try")) return Block::Kind::try_block;
    if (first.is("receive")) return Block::Kind::receive;
    return first.is("switch") ? Block::Kind::switch_block : Block::Kind::line;
}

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
        Block result{kind_of(head), &head, {}, {}};
        if (result.kind < Block::Kind::function) return result;
        if (depth > max_nesting) {
            reporter_.fatal_error(
                {head.first().span, fmt::format("blocks nest more than {} deep", max_nesting)});
        }
        if (result.kind == Block::Kind::function || result.kind == Block::Kind::try_block)
            read_body(result, depth);
        if (result.kind == Block::Kind::try_block && !is_at("catch")) {
            reporter_.error({head.first().span, "this `try` has no `catch`"});
        } else if (result.kind != Block::Kind::function) {
            if (result.kind == Block::Kind::try_block) take();
            read_clauses(result);
        }
        if (is_at("end")) {
            result.end = &take();
        } else {
            reporter_.error({head.first().span,
                             fmt::format("this {} has no `end`", backquoted(head.first().text))});
        }
        return result;
    }

    void read_body(Block& parent, std::size_t depth) {
        while (!rest_.empty() && !is_at("end") && kind_of(rest_[0]) != Block::Kind::function) {
            if (!is_at("catch")) {
                parent.body.push_back(block(depth + 1));
            } else if (parent.kind == Block::Kind::try_block) {
                return;
            } else {
                reporter_.error({take().first().span, "this `catch` has no `try`"});
            }
        }
    }

    void read_clauses(Block& parent) {
        while (!rest_.empty() && !is_at("end") && kind_of(rest_[0]) == Block::Kind::line) {
            parent.clauses.push_back(&take());
        }
    }

    std::span<const Statement> rest_;
    Reporter& reporter_;
};

}  // namespace

std::vector<Block> parse_blocks(std::span<const Statement> statements, Reporter& reporter) {
    return BlockParser(statements, reporter).module();
}

}  // namespace joist::assembler
