// A scheduler's NameService, over the Registry that all share. Only that scheduler may use it.
#pragma once

#include "sched/processes/process_table.hpp"
#include "sched/processes/registry.hpp"
#include "vm/host/name_service.hpp"

namespace joist {

class SchedulerNames final : public NameService {
public:
    SchedulerNames(Registry& registry, const ProcessTable& processes)
        : registry_(registry), processes_(processes) {}

    bool register_name(Term name, Pid pid) override {
        Process* process = processes_.find(pid);
        return process != nullptr && registry_.add(name, *process);
    }
    bool unregister_name(Term name) override { return registry_.remove(name); }
    std::optional<Pid> whereis(Term name) override { return registry_.whereis(name); }
    std::optional<Term> name_of(Pid pid) override { return registry_.name_of(pid); }
    std::vector<Term> registered_names() override { return registry_.names(); }

private:
    Registry& registry_;
    const ProcessTable& processes_;
};

}  // namespace joist
