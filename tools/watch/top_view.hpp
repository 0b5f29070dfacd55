// --top: redraws the state of the VM on the terminal, from a thread of its own, while it lives.
#pragma once

#include <deque>
#include <thread>

#include "sched/runtime.hpp"
#include "sched/watching/snapshot.hpp"
#include "tools/watch/terminal.hpp"

namespace joist {

class TopView {
public:
    // Throws std::runtime_error without a terminal.
    explicit TopView(Runtime& runtime);
    TopView(const TopView&) = delete;
    TopView& operator=(const TopView&) = delete;
    ~TopView();

private:
    // What is shown below the schedulers.
    enum class Pane : std::uint8_t { processes, plan, wheels };

    void run();
    void take_key(char key);
    std::string pane_text(const Snapshot& snapshot, std::size_t rows) const;
    void sample(const Snapshot& snapshot);
    std::string scheduler_lines(const Snapshot& snapshot, std::size_t rows,
                                std::size_t columns) const;

    Runtime& runtime_;
    Terminal terminal_;
    ProcessOrder order_ = ProcessOrder::reductions;
    Pane pane_ = Pane::processes;
    Snapshot previous_{};
    std::deque<std::vector<double>> loads_;  // of each scheduler, oldest first
    std::atomic<bool> is_over_ = false;
    int stop_event_;
    std::thread thread_;
};

}  // namespace joist
