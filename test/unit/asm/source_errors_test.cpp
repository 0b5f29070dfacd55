// Each mistake is reported once, at its own place, and nothing else is reported on its account.
#include <fmt/core.h>

#include "asm/source/limits.hpp"
#include "test/support/catch.hpp"
#include "tools/load/extension.hpp"
#include "tools/runtime/image_reader.hpp"

namespace joist {
namespace {

using Messages = std::vector<std::string>;

// Each as `LINE:COLUMN message | hint`.
Messages diagnose(const std::string& source) {
    AtomTable atoms;
    const assembler::Assembled result = assembler::assemble(
        source, "wrong.jasm", atoms, ImageReader({load::extension()}).assembler_environment());
    Messages messages;
    for (const assembler::Diagnostic& found : result.diagnostics) {
        messages.push_back(fmt::format("{}:{} {} | {}", found.place.line, found.place.column,
                                       found.message, found.suggestion));
    }
    CHECK(result.image.has_value() == messages.empty());
    return messages;
}

struct Case {
    const char* body;  // from line 3
    const char* start;
    const char* hint = "";
};

void check(const std::string& source, const Case& mistake) {
    INFO(source);
    const Messages messages = diagnose(source);
    CAPTURE(messages);
    REQUIRE(messages.size() == 1);
    CHECK(messages[0].starts_with(mistake.start));
    CHECK(messages[0].find(mistake.hint, messages[0].find(" | ")) != std::string::npos);
}

TEST_CASE("a mistake in a function") {
    const std::vector<Case> cases{
        {"B = addd A, 1\nret B", "3:5 unknown instruction `addd`", "`add`"},
        {"rett A", "3:1 unknown instruction `rett`", "`ret`"},
        {"goto @dnoe\n@done:\nret A", "3:6 unknown label `@dnoe`", "`@done`"},
        {"tail halper(A)", "3:6 the function `halper/1` is not defined", "`helper`"},
        {"tail helper(A, A)", "3:6 the function `helper/2` is not defined", "`helper/1`"},
        {"tail length(A)", "3:6 the function `length/1`", "`erlang:length`"},
        {"tail console:prnt(A)", "3:6 unknown native `console:prnt/1`", "`console:print`"},
        {"tail console:print()", "3:6 unknown native `console:print/0`", "`console:print/1`"},
        {"B = fun helper/3\nret B", "3:9 the function `helper/3`"},
        {"B = fun helper/1 with A, A\nret B", "3:9 `helper/1` has too few arguments"},
        {"B = add A\nret B", "3:5 `add` takes 2 operands, not 1", "D = add S, S"},
        {"B = add A, 1, 2\nret B", "3:5 `add` takes 2 operands, not 3"},
        {"B = add A 1\nret B", "3:11 expected `,`"},
        {"B = tuple\nret B", "3:5 `tuple` is an instruction", "'tuple'"},
        {"add A, 1\nret A", "3:1 `add` needs 1 register"},
        {"B = send A, A\nret B", "3:5 `send` gives no value"},
        {"ret", "3:1 `ret` takes 1 operand, not 0"},
        {"B = A + 1\nret B", "3:7 expected the end of the line", "add"},
        {"Total = 1\nret Totl", "4:5 `Totl` is read before it is set", "`Total`"},
        {"if A < 1 goto @l\nB = 1\n@l:\nret {A, B}", "6:9 `B` may be read before it is set"},
        {"match A, {B} else @l\nret B\n@l:\nret B", "6:5 `B` may be read"},
        {"try\nB = call helper(A)\ncatch\n_:_ -> @l\nend\n@l:\nret B", "9:5 `B` may be read"},
        {"X1 = 1\ncall helper(A)\nret X1", "5:1 X1 may be read before it is set", "`X_1`"},
        {"ret X2048", "3:5 there is no register `X2048`"},
        {"B = A", "4:1 the code can fall off the end of `f/1`"},
        {"if A < 1 goto @l\nret A\n@l:", "6:1 the code can fall off the end"},
        {"@l:\ncall helper(A)\n@l:\nret A", "5:1 the label `@l` is defined twice", "line 3"},
        {"if A = 1 goto @l\n@l:\nret A", "3:6 expected a comparison", "=:="},
        {"if is_int(A) goto @l\n@l:\nret A", "3:4 unknown type test"},
        {"done:\nret A", "3:1 a label starts with `@`"},
        {"total = 1\nret A", "3:1 the name of a register starts with a capital"},
        {"helper(A)\nret A", "3:1 a call starts with `call`"},
        {"?LIMIT = 1\nret A", "3:1 no constant `?LIMIT`"},
        {"{B, C} = A else @l\nret {B, C}\n@l:\nret B", "6:5 `B` may be read"},
        {"{B} = A else done\nret B", "3:14 expected a label", "`@done`"},
        {"{B} =\nret B", "3:6 expected a term"},
        {"{B}, C = uncons A\nret B", "3:4 expected `=`"},
        {"{B} = peek\nret B", "3:11 expected `else`"},
        {"{B > 1} = A\nret B", "3:4 expected `,` or `}`"},
        {"ret A < 1 < 2", "3:11 expected `,` or the end"},
        {"ret is_atom(A, A)", "3:5 `is_atom` takes 1 argument, not 2"},
        {"if 1\nend\nret A", "3:5 expected a comparison"},
        {"if A <= 1\nend\nret A", "3:6 expected a comparison", "=<"},
        {"if A > 1 and A < 5\nend\nret A", "3:10 expected the end", "commas"},
        {"if A > 1 goto done\nret A", "3:15 expected a label", "`@done`"},
        {"if A == \"open goto @l\n@l:\nret A", "3:9 this quote is not closed"},
        {"if A\nB = 1\nend\nret B", "6:5 `B` may be read"},
        {"if A\nelse\nelse\nend\nret A", "5:1 this `if` has had its `else`"},
        {"if A\nelse A\nend\nret A", "4:6 expected `if` or the end"},
        {"if A\nelif A\nend\nret A", "4:1 unknown instruction", "`else if`"},
        {"if A > 1 || A < 0\nend\nret A", "3:10 expected the end", "`else if`"},
        {"B = A ++ A\nret B", "3:7 expected the end", "lists:append"},
        {"// note\nret A", "3:1 expected an instruction", "`%`"},
        {"case A of\nret A", "3:1 unknown instruction", "`switch TERM`"},
        {"self() ! A\nret A", "3:1 a message is sent with"},
        {"ret {call helper(A)}", "3:6 a call cannot be part"},
        {"ret ?MODULE", "3:5 no constant", "the module's name"},
        {"else\nret A", "3:1 this `else` has no `if`"},
        {"try\nif A\ncatch\nend\nret A", "4:1 this `if` has no `end`"},
        {"while A\nbreak\nend\nret A", "4:1 unknown instruction", "goto"},
        {"while\nend\nret A", "3:6 expected a term"},
        {"for B of A\ncall helper(B)\nend\nret A", "3:7 expected `in`"},
        {"for B in A\nend\nret B", "5:5 `B` may be read"},
        {"goto @in\nfor _ in A\n@in:\nend\nret A", "4:1 a jump from outside leads into"},
        {"switch A\n1 ->\n2 -> ret A\nend", "4:5 expected a label or a statement", "`-> ok`"},
        {"switch A\n1 -> end\nend", "4:6 expected a label or one statement"},
        {"switch A\n1 -> 2 -> ret A\nend", "4:6 expected a label or one statement"},
        {"switch A\n1 -> finished\nend", "4:6 unknown instruction", "`@finished`"},
        {"switch A\n{B, f()} -> ret B\nend", "4:5 a call cannot be part"},
        {"switch A\n1 -> B = A\nend", "6:1 the code can fall off the end"},
        {"1 -> ret A", "3:1 a clause belongs in"},
        {"ret \"\"\"text\"\"\"", "3:5 nothing may follow these quotes"},
        {"ret \"\"\"\ntext", "3:5 this text is not closed"},
        {"ret f\"\"\"\n  a\n b\n  \"\"\"", "5:1 this line is not indented"},
        {"ret f\"\"\"\n a\n {Other}\n \"\"\"", "5:3 `Other` is read before it is set"},
        {"ret 1e", "3:5 `1e` is not a number"},
        {"ret 1e999", "3:5 `1e999` is out of a float's range"},
        {"receive\nB -> @l\n@l:\nret B", "3:1 this `receive` has no `end`"},
        {"receive\nend", "3:1 this `receive` has no clauses"},
        {"receive\nafter 1 -> @l\n_ -> @l\nend\n@l:\nret A", "4:1 `after` must be the last"},
        {"receive\n{B -> @l\nend\n@l:\nret B", "4:1 this `{` is not closed"},
        {"try\ntail helper(A)\ncatch\nend", "4:1 a tail call cannot be made inside a try"},
        {"goto @in\ntry\n@in:\nret A\ncatch\nend", "3:6 the label `@in` is inside a `try`"},
        {"try\nret A\ncatch\noops -> @l\nend\n@l:\nret A", "6:1 a `catch` clause starts with"},
        {"match A, <<B/binary, 1>>\nret B", "3:12 only the last segment"},
        {"take\nret A", "3:1 `take` needs a message"},
        {"ret ?NOTHING", "3:5 no constant `?NOTHING`"},
        {"ret \"open", "3:5 this quote is not closed"},
    };
    for (const Case& mistake : cases) {
        check(fmt::format(".module m\nfn f(A)\n{}\nend\nfn helper(A)\nret A\nend\n", mistake.body),
              mistake);
    }
}

TEST_CASE("a mistake in the structure of a module") {
    const std::vector<Case> cases{
        {"fn f()\nret 1\nend", "1:1 the module has no name"},
        {".module m\n.export f/1\nfn f()\nret 1\nend", "2:9 `f/1` is exported, but not", "`f/0`"},
        {".module m\nfn f()\nret 1\nend\nfn f()\nret 2\nend", "5:4 the function `f/0` is defined"},
        {".module m\nfn f()\nret 1\nfn g()\nret 2\nend", "2:1 this `fn` has no `end`"},
        {".module m\n.const N = 1\nfn f()\n?N = 2\nret 1\nend",
         "4:1 a constant cannot be assigned"},
        {".module m\nfn f(A) when A > 1\nret A\nend", "2:9 expected the end", "`if`"},
        {".module m\nfn f({A, g()})\nret A\nend", "2:10 a call cannot be part"},
        {"\n#!/bin/joist\n.module m", "2:1 expected `fn` or a directive"},
        {".module m\nfn f(X1, Y1)\nret X1\nend", "2:6 `X1` is a raw register"},
        {".module m\nfn f(A,)\nret A\nend\nfn g()\ntail f(1)\nend", "2:8 expected a parameter"},
        {".module m\nret 1\nret 2", "2:1 expected `fn` or a directive"},
        {".module m\n.exprot f/0", "2:1 unknown directive", "`.export`"},
        {".module m\n.macro a()\n?a()\n.endmacro\nfn f()\n?a()\nend", "3:1 the macro `?a` uses"},
    };
    for (const Case& mistake : cases) check(mistake.body, mistake);
}

TEST_CASE("one run reports all independent mistakes") {
    const Messages messages = diagnose(
        ".module m\n.export g/0\nfn f(A)\nB = mull A, 2\nC = call none(B)\nsend D, C\nend\n");
    std::string lines;
    for (const std::string& message : messages) lines += message[0];
    CHECK(lines == "24567");
}

TEST_CASE("nesting past the limit is refused") {
    constexpr std::size_t depth = 50 * assembler::max_nesting;
    const auto repeated = [](std::string_view text) {
        std::string result;
        for (std::size_t i = 0; i < depth; ++i) result += text;
        return result;
    };
    for (const std::string& body :
         {"ret " + repeated("{") + repeated("}"), "ret " + repeated("is_atom(") + repeated(")"),
          repeated("try\n"), repeated("if true\n"), repeated("switch 1\n_ -> ")}) {
        const Messages messages = diagnose(".module m\nfn f()\n" + body + "\nend\n");
        REQUIRE(messages.size() == 1);
        CHECK(messages[0].find("nest more than") != std::string::npos);
    }
}

}  // namespace
}  // namespace joist
