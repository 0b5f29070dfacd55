// The structures that threads share, each under contention. ThreadSanitizer checks their ordering.
#include <deque>
#include <set>
#include <thread>

#include "sched/processes/process_table.hpp"
#include "sched/queues/run_queue.hpp"
#include "test/support/catch.hpp"

namespace joist {
namespace {

constexpr std::size_t threads = 4;

void in_parallel(auto body) {
    std::vector<std::jthread> running;
    for (std::size_t i = 0; i < threads; ++i) running.emplace_back(body, i);
}

TEST_CASE("an inbox loses no signal and no wake-up, and keeps each sender's order") {
    constexpr std::size_t each = 20000;
    std::vector<Signal> signals((threads - 1) * each);
    Inbox inbox;
    std::atomic<std::size_t> wake_ups = 0;
    std::size_t waits = 0;
    std::size_t out_of_order = 0;

    in_parallel([&](std::size_t thread) {
        if (thread != 0) {
            for (std::size_t i = (thread - 1) * each; i < thread * each; ++i) {
                signals[i].term = Term::from_size(i);
                if (inbox.push(&signals[i]) == Inbox::Pushed::woke) ++wake_ups;
            }
            return;
        }
        std::array<std::size_t, threads - 1> next{};
        for (std::size_t seen = 0; seen < signals.size();) {
            if (inbox.begin_waiting()) {
                for (++waits; wake_ups < waits;) std::this_thread::yield();
            }
            for (Signal* s = inbox.take_all().first; s != nullptr; s = s->following(), ++seen) {
                const std::size_t number = s->term.size_value();
                out_of_order += number % each != next[number / each]++ ? 1 : 0;
            }
        }
    });
    CHECK(out_of_order == 0);
    CHECK(wake_ups == waits);
    CHECK(inbox.close().first == nullptr);
    CHECK(inbox.push(signals.data()) == Inbox::Pushed::refused);
}

struct CountedTask : Task {
    CountedTask() : Task(Priority::normal) {}
    int runs = 0;
};

TaskList only(Task& task) {
    TaskList list;
    list.push(task);
    return list;
}

TEST_CASE("a run queue is first in, first out, and a thief takes the older half") {
    std::deque<CountedTask> tasks(300);
    RunQueue queue;
    for (CountedTask& task : tasks) queue.push(only(task));
    CHECK(queue.pop_process() == &tasks[0]);

    std::size_t next = 1;
    for (const std::size_t expected : {100, 100, 50, 25, 12, 6, 3, 2, 1, 0}) {
        TaskList stolen = queue.steal();
        REQUIRE(stolen.size() == expected);
        while (const Task* task = stolen.pop()) REQUIRE(task == &tasks[next++]);
    }
    CHECK(queue.pop_process() == nullptr);
}

TEST_CASE("max comes before high, and high before the rest, for the owner and for a thief") {
    using enum Priority;
    std::deque<Task> tasks;
    RunQueue queue;
    const auto fill = [&] {
        for (const Priority priority : {port, normal, high, max})
            queue.push(only(tasks.emplace_back(priority)));
    };
    fill();
    CHECK(queue.length() == 4);
    for (const Priority priority : {max, high, normal})
        CHECK(queue.pop_process()->priority == priority);
    CHECK(queue.pop_process() == nullptr);
    CHECK(queue.pop_port()->priority == port);
    fill();
    for (const Priority priority : {max, high, normal, port})
        CHECK(queue.steal().pop()->priority == priority);
    CHECK(queue.length() == 0);
}

TEST_CASE("a task is in one place at a time while schedulers steal from each other") {
    constexpr int rounds = 200;
    std::deque<CountedTask> tasks(200);
    std::array<RunQueue, threads> queues;
    for (CountedTask& task : tasks) queues[0].push(only(task));
    std::atomic<std::size_t> unfinished = tasks.size();

    in_parallel([&](std::size_t thread) {
        for (std::size_t victim = thread; unfinished != 0;) {
            auto* task = static_cast<CountedTask*>(queues[thread].pop_process());
            if (task == nullptr) {
                queues[thread].push(queues[++victim % threads].steal());
            } else if (++task->runs < rounds) {
                queues[thread].push(only(*task));
            } else {
                --unfinished;
            }
        }
    });
    CHECK(std::ranges::all_of(tasks, [](const CountedTask& task) { return task.runs == rounds; }));
}

TEST_CASE("the process limit is exact, whichever schedulers hold the credits") {
    ProcessQuota quota(1000, threads);
    std::atomic<std::size_t> taken = 0;
    in_parallel([&](std::size_t thread) {
        for (int i = 0; i < 100; ++i) {
            if (quota.take(thread)) quota.give_back(thread);
        }
    });
    in_parallel([&](std::size_t thread) {
        while (quota.take(thread)) ++taken;
    });
    CHECK(taken == 1000);
    CHECK(quota.in_use() == 1000);
    quota.give_back(1);
    CHECK(quota.take(2));
    CHECK_FALSE(quota.take(1));
}

std::set<std::uint32_t> churn(ProcessTable& table, Epochs& epochs, std::set<Pid>& pids) {
    std::set<std::uint32_t> indexes;
    for (int i = 0; i < 2000; ++i) {
        epochs.begin_step(0);
        const Process* process = table.create(0);
        REQUIRE(table.find(process->pid) == process);
        REQUIRE(pids.insert(process->pid).second);
        indexes.insert(process->pid.index());
        table.remove(0, *process);
    }
    return indexes;
}

TEST_CASE("a slot is used again only when every scheduler has moved on, and under a new pid") {
    Epochs epochs(2);
    ProcessTable table(10, 2, epochs);
    std::set<Pid> pids;
    epochs.begin_step(1);
    CHECK(churn(table, epochs, pids).size() == 2000);
    epochs.fall_asleep(1);
    CHECK(*churn(table, epochs, pids).rbegin() < 2200);
    CHECK(std::ranges::none_of(pids, [&](Pid pid) { return table.find(pid) != nullptr; }));
    CHECK(table.find(Pid((1U << Pid::index_bits) - 1, 0)) == nullptr);
}

TEST_CASE("no pid is made twice, though the pages of unused slots are given back") {
    Epochs epochs(1);
    ProcessTable table(10000, 1, epochs);
    std::set<Pid> made;
    for (int round = 0; round < 3; ++round) {
        std::vector<Process*> processes;
        while (processes.size() < 5000) processes.push_back(table.create(0));
        for (const Process* process : processes) {
            REQUIRE(made.insert(process->pid).second);
            table.remove(0, *process);
            epochs.begin_step(0);
        }
        table.give_back_unused();
    }
    CHECK(table.slots_made() < 6000);
}

TEST_CASE("a process that was looked up stays itself for the rest of the step") {
    Epochs epochs(threads);
    ProcessTable table(1000, threads, epochs);
    std::array<std::atomic<Pid>, threads> latest;
    for (std::atomic<Pid>& pid : latest) pid = Pid(0, 12345);
    std::atomic<std::size_t> changed = 0;

    in_parallel([&](std::size_t thread) {
        Process* own = table.create(thread);
        for (int i = 0; i < 20000; ++i) {
            epochs.begin_step(thread);
            const Pid wanted = latest[(thread + 1) % threads];
            const Process* other = table.find(wanted);
            table.remove(thread, *own);
            own = table.create(thread);
            latest[thread] = own->pid;
            if (other != nullptr && other->pid != wanted) ++changed;
        }
        epochs.fall_asleep(thread);
    });
    CHECK(changed == 0);
    CHECK(table.count() == threads);
}

}  // namespace
}  // namespace joist
