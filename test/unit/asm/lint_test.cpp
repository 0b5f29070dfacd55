// Each warning is given once, at its own place and with its fix, and sound code gets none.
#include <fmt/core.h>

#include "test/support/catch.hpp"
#include "tools/load/extension.hpp"
#include "tools/runtime/image_reader.hpp"

namespace joist {
namespace {

// Each as `LINE:COLUMN message | hint`.
std::vector<std::string> warnings_in(const std::string& source) {
    static const ImageReader reader({load::extension()});
    assembler::Environment environment = reader.assembler_environment();
    environment.read_file = [](const auto&) { return "fn offered()\nret ok\nend\n"; };
    AtomTable atoms;
    const assembler::Linted linted = assembler::lint(source, "m.jasm", atoms, environment);
    INFO((linted.assembled.image ? "" : render(linted.assembled.diagnostics.front(), false)));
    REQUIRE(linted.assembled.image);
    std::vector<std::string> warnings;
    for (const assembler::Diagnostic& found : linted.warnings) {
        CHECK(found.severity == assembler::Severity::warning);
        warnings.push_back(fmt::format("{}:{} {} | {}", found.place.line, found.place.column,
                                       found.message, found.suggestion));
    }
    return warnings;
}

// The body starts on line 3.
std::string module_with_body(std::string_view body) {
    return fmt::format(".module m\nfn f(A)\n{}\nend\n.export f/1\n", body);
}

struct ExpectedWarning {
    const char* text;
    const char* start;
    const char* fix;
};

void check_warning(const std::string& source, const ExpectedWarning& expected) {
    INFO(source);
    const std::vector<std::string> warnings = warnings_in(source);
    CAPTURE(warnings);
    REQUIRE(warnings.size() == 1);
    CHECK(warnings[0].starts_with(expected.start));
    CHECK(warnings[0].find(expected.fix, warnings[0].find(" | ")) != std::string::npos);
}

TEST_CASE("a warning about a function's body") {
    const std::vector<ExpectedWarning> cases{
        {"B = add A, 1\nret A", "3:1 the value that `B` gets here is never read", "`_`"},
        {"B = 1\nB = add A, 1\nret B", "3:1 the value that `B`", "delete"},
        {"B = A > 1\nret A", "3:1 the value that `B`", "delete"},
        {"B, C = uncons A\nret B", "3:4 the value that `C`", "`_`"},
        {"ret 1", "2:6 the parameter `A` is never read", "`_A`"},
        {"{B, C} = A\nret B", "3:5 this pattern binds `C`", "`_C`"},
        {"for B in A\nend\nret ok", "3:5 this pattern binds `B`", "`_B`"},
        {"@top:\nret A", "3:1 the label `@top` is never used", "delete"},
        {"ret A\ncall f(1)\nret 2", "4:1 this code cannot be reached", "delete"},
        {"if A\nret 1\nelse\nret 2\nend\nret 3", "8:1 this code cannot", "delete"},
        {"while true\ncall f(A)\nend\nret 3", "6:1 this code cannot", "delete"},
        {"switch A\n_ -> ret A\n2 -> ret 2\nend", "5:1 this code cannot", "delete"},
        {"receive\n{A, B} -> ret B\nend", "4:2 `A` has a value already", "`^A`"},
        {"send A, hi\nreceive\n{reply, A, B} -> ret B\nend", "5:9 `A` has a value", "`^A`"},
        {"send A, hi\nreceive\n{A, B} -> ret {A, B}\nend", "5:2 `A` has a value", "`^A`"},
        {"R = call erlang:make_ref()\nsend A, R\nreceive\n{ok, R} -> ret R\nend",
         "6:6 `R` has a value", "`^R`"},
        {"P = spawn f(A)\nsend P, go\nreceive\n{done, P} -> ret P\nend", "6:8 `P` has a", "`^P`"},
        {"B = 1\n{ok, B} = A\nret B", "4:6 `B` has a value", "`^B`"},
        {"X0 = add A, 1\ncall console:print(X0)\nret X0", "5:5 `X0` is one of the", "`X_0`"},
        {"Y1 = A\ncall f(1)\nret Y1", "5:5 `Y1` is one of the machine's own", "`Y_1`"},
        {"{_, Y0} = A\ncall f(1)\nret Y0", "5:5 `Y0` is one of the machine's own", "`Y_0`"},
    };
    for (const ExpectedWarning& each : cases) check_warning(module_with_body(each.text), each);
}

TEST_CASE("a warning about a module") {
    const std::vector<ExpectedWarning> cases{
        {".module m\nfn f()\ntail f()\nend", "2:4 the function `f/0` is never", "`.export f/0`"},
        {".module m\n.export f/1\nfn f(X0)\ncall f(1)\nret X0\nend", "5:5 `X0` is one", "`X_0`"},
        {".module m\n.export f/1\nfn f({A, B})\nret A\nend", "3:10 the parameter `B`", "`_B`"},
    };
    for (const ExpectedWarning& each : cases) check_warning(each.text, each);
}

TEST_CASE("sound code gets no warning") {
    for (const char* body : {
             "_ = call f(A)\n{_Unused, _} = A\nret ok",
             "{Same, Same} = A\nret ok",
             "<<Size, _:Size/binary>> = A\nret ok",
             "switch A\nB when B > 1 -> ret big\nend",
             "B = A\nret B",
             "match A, B\nret B",
             "B = default\n[B] = A else @done\n@done:\nret B",
             "while is_cons(A)\n[B | A] = A\ncall f(B)\nend\nret ok",
             "send self(), {token, A}\nreceive\n{token, A} -> tail f(A)\nend",
             "while true\nreceive\n{From, B} -> send From, {A, B}\nend\nend",
             "B = 1\ntry\ncall f(A)\nB = 2\ncatch\n_:_ -> ok\nend\nret B",
             "if A\nret 1\nend\nret 2",
             ".const OFF = false\nif ?OFF\ncall f(A)\nend\nret ok",
             "call f(A)\nret X0",
             "X0 = call f(A)\nX0 = call f(X0)\nret X0",
             "Y0 = A\ncall f(1)\nret Y0",
             "X0 = A\ncall f/1\ncall f(X0)\nret X0",
         }) {
        INFO(body);
        CHECK(warnings_in(module_with_body(body)).empty());
    }
    for (const char* source : {
             ".module m\n.include \"library.jasm\"",
             ".module m\n.scenario visit/0\nfn visit()\nret fun g/0\nend\nfn g()\nret ok\nend",
             ".module m\n.export f/0\n.macro m(R)\nR = 1\n@l:\nret 1\nret 2\n.endmacro\n"
             "fn f()\n?m(A)\nend",
         }) {
        INFO(source);
        CHECK(warnings_in(source).empty());
    }
}

}  // namespace
}  // namespace joist
