#include "loader/verifier.hpp"

#include <fmt/core.h>

#include <bitset>
#include <random>
#include <set>
#include <tuple>

#include "test/support/catch.hpp"
#include "test/support/sketch.hpp"
#include "vm/term/identity.hpp"

namespace joist::test {
namespace {

using isa::Operand;

struct Rule {
    const char* code;  // of f/1
    const char* objections;
};

void check_rules(std::initializer_list<Rule> rules) {
    AtomTable atoms;
    for (const Rule& rule : rules) {
        INFO(rule.code);
        Image image = sketch_image(atoms, rule.code);
        CHECK(objections(image) == rule.objections);
    }
}

FunctionFacts facts_of(std::string_view code, std::uint32_t arity = 1) {
    AtomTable atoms;
    Image image = sketch_image(atoms, code, arity);
    return std::get<VerifiedImage>(verify(image)).facts(0);
}

// One word for each instruction.
template <typename Show>
std::string column(const FunctionFacts& facts, Show show) {
    std::string text;
    for (std::size_t i = 0; i < facts.instructions.size(); ++i) {
        text += fmt::format("{}{}", i == 0 ? "" : " ", show(i));
    }
    return text;
}

TEST_CASE("the verifier checks a module's tables") {
    struct Damage {
        void (*apply)(Image&);
        const char* objections;
    };
    const std::initializer_list<Damage> cases = {
        {[](Image&) {}, ""},
        {[](Image& m) { m.name = Term::small(1); }, "the module's name is not an atom"},
        {[](Image& m) { m.literals.reset(); }, "the module has no literal pool"},
        {[](Image& m) { m.files.clear(); }, "the module names no source file"},
        {[](Image& m) { m.files[0] = "\xff"; }, "the name of source file 0 is not UTF-8"},
        {[](Image& m) { m.functions[1].name = Term::nil(); }, "the function's name is not an atom"},
        {[](Image& m) { m.functions[1].arity = 255; }, ""},
        {[](Image& m) { m.functions[1].arity = 256; }, "the arity is 256; the limit is 255"},
        {[](Image& m) { m.functions[1].name = m.functions[0].name; }, ""},
        {[](Image& m) { m.functions.push_back(m.functions[0]); }, "the function is defined twice"},
        {[](Image& m) { m.functions[1].code.clear(); }, "the function has no code"},
        {[](Image& m) { m.imports[0].name = Term::nil(); },
         "the module or name of import 0 is not an atom"},
        {[](Image& m) { m.imports[0].arity = ~0U; },
         "import 0 has an arity of 4294967295; the limit is 255"},
        {[](Image& m) { m.exports.push_back(0); }, "the function is exported twice"},
        {[](Image& m) { m.exports[0] = 2; }, "function 2 is exported, but does not exist"},
        {[](Image& m) { m.functions[0].code[0].location.file = 1; },
         "0: source file 1 does not exist"},
        {[](Image& m) { m.functions[0].code[0].opcode = isa::Opcode{0}; }, "0: unknown opcode 0"},
        {[](Image& m) { m.functions[0].code[0].opcode = isa::Opcode{255}; },
         "0: unknown opcode 255"},
    };
    AtomTable atoms;
    for (const Damage& damage : cases) {
        Image image = sketch_image(atoms, "tail_import i0");
        damage.apply(image);
        CHECK(objections(image) == damage.objections);
    }
}

TEST_CASE("the verifier checks operands") {
    check_rules({
        {"ret", "0: `ret` cannot have 0 operands"},
        {"ret 1 2", "0: `ret` cannot have 2 operands"},
        {"switch_value x0 @0 1", "0: `switch_value` cannot have 3 operands"},
        {"move 1 x0; ret 1", "0: operand 1 of `move` must be a register"},
        {"swap x0 1; ret 1", "0: operand 2 of `swap` must be a register"},
        {"move x2047 1; move y4095 x2047; ret y4095", ""},
        {"ret x2048", "0: operand 1 of `ret` must be a register that exists"},
        {"ret y4096", "0: operand 1 of `ret` must be a register that exists"},
        {"ret #1", "0: operand 1 of `ret` must be a register or a constant value"},
        {"switch_value x0 @0 x0 @0", "0: operand 3 of `switch_value` must be a constant value"},
        {"jump @1", "0: operand 1 of `jump` must be a label in this function"},
        {"jump @4294967296", "0: operand 1 of `jump` must be a label in this function"},
        {"neg x0 x0 @2; ret 1", "0: operand 3 of `neg` must be a label in this function"},
        {"peek x0 _; ret 1", "0: operand 2 of `peek` must be a label in this function"},
        {"field x0 x0 #16777215 _; ret 1", ""},
        {"field x0 x0 #16777216 _; ret 1",
         "0: operand 3 of `field` must be a number no greater than the largest tuple size"},
        {"bits_test x0 #8 #0 @1; ret 1", ""},
        {"if_type #15 x0 @1; ret 1", ""},
        {"if_type #16 x0 @1; ret 1", "0: operand 1 of `if_type` must be a type test"},
        {"bits_skip x0 8 #64 @1; ret 1", ""},
        {"bits_skip x0 8 #0 @1; ret 1", "0: operand 3 of `bits_skip` must be a segment layout"},
        {"tail f2", "0: operand 1 of `tail` must be a function of this module"},
        {"tail i0", "0: operand 1 of `tail` must be a function of this module"},
        {"tail_import i3", "0: operand 1 of `tail_import` must be an import of this module"},
        {"tail_fun x0 #256", "0: a call passes 256 arguments; the limit is 255"},
        {"tail_named x0 x0 #256", "0: a call passes 256 arguments; the limit is 255"},
        {"uncons x1 y1 x0 _; ret 1", ""},
        {"uncons x1 x1 x0 _; ret 1", "0: destinations 1 and 2 are the same register"},
        {"ret 1; caught y0 x0 y0", "1: destinations 1 and 3 are the same register"},
        {"closure x0 f1 1 2; ret 1", ""},
        {"closure x0 f1 1 2 3; ret 1", "0: a closure captures 3 values for a function of arity 2"},
        {"start x0 f1 1 2; ret 1", ""},
        {"start x0 f1 1; ret 1", "0: `start` passes 1 arguments to a function of arity 2"},
        {"start_link x0 f0 1 2; ret 1",
         "0: `start_link` passes 2 arguments to a function of arity 1"},
        {"guard x0 i1 _ x0; ret x0", ""},
        {"guard x0 i1 _; ret x0", "0: `guard` passes 0 arguments to erlang:abs/1"},
        {"guard x0 i0 _ x0; ret x0", "0: other:h/1 is not a guard native"},
        {"guard x0 i2 _ x0; ret x0", "0: erlang:throw/1 is not a guard native"},
    });
}

TEST_CASE("a constant must be a value that outlives every process") {
    AtomTable atoms;
    LiteralPool pool;
    const auto passes = [&](Term term) {
        Image image = sketch_image(atoms, "ret 1");
        image.functions[0].code[0].operands[0] = Operand::constant(term);
        return objections(image).empty();
    };
    const Term loose = pool.arena().tuple({});
    const Term reference = pool.seal(make_reference(pool.arena(), ReferenceId{1}));
    for (const Term term : {Term::pid(1), Term::port(1), Term::none(), Term::header(Box::tuple, 0),
                            Term::from_bits(0xff), loose, reference}) {
        CHECK_FALSE(passes(term));
    }
    for (const Term term : {Term::nil(), "ok"_atom, pool.seal(loose)}) CHECK(passes(term));
}

TEST_CASE("the verifier checks control flow and handlers") {
    check_rules({
        {"move x0 1", "0: the code runs off the end of the function"},
        {"ret 1; try_end; take; move x0 y9", ""},
        {"try_begin @4; call f0; try_end; ret x0; caught x0 x1 x2; tail f1", ""},
        {"try_begin @2; ret 1; caught x0 x1 x2", ""},
        {"try_begin @2; raise 1 2; caught x0 x1 x2",
         "2: the code runs off the end of the function"},
        {"try_begin @3; neg x0 x0 @2; ret 1; caught x0 x1 x2", ""},
        {"try_begin @2; tail f0; caught x0 x1 x2; ret 1",
         "1: a tail call cannot be made inside a try"},
        {"try_begin @1; raise 1 2", "0: the label of `try_begin` must lead to a `caught`"},
        {"try_end; ret 1", "0: `try_end` has no `try_begin`"},
        {"try_begin @2; raise 1 2; caught x0 x1 x2; try_end; ret 1",
         "3: `try_end` has no `try_begin`"},
        {"caught x0 x1 x2; ret 1", "0: a function cannot begin with `caught`"},
        {"jump @1; caught x0 x1 x2; ret 1",
         "0: this leads to a `caught`, which only an exception may reach"},
        {"try_begin @1; caught x0 x1 x2; ret 1",
         "0: this leads to a `caught`, which only an exception may reach"},
        {"if_lt x0 1 @2; try_begin @3; ret 1; caught x0 x1 x2; ret 1",
         "2: the paths that meet here are not inside the same tries"},
        {"try_begin @2; jump @0; caught x0 x1 x2; ret 1",
         "0: the paths that meet here are not inside the same tries"},
        {"try_begin @3; try_begin @3; raise 1 2; caught x0 x1 x2; ret 1",
         "3: the paths that meet here are not inside the same tries"},
        {"try_begin @5; call f0; try_end; try_begin @5; raise 1 2; caught x0 x1 x2; ret 1", ""},
    });
}

TEST_CASE("the verifier checks receives") {
    check_rules({
        {"peek x1 @5; if_same x1 x0 @3; pass @0; take; ret x1; wait @0", ""},
        {"peek x1 @3; take; ret x1; wait_for x0 @0; tail f0", ""},
        {"wait @0", ""},
        {"wait_for x0 @0; ret 1", ""},
        {"wait @1; wait_for x0 @2; jump @0", ""},
        {"peek x0 @3; call f0; raise 1 2; wait @0", ""},
        {"try_begin @4; peek x0 @3; raise 1 2; wait @1; caught x0 x1 x2; ret 1", ""},
        {"take; ret 1", "0: `take` needs a message from `peek` on every path"},
        {"pass @1; raise 1 2", "0: `pass` needs a message from `peek` on every path"},
        {"peek x0 @1; take; ret 1", "1: `take` needs a message from `peek` on every path"},
        {"peek x0 @2; jump @0; wait @0",
         "0: `peek` may follow another `peek` with no `take`, `pass` or wait between them"},
        {"peek x0 @0; take; ret 1",
         "0: `peek` may follow another `peek` with no `take`, `pass` or wait between them"},
        {"peek x0 @1; wait @0", "1: `wait` may be reached before `peek` has run out of messages"},
        {"peek x0 @2; pass @2; wait @0",
         "2: `wait` may be reached before `peek` has run out of messages"},
        {"peek x0 @2; ret x0; wait @0", "1: `ret` may be reached inside a receive"},
        {"peek x0 @3; take; ret x0; tail f0", "3: `tail` may be reached inside a receive"},
        {"wait @1; ret 1", "1: `ret` may be reached inside a receive"},
        {"wait @1; try_begin @3; raise 1 2; caught x0 x1 x2; ret 1",
         "1: `try_begin` may be reached inside a receive"},
    });
}

TEST_CASE("the verifier checks that registers are set before they are read") {
    check_rules({
        {"ret x1", "0: X1 may be read before it is set"},
        {"swap x0 y0; ret 1", "0: Y0 may be read before it is set"},
        {"cons x1 x1 x1; ret x1", "0: X1 may be read before it is set"},
        {"cons x0 x70 y70; ret y70",
         "0: X70 may be read before it is set\n0: Y70 may be read before it is set\n"
         "1: Y70 may be read before it is set"},
        {"if_lt x0 1 @2; move y0 1; ret y0", "2: Y0 may be read before it is set"},
        {"neg x1 x0 @2; ret x1; ret x1", "2: X1 may be read before it is set"},
        {"neg x0 x0 @1; ret x0", ""},
        {"tail f1", "0: X1 may be read before it is set"},
        {"tail_fun x0 #2", "0: X1 may be read before it is set"},
        {"move y0 x0; call f0; cons x0 x0 y0; ret x0", ""},
        {"move x99 x0; call f0; ret x99", "2: X99 may be read before it is set"},
        {"move x1 x0; guard x0 i1 _ x0; ret x1", ""},
        {"move x1 1; if_lt x1 1 @4; call f0; jump @1; ret 1", "1: X1 may be read before it is set"},
        {"try_begin @2; raise 1 2; caught y0 y1 y2; no_clause",
         "3: X0 may be read before it is set"},
        {"try_begin @3; neg y0 x0 _; ret y0; caught x0 x1 x2; ret y0",
         "4: Y0 may be read before it is set"},
        {"try_begin @4; move y0 1; neg y0 x0 _; ret y0; caught x0 x1 x2; ret y0", ""},
        {"try_end; move x0 x1",
         "0: `try_end` has no `try_begin`\n1: the code runs off the end of the function\n"
         "1: X1 may be read before it is set"},
    });
}

TEST_CASE("the verifier gives its facts") {
    const FunctionFacts facts = facts_of(
        "move y1 x0; try_begin @7; try_begin @5; call f0; ret x0;"
        "caught x0 x1 x2; raise x0 x1; caught x0 x1 x2; ret y1; ret y0");
    CHECK(facts.x_count == 3);
    CHECK(facts.y_count == 2);
    const auto& at = facts.instructions;
    CHECK(column(facts, [&](auto i) { return int{at[i].reachable}; }) == "1 1 1 1 1 1 1 1 1 0");
    CHECK(column(facts, [&](auto i) { return at[i].handler.value_or(0); }) ==
          "0 0 7 5 5 7 7 0 0 0");
    CHECK(column(facts, [&](auto i) { return facts.live_x(i)[0]; }) == "1 1 1 1 1 0 3 0 0 0");
    CHECK(column(facts, [&](auto i) { return facts.live_y(i)[0]; }) == "0 2 2 2 0 2 2 2 2 0");

    const FunctionFacts loop = facts_of("self x1; peek x1 @4; take; ret x1; wait_for x0 @1; ret 1");
    CHECK(column(loop, [&](auto i) { return int{loop.instructions[i].in_receive}; }) ==
          "0 1 1 0 1 0");

    CHECK(facts_of("ret 1", 0).x_count == 1);
    CHECK(facts_of("ret 1", 7).x_count == 7);
    CHECK(facts_of("ret 1; tail_fun 1 #9").x_count == 9);
    const FunctionFacts wide = facts_of("no_clause", 65);
    CHECK(wide.live_words == std::vector<std::uint64_t>{~std::uint64_t{0}, 1});
}

TEST_CASE("an error is described with its place, and leaves the image as it was") {
    AtomTable atoms;
    Image image = sketch_image(atoms, "self x0; ret y0");
    image.exports.push_back(9);
    const auto errors = std::get<std::vector<VerifyError>>(verify(image));
    REQUIRE(errors.size() == 2);
    CHECK(describe(image, errors[0]) == "function 9 is exported, but does not exist");
    CHECK(describe(image, errors[1]) ==
          "m.jasm:2: in m:f/1, instruction 1: Y0 may be read before it is set");
}

// Slot i is read by rung i, and each rung leads to the one before it as well as the next.
std::string ladder(std::size_t slots, std::size_t rungs) {
    std::string code;
    for (std::size_t i = 0; i < slots; ++i) code += fmt::format("move y{} 1;", i);
    for (std::size_t i = 0; i < rungs; ++i) {
        code += fmt::format("if_lt y{} 1 @{};", i % slots, slots + i - (i == 0 ? 0 : 1));
    }
    return code + "ret 1";
}

TEST_CASE("the verifier keeps to its limits") {
    AtomTable atoms;
    Image image = sketch_image(atoms, ladder(max_liveness_rounds - 2, 2000));
    CHECK(objections(image).empty());

    image = sketch_image(atoms, ladder(2000, 2000));
    CHECK(objections(image) ==
          "the function's loops are too tangled to follow its registers in 128 rounds");

    image = sketch_image(atoms, "move y4095 1; move x2047 1");
    image.functions[0].code.resize(max_liveness_words / 96 + 1, sketch_code("no_clause")[0]);
    CHECK(objections(image) ==
          "the module is too large: its sets of live registers pass 16777216 words");

    image.functions[0].code.resize(max_function_instructions + 1);
    CHECK(objections(image) == "the function has 4194305 instructions; the limit is 4194304");

    image = sketch_image(atoms, "ret 1");
    image.exports.assign(max_verify_errors + 5, 9);
    CHECK(objections(image).ends_with("does not exist\n5 more errors"));
}

// Runs a function along every path, with no analysis, noting which registers each path has set.
class Explorer {
public:
    static constexpr std::size_t first_y = 8;
    using Registers = std::bitset<2 * first_y>;

    explicit Explorer(const std::vector<Image::Instruction>& code)
        : always_set(code.size(), Registers().set()), handlers(code.size()), code_(code) {
        go({0, 1, {}});
        while (!pending_.empty()) {
            const State state = pending_.back();
            pending_.pop_back();
            step(state);
        }
    }

    std::set<std::pair<std::size_t, std::size_t>> unset_reads;  // instruction and register
    std::vector<Registers> always_set;
    std::vector<std::set<std::optional<std::uint32_t>>> handlers;

private:
    using State = std::tuple<std::size_t, unsigned long, std::vector<std::uint32_t>>;

    void go(const State& state) {
        if (seen_.insert(state).second) pending_.push_back(state);
    }

    void step(const State& state) {
        auto [at, before, tries] = state;
        always_set[at] &= before;
        handlers[at].insert(tries.empty() ? std::nullopt : std::optional(tries.back()));
        const isa::InstructionInfo& info = isa::info(code_[at].opcode);
        const Registers only_y = before >> first_y << first_y;
        Registers reads = info.has(isa::calls) ? 1 : 0;
        Registers after = info.has(isa::calls) ? only_y | reads : Registers(before);
        bool raises = info.has(isa::raises);
        for (std::size_t i = 0; i < code_[at].operands.size(); ++i) {
            const Operand operand = code_[at].operands[i];
            if (operand.is_register()) {
                (info.role(i) == isa::Role::destination ? after : reads)
                    .set(operand.value + (operand.kind == Operand::Kind::y ? first_y : 0));
            } else if (info.opcode == isa::Opcode::try_begin) {
                tries.push_back(static_cast<std::uint32_t>(operand.value));
            } else if (operand.kind == Operand::Kind::label) {
                go({operand.value, before, tries});
                raises = false;
            }
        }
        for (std::size_t bit = 0; bit < reads.size(); ++bit) {
            if (reads[bit] && !Registers(before)[bit]) unset_reads.emplace(at, bit);
        }
        if (raises && !tries.empty()) {
            go({tries.back(), only_y.to_ulong(), {tries.begin(), tries.end() - 1}});
        }
        if (info.opcode == isa::Opcode::try_end) tries.pop_back();
        if (!info.has(isa::ends_flow)) go({at + 1, after.to_ulong(), tries});
    }

    const std::vector<Image::Instruction>& code_;
    std::set<State> seen_;
    std::vector<State> pending_;
};

// In a form, R stands for any register and L for any label.
std::string random_code(std::mt19937& random) {
    const std::array forms{"move R 1",  "move R R",    "neg R R _",   "neg R R L",
                           "call f0",   "if_lt R 1 L", "jump L",      "ret R",
                           "raise R 1", "try_end",     "try_begin @7"};
    const std::array registers{"x0", "x0", "x1", "y0", "y1"};
    std::string code;
    for (std::size_t i = 0; i < 9; ++i) {
        std::string_view form = forms[random() % forms.size()];
        if (i == 1 && random() % 2 == 0) form = forms.back();
        if (i == 6) form = "ret R";
        if (i == 7) form = "caught x1 x2 y2";
        for (const char c : form) {
            if (c == 'R') {
                code += registers[random() % registers.size()];
            } else {
                code += c == 'L' ? fmt::format("@{}", random() % 10) : std::string(1, c);
            }
        }
        code += ';';
    }
    return code + "ret x0";
}

void compare_facts(const FunctionFacts& facts, const Explorer& paths) {
    for (std::size_t i = 0; i < facts.instructions.size(); ++i) {
        REQUIRE(facts.instructions[i].reachable == !paths.handlers[i].empty());
        if (!facts.instructions[i].reachable) continue;
        REQUIRE(paths.handlers[i] == std::set{facts.instructions[i].handler});
        const Explorer::Registers live = facts.live_x(i)[0] | facts.live_y(i)[0]
                                                                  << Explorer::first_y;
        REQUIRE((live & ~paths.always_set[i]).none());
    }
}

TEST_CASE("the verifier agrees with running every path of random functions") {
    AtomTable atoms;
    std::mt19937 random(1);
    int passed = 0;
    int refused = 0;
    for (int round = 0; round < 4000; ++round) {
        const std::string code = random_code(random);
        INFO(code);
        Image image = sketch_image(atoms, code);
        const std::string found = objections(image);
        // The explorer needs sound control flow.
        if (found.find("try") != std::string::npos || found.find("tries") != std::string::npos ||
            found.find("caught") != std::string::npos) {
            continue;
        }
        const auto instructions = sketch_code(code);
        const Explorer paths(instructions);
        std::string expected;
        for (const auto& [at, bit] : paths.unset_reads) {
            expected +=
                fmt::format("{}{}: {}{} may be read before it is set", expected.empty() ? "" : "\n",
                            at, bit < Explorer::first_y ? 'X' : 'Y', bit % Explorer::first_y);
        }
        REQUIRE(found == expected);
        if (found.empty()) compare_facts(facts_of(code), paths);
        ++(found.empty() ? passed : refused);
    }
    CHECK(passed > 400);
    CHECK(refused > 400);
}

}  // namespace
}  // namespace joist::test
