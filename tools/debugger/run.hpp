// One run of the program, which can be paused. The VM has a thread of its own, and that thread and
// the main one take turns: while one goes on, the other waits. So the main thread may read the
// whole VM at a pause, but for the processes that dirty threads have.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <thread>

#include "tools/debugger/activations.hpp"
#include "tools/debugger/debugger.hpp"
#include "tools/debugger/pausable_reactor.hpp"
#include "vm/interp/process_watcher.hpp"

namespace joist::debugger {

// Counts the events of a run from 1. In a simulation, each has the same number in every replay.
using Moment = std::uint64_t;

// Something that a run can be paused at.
struct Event {
    enum class Kind : std::uint8_t {
        line,   // a process is about to run a line
        crash,  // it has raised an exception that the program's own code does not catch
        exit,   // it is ending
        idle,   // Ctrl-C came while every process of a real run was waiting
        end,    // the VM has stopped
    };

    Kind kind = Kind::idle;
    Moment moment = 0;
    Pid pid = Pid::nobody();
    // These three are for a line.
    const StopPoint* point = nullptr;
    std::size_t depth = 0;  // as in Activation
    bool is_first_of_call = false;
};

struct Pause {
    Event event;
    bool is_interrupted = false;
    Machine* machine = nullptr;  // that of the event's process
    // For a crash, these are as for throw_at(). For an exit, the exception has only the reason.
    const CodeSite* site = nullptr;
    Exception exception{Term::none(), Term::none()};
    Term culprit = Term::none();
};

// Is shown each event in turn, on the VM's thread, and says whether to pause at it.
using Goal = std::function<bool(const Event&)>;

class Run final : StopListener, ProcessWatcher {
public:
    enum class Purpose : std::uint8_t {
        first,   // it shows its output from the start
        replay,  // it shows none until it is told to
        search,  // as a replay, but nobody will look at it, so it keeps no values and no events
    };

    // Loads the program. If that fails, the errors are reported and is_loaded() is false.
    Run(const Request& request, Catalogue& catalogue, Purpose purpose);
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;
    // A real run must be ended by quit() instead, once it has begun.
    ~Run();

    bool is_loaded() const { return program_ != nullptr; }
    // Returns at the goal, at the end, or after Ctrl-C. The run must not have ended.
    void advance(const Goal& goal);
    void show_output() { output_.set_muted(false); }
    // Ends the OS process, or gives back the code, as Vm::quick_exit() does. A real program runs no
    // further.
    int quit(int exit_code);

    const Pause& pause() const { return pause_; }
    bool has_ended() const { return pause_.event.kind == Event::Kind::end; }
    // A hash of all the events so far, which shows whether a replay has gone the same way.
    std::uint64_t event_hash() const { return event_hash_; }
    // For a test that has ended: its failure, or "".
    const std::string& test_failure() const { return test_failure_; }

    Program& program() { return *program_; }
    Vm& vm() { return *vm_; }
    Runtime& runtime() { return vm_->runtime(); }
    StopPoints& stop_points() { return stop_points_; }
    const Activations& activations() const { return activations_; }

private:
    void make_vm(Purpose purpose);
    void abandon();

    // The rest is for the VM's thread.
    void run_vm();
    void reach(Machine& machine, const StopPoint& point) override;
    void note_exception(Machine& machine, const CodeSite* site, const Exception& exception,
                        Term culprit) override;
    void note_exit(Machine& machine, const ExitCause& cause) override;
    bool is_own(const CodeSite& site);
    bool escapes_program(Machine& machine, const CodeSite* site, const Exception& exception);
    // Numbers the event, and says whether to pause at it.
    bool is_wanted(Event& event);
    void hand_over(const Pause& pause);
    void await_turn();

    const Request& request_;
    ProgramOutput output_;
    StopPoints stop_points_;
    Activations activations_;
    std::unique_ptr<Program> program_;
    std::optional<Vm> vm_;
    PausableReactor* reactor_ = nullptr;  // null in a simulation

    const Goal* goal_ = nullptr;  // null once the run is abandoned
    Pause pause_;
    Moment moment_ = 0;
    std::uint64_t event_hash_ = 0;
    // Those that have crashed, and have run none of the program's code since. A library may raise
    // the exception again, and that is no second crash.
    std::set<Pid> crashed_;
    std::string test_failure_;
    std::int64_t input_offset_ = 0;  // how much of standard input a simulation has read

    std::mutex mutex_;
    std::condition_variable turn_changed_;
    bool is_turn_of_vm_ = false;  // under the mutex
    std::thread thread_;
};

}  // namespace joist::debugger
