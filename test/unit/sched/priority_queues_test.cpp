#include "sched/queues/priority_queues.hpp"

#include <deque>

#include "test/support/catch.hpp"

namespace joist {
namespace {

// The order in which four busy processes get forty slices, while one is borrowed before each.
std::vector<std::size_t> order_of_slices(std::optional<std::size_t> borrowed) {
    std::deque<Task> tasks;
    PriorityQueues queues;
    const auto queue = [&queues](Task& task) {
        TaskList one;
        one.push(task);
        queues.push(one);
    };
    for (const Priority priority :
         {Priority::normal, Priority::low, Priority::normal, Priority::normal})
        queue(tasks.emplace_back(priority));
    std::vector<std::size_t> order;
    while (order.size() < 40) {
        if (borrowed) {
            const std::optional<std::size_t> ahead = queues.remove(tasks[*borrowed]);
            REQUIRE(ahead.has_value());
            REQUIRE_FALSE(queues.remove(tasks[*borrowed]).has_value());
            queues.put_back(tasks[*borrowed], *ahead);
        }
        REQUIRE(queues.length() == tasks.size());
        Task* next = queues.pop_process();
        const auto is_next = [next](const Task& task) { return &task == next; };
        order.push_back(
            static_cast<std::size_t>(std::ranges::find_if(tasks, is_next) - tasks.begin()));
        queue(*next);
    }
    return order;
}

TEST_CASE("a process that is taken from its queue and put back runs neither sooner nor later") {
    CHECK(order_of_slices(GENERATE(range<std::size_t>(0, 4))) == order_of_slices(std::nullopt));
}

}  // namespace
}  // namespace joist
