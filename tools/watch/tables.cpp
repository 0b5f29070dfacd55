#include "tools/watch/tables.hpp"

#include <fmt/format.h>

#include "sched/scheduler.hpp"
#include "vm/term/print.hpp"

namespace joist {
namespace {

constexpr std::size_t most_name_bytes = 40;
constexpr std::size_t processes_in_report = 30;

std::string seconds_text(Duration time) {
    return fmt::format("{:.3f} s", std::chrono::duration<double>(time).count());
}

std::string scheduler_table(const Snapshot& snapshot) {
    constexpr std::string_view layout = "{:>9} {:>6} {:>14} {:>10} {:>9} {:>10} {:>8} {:>11}\n";
    std::string text = fmt::format(layout, "scheduler", "busy", "reductions", "switches", "steals",
                                   "migrations", "sleeps", "collections");
    std::size_t unused = 0;
    for (std::size_t i = 0; i < snapshot.schedulers.size(); ++i) {
        const SchedulerStatistics& s = snapshot.schedulers[i];
        // With hundreds of schedulers, most would only be rows of zeros.
        if (s.switches == 0 && i >= 8) {
            ++unused;
            continue;
        }
        const double share = std::chrono::duration<double>(s.busy_time) / snapshot.age;
        text += fmt::format(layout, i + 1, fmt::format("{:.1f}%", 100 * share), s.reductions,
                            s.switches, s.steals, s.migrations, s.sleeps, s.collections);
    }
    return unused == 0 ? text : text + fmt::format("{} more ran nothing\n", unused);
}

}  // namespace

std::string function_text(const FunctionName& function) {
    return fmt::format("{}:{}/{}", to_string(function.module), to_string(function.name),
                       function.arity);
}

std::string process_table(std::span<const ProcessRow> rows) {
    constexpr std::string_view layout = "{:<13} {:<18} {:<8} {:>12} {:>10} {:>8}  {}\n";
    std::string text = fmt::format(layout, "process", "state", "priority", "reductions", "bytes",
                                   "mailbox", "function");
    for (const ProcessRow& row : rows) {
        const bool has_ended = row.state == ProcessState::free;
        const auto cell = [](bool is_known, std::size_t value) {
            return is_known ? std::to_string(value) : "-";
        };
        std::string place = row.function != nullptr ? function_text(*row.function) : "-";
        if (row.name.is_atom()) place += fmt::format(" ({})", to_string(row.name, most_name_bytes));
        text += fmt::format(
            layout, to_string(row.pid.term()),
            has_ended ? "ended" : atom_text(state_names[static_cast<std::size_t>(row.state)]),
            row.is_known ? atom_text(priority_names[index_of(row.priority)]) : "-",
            cell(row.is_known, row.reductions), cell(row.is_known && !has_ended, row.bytes),
            cell(row.is_known && !has_ended, row.messages), place);
    }
    return text;
}

std::string process_report(Runtime& runtime) {
    const Snapshot snapshot = take_snapshot(runtime, ProcessOrder::reductions, processes_in_report);
    return fmt::format("joist: {} processes after {}\n{}", snapshot.process_count,
                       seconds_text(snapshot.age), process_table(snapshot.processes));
}

std::string statistics_report(Runtime& runtime) {
    const std::size_t most = runtime.options().busiest_kept;
    Snapshot snapshot = take_snapshot(runtime, ProcessOrder::reductions, most);
    std::vector<ProcessRow>& rows = snapshot.processes;
    for (const std::unique_ptr<Scheduler>& scheduler : runtime.schedulers()) {
        rows.insert(rows.end(), scheduler->busiest_ended().begin(),
                    scheduler->busiest_ended().end());
    }
    std::ranges::sort(rows, {}, [](const ProcessRow& row) {
        return std::pair(SIZE_MAX - row.reductions, row.pid.index());
    });
    return fmt::format("joist: ran for {}\n{}\n{}", seconds_text(snapshot.age),
                       scheduler_table(snapshot),
                       process_table(std::span(rows).first(std::min(most, rows.size()))));
}

}  // namespace joist
