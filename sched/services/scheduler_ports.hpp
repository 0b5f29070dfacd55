// Both sides of a port as one scheduler serves them: the PortService that running code calls, and
// the PortHost that drivers call. Only that scheduler may use it.
#pragma once

#include "sched/ports/port.hpp"
#include "sched/state/scheduler_state.hpp"
#include "sched/watching/monitor_reporter.hpp"
#include "vm/host/port_service.hpp"

namespace joist {

class SchedulerPorts final : public PortService, public PortHost {
public:
    SchedulerPorts(SchedulerState& own, MonitorReporter& monitor)
        : own_(own), runtime_(own.runtime), monitor_(monitor) {}

    // PortService.
    Term open_port(Term driver, Pid owner) override;
    std::vector<Term> open_ports() override;
    Term console(Stream stream) override { return RuntimeState::console(stream); }
    PortState port_command(Term port, Term binary) override;
    void port_sync(Term port, Pid from, Term value) override;

    // PortHost.
    Host& host() override { return own_.host; }
    Reactor& reactor() override { return *own_.reactor; }
    bool is_stopping() override { return runtime_.is_stopping(); }
    Port* add_port(std::unique_ptr<Port> port) override;
    void notify(Port& port, Term event) override;
    void reply(Pid to, Term value) override;
    FinalFlush& final_flush() override { return runtime_.final_flush(); }

private:
    SchedulerState& own_;
    RuntimeState& runtime_;
    MonitorReporter& monitor_;
};

}  // namespace joist
