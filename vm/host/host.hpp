// All that running code may ask of the world. A scheduler implements it, and only that scheduler's
// thread may call it. The Host itself has what nearly every slice needs; the rest is in five
// services, so that a caller can be given only the one that it uses.
#pragma once

#include <memory>
#include <span>

#include "vm/code/library.hpp"
#include "vm/host/name_service.hpp"
#include "vm/host/port_service.hpp"
#include "vm/host/process_service.hpp"
#include "vm/host/system_service.hpp"
#include "vm/host/timer_service.hpp"
#include "vm/host/worker.hpp"

namespace joist {

// What a process is about to do that others could see or change.
struct SharedOperation {
    const CodeSite* site = nullptr;
    const FunctionName* native = nullptr;
    std::span<const Term> arguments{};
};

struct HostServices {
    ProcessService& processes;
    NameService& names;
    TimerService& timers;
    PortService& ports;
    SystemService& system;
};

class Host : public Worker {
public:
    ProcessService& processes() const { return services_.processes; }
    NameService& names() const { return services_.names; }
    TimerService& timers() const { return services_.timers; }
    PortService& ports() const { return services_.ports; }
    SystemService& system() const { return services_.system; }

    Signal* make_signal(SignalKind kind, Term term) {
        return Signal::create(blocks(), copier(), kind, term);
    }
    // Takes ownership of the signal. Gives false if there is no such process or port.
    virtual bool deliver(Pid to, Signal* signal) = 0;
    virtual ReferenceId new_reference() = 0;

    // Whether long work here would keep something else waiting, and so belongs on a dirty thread.
    virtual bool has_other_work() = 0;
    virtual void begin_dirty_call(std::shared_ptr<DirtyCall> call) = 0;

    // Whether so many processes are waiting to run that one should not keep memory that it can do
    // without.
    virtual bool has_long_run_queue() = 0;
    // The VM has so few processes that each can keep a small nursery and stack while it waits.
    bool has_few_processes = false;

    // In a simulation, the slice may end before any operation on shared state.
    bool is_simulated = false;
    virtual bool switches_before(const SharedOperation& operation) = 0;

protected:
    Host(AtomTable& atoms, CodeTable& code, SharedState& shared, BlockDepot& depot,
         HostServices services)
        : Worker(atoms, code, shared, depot), services_(services) {}
    ~Host() = default;

private:
    HostServices services_;
};

}  // namespace joist
