#include "ports/uv_reactor.hpp"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>
#include <uv.h>

#include "ports/system/kernel_network.hpp"
#include "vm/assert.hpp"

namespace joist {
namespace {

void check(int status, const char* what) {
    if (status < 0) throw std::system_error(-status, std::generic_category(), what);
}

// A timerfd or an eventfd, which ends a sleep of the loop and remembers that it has. A poll may
// see it first, so a sleep must look before it blocks.
class WakeUpSource {
public:
    WakeUpSource(uv_loop_t& loop, int descriptor) : descriptor_(descriptor) {
        check(descriptor < 0 ? -errno : 0, "making an event loop");
        check(uv_poll_init(&loop, &handle_, descriptor), "making an event loop");
        handle_.data = this;
        uv_poll_start(&handle_, UV_READABLE, [](uv_poll_t* handle, int, int) {
            static_cast<WakeUpSource*>(handle->data)->drain();
        });
    }
    WakeUpSource(const WakeUpSource&) = delete;
    WakeUpSource& operator=(const WakeUpSource&) = delete;
    ~WakeUpSource() { close(descriptor_); }

    int descriptor() const { return descriptor_; }
    void drain() {
        std::uint64_t count = 0;
        has_fired |= read(descriptor_, &count, sizeof count) > 0;
    }
    // The loop must run once more before the source is destroyed.
    void stop() { uv_close(reinterpret_cast<uv_handle_t*>(&handle_), nullptr); }

    bool has_fired = false;

private:
    int descriptor_;
    uv_poll_t handle_{};
};

// The descriptors of ports. A libuv handle belongs to one thread, but a port runs on whichever
// scheduler woke it, and may close there. So they are in an epoll set that the loop watches as a
// whole: edge-triggered, it never needs changing, and any thread may take one out.
//
// To sleep in the loop and then ask the set takes two system calls. So once the set has the
// sources of wake-ups too, a scheduler can sleep in the set itself.
class WatchSet {
public:
    WatchSet(uv_loop_t& loop, Reactor& reactor)
        : reactor_(reactor), descriptor_(epoll_create1(EPOLL_CLOEXEC)) {
        check(descriptor_ < 0 ? -errno : 0, "making an event loop");
        check(uv_poll_init(&loop, &handle_, descriptor_), "making an event loop");
        handle_.data = this;
        uv_poll_start(&handle_, UV_READABLE, [](uv_poll_t* handle, int, int) {
            static_cast<WatchSet*>(handle->data)->poll();
        });
    }
    WatchSet(const WatchSet&) = delete;
    WatchSet& operator=(const WatchSet&) = delete;
    ~WatchSet() { close(descriptor_); }

    void stop() { uv_close(reinterpret_cast<uv_handle_t*>(&handle_), nullptr); }
    bool empty() const { return count_.load(std::memory_order_relaxed) == 0; }

    std::error_code add(int descriptor, Term port) {
        epoll_event wanted{EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, {.u64 = port.bits()}};
        if (epoll_ctl(descriptor_, EPOLL_CTL_ADD, descriptor, &wanted) != 0)
            return {errno, std::generic_category()};
        ++count_;
        return {};
    }

    // True if it was the last.
    bool remove(int descriptor) {
        JOIST_ASSERT(!empty());
        epoll_ctl(descriptor_, EPOLL_CTL_DEL, descriptor, nullptr);
        return --count_ == 0;
    }

    // False if the kernel has no room for them. Only the first call asks it.
    bool watch_sources(WakeUpSource& alarm, WakeUpSource& wake_event) {
        if (sources_[0] != nullptr) return has_sources_;
        sources_ = {&alarm, &wake_event};
        has_sources_ = true;
        for (std::size_t index = 0; index < sources_.size(); ++index) {
            epoll_event wanted{EPOLLIN, {.u64 = Term::from_size(index).bits()}};
            has_sources_ &=
                epoll_ctl(descriptor_, EPOLL_CTL_ADD, sources_[index]->descriptor(), &wanted) == 0;
        }
        return has_sources_;
    }

    void poll() { wait(0); }
    void sleep() { wait(-1); }

private:
    void wait(int milliseconds) {
        std::array<epoll_event, 256> events;
        const int count = epoll_wait(descriptor_, events.data(), events.size(), milliseconds);
        for (const epoll_event& event :
             std::span(events).first(static_cast<std::size_t>(std::max(count, 0)))) {
            const Term owner = Term::from_bits(event.data.u64);
            if (owner.is_small()) {
                sources_[owner.size_value()]->drain();
                continue;
            }
            const auto has = [&event](std::uint32_t bits, Reactor::Readiness meaning) {
                return (event.events & bits) != 0 ? unsigned{meaning} : 0U;
            };
            constexpr std::uint32_t ended = EPOLLHUP | EPOLLERR;
            reactor_.on_ready(owner, has(EPOLLIN | EPOLLRDHUP | ended, Reactor::readable) |
                                         has(EPOLLOUT | ended, Reactor::writable) |
                                         has(EPOLLRDHUP | ended, Reactor::hung_up));
        }
    }

    Reactor& reactor_;
    int descriptor_;
    std::array<WakeUpSource*, 2> sources_{};  // an event names one by its index, and not by a port
    bool has_sources_ = false;
    std::atomic<std::size_t> count_ = 0;
    uv_poll_t handle_{};
};

struct Loop {
    Loop() { check(uv_loop_init(&uv), "making an event loop"); }
    Loop(const Loop&) = delete;
    Loop& operator=(const Loop&) = delete;
    ~Loop() { uv_loop_close(&uv); }

    uv_loop_t uv{};
};

// Standard output may be a file, a pipe or a terminal, and is shared with other programs, so it is
// left in the mode that it came in and written from libuv's thread pool.
struct Write {
    uv_work_t request{};
    int descriptor;
    std::string bytes;
    Reactor::Completion completion;
    std::size_t* pending;
    int error = 0;

    void run() {
        for (std::string_view rest = bytes; !rest.empty() && error == 0;) {
            const ssize_t written = write(descriptor, rest.data(), rest.size());
            if (written >= 0) {
                rest.remove_prefix(static_cast<std::size_t>(written));
            } else if (errno == EAGAIN) {
                pollfd wanted{descriptor, POLLOUT, 0};
                poll(&wanted, 1, -1);
            } else if (errno != EINTR) {
                error = errno;
            }
        }
    }
};

// libuv's own timers count whole milliseconds and can fire early, and uv_async_send can lose a
// wake-up. A timerfd and an eventfd do neither.
class UvReactor final : public Reactor {
public:
    UvReactor() = default;
    ~UvReactor() override {
        alarm_.stop();
        wake_event_.stop();
        watched_.stop();
        uv_run(&loop_.uv, UV_RUN_NOWAIT);
    }

    Instant now() override { return std::chrono::steady_clock::now(); }
    std::chrono::system_clock::time_point wall_time() override {
        return std::chrono::system_clock::now();
    }

    ResourceUse resource_use() override {
        timespec used{};
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
        std::size_t resident = 0;
        uv_resident_set_memory(&resident);
        return {std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec), resident};
    }

    void poll() override {
        if (is_writing()) {
            uv_run(&loop_.uv, UV_RUN_NOWAIT);
        } else {
            watched_.poll();
        }
    }

    void sleep(std::optional<Instant> deadline) override {
        set_alarm(deadline);
        if (!wake_event_.has_fired) block();
        wake_event_.has_fired = false;
    }

    void wake() override { eventfd_write(wake_event_.descriptor(), 1); }
    bool is_writing() const override { return pending_ != 0; }
    bool expects_io() const override { return is_writing() || !watched_.empty(); }

    std::error_code watch(int descriptor, Term port) override {
        return watched_.add(descriptor, port);
    }
    // Asleep, its scheduler may be all that stands in the way of finding a deadlock.
    void unwatch(int descriptor) override {
        if (watched_.remove(descriptor)) wake();
    }

    Network& network() override { return kernel_network(); }

    void write(Stream stream, std::string bytes, Completion completion) override {
        const int descriptor = stream == Stream::output ? STDOUT_FILENO : STDERR_FILENO;
        auto* job = new Write{{}, descriptor, std::move(bytes), std::move(completion), &pending_};
        job->request.data = job;
        ++pending_;
        uv_queue_work(
            &loop_.uv, &job->request,
            [](uv_work_t* work) { static_cast<Write*>(work->data)->run(); },
            [](uv_work_t* work, int) {
                const std::unique_ptr<Write> done(static_cast<Write*>(work->data));
                JOIST_ASSERT(*done->pending != 0);
                --*done->pending;
                done->completion({done->error, std::generic_category()});
            });
    }

private:
    // Only the loop hears of a write that has completed.
    void block() {
        if (!is_writing() && !watched_.empty() && watched_.watch_sources(alarm_, wake_event_)) {
            watched_.sleep();
        } else {
            uv_run(&loop_.uv, UV_RUN_ONCE);
        }
    }

    // Setting the timer is a system call, so it is left alone if it is right already.
    void set_alarm(std::optional<Instant> deadline) {
        if (std::exchange(alarm_.has_fired, false)) alarm_set_for_.reset();
        if (deadline == alarm_set_for_) return;
        alarm_set_for_ = deadline;
        itimerspec setting{};
        if (deadline) {
            const auto seconds =
                std::chrono::floor<std::chrono::seconds>(deadline->time_since_epoch());
            setting.it_value = {seconds.count(), (deadline->time_since_epoch() - seconds).count()};
        }
        timerfd_settime(alarm_.descriptor(), TFD_TIMER_ABSTIME, &setting, nullptr);
    }

    Loop loop_;
    WakeUpSource alarm_{loop_.uv, timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)};
    WakeUpSource wake_event_{loop_.uv, eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
    WatchSet watched_{loop_.uv, *this};
    std::optional<Instant> alarm_set_for_;
    std::size_t pending_ = 0;
};

}  // namespace

std::unique_ptr<Reactor> make_uv_reactor() { return std::make_unique<UvReactor>(); }

}  // namespace joist
