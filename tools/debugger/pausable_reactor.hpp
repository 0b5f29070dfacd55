// The reactor of a real run that is being debugged. Its clock stands still during a pause, so that
// no timeout passes while the user thinks. It is used as any Reactor is, and the main thread may
// also stop and start its clock.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "sched/platform/reactor.hpp"
#include "tools/debugger/program_output.hpp"

namespace joist::debugger {

class PausableReactor final : public Reactor {
public:
    // `after_sleep` is called on the scheduler's thread, while no process is running. The clock is
    // stopped at first.
    PausableReactor(std::unique_ptr<Reactor> real, ProgramOutput& output,
                    std::function<void()> after_sleep);

    void stop_clock();
    void start_clock();

    Instant now() override;
    void sleep(std::optional<Instant> deadline) override;
    void write(Stream stream, std::string bytes, Completion completion) override;

    std::chrono::system_clock::time_point wall_time() override { return real_->wall_time(); }
    ResourceUse resource_use() override { return real_->resource_use(); }
    void poll() override { real_->poll(); }
    void wake() override { real_->wake(); }
    bool is_writing() const override { return real_->is_writing(); }
    bool expects_io() const override { return real_->expects_io(); }
    std::error_code watch(int descriptor, Term port) override {
        return real_->watch(descriptor, port);
    }
    void unwatch(int descriptor) override { real_->unwatch(descriptor); }
    Network& network() override { return real_->network(); }

private:
    std::unique_ptr<Reactor> real_;
    ProgramOutput& output_;
    std::function<void()> after_sleep_;
    std::mutex clock_mutex_;
    Duration lag_{};                     // how far this clock is behind the real one
    std::optional<Instant> stopped_at_;  // by the real clock
};

}  // namespace joist::debugger
