// What real and simulated VMs share. Their set-up is in vm_real.cpp and vm_simulated.cpp.
#include "tools/runtime/vm.hpp"

#include <fmt/format.h>

#include "tools/runtime/exit_code.hpp"
#include "tools/text/standard_streams.hpp"
#include "vm/assert.hpp"

namespace joist {
namespace {

int report_stop(const Outcome& outcome, std::error_code output_error) {
    // A reader such as `head` has all that it wants, and the crash that follows is no news.
    if (output_error == std::errc::broken_pipe) return exit_code::failure;
    write_error(outcome.report);
    if (output_error) report_error("cannot write to standard output: " + output_error.message());
    switch (outcome.kind) {
    case Outcome::Kind::interrupted: return exit_code::interrupted;
    case Outcome::Kind::refused: return exit_code::bad_input;
    case Outcome::Kind::crashed:
    case Outcome::Kind::deadlocked: return exit_code::failure;
    case Outcome::Kind::returned:
    case Outcome::Kind::halted: break;
    }
    return output_error && outcome.halt_code == 0 ? exit_code::failure : outcome.halt_code;
}

// Reports bytes that ports had queued and could not write. Returns the exit code, which is
// `planned` unless that loss is a failure.
int report_lost_output(const FinalFlush& flush, int planned) {
    // A program that halts without flushing has chosen to lose those bytes.
    if (!flush.has_losses() || flush.limit() == Duration()) return planned;
    if (!flush.has_failed() && !flush.has_timed_out()) {
        write_error(fmt::format("joist: {}\n", flush.describe_losses()));
        return planned;
    }
    report_error(flush.describe_losses());
    if (flush.is_interrupted()) return exit_code::interrupted;
    if (flush.has_timed_out()) return exit_code::flush_timed_out;
    return planned == exit_code::success ? exit_code::failure : planned;
}

}  // namespace

std::size_t VmOptions::scheduler_count(std::size_t cpus) const {
    if (runtime.policy == PolicyKind::single) return 1;
    return schedulers != 0 ? schedulers : std::min(cpus, RuntimeOptions::most_schedulers);
}

void Vm::start(const std::vector<std::string>& arguments) {
    JOIST_ASSERT(runtime().main() == Pid::nobody());
    program_.start(runtime(), arguments);
}

const Outcome& Vm::run(const std::function<void()>& between_steps) {
    JOIST_ASSERT(runner_ ? !between_steps : simulated_.has_value());
    if (runner_) {
        runner_->run();
    } else {
        simulated_->simulator().run(between_steps);
    }
    JOIST_ASSERT(runtime().is_stopping());
    return runtime().outcome();
}

int Vm::report_outcome() {
    JOIST_ASSERT(runtime().is_stopping());
    const std::error_code output_error = simulated_ ? simulated_->output_error() : output_->error();
    return report_lost_output(runtime().final_flush(),
                              report_stop(runtime().outcome(), output_error));
}

int Vm::quick_exit(int exit_code) {
#ifdef JOIST_SANITIZED
    // The destructor would wait for a dirty thread, which may be in a call that never returns.
    if (!runtime().dirty_queue(DirtyThreadKind::io).has_busy_thread() &&
        !runtime().dirty_queue(DirtyThreadKind::cpu).has_busy_thread())
        return exit_code;
#endif
    std::quick_exit(exit_code);
}

}  // namespace joist
