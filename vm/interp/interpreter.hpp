// The only way in to running code. Each scheduler and each dirty thread has one Interpreter, which
// only it may use.
#pragma once

#include <memory>

#include "vm/host/host.hpp"
#include "vm/host/profiler.hpp"
#include "vm/native_api/native.hpp"

namespace joist {

struct Slice {
    enum class End : std::uint8_t {
        yielded,
        waiting,  // the scheduler must now try Inbox::begin_waiting()
        dirty,    // a dirty thread must now do the process's DirtyJob
        exited,   // the process holds nothing any more
    };

    End end;
    Reductions used;
};

struct InterpreterOptions {
    Reductions slice_reductions = 4000;
    // For tests: collects at every safe point, so that a missing root shows at once.
    bool collect_always = false;
    // For tests: abandons restartable code at every chance and begins it again on a dirty thread,
    // so that an effect which comes before a commit shows at once.
    bool abandon_always = false;
};

// What a simulation decides about the next slice.
struct SliceOptions {
    Reductions reductions;
    // The process goes on as if it had never stopped, and so does not yet notice its signals.
    bool is_continuation;
};

class Interpreter {
public:
    explicit Interpreter(InterpreterOptions options);
    ~Interpreter();

    Slice run_slice(Process& process, Host& host);
    // A slice in which the process only handles its signals.
    Slice handle_signals(Process& process, Host& host);
    void set_next_slice(SliceOptions plan);
    // Collects both generations of a process that no thread is running, if its roots are known.
    void collect_parked(Process& process, Host& host);

    // On a dirty thread. The slice ends as `yielded`, or as `dirty` if the job must be run again.
    Slice run_dirty_job(Process& process, Worker& worker);
    // On a dirty thread: rule 2 of DirtyCall.
    void run_dirty_call(DirtyCall& call, Worker& worker);

    // Has the calling thread, which must be this interpreter's, take part in a profile.
    ThreadProfile& enrol(Profiler& profiler, bool is_scheduler);
    // On a scheduler that has enrolled, between slices: says what it has been doing since the last
    // slice or the last such call.
    void note_work_done(StackEntry::Kind kind);

private:
    std::unique_ptr<Machine> machine_;
};

// For CodeTable's constructor.
InterpreterStubs interpreter_stubs();

}  // namespace joist
