// Runs a test in a child process of the operating system, so that nothing which it does to its VM,
// its environment or its working folder reaches the next, and so that it can always be stopped.
// For the main thread, while there is no other.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "tools/text/quantities.hpp"
#include "tools/watch/polled_signals.hpp"

namespace joist::cli {

struct TestResult {
    bool has_passed() const { return failure.empty(); }

    std::string failure;     // whole lines, of which the first is a summary
    std::string output;      // the end of what it wrote to standard output and standard error
    std::uint64_t runs = 0;  // how many it began
    Duration time{};
    std::string replay;  // the command that repeats a simulated failure
};

// How the child tells its parent how far it has got.
class TestProgress {
public:
    explicit TestProgress(int descriptor) : descriptor_(descriptor) {}

    // Each of these two starts the timeout afresh.
    void begin_run() const;
    void repeat_run() const;
    // The last call. The text is empty if the test has passed.
    void finish(std::string_view failure) const;

private:
    void send(std::string_view bytes) const;

    int descriptor_;
};

// Calls `work` in the child, which has no input. The child is killed after the timeout, or on an
// interruption, when the result means nothing. Throws std::system_error if there can be no child.
TestResult run_isolated(const std::function<void(const TestProgress&)>& work, Duration timeout,
                        const PolledSignals& signals);

}  // namespace joist::cli
