// Whole VMs in simulation, stepped by hand or from a seed.
#include <set>

#include "test/support/catch.hpp"
#include "test/support/simulated_vm.hpp"

namespace joist {
namespace {

using namespace std::chrono_literals;
using Step = Scheduler::Step;
using test::SimulatedVm;

// Each way to go round for ever must cost reductions, or it would hold its scheduler.
TEST_CASE("every kind of loop is preempted after one slice") {
    const std::string body = GENERATE(
        as<std::string>{}, "tail main(A)", "@l:\ngoto @l", "@l:\nif A == [] goto @l\nret A",
        "@l:\nmatch A, {_, _} else @l\nret A", "@l:\nA = add A, 1 else @l\nret A",
        "F = fun main/1\ntail F(A)", "tail test:main(A)", "tail erlang:apply(test, main, [A])",
        "@l:\ntry_begin @h\nraise throw, A\n@h:\nX0, X1, X2 = caught\ngoto @l");
    INFO(body);
    SimulatedVm vm(1);
    vm.start("fn main(A)\n" + body + "\nend\n");
    for (int slice = 0; slice < 3; ++slice) {
        REQUIRE(vm.scheduler(0).step() == Step::worked);
        CHECK(vm.scheduler(0).last_charge() >= 4000);
        CHECK(vm.scheduler(0).last_charge() < 4010);
    }
}

TEST_CASE("a call and a backward jump each cost one reduction, and nothing else does") {
    SimulatedVm vm(1);
    vm.start(R"(
fn main(_)
    N = 1000
@again:
    call nothing(N)
    N = sub N, 1
    if N > 0 goto @again
    ret ok
end
fn nothing(N)
    if N < 0 goto @other
    ret N
@other:
    ret 0
end
)");
    REQUIRE(vm.scheduler(0).step() == Step::worked);
    CHECK(vm.scheduler(0).last_charge() == 1000 + 999);
}

constexpr const char* two_busy_processes = R"(
fn main(_)
    spawn spin()
    tail spin()
end
fn spin()
    tail spin()
end
)";

TEST_CASE("a lone waiting process wakes one sleeper, the lowest, which steals it") {
    SimulatedVm vm(3);
    vm.start(two_busy_processes);
    for (const std::size_t idle : {2, 1}) {
        REQUIRE(vm.scheduler(idle).step() != Step::worked);
        vm.scheduler(idle).fall_asleep();
    }
    for (int i = 0; i < 5; ++i) REQUIRE(vm.scheduler(0).step() == Step::worked);
    CHECK(vm.simulation.is_woken == std::vector{false, true, false});

    vm.scheduler(1).wake_up();
    for (int i = 0; i < 5; ++i) {
        REQUIRE(vm.scheduler(1).step() == Step::worked);
        REQUIRE(vm.scheduler(0).step() == Step::worked);
    }
    CHECK_FALSE(vm.simulation.is_woken[2]);
}

TEST_CASE("a chain of messages wakes no other scheduler") {
    SimulatedVm vm(2);
    vm.start(R"(
fn main(_)
    Other = spawn echo()
    Me = self
    send Other, Me
    tail echo()
end
fn echo()
    receive
        From -> @answer
    end
@answer:
    Me = self
    send From, Me
    tail echo()
end
)");
    vm.scheduler(1).fall_asleep();
    for (int i = 0; i < 100; ++i) REQUIRE(vm.scheduler(0).step() == Step::worked);
    CHECK_FALSE(vm.simulation.is_woken[1]);
}

TEST_CASE("an hour's timeout passes in virtual time, and a scheduler sleeps until just then") {
    SimulatedVm vm(2);
    vm.start("fn main(_)\nreceive\nafter 1h -> @done\nend\n@done:\nret ok\nend\n");
    CHECK(vm.run(1, StrategyKind::steady).kind == Outcome::Kind::returned);
    CHECK(vm.simulation.now >= World::beginning + 1h);
    CHECK(vm.simulation.now < World::beginning + 1h + 50us);
}

constexpr const char* race = R"(
fn main(_)
    Me = self
    N = 8
@start:
    spawn report(Me, N, 20000)
    N = sub N, 1
    if N > 0 goto @start
@gather:
    receive
        Id -> @print
    end
@print:
    call console:write(Id)
    N = add N, 1
    if N < 8 goto @gather
    ret ok
end
fn report(To, Id, Delay)
    Delay = sub Delay, 1
    if Delay == 0 goto @done
    tail report(To, Id, Delay)
@done:
    send To, Id
    ret ok
end
)";

TEST_CASE("a seed replays its run, in two VMs side by side, and other seeds give other orders") {
    std::set<std::string> orders;
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
        SimulatedVm first(4);
        SimulatedVm second(4);
        first.start(race);
        second.start(race);
        REQUIRE(first.run(seed).kind == Outcome::Kind::returned);
        second.run(seed);
        CHECK(first.output().size() == 8);
        CHECK(first.output() == second.output());
        CHECK(first.simulation.now == second.simulation.now);
        orders.insert(first.output());
    }
    CHECK(orders.size() > 3);
}

TEST_CASE("links, unlinks and exits that cross leave no half of a link") {
    for (std::uint64_t seed = 0; seed < 50; ++seed) {
        SimulatedVm vm(2, {.interpreter = {.slice_reductions = 1 + static_cast<int>(seed % 3)}});
        vm.start(R"(
fn main(_)
    Me = self
    Other = spawn fiddle(Me)
    call erlang:link(Other)
    call erlang:unlink(Other)
    receive
        done -> @compare
    end
@compare:
    call erlang:is_process_alive(Other)
    Theirs = call erlang:process_info(Other, links)
    Mine = call erlang:process_info(Me, links)
    match {Mine, Theirs}, {{links, []}, {links, []}} else @linked
    ret ok
@linked:
    match {Mine, Theirs}, {{links, [^Other]}, {links, [^Me]}}
    ret ok
end
fn fiddle(Other)
    call erlang:link(Other)
    call erlang:unlink(Other)
    call erlang:link(Other)
    send Other, done
    tail timer:sleep(infinity)
end
)");
        INFO("seed " << seed);
        CHECK(vm.run(seed).report.empty());
    }
}

}  // namespace
}  // namespace joist
