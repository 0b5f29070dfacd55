#include "asm/lower/clauses.hpp"

#include "asm/lower/blocks.hpp"
#include "asm/lower/conditions.hpp"
#include "asm/lower/patterns.hpp"
#include "asm/lower/recovery.hpp"

namespace joist::assembler {
namespace {

bool is_after_clause(const Block& clause) {
    const std::vector<Token>& tokens = clause.head->tokens;
    return tokens[0].is("after") && tokens.size() > 1 && !tokens[1].is("->") &&
           !tokens[1].is("when");
}

// Whether its pattern is a constant, and it has no `when`.
bool is_table_entry(const Block& clause) {
    return std::ranges::none_of(clause.head->tokens, [](const Token& token) {
        return token.kind == Token::Kind::name || token.is("#") || token.is("<<") ||
               token.is("=") || token.is("when");
    });
}

// Reads the rest of the clause from its `->`. The result is absent if the clause has statements.
Operand clause_target(Line& line, const Block& clause) {
    line.reader.expect("->");
    if (!line.reader.at_end()) {
        const Operand target = line.label();
        line.reader.expect_end();
        return target;
    }
    if (!clause.body.empty()) return {};
    throw line.reader.unexpected("a label or a statement", "to do nothing, write `-> ok`");
}

Expression exception_class(Line& line) {
    Expression pattern = line.parser.pattern();
    const bool is_class = !pattern.is_constant() || pattern.value == "error"_atom ||
                          pattern.value == "exit"_atom || pattern.value == "throw"_atom;
    if (is_class && line.reader.accept(":")) return pattern;
    throw SourceError(pattern.span, "a `catch` clause starts with a class and a colon",
                      "write `error:Reason`, `exit:Reason`, `throw:Value` or `Class:Reason`");
}

// The name, if any, in the place where a message says whose it is: first in a tuple, or second
// after 'DOWN' or 'EXIT'.
const Expression* name_as_tag(const Expression& pattern) {
    if (pattern.kind != Expression::Kind::tuple || pattern.parts.size() < 2) return nullptr;
    const Term first = pattern.parts[0].value;
    const bool is_signal = first == "DOWN"_atom || first == "EXIT"_atom;
    const Expression& tag = pattern.parts[is_signal ? 1 : 0];
    return tag.kind == Expression::Kind::name ? &tag : nullptr;
}

// Lowers one block.
// NOLINTBEGIN(misc-no-recursion): blocks nest no deeper than max_nesting
class ClauseLowering {
public:
    ClauseLowering(FunctionBuilder& out, const Block& block)
        : out_(out), block_(block), done_(out.new_label()) {}

    void receive() {
        std::span clauses(block_.clauses);
        const Block* after = nullptr;
        if (!clauses.empty() && is_after_clause(clauses.back())) {
            after = &clauses.back();
            clauses = clauses.first(clauses.size() - 1);
        }
        lone_keyword();
        const Operand again = out_.new_label();
        const Operand empty = out_.new_label();
        out_.place(again);
        if (!clauses.empty()) scan_mailbox(clauses, again, empty);
        if (after != nullptr) {
            out_.place(empty);
            after_clause(*after, again);
        } else {
            out_.out_of_line([&] {
                out_.place(empty);
                out_.emit(Opcode::wait, {again});
            });
        }
        if (block_.clauses.empty()) {
            out_.module().reporter.error(
                {block_.head->first().span, "this `receive` has no clauses"});
            out_.emit(Opcode::jump, {empty});
        }
        out_.place(done_);
    }

    void switch_block() {
        Operand subject = no_value();
        guarded(out_, *block_.head, [&] {
            Line line(out_, *block_.head);
            line.reader.take();
            subject = line.value();
            line.reader.expect_end();
        });
        for (std::span clauses(block_.clauses); !clauses.empty();) {
            const auto table_end = std::ranges::find_if_not(clauses, is_table_entry);
            const auto count = static_cast<std::size_t>(table_end - clauses.begin());
            if (count > 1) {
                table(subject, clauses.first(count));
            } else {
                const Operand next = out_.new_label();
                plain_clause(clauses.front(), next, subject);
                out_.place(next);
            }
            clauses = clauses.subspan(std::max<std::size_t>(count, 1));
        }
        return_to_head();
        raise_tagged(out_, "case_clause"_atom, subject);
        out_.place(done_);
    }

    void try_block() {
        const Operand handler = out_.new_label();
        lone_keyword();
        out_.begin_try(handler);
        lower_blocks(out_, block_.body);
        return_to_head();
        out_.end_try(done_);
        out_.place(handler);
        const std::vector exception{out_.temporary(), out_.temporary(), out_.temporary()};
        out_.emit(Opcode::caught, exception);
        for (const Block& clause : block_.clauses) {
            const Operand next = out_.new_label();
            lower_clause(clause, next, [&](Line& line, auto match) {
                match(exception_class(line), exception[0]);
                match(line.parser.pattern(), exception[1]);
                if (line.reader.accept(":")) match(line.parser.pattern(), exception[2]);
            });
            out_.place(next);
        }
        return_to_head();
        out_.emit(Opcode::reraise, exception);
        out_.place(done_);
    }

private:
    bool is_receive() const { return block_.kind == Block::Kind::receive; }
    // The instructions that follow belong to the block's first line.
    void return_to_head() { out_.begin_statement(*block_.head); }

    void lone_keyword() {
        guarded(out_, *block_.head, [&] {
            TokenReader reader(*block_.head);
            reader.take();
            reader.expect_end();
        });
    }

    // `read_patterns` reads and lowers the patterns; the rest is `[when TEST, ...] -> ...`. If the
    // clause does not apply, it goes to `next`.
    template <class ReadPatterns>
    void lower_clause(const Block& clause, Operand next, ReadPatterns read_patterns) {
        out_.note_start(*clause.head);
        const bool is_sound = guarded(out_, *clause.head, [&] {
            Line line(out_, *clause.head);
            Bindings bindings(is_receive() ? Mention::Use::received : Mention::Use::bound);
            read_patterns(line, [&](const Expression& pattern, Operand subject) {
                match_pattern(out_, pattern, subject, next, bindings);
                const Expression* tag = is_receive() ? name_as_tag(pattern) : nullptr;
                if (tag != nullptr) bindings.note_tag(*tag);
            });
            if (line.reader.accept("when")) {
                jump_if(ValueBuilder(out_, &bindings), read_conditions(line), false, next);
            }
            const Operand target = clause_target(line, clause);
            if (is_receive()) out_.emit(Opcode::take, {});
            bindings.assign(out_);
            if (target != Operand{}) out_.emit(Opcode::jump, {target});
        });
        if (!is_sound && clause.body.empty()) out_.emit(Opcode::jump, {next});
        if (!is_sound && !clause.body.empty()) may_jump(out_, next);
        statements_of(clause);
    }

    void statements_of(const Block& clause) {
        if (clause.body.empty()) return;
        const bool does_nothing = clause.body.size() == 1 && clause.body[0].head->is_only("ok");
        if (!does_nothing) lower_blocks(out_, clause.body);
        out_.begin_statement(*clause.head);
        out_.emit(Opcode::jump, {done_});
    }

    void plain_clause(const Block& clause, Operand next, Operand subject) {
        lower_clause(clause, next, [&](Line& line, auto match) {
            if (is_receive() && is_after_clause(clause)) {
                throw SourceError(clause.head->first().span, "`after` must be the last clause");
            }
            match(line.parser.pattern(), subject);
        });
    }

    void scan_mailbox(std::span<const Block> clauses, Operand again, Operand empty) {
        const Operand message = out_.temporary();
        out_.emit(Opcode::peek, {message, empty});
        Operand next = out_.new_label();
        for (const Block& clause : clauses) {
            out_.place(std::exchange(next, out_.new_label()));
            plain_clause(clause, next, message);
        }
        return_to_head();
        out_.out_of_line([&] {
            out_.place(next);
            out_.emit(Opcode::pass, {again});
        });
    }

    void after_clause(const Block& clause, Operand again) {
        const bool is_sound = guarded(out_, *clause.head, [&] {
            Line line(out_, *clause.head);
            line.reader.take();
            const Operand timeout = line.value();
            const Operand target = clause_target(line, clause);
            return_to_head();
            out_.emit(Opcode::wait_for, {timeout, again});
            if (target != Operand{}) out_.emit(Opcode::jump, {target});
        });
        if (!is_sound && clause.body.empty()) out_.emit(Opcode::raise, {no_value(), no_value()});
        statements_of(clause);
    }

    void table(Operand subject, std::span<const Block> entries) {
        std::vector<Operand> operands{subject, out_.new_label()};
        std::vector<Operand> starts;  // of each entry's own statements
        out_.note_start(*entries.front().head);
        for (const Block& entry : entries) {
            starts.push_back(out_.new_label());
            guarded(out_, *entry.head, [&] {
                Line line(out_, *entry.head);
                const Operand key = Operand::constant(line.parser.constant().value);
                const Operand target = clause_target(line, entry);
                operands.insert(operands.end(),
                                {key, target != Operand{} ? target : starts.back()});
            });
        }
        return_to_head();
        out_.emit(Opcode::switch_value, operands);
        for (std::size_t i = 0; i < entries.size(); ++i) {
            out_.place(starts[i]);
            statements_of(entries[i]);
        }
        out_.place(operands[1]);
    }

    FunctionBuilder& out_;
    const Block& block_;
    Operand done_;  // the statement after the block's `end`
};

}  // namespace

void lower_receive(FunctionBuilder& out, const Block& block) {
    ClauseLowering(out, block).receive();
}

void lower_switch(FunctionBuilder& out, const Block& block) {
    ClauseLowering(out, block).switch_block();
}

void lower_try(FunctionBuilder& out, const Block& block) { ClauseLowering(out, block).try_block(); }

// NOLINTEND(misc-no-recursion)

}  // namespace joist::assembler
