// The runtime as a program that embeds it uses it.
#include <unistd.h>

#include <array>

#include "test/support/catch.hpp"
#include "tools/runtime/vm.hpp"
#include "tools/text/files.hpp"
#include "vm/native_api/context.hpp"

namespace joist {
namespace {

Result twice(Context& /*context*/, Args args) { return Term::small(2 * args[0].small_value()); }

constexpr Native twice_native{"host:twice(N) -> N", NativeKind::pure, twice, "Doubles a number."};
constexpr std::array host_natives{&twice_native};
constexpr std::array host_modules{BuiltinModule{"answers", R"(.module answers
.export half/0
fn half()
    ret 21
end
)"}};

std::unique_ptr<Program> load_extended_program(bool is_for_simulation) {
    const std::filesystem::path file = std::filesystem::temp_directory_path() /
                                       ("joist-embedding-" + std::to_string(getpid()) + ".jasm");
    write_file(file, R"(.module guest
.export main/1
fn main(_Args)
    Half = call answers:half()
    Whole = call host:twice(Half)
    tail erlang:halt(Whole)
end
)");
    const Extension extension{.name = "host", .natives = host_natives, .modules = host_modules};
    std::unique_ptr<Program> program =
        Program::load({.files = {file}, .extensions = {extension}}, is_for_simulation);
    std::filesystem::remove(file);
    REQUIRE(program != nullptr);
    return program;
}

TEST_CASE("a real VM and a simulated one, side by side, have an extension's natives and modules") {
    const std::unique_ptr<Program> real_program = load_extended_program(false);
    const std::unique_ptr<Program> simulated_program = load_extended_program(true);
    Vm real(*real_program, {.schedulers = 2});
    Vm simulated(*simulated_program, {}, {});
    for (Vm* vm : {&real, &simulated}) {
        vm->start();
        CHECK(vm->run().kind == Outcome::Kind::halted);
        CHECK(vm->report_outcome() == 42);
    }
}

TEST_CASE("the manual shows the embedding sample as it is") {
    const std::string sample = read_file(JOIST_SOURCE_DIR "/samples/embed/embed.cpp");
    const std::string page = read_file(JOIST_SOURCE_DIR "/docs/embedding.md");
    CHECK(page.find(sample.substr(sample.find("#include"))) != std::string::npos);
}

}  // namespace
}  // namespace joist
