#include "vm/term/effort.hpp"

#include "test/support/catch.hpp"
#include "vm/ets/catalogue.hpp"

namespace joist {
namespace {

using Reason = effort::Abandoned::Reason;

// Abandons all that it is asked about.
struct Refuser final : effort::AbandonPolicy {
    bool should_offload() override { return true; }
    bool abandons_for_test() override { return true; }
    void request_memory(std::size_t bytes) override {
        throw effort::Abandoned{Reason::out_of_memory, bytes};
    }
};

std::optional<Reason> reason_to_abandon(auto work) {
    return effort::attempt(
        [&]() -> std::optional<Reason> {
            work();
            return std::nullopt;
        },
        [](const effort::Abandoned& why) { return why.reason; });
}

TEST_CASE("work is abandoned only while it is restartable") {
    Refuser refuser;
    CHECK_FALSE(reason_to_abandon(effort::announce));
    const effort::Restartable scope(&refuser);
    CHECK_FALSE(reason_to_abandon([] { effort::expect(long_work - 1); }));
    {
        const effort::Uninterrupted uninterrupted;
        CHECK_FALSE(reason_to_abandon(effort::announce));
    }
    CHECK(reason_to_abandon([] { effort::expect(long_work); }) == Reason::too_long);
    {
        const effort::EveryChance every_chance;
        CHECK(reason_to_abandon([] { effort::Meter().add(); }) == Reason::too_long);
    }
    static_cast<void>(effort::Commit());
    CHECK_FALSE(reason_to_abandon(effort::announce));
}

TEST_CASE("killable work is refused memory, but goes on however long it is") {
    Refuser refuser;
    const effort::Restartable outer(&refuser);
    const effort::Killable scope(refuser);
    CHECK_FALSE(reason_to_abandon(effort::announce));
    CHECK(reason_to_abandon([] { effort::request_memory(large_request_bytes); }) ==
          Reason::out_of_memory);
}

TEST_CASE("a refusal of memory cannot take a table from its owner") {
    Refuser refuser;
    ets::Catalogue catalogue;
    const auto table =
        std::make_shared<ets::Table>(ReferenceId{1}, "ok"_atom, Pid::nobody(), ets::Options{});
    REQUIRE(catalogue.add({table}));
    const effort::Killable scope(refuser);
    CHECK_FALSE(reason_to_abandon([&] {
        catalogue.with_metadata(
            *table, [](ets::Metadata&) { effort::request_memory(large_request_bytes); });
    }));
    CHECK(catalogue.owned_by(Pid::nobody()).size() == 1);
}

}  // namespace
}  // namespace joist
