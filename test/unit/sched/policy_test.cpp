// Stealing, migration and priorities, with the schedulers stepped by hand.

#include "test/support/catch.hpp"
#include "test/support/simulated_vm.hpp"
#include "vm/signals/spawn.hpp"

namespace joist {
namespace {

using namespace std::chrono_literals;
using Step = Scheduler::Step;
using Lengths = std::vector<std::size_t>;

class Stage : public test::SimulatedVm {
public:
    explicit Stage(std::size_t schedulers, RuntimeOptions options = {})
        : SimulatedVm(schedulers, traced(std::move(options))) {
        start(
            ".export spin/0\nfn main(_)\ntail timer:sleep(infinity)\nend\nfn spin()\ntail "
            "spin()\nend\n");
        scheduler(0).step();
    }

    // Busy processes, straight in a scheduler's queue.
    std::vector<Process*> add(std::size_t index, std::size_t count,
                              Priority priority = Priority::normal) {
        const Export& spin = *runtime.code().find(atoms.intern("test"), atoms.intern("spin"), 0);
        std::vector<Process*> added;
        TaskList tasks;
        while (added.size() < count) {
            Process& process =
                *added.emplace_back(prepare_process(scheduler(index), spin.entry, {}));
            process.priority = priority;
            process.set_state(ProcessState::runnable);
            tasks.push(process);
        }
        runtime.run_queue(index).push(tasks);
        return added;
    }

    void step(std::size_t index, std::size_t times = 1) {
        for (; times > 0; --times) scheduler(index).step();
    }

    // Makes a plan from what has happened in a period that ends now.
    void plan() {
        simulation.now += 1ms;
        REQUIRE(runtime.balancer().check(runtime.balancer().version(), simulation.now));
    }

    void seem_busy(std::size_t index) {
        runtime.activity(index).busy.set_busy(true, simulation.now);
        runtime.activity(index).runs[index_of(Priority::normal)].add();
    }

    Lengths lengths() {
        Lengths all;
        for (const SchedulerStatistics& statistics : runtime.scheduler_statistics())
            all.push_back(statistics.queue_length);
        return all;
    }

private:
    static RuntimeOptions traced(RuntimeOptions options) {
        options.trace_events = 1000;
        return options;
    }
};

TEST_CASE("a busy normal process gets eight slices to a low one's one, under each policy") {
    Stage vm(
        1, {.policy = GENERATE(PolicyKind::per_scheduler, PolicyKind::shared, PolicyKind::single)});
    const Process& low = *vm.add(0, 1, Priority::low)[0];
    vm.step(0);
    CHECK(low.reductions == 4000);
    const Process& normal = *vm.add(0, 1)[0];
    vm.step(0, 90);
    CHECK(normal.reductions == 80 * 4000);
    CHECK(low.reductions == 11 * 4000);

    const Process& high = *vm.add(0, 1, Priority::high)[0];
    vm.step(0, 20);
    CHECK(high.reductions == 20 * 4000);
}

TEST_CASE("a thief tries inactive schedulers first, then the active ones from the next up") {
    Stage vm(5, {.online = 4});
    for (const std::size_t victim : {0, 2, 3, 4}) {
        vm.runtime.run_queue(victim).push([&] {
            const Export& main = *vm.runtime.code().find(vm.atoms.intern("test"), "main"_atom, 1);
            TaskList one;
            Process& process =
                *prepare_process(vm.scheduler(victim), main.entry, std::array{Term::nil()});
            process.set_state(ProcessState::runnable);
            one.push(process);
            return one;
        }());
    }
    vm.step(1, 4);
    Lengths victims;
    for (const TraceEvent& event : vm.scheduler(1).events().events()) {
        if (event.kind == TraceEvent::Kind::steal) victims.push_back(event.other);
    }
    CHECK(victims == Lengths{4, 2, 3, 0});
}

// The longest queues are 3, 5, 0 and 2, and the processes are still there.
void unbalance(Stage& vm) {
    const Lengths lengths{3, 5, 0, 2};
    for (std::size_t i = 0; i < lengths.size(); ++i) {
        vm.add(i, lengths[i]);
        vm.seem_busy(i);
    }
    vm.plan();
}

TEST_CASE("a process that becomes ready emigrates while the queues are still unbalanced") {
    Stage vm(4);
    unbalance(vm);
    // Its queue holds all but the process that has just run.
    vm.step(1, 2);
    CHECK(vm.lengths() == Lengths{3, 3, 1, 2});
    vm.step(1, 10);
    CHECK(vm.lengths() == Lengths{3, 2, 2, 2});
    CHECK(vm.runtime.activity(1).migrations.get() == 2);
}

TEST_CASE("a scheduler pulls along its immigration path while the queues are still unbalanced") {
    Stage vm(4);
    unbalance(vm);
    vm.step(3, 10);
    CHECK(vm.lengths() == Lengths{2, 5, 0, 2});
    CHECK(vm.runtime.activity(3).migrations.get() == 1);
}

TEST_CASE(
    "a scheduler that goes offline hands over everything, wakes the taker, and runs nothing") {
    Stage vm(2);
    vm.add(1, 2);
    vm.add(1, 1, Priority::max);
    vm.step(1);
    REQUIRE(vm.scheduler(0).fall_asleep());
    CHECK(vm.scheduler(1).system().set_online(1) == 2);
    CHECK(vm.scheduler(1).step() == Step::idle);
    CHECK(vm.lengths() == Lengths{3, 0});
    CHECK(vm.simulation.is_woken[0]);
    CHECK(vm.scheduler(1).step() == Step::idle);

    vm.scheduler(1).system().set_online(2);
    CHECK(vm.scheduler(1).step() == Step::worked);
}

TEST_CASE("a scheduler does not fall asleep on a task that has just been sent to it") {
    Stage vm(2);
    vm.add(1, 1);
    CHECK_FALSE(vm.scheduler(1).fall_asleep());
}

TEST_CASE("normal processes behind a high-priority hog are moved, though no scheduler is idle") {
    Stage vm(2);
    vm.add(0, 1, Priority::high);
    const Process& stuck = *vm.add(0, 1)[0];
    vm.add(1, 1);
    for (int period = 0; period < 2; ++period) {
        vm.step(0, 5);
        vm.step(1, 5);
        REQUIRE(stuck.reductions == 0);
        vm.plan();
    }
    vm.step(0);
    vm.step(1, 3);
    CHECK(stuck.reductions > 0);
}

TEST_CASE("a plan is made every 2000 slices") {
    Stage vm(2);
    vm.add(0, 1);
    const std::size_t first = vm.runtime.balancer().version();
    vm.simulation.now += 1ms;
    vm.step(0, 2000);
    CHECK(vm.runtime.balancer().version() == first);
    vm.step(0);
    CHECK(vm.runtime.balancer().version() == first + 1);
}

TEST_CASE("light load is packed onto the lowest scheduler, until a backlog lasts") {
    Stage vm(3);
    vm.step(0);
    vm.plan();
    REQUIRE(vm.runtime.balancer().active() == 1);
    vm.add(2, 2);
    for (const std::size_t index : {2, 1}) {
        CHECK(vm.scheduler(index).step() == Step::idle);
        REQUIRE(vm.scheduler(index).fall_asleep());
    }
    CHECK(vm.lengths() == Lengths{2, 0, 0});
    vm.step(0, 10);
    CHECK_FALSE(vm.simulation.is_woken[1]);
    vm.step(0, 20);
    CHECK(vm.simulation.is_woken == std::vector{false, true, false});
    CHECK(vm.runtime.balancer().active() == 2);
}

TEST_CASE("under the shared policy any online scheduler takes the oldest process") {
    Stage vm(3, {.policy = PolicyKind::shared, .online = 2});
    const std::vector<Process*> processes = vm.add(0, 2);
    CHECK(vm.scheduler(2).step() == Step::idle);
    vm.step(1);
    CHECK(processes[0]->reductions == 4000);
    CHECK(vm.runtime.activity(1).steals.get() == 0);
}

// The main process runs `body` beside a busy one.
std::string beside_busy(const std::string& body) {
    return "fn spin()\ntail spin()\nend\nfn main(_)\nspawn spin()\n" + body + "\nend\n";
}

TEST_CASE("long work leaves the scheduler, and the process says what it is doing") {
    const auto [body, job, state] = GENERATE(table<std::string, DirtyJobKind, ProcessState>({
        {"T = call erlang:make_tuple(200000, a)\nret T", DirtyJobKind::compute,
         ProcessState::dirty},
        {"L = call lists:seq(1, 900000)\ncall erlang:garbage_collect()\nret L",
         DirtyJobKind::collect_young, ProcessState::garbing},
        {"B = call binary:copy(\"ab\", 40000)\ntail erlang:term_to_binary(B, [compressed])",
         DirtyJobKind::mid_instruction, ProcessState::dirty},
        {"L = call lists:seq(1, 1000)\nT = call erlang:make_tuple(1000, L)\n"
         "tail erlang:external_size(T)",
         DirtyJobKind::mid_instruction, ProcessState::dirty},
    }));
    test::SimulatedVm vm(1);
    vm.start(beside_busy(body));
    const Process& main = *vm.runtime.processes().find(vm.runtime.main());
    for (int steps = 0; steps < 200 && main.dirty_job == DirtyJobKind::none; ++steps)
        vm.scheduler(0).step();
    REQUIRE(main.dirty_job == job);
    const Reductions used = main.reductions;
    for (int steps = 0; steps < 10; ++steps) CHECK(vm.scheduler(0).step() == Step::worked);
    CHECK(main.state() == state);
    CHECK(main.reductions == used);
    CHECK(vm.run().kind == Outcome::Kind::returned);
}

TEST_CASE("overwriting a key stays on the scheduler, though one more key would grow the table") {
    test::SimulatedVm vm(1);
    vm.start(beside_busy(R"(
    Table = call ets:new(t, [private])
    N = 8192
@fill:
    call ets:insert(Table, {N, []})
    N = sub N, 1
    if N > 0 goto @fill
    call ets:insert(Table, {1, [a]})
    tail ets:update_element(Table, 1, {2, [b]}))"));
    const Process& main = *vm.runtime.processes().find(vm.runtime.main());
    while (!vm.runtime.is_stopping()) {
        REQUIRE(main.dirty_job == DirtyJobKind::none);
        vm.scheduler(0).step();
    }
}

TEST_CASE("the external format is read a slice at a time") {
    test::SimulatedVm vm(1);
    vm.start(R"(
fn main(_)
    Part = call lists:seq(1, 1000)
    Term = call erlang:make_tuple(2000, [Part | a])
    Bytes = call erlang:term_to_binary(Term)
    call erlang:yield()
    Back = call erlang:binary_to_term(Bytes)
    match Back, ^Term
    ret ok
end
)");
    vm.scheduler(0).step();  // writes it
    std::size_t slices = 0;
    while (!vm.runtime.is_stopping()) {
        const std::size_t collections = vm.scheduler(0).collections().count.get();
        vm.scheduler(0).step();
        // A collection is charged too.
        if (vm.scheduler(0).collections().count.get() != collections) continue;
        REQUIRE(vm.scheduler(0).last_charge() < 4500);
        ++slices;
    }
    CHECK(slices > 100);
    CHECK(vm.run().kind == Outcome::Kind::returned);
}

TEST_CASE("a process that finds an ETS lock held lets the others run") {
    test::SimulatedVm vm(1);
    vm.start(beside_busy(
        "T = call ets:new(t, [ordered_set])\ncall erlang:yield()\ntail ets:insert(T, {key})"));
    vm.scheduler(0).step();
    ets::Table& table = *vm.runtime.shared().tables.all().at(0);
    table.stripes()[0].lock();
    for (int steps = 0; steps < 10; ++steps) CHECK(vm.scheduler(0).step() == Step::worked);
    CHECK(table.totals().objects == 0);
    table.stripes()[0].unlock();
    CHECK(vm.run().kind == Outcome::Kind::returned);
}

}  // namespace
}  // namespace joist
