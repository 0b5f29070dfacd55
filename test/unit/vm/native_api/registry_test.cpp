#include "vm/native_api/registry.hpp"

#include <array>

#include "test/support/catch.hpp"
#include "vm/native_api/default_argument.hpp"

namespace joist {
namespace {

TEST_CASE("a signature gives the module, the name and the arity") {
    constexpr Signature part = Signature::parse("binary:part(Binary, {Start, Length}) -> A | B");
    STATIC_REQUIRE(part.module == "binary");
    STATIC_REQUIRE(part.name == "part");
    STATIC_REQUIRE(part.arity == 2);
    STATIC_REQUIRE(part.call == "binary:part(Binary, {Start, Length})");
    STATIC_REQUIRE(part.result == "A | B");
    STATIC_REQUIRE(Signature::parse("erlang:'=:='(A, B) -> Boolean").name == "=:=");
    STATIC_REQUIRE(Signature::parse("erlang:self() -> Pid").arity == 0);
}

TEST_CASE("a malformed signature is refused") {
    for (const char* text :
         {"", "self() -> Pid", ":self() -> Pid", "erlang:() -> Pid", "erlang:self/0",
          "erlang:self()", "erlang:self() -> ", "m:f({A, B) -> ok"}) {
        INFO(text);
        CHECK_THROWS_AS(Signature::parse(text), std::invalid_argument);
    }
}

TEST_CASE("a registry finds the natives of its groups and its extensions") {
    constexpr NativeBody body = natives::first_argument;
    static constexpr auto first = std::to_array<Native>(
        {{"m:z(A) -> A", NativeKind::pure, body, ""}, {"m:a(A) -> A", NativeKind::pure, body, ""}});
    static constexpr auto second =
        std::to_array<Native>({{"m:a(A, B) -> A", NativeKind::pure, body, ""}});
    NativeRegistry original({NativeGroup{"", first}});
    original.add({NativeGroup{"", second}});
    CHECK((original.built_in() == std::vector{&first[1], second.data(), first.data()}));

    const Native extension(Signature{"m", "b", 1}, body, nullptr);
    NativeRegistry copy = original;
    copy.add_local(extension);
    CHECK(copy.find("m", "a", 2) == second.data());
    CHECK(copy.find("m", "a", 3) == nullptr);
    CHECK(copy.find("m", "b", 1) == &extension);
    CHECK(copy.find_built_in("m", "b", 1) == nullptr);
    CHECK(original.find("m", "b", 1) == nullptr);
}

}  // namespace
}  // namespace joist
