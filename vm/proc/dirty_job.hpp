// Work that a process leaves its scheduler to have done on a dirty CPU thread: a long native or
// instruction, a large collection, a large copy. It is the only way in which a process goes to such
// a thread. The job belongs to whichever thread has the process.
//
// 1. The process is *frozen*: its X registers are kept here and its stack stays as it is, so it may
//    be in the middle of an instruction. A frozen process handles no signals, and only its job may
//    collect it.
// 2. A dirty thread calls run(). If that is abandoned for want of memory, the thread calls
//    collect(), and then run() again, perhaps after a wait.
// 3. That thread then calls conclude(), which says what becomes of the process.
// 4. If it stays frozen, its next slice on a scheduler begins with resume().
#pragma once

#include "vm/assert.hpp"
#include "vm/code/code.hpp"
#include "vm/proc/call_stack.hpp"
#include "vm/proc/registers.hpp"
#include "vm/proc/signal.hpp"

namespace joist {

class Machine;

class DirtyJob {
public:
    enum class Outcome : std::uint8_t {
        frozen,     // a scheduler must call resume()
        parked,     // the job has parked the process at a safe point, and is over
        run_again,  // the job goes to the back of the dirty queue
    };

    DirtyJob() = default;
    DirtyJob(const DirtyJob&) = delete;
    DirtyJob& operator=(const DirtyJob&) = delete;
    virtual ~DirtyJob() = default;

    virtual void run(Machine& machine) = 0;
    // Collects both generations. Gives false if the job does not know the roots.
    virtual bool collect(Machine& /*machine*/) { return false; }
    virtual Outcome conclude(Machine& /*machine*/) { return Outcome::frozen; }
    // Gives the operation at which the process goes on, or null if its slice is over.
    virtual const Word* resume(Machine& /*machine*/) {
        JOIST_ASSERT(!"a job that leaves its process frozen says how it resumes");
        return nullptr;
    }

    // What a profile calls this job.
    virtual SampledWork work() const { return {}; }

    XRegisters x;
    // False if the job only answers another process. It then leaves no garbage to collect, and does
    // not use up the slice in which it resumes.
    bool is_own_work = true;
    // A signal that run() has made. It is destroyed with the process unless resume() takes it.
    Signal* prepared_signal = nullptr;
};

}  // namespace joist
