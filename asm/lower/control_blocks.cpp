#include "asm/lower/control_blocks.hpp"

#include "asm/lower/blocks.hpp"
#include "asm/lower/conditions.hpp"
#include "asm/lower/patterns.hpp"
#include "asm/lower/recovery.hpp"

namespace joist::assembler {
namespace {

// Lowers the tests of `if`, `else if` or `while`, as jump_if() does.
void branch_on(FunctionBuilder& out, const Statement& head, bool outcome, Operand target) {
    const bool is_sound = guarded(out, head, [&] {
        Line line(out, head);
        if (line.reader.take().is("else") && !line.reader.accept("if")) {
            throw line.reader.unexpected("`if` or the end of the line");
        }
        const std::vector<Expression> conditions = read_conditions(line);
        line.reader.expect_end();
        jump_if(ValueBuilder(out), conditions, outcome, target);
    });
    if (!is_sound) may_jump(out, target);
}

// Whether the `if` has no `else`, and only one statement, which leaves the function.
bool is_early_exit(const Block& block) {
    if (!block.clauses.empty() || block.body.size() != 1) return false;
    const Statement& only = *block.body[0].head;
    const Token& first = only.first();
    return (first.is("ret") || first.is("tail") || first.is("raise")) && !only.contains("=");
}

// Lowers `for PATTERN in LIST`, up to the first statement of the body. `again` is placed where the
// next element is taken.
void begin_for(Line& line, Operand rest, Operand again, Operand exhausted) {
    FunctionBuilder& out = line.out;
    line.reader.take();
    const Expression pattern = line.parser.pattern();
    line.reader.expect("in");
    const Expression list = line.parser.value();
    line.reader.expect_end();
    ValueBuilder(out).build(rest, list);
    out.place(again);
    const Operand element = out.temporary();
    out.emit(Opcode::uncons, {element, rest, rest, exhausted});
    Bindings bindings;
    match_pattern(out, pattern, element, again, bindings);
    bindings.assign(out);
}

}  // namespace

// NOLINTBEGIN(misc-no-recursion): blocks nest no deeper than max_nesting

void lower_if_block(FunctionBuilder& out, const Block& block) {
    const Operand done = out.new_label();
    if (is_early_exit(block)) {
        // This is the shape that shrink_wrap_early_returns() looks for.
        branch_on(out, *block.head, true, done);
        return out.out_of_line([&] {
            out.place(done);
            lower_blocks(out, block.body);
        });
    }
    for (std::size_t i = 0; i <= block.clauses.size(); ++i) {
        const Block& branch = i == 0 ? block : block.clauses[i - 1];
        const bool is_last = i == block.clauses.size();
        const Operand next = out.new_label();
        if (!branch.head->is_only("else")) {
            branch_on(out, *branch.head, false, next);
        } else if (!is_last) {
            out.module().reporter.error(
                {block.clauses[i].head->first().span, "this `if` has had its `else` already"});
        }
        lower_blocks(out, branch.body);
        out.begin_statement(*branch.head);
        if (!is_last) out.emit(Opcode::jump, {done});
        out.place(next);
    }
    out.place(done);
}

// The tests come after the body, so that a round takes one jump and not two.
void lower_while(FunctionBuilder& out, const Block& block) {
    const Statement& head = *block.head;
    const bool is_endless = head.tokens.size() == 2 && head.tokens[1].is("true");
    const Operand body = out.new_label();
    const Operand tests = out.new_label();
    out.begin_statement(head);
    out.emit(Opcode::jump, {is_endless ? body : tests});
    out.place(body);
    lower_blocks(out, block.body);
    out.place(tests);
    if (!is_endless) return branch_on(out, head, true, body);
    out.begin_statement(head);
    out.emit(Opcode::jump, {body});
}

void lower_for(FunctionBuilder& out, const Block& block) {
    const Statement& head = *block.head;
    const Operand rest = out.loop_state();
    const Operand again = out.new_label();
    const Operand exhausted = out.new_label();
    const bool is_sound = guarded(out, head, [&] {
        Line line(out, head);
        begin_for(line, rest, again, exhausted);
    });
    if (!is_sound) {
        out.place(again);
        may_jump(out, exhausted);
    }
    lower_blocks(out, block.body);
    out.begin_statement(head);
    out.emit(Opcode::jump, {again});
    out.place(exhausted);
    if (!is_sound) return;
    const Operand improper = out.new_label();
    out.emit(Opcode::if_not_same, {rest, Operand::constant(Term::nil()), improper});
    out.out_of_line([&] {
        out.place(improper);
        raise_tagged(out, out.module().constants.atom("bad_generator", head.span()), rest);
    });
}

// NOLINTEND(misc-no-recursion)

}  // namespace joist::assembler
