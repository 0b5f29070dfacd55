// Register allocation keeps the meaning of random programs, and wastes nothing on a plain one.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include "test/support/catch.hpp"
#include "test/support/simulated_vm.hpp"

namespace joist {
namespace {

constexpr std::size_t registers = 6;
constexpr std::int64_t fuel = 20;

// A statement, with what it means: it changes the registers, and says whether it jumps.
struct Step {
    std::size_t kind;
    std::size_t a, b, c;
    std::size_t target;

    std::string text() const {
        const auto forms = std::to_array<std::string_view>({
            "R{0} = R{1}",
            "R{0} = sub R{1}, R{2}",
            "R{0} = call minus(R{1}, R{2})",
            "swap R{0}, R{1}",
            "match {{R{1}, [R{0}]}}, {{R{0}, [R{1}]}}",
            "if R{0} < R{1} goto @{3}",
            "match {{R{1}, R{2}}}, {{R{0}, ^R{1}}} else @{3}",
            "try\nR{0} = R{1}\nR{0} = call only_positive(R{2})\ncatch\nthrow:_ -> @{3}\nend",
            "send self(), {{R{1}}}\nreceive\n{{R{0}}} -> @{3}\nend",
        });
        return fmt::format(fmt::runtime(forms.at(kind)), a, b, c, target);
    }

    bool run(std::array<std::int64_t, registers>& r) const {
        switch (kind) {
        case 0: r[a] = r[b]; return false;
        case 1:
        case 2: r[a] = r[b] - r[c]; return false;
        case 3:
        case 4: std::swap(r[a], r[b]); return false;
        case 5: return r[a] < r[b];
        case 6: r[a] = r[b] == r[c] ? r[b] : r[a]; return r[b] != r[c];
        case 7:
            r[a] = r[b];
            r[a] = r[c] > 0 ? r[c] : r[a];
            return r[c] <= 0;
        default: r[a] = r[b]; return true;
        }
    }
};

constexpr std::string_view helpers = R"(
fn main(_)
    Result = call f(3, -1, 4, 1, -5, 9)
    tail console:print(Result)
end
fn minus(A, B)
    A = sub A, B
    ret A
end
fn only_positive(N)
    if N > 0 goto @yes
    raise throw, no
@yes:
    ret N
end
)";

TEST_CASE("a random program computes what its statements say") {
    std::mt19937 random(1);
    for (int round = 0; round < 300; ++round) {
        std::vector<Step> steps(1 + random() % 14);
        std::string source = fmt::format("fn f(R0, R1, R2, R3, R4, R5)\nFuel = {}\n", fuel);
        for (Step& step : steps) {
            const std::size_t a = random() % registers;
            const std::size_t b = (a + 1 + random() % (registers - 1)) % registers;
            step = {random() % 9, a, b, random() % registers, random() % (steps.size() + 1)};
        }
        const auto is_target = [&](std::size_t i) {
            return std::ranges::any_of(steps, [i](const Step& step) { return step.target == i; });
        };
        for (std::size_t i = 0; i < steps.size(); ++i) {
            if (is_target(i)) {
                source += fmt::format("@{}:\nFuel = sub Fuel, 1\nif Fuel < 0 goto @{}\n", i,
                                      steps.size());
            }
            source += steps[i].text() + "\n";
        }
        const std::size_t x = random() % registers;
        const std::size_t y = random() % registers;
        source += fmt::format("@{}:\nret {{R{}, R{}}}\nend\n", steps.size(), x, y);

        std::array<std::int64_t, registers> values{3, -1, 4, 1, -5, 9};
        std::int64_t left = fuel;
        for (std::size_t at = 0; at < steps.size() && !(is_target(at) && --left < 0);) {
            at = steps[at].run(values) ? steps[at].target : at + 1;
        }
        INFO(source);
        test::SimulatedVm vm(1);
        vm.start(source + std::string(helpers));
        vm.run();
        REQUIRE(vm.output() == fmt::format("{{{},{}}}\n", values[x], values[y]));
    }
}

TEST_CASE("an early return saves nothing, and arguments are made where they are passed") {
    AtomTable atoms;
    const VerifiedImage verified = test::assemble_or_throw(R"(.module m
.line 1
fn size(Tree)
    match Tree, {Left, Right} else @leaf
    A = call size(Left)
    B = call size(Right)
    Sum = add A, B
    ret Sum
@leaf:
    ret 1
end)",
                                                           atoms);
    const std::string text = assembler::disassemble(verified.image());
    CHECK(text.substr(text.find("    test_tuple")) == R"(    test_tuple X0, 2 else @l1
    X1 = field X0, 0
    Y0 = field X0, 1
    X0 = X1
    call size/1
    Y1 = X0
    X0 = Y0
    call size/1
    X0 = add Y1, X0
    ret X0
@l1:
    ret 1
end
)");
}

TEST_CASE("a pattern and an `if` block cost no more than `match` and `goto`") {
    const auto code_of = [](const std::string& body) {
        AtomTable atoms;
        const std::string source = ".module m\n.line 1\nfn f(N)\n" + body + "\nend\n";
        return assembler::disassemble(test::assemble_or_throw(source, atoms).image());
    };
    const std::string calls = "A = call f(1)\nA = add A, N\nret A\n";
    CHECK(code_of("if N < 2\nret N\nend\n" + calls) ==
          code_of("if N < 2 goto @small\n" + calls + "@small:\nret N"));
    CHECK(code_of("{A, [B | _]} = N\nret {N, A, B}") ==
          code_of("match N, {A, [B | _]}\nret {N, A, B}"));
}

}  // namespace
}  // namespace joist
