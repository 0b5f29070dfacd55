#include "tools/watch/top_view.hpp"

#include <fmt/format.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <numeric>

#include "tools/watch/scheduler_tables.hpp"
#include "tools/watch/tables.hpp"

namespace joist {
namespace {

constexpr std::chrono::milliseconds interval{500};
constexpr std::size_t most_samples = 240;
constexpr auto bars =
    std::to_array<std::string_view>({" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"});
constexpr auto order_names = std::to_array<std::string_view>({"reductions", "memory", "mailbox"});

}  // namespace

TopView::TopView(Runtime& runtime)
    : runtime_(runtime), stop_event_(eventfd(0, EFD_CLOEXEC)), thread_(&TopView::run, this) {}

TopView::~TopView() {
    is_over_ = true;
    eventfd_write(stop_event_, 1);
    thread_.join();
    close(stop_event_);
}

void TopView::run() {
    constexpr std::size_t other_rows = 6;
    while (!is_over_) {
        const Terminal::Size size = Terminal::size();
        const std::size_t free_rows = std::max(size.rows, other_rows + 2) - other_rows;
        const std::size_t scheduler_rows = std::min(runtime_.schedulers().size(), free_rows / 2);
        const Snapshot snapshot = take_snapshot(runtime_, order_, free_rows - scheduler_rows);
        sample(snapshot);
        Terminal::show(fmt::format(
            "joist  {:.1f} s  processes: {}  schedulers: {} active, {} online  output held: {} "
            "bytes\n{}\n{}\n"
            "by {}   r reductions   m memory   b mailbox   p plan   w wheels   q quit",
            std::chrono::duration<double>(snapshot.age).count(), snapshot.process_count,
            snapshot.active, snapshot.online, Terminal::held_bytes(),
            scheduler_lines(snapshot, scheduler_rows, size.columns),
            pane_text(snapshot, free_rows - scheduler_rows),
            order_names[static_cast<std::size_t>(order_)]));
        if (const std::optional<char> key = Terminal::read_key(interval, stop_event_))
            take_key(*key);
    }
}

void TopView::take_key(char key) {
    if (const std::size_t found = std::string_view("rmb").find(key);
        found != std::string_view::npos) {
        order_ = static_cast<ProcessOrder>(found);
        pane_ = Pane::processes;
    }
    if (key == 'p') pane_ = Pane::plan;
    if (key == 'w') pane_ = Pane::wheels;
    if (key == 'q') kill(getpid(), SIGINT);
}

std::string TopView::pane_text(const Snapshot& snapshot, std::size_t rows) const {
    switch (pane_) {
    case Pane::plan: return plan_table(snapshot, rows);
    case Pane::wheels: return wheel_table(snapshot, rows);
    case Pane::processes: break;
    }
    return process_table(snapshot.processes);
}

// A redraw for a key adds no column to the chart.
void TopView::sample(const Snapshot& snapshot) {
    const std::chrono::duration<double> period = snapshot.age - previous_.age;
    if (period < interval / 2) return;
    previous_.schedulers.resize(snapshot.schedulers.size());
    std::vector<double>& loads = loads_.emplace_back();
    for (std::size_t i = 0; i < snapshot.schedulers.size(); ++i) {
        loads.push_back(std::clamp(
            (snapshot.schedulers[i].busy_time - previous_.schedulers[i].busy_time) / period, 0.0,
            1.0));
    }
    if (loads_.size() > most_samples) loads_.pop_front();
    previous_ = snapshot;
}

std::string TopView::scheduler_lines(const Snapshot& snapshot, std::size_t rows,
                                     std::size_t columns) const {
    constexpr std::size_t label_columns = 62;
    constexpr std::string_view layout = "{:>9} {:<8} {:>4} {:>4} {:>7} {:>4} {:>5} {:>6} {:>5}  ";
    const std::size_t shown =
        std::min(loads_.size(), std::max(columns, label_columns) - label_columns);
    std::string text = fmt::format(layout, "scheduler", "state", "max", "high", "normal", "low",
                                   "ports", "timers", "busy") +
                       "load\n";
    for (std::size_t i = 0; i < rows; ++i) {
        const char* state = i >= snapshot.online   ? "offline"
                            : i >= snapshot.active ? "inactive"
                                                   : "active";
        const SchedulerStatistics& scheduler = snapshot.schedulers[i];
        const auto [max, high, normal, low, ports] = scheduler.queue_lengths;
        text += fmt::format(layout, i + 1, state, max, high, normal, low, ports,
                            std::reduce(scheduler.timers.begin(), scheduler.timers.end()),
                            fmt::format("{:.0f}%", loads_.empty() ? 0 : 100 * loads_.back()[i]));
        for (std::size_t at = loads_.size() - shown; at < loads_.size(); ++at) {
            text += bars[static_cast<std::size_t>(std::lround(loads_[at][i] * (bars.size() - 1)))];
        }
        text += '\n';
    }
    return text;
}

}  // namespace joist
