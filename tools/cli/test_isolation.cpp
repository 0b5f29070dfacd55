#include "tools/cli/test_isolation.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "ports/system/descriptor.hpp"
#include "tools/runtime/exit_code.hpp"

namespace joist::cli {
namespace {

// The child sends any number of the first two, and then the third and the text of its failure.
constexpr char run_mark = 'r';
constexpr char repeat_mark = 'a';
constexpr char verdict_mark = 'v';

constexpr std::size_t test_output_kept = 16 << 10;

struct ChildPipe {
    ChildPipe() {
        std::array<int, 2> ends{};
        if (pipe2(ends.data(), O_CLOEXEC) != 0)
            throw std::system_error(errno, std::generic_category(), "cannot start a test");
        reader = Descriptor(ends[0]);
        writer = Descriptor(ends[1]);
        fcntl(ends[0], F_SETFL, O_NONBLOCK);
    }

    // Never waits, and takes as much as a pipe holds. At the end of the stream it closes the
    // reader.
    std::string take() {
        std::array<char, 64 << 10> block;
        if (!reader.is_open()) return {};
        const ssize_t count = read(reader.number(), block.data(), block.size());
        if (count == 0) reader.close();
        return {block.data(), count > 0 ? static_cast<std::size_t>(count) : 0};
    }

    Descriptor reader;
    Descriptor writer;
};

class IsolatedTest {
public:
    using Clock = std::chrono::steady_clock;
    using Work = std::function<void(const TestProgress&)>;

    explicit IsolatedTest(Duration timeout) : timeout_(timeout) {}

    TestResult run(const Work& work, const PolledSignals& signals) {
        // If it was inherited as ignored, the child's status would be lost.
        static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
        const Clock::time_point start = Clock::now();
        deadline_ = start + timeout_;
        const pid_t parent = getpid();
        const pid_t child = fork();
        if (child < 0)
            throw std::runtime_error(fmt::format("cannot start a test: {}", std::strerror(errno)));
        if (child == 0) be_child(work, parent);
        output_.writer.close();
        progress_.writer.close();

        const bool has_ended = await_end(signals);
        if (!has_ended) kill(child, SIGKILL);
        int status = 0;
        while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
        }
        take_output();
        if (has_dropped_output_) result_.output.insert(0, "[earlier output is left out]\n");
        result_.failure = has_ended ? failure_after(status)
                                    : fmt::format("timed out after {}, which is its --timeout\n",
                                                  show_duration(timeout_));
        result_.time = Clock::now() - start;
        return result_;
    }

private:
    [[noreturn]] void be_child(const Work& work, pid_t parent) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent) std::_Exit(exit_code::failure);
        static_cast<void>(std::signal(SIGINT, SIG_DFL));
        static_cast<void>(std::signal(SIGTERM, SIG_DFL));
        dup2(Descriptor(open("/dev/null", O_RDONLY | O_CLOEXEC)).number(), STDIN_FILENO);
        dup2(output_.writer.number(), STDOUT_FILENO);
        dup2(output_.writer.number(), STDERR_FILENO);
        output_.reader.close();
        progress_.reader.close();
        const TestProgress progress(progress_.writer.number());
        try {
            work(progress);
        } catch (const std::exception& error) {
            progress.finish(fmt::format("cannot run the test: {}\n", error.what()));
        }
        std::_Exit(exit_code::success);
    }

    // A program that the test has started may keep the output open, so it is the other pipe whose
    // end shows that the child has gone. False after the timeout or an interruption.
    bool await_end(const PolledSignals& signals) {
        constexpr int milliseconds_between_checks = 20;
        while (progress_.reader.is_open()) {
            if (signals.is_interrupted() || Clock::now() >= deadline_) return false;
            std::array<pollfd, 2> watched{
                {{output_.reader.number(), POLLIN, 0}, {progress_.reader.number(), POLLIN, 0}}};
            poll(watched.data(), watched.size(), milliseconds_between_checks);
            take_output();
            take_progress();
        }
        return true;
    }

    void take_output() {
        std::string& kept = result_.output;
        kept += output_.take();
        if (kept.size() <= test_output_kept) return;
        kept.erase(0, kept.size() - test_output_kept);
        has_dropped_output_ = true;
    }

    void take_progress() {
        for (const char c : progress_.take()) {
            if (has_verdict_) {
                verdict_ += c;
                continue;
            }
            has_verdict_ = c == verdict_mark;
            if (c == run_mark) ++result_.runs;
            deadline_ = Clock::now() + timeout_;
        }
    }

    std::string failure_after(int status) const {
        if (WIFSIGNALED(status)) {
            return fmt::format("{}the test's VM was ended by signal {} ({})\n", verdict_,
                               WTERMSIG(status), strsignal(WTERMSIG(status)));
        }
        if (has_verdict_ && WEXITSTATUS(status) == exit_code::success) return verdict_;
        return fmt::format("{}the test's VM exited with {}\n", verdict_, WEXITSTATUS(status));
    }

    const Duration timeout_;
    Clock::time_point deadline_;
    ChildPipe output_;
    ChildPipe progress_;
    TestResult result_;
    std::string verdict_;
    bool has_verdict_ = false;
    bool has_dropped_output_ = false;
};

}  // namespace

void TestProgress::begin_run() const { send({&run_mark, 1}); }

void TestProgress::repeat_run() const { send({&repeat_mark, 1}); }

void TestProgress::finish(std::string_view failure) const {
    send(fmt::format("{}{}", verdict_mark, failure));
}

void TestProgress::send(std::string_view bytes) const {
    while (!bytes.empty()) {
        const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) std::_Exit(exit_code::failure);
        if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
    }
}

TestResult run_isolated(const std::function<void(const TestProgress&)>& work, Duration timeout,
                        const PolledSignals& signals) {
    return IsolatedTest(timeout).run(work, signals);
}

}  // namespace joist::cli
