// Outlines, and linking their functions one at a time.
#include <future>

#include "asm/outliner.hpp"
#include "loader/beam.hpp"
#include "loader/jbc.hpp"
#include "test/support/catch.hpp"
#include "test/support/simulated_vm.hpp"
#include "tools/standard_library/standard_library.hpp"

namespace joist {
namespace {

std::unique_ptr<Outline> outline_of(std::string_view source, AtomTable& atoms) {
    static const ImageReader reader;
    return assembler::outline(source, "test.jasm", atoms, reader.assembler_environment().natives);
}

VerifiedOutline verified_outline(std::unique_ptr<Outline> outline) {
    return std::get<VerifiedOutline>(verify(outline));
}

TEST_CASE("each of Joist's own modules is the same whether it is assembled whole or in parts") {
    const ImageReader reader;
    const auto anything = [](Term, Term, std::uint32_t) { return true; };
    for (const std::span<const BuiltinModule> modules :
         {builtin_modules(), library_supplements()}) {
        for (const BuiltinModule& module : modules) {
            INFO(module.name);
            AtomTable atoms;
            VerifiedOutline forwards = verified_outline(outline_of(module.source, atoms));
            VerifiedOutline backwards = verified_outline(outline_of(module.source, atoms));
            const auto count = static_cast<std::uint32_t>(forwards.image().functions.size());
            for (std::uint32_t i = 0; i < count; ++i) {
                forwards.define_and_verify(i);
                backwards.define_and_verify(count - 1 - i);
            }
            const std::optional<ImageFile> whole =
                reader.from_source("test.jasm", module.source, atoms, anything);
            REQUIRE(whole.has_value());
            CHECK((jbc::write(forwards.image()) == jbc::write(whole->verified.image())));
        }
    }
}

TEST_CASE("a stripped .beam file holds the same module") {
    AtomTable atoms;
    const auto as_bytecode = [&atoms](std::string_view bytes) {
        return jbc::write(beam::read(bytes, atoms, standard_natives()));
    };
    const std::string_view plain = carried_module("queue").value();
    const std::string stripped = beam::stripped(plain);
    CHECK(stripped.size() < plain.size());
    CHECK((as_bytecode(stripped) == as_bytecode(plain)));
}

// Its first function is long, and is not defined until the test says so.
struct GatedOutline final : Outline {
    Image& image() override { return inner->image(); }
    void define(std::uint32_t function) override {
        defined.push_back(function);
        if (function == 0) {
            has_begun.set_value();
            may_end.get_future().wait();
        }
        inner->define(function);
    }
    bool is_long(std::uint32_t function) const override { return function == 0; }
    std::size_t bytes() const override { return 0; }

    std::unique_ptr<Outline> inner;
    std::vector<std::uint32_t> defined;
    std::promise<void> has_begun;
    std::promise<void> may_end;
};

TEST_CASE("a caller without patience neither links a long function nor waits for one") {
    using enum DeferredCode::Outcome;
    using enum DeferredCode::Patience;
    AtomTable atoms;
    CodeTable code(interpreter_stubs(), std::make_shared<NativeRegistry>(standard_natives()));
    auto owned = std::make_unique<GatedOutline>();
    GatedOutline& gated = *owned;
    gated.inner = outline_of(
        ".module m\n.export slow/0\nfn slow()\nret 1\nend\nfn quick()\ntail slow()\nend\n"
        "fn other()\nret 2\nend\n",
        atoms);
    const Module& module = *code.add(link_deferred(verified_outline(std::move(owned)), code, {}));
    const auto attempt = [&module](std::size_t index, DeferredCode::Patience patience) {
        return module.deferred->link(module.functions[index], patience);
    };
    const Word* const stub = module.functions[0].entry;
    const auto target_of_quick = [&module] {
        return std::bit_cast<const Word*>(module.functions[1].entry.load()[1]);
    };
    CHECK(attempt(0, brief) == too_long);
    CHECK(attempt(1, brief) == linked);
    CHECK(target_of_quick() == stub);

    auto slow = std::async(std::launch::async, attempt, 0, unlimited);
    gated.has_begun.get_future().wait();
    CHECK(attempt(2, brief) == too_long);
    CHECK(attempt(1, brief) == linked);
    gated.may_end.set_value();
    CHECK(attempt(0, unlimited) == linked);
    CHECK(slow.get() == linked);

    const Word* const entry = module.functions[0].entry;
    CHECK(entry != stub);
    CHECK(target_of_quick() == entry);
    CHECK(code.find(module.name, module.functions[0].name, 0)->entry == entry);
    CHECK(module.functions[0].lambda->entry == entry);
    CHECK((gated.defined == std::vector<std::uint32_t>{1, 0}));
}

}  // namespace
}  // namespace joist
