#include "asm/lower/blocks.hpp"

#include <fmt/core.h>

#include "asm/lower/conditions.hpp"
#include "asm/lower/directives.hpp"
#include "asm/lower/patterns.hpp"
#include "asm/lower/statements.hpp"

namespace joist::assembler {
namespace {

const Operand nothing = Operand::constant(Term::nil());

Span span_of(const Statement& statement) {
    return statement.first().span.through(statement.tokens.back().span);
}

bool is_after_clause(const Statement* clause) {
    return clause->first().is("after") && clause->tokens.size() > 1 &&
           !clause->tokens[1].is("->") && !clause->tokens[1].is("when");
}

class BodyLowering {
public:
    explicit BodyLowering(FunctionBuilder& out) : out_(out) {}

    void declare(std::span<const Block> blocks, FunctionBuilder::Region region) {
        for (const Block& block : blocks) {
            if (block.kind == Block::Kind::label) out_.declare_label(block.head->first(), region);
            if (block.kind == Block::Kind::try_block)
                declare(block.body, out_.declare_region(region));
        }
    }

    void lower(std::span<const Block> blocks) {
        for (const Block& block : blocks) {
            const bool is_sound = lower(block);
            // A statement with a mistake that stands just before a label or an `end` was most
            // likely meant to jump or return.
            if (!is_sound &&
                (&block == &blocks.back() || (&block + 1)->kind == Block::Kind::label)) {
                out_.emit(Opcode::raise, {nothing, nothing});
            }
        }
    }

private:
    bool lower(const Block& block) {
        const Statement& head = *block.head;
        switch (block.kind) {
        case Block::Kind::label: out_.place_named(head.first()); return true;
        case Block::Kind::try_block: try_block(block); return true;
        case Block::Kind::receive: receive(block); return true;
        case Block::Kind::switch_block: switch_block(block); return true;
        case Block::Kind::directive:
            guarded(head, [&] { lower_inner_directive(out_.module(), head); });
            return true;
        default: return guarded(head, [&] { lower_statement(out_, head); });
        }
    }

    // After a mistake, the statement is taken to set the registers and reach the labels that it
    // names, so that nothing else is reported on its account.
    template <class Lower>
    bool guarded(const Statement& statement, Lower lower_it) {
        out_.begin_statement(span_of(statement));
        try {
            lower_it();
            return true;
        } catch (const SourceError& mistake) {
            out_.module().reporter.error(mistake);
        }
        for (const Token& token : statement.tokens) {
            if (token.kind == Token::Kind::name) out_.allow_unset(token);
            if (token.kind == Token::Kind::label && out_.is_label_here(token)) {
                out_.emit(Opcode::if_same, {nothing, nothing, out_.named_label(token)});
            }
        }
        return false;
    }

    void lone_keyword(const Statement& head) {
        guarded(head, [&] {
            TokenReader reader(head);
            reader.take();
            reader.expect_end();
        });
    }

    // `match` reads and lowers the patterns; the rest is `[when TEST, ...] -> @label`. If the
    // clause does not apply, it goes to `next`.
    template <class Match>
    void clause(const Statement& statement, Operand next, bool takes_message, Match match) {
        const bool is_sound = guarded(statement, [&] {
            Line line(out_, statement);
            Bindings bindings;
            match(line, [&](const Expression& pattern, Operand subject) {
                match_pattern(out_, pattern, subject, next, bindings);
            });
            for (bool more = line.reader.accept("when"); more; more = line.reader.accept(",")) {
                Condition(line, ValueBuilder(out_, &bindings)).jump_if(out_, false, next);
            }
            const Operand target = clause_target(line);
            if (takes_message) out_.emit(Opcode::take, {});
            bindings.assign(out_);
            out_.emit(Opcode::jump, {target});
        });
        if (!is_sound) out_.emit(Opcode::jump, {next});
    }

    void plain_clause(const Statement& statement, Operand next, Operand subject,
                      bool takes_message) {
        if (takes_message && is_after_clause(&statement)) {
            return clause(statement, next, false, [&](Line& /*line*/, auto /*match*/) {
                throw SourceError(statement.first().span, "`after` must be the last clause");
            });
        }
        clause(statement, next, takes_message,
               [&](Line& line, auto match) { match(line.parser.pattern(), subject); });
    }

    static Operand clause_target(Line& line) {
        line.reader.expect("->");
        const Operand target = line.label();
        line.reader.expect_end();
        return target;
    }

    void receive(const Block& block) {
        std::span clauses(block.clauses);
        const Statement* after = nullptr;
        if (!clauses.empty() && is_after_clause(clauses.back())) {
            after = clauses.back();
            clauses = clauses.first(clauses.size() - 1);
        }
        lone_keyword(*block.head);
        const Operand again = out_.new_label();
        const Operand empty = out_.new_label();
        out_.place(again);
        if (!clauses.empty()) scan_mailbox(block, clauses, again, empty);
        if (after == nullptr) {
            if (clauses.empty()) {
                out_.module().reporter.error(
                    {block.head->first().span, "this `receive` has no clauses"});
            }
            out_.out_of_line([&] {
                out_.place(empty);
                out_.emit(Opcode::wait, {again});
            });
            if (clauses.empty()) out_.emit(Opcode::jump, {empty});
            return;
        }
        out_.place(empty);
        const bool is_sound = guarded(*after, [&] {
            Line line(out_, *after);
            line.reader.take();
            const Operand timeout = line.value();
            const Operand target = clause_target(line);
            out_.begin_statement(span_of(*block.head));
            out_.emit(Opcode::wait_for, {timeout, again});
            out_.emit(Opcode::jump, {target});
        });
        if (!is_sound) out_.emit(Opcode::raise, {nothing, nothing});
    }

    void scan_mailbox(const Block& block, std::span<const Statement* const> clauses, Operand again,
                      Operand empty) {
        const Operand message = out_.temporary();
        out_.emit(Opcode::peek, {message, empty});
        Operand next = out_.new_label();
        for (const Statement* statement : clauses) {
            out_.place(std::exchange(next, out_.new_label()));
            plain_clause(*statement, next, message, true);
        }
        out_.begin_statement(span_of(*block.head));
        out_.out_of_line([&] {
            out_.place(next);
            out_.emit(Opcode::pass, {again});
        });
    }

    void switch_block(const Block& block) {
        Operand subject = nothing;
        guarded(*block.head, [&] {
            Line line(out_, *block.head);
            line.reader.take();
            subject = line.value();
            line.reader.expect_end();
        });
        for (std::span clauses(block.clauses); !clauses.empty();) {
            const auto table_end = std::ranges::find_if_not(clauses, is_table_entry);
            const auto count = static_cast<std::size_t>(table_end - clauses.begin());
            if (count > 1) {
                table(*block.head, subject, clauses.first(count));
            } else {
                const Operand next = out_.new_label();
                plain_clause(*clauses.front(), next, subject, false);
                out_.place(next);
            }
            clauses = clauses.subspan(std::max<std::size_t>(count, 1));
        }
        out_.begin_statement(span_of(*block.head));
        raise_tagged(out_, "case_clause"_atom, subject);
    }

    // Whether its pattern is a constant, and it has no `when`.
    static bool is_table_entry(const Statement* clause) {
        return std::ranges::none_of(clause->tokens, [](const Token& token) {
            return token.kind == Token::Kind::name || token.is("#") || token.is("<<") ||
                   token.is("=") || token.is("when");
        });
    }

    void table(const Statement& head, Operand subject, std::span<const Statement* const> entries) {
        std::vector<Operand> operands{subject, out_.new_label()};
        for (const Statement* entry : entries) {
            guarded(*entry, [&] {
                Line line(out_, *entry);
                const Operand key = Operand::constant(line.parser.constant().value);
                operands.insert(operands.end(), {key, clause_target(line)});
            });
        }
        out_.begin_statement(span_of(head));
        out_.emit(Opcode::switch_value, operands);
        out_.place(operands[1]);
    }

    void try_block(const Block& block) {
        const Operand handler = out_.new_label();
        const Operand after = out_.new_label();
        lone_keyword(*block.head);
        out_.begin_try(handler);
        lower(block.body);
        out_.begin_statement(span_of(*block.head));
        out_.end_try(after);
        out_.place(handler);
        const std::vector exception{out_.temporary(), out_.temporary(), out_.temporary()};
        out_.emit(Opcode::caught, exception);
        for (const Statement* statement : block.clauses) {
            const Operand next = out_.new_label();
            clause(*statement, next, false, [&](Line& line, auto match) {
                match(exception_class(line), exception[0]);
                match(line.parser.pattern(), exception[1]);
                if (line.reader.accept(":")) match(line.parser.pattern(), exception[2]);
            });
            out_.place(next);
        }
        out_.begin_statement(span_of(*block.head));
        out_.emit(Opcode::reraise, exception);
        out_.place(after);
    }

    static Expression exception_class(Line& line) {
        Expression pattern = line.parser.pattern();
        const bool is_class = !pattern.is_constant() || pattern.value == "error"_atom ||
                              pattern.value == "exit"_atom || pattern.value == "throw"_atom;
        if (is_class && line.reader.accept(":")) return pattern;
        throw SourceError(pattern.span, "a `catch` clause starts with a class and a colon",
                          "write `error:Reason`, `exit:Reason`, `throw:Value` or `Class:Reason`");
    }

    FunctionBuilder& out_;
};

}  // namespace

void lower_body(FunctionBuilder& out, const Block& function) {
    BodyLowering body(out);
    body.declare(function.body, 0);
    body.lower(function.body);
}

}  // namespace joist::assembler
