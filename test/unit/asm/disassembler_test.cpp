// The programs under test/programs are also disassembled and assembled again. These are the
// constants that are hard to write.
#include <fmt/core.h>

#include "loader/jbc.hpp"
#include "test/support/catch.hpp"
#include "test/support/simulated_vm.hpp"

namespace joist {
namespace {

// Gives the size of the disassembly.
std::size_t check_round_trip(const std::string& source) {
    AtomTable atoms;
    const std::string bytes = jbc::write(test::assemble_or_throw(source, atoms).image());
    const std::string text = assembler::disassemble(jbc::read(bytes, atoms));
    CHECK((jbc::write(test::assemble_or_throw(text, atoms).image()) == bytes));
    return text.size();
}

// Each of `count` constants is made from the one before.
std::string chain(std::string_view form, int count) {
    std::string source = ".module m\n.const C0 = leaf\n";
    for (int i = 1; i <= count; ++i) {
        source += fmt::format(".const C{} = ", i);
        source += fmt::format(fmt::runtime(form), fmt::format("?C{}", i - 1)) + "\n";
    }
    return source + fmt::format("fn f()\nret ?C{}\nend\n", count);
}

TEST_CASE("constants that read like something else") {
    for (const char* constant : {"'add'",
                                 "'call'",
                                 "'spawn'",
                                 "'self'",
                                 "'else'",
                                 "'fun'",
                                 "ret",
                                 "with",
                                 "''",
                                 "-0.0",
                                 "'a\\'b\\n'",
                                 "\"\\x{202E}\"",
                                 "<<255, 0>>",
                                 "<<1:1>>",
                                 "[$a, $\" | b]",
                                 "c\"a\\\\\"",
                                 "#{1 => a, 1.0 => b}",
                                 "fun lists:reverse/1",
                                 "-100000000000000000000",
                                 "tuple ()"}) {
        INFO(constant);
        check_round_trip(fmt::format(".module 'm x'\nfn 'F'/0\nX0 = {}\nret X0\nend\n", constant));
    }
}

TEST_CASE("deep, long and shared constants") {
    check_round_trip(chain("{{{}}}", 5000));
    check_round_trip(chain("[1 | {}]", 5000));
    check_round_trip(chain("#{{k => [{}]}}", 500));
    CHECK(check_round_trip(chain("{{{0}, {0}}}", 22)) < 5000);
}

}  // namespace
}  // namespace joist
