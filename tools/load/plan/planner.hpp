// The part of planning that tests of a URL and tests of a script share. For one thread.
#pragma once

#include "tools/load/plan/load_plan.hpp"
#include "tools/load/plan/script_names.hpp"

namespace joist::load {

// Gathers every error, so that one run reports them all.
class Planner {
public:
    // Reads the flags that every test has.
    Planner(LoadPlan& plan, const Flags& flags);

    // Calls `action`. If that throws std::runtime_error, the error is kept, with `place` before it.
    void attempt(const std::string& place, const std::function<void()>& action);
    void with_flag(std::string_view flag, const std::function<void()>& action);
    void refuse(const std::string& place, const std::string& message);
    void throw_any_errors() const;

    void add_threshold(const std::string& rule, const std::string& place);
    // With these, finish() refuses a threshold on what the test cannot have.
    void set_names(ScriptNames names) { names_ = std::move(names); }
    // `settings` are the script's own.
    void add_workload(std::vector<Scenario> scenarios, Settings settings, const std::string& place);
    // Throws PlanErrors.
    void finish();

private:
    void check(const Workload& workload) const;
    void refuse_idle_flags();
    void note_flags_set_aside();

    LoadPlan& plan_;
    const Flags& flags_;
    Settings overrides_;
    std::map<std::string, std::size_t> uses_of_names_;  // of scenarios
    std::optional<ScriptNames> names_;
    std::vector<std::string> threshold_places_;
    std::string errors_;
};

}  // namespace joist::load
