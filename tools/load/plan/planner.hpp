// What planning a test of a URL and planning one of a script share.
#pragma once

#include "tools/load/plan/plan.hpp"

namespace joist::load {

// Gathers every mistake, so that one run reports them all.
class Planner {
public:
    // Reads the flags that every test has.
    Planner(LoadPlan& plan, const Flags& flags);

    // `place` starts the message if `action` throws std::runtime_error.
    void attempt(const std::string& place, const std::function<void()>& action);
    void with_flag(std::string_view flag, const std::function<void()>& action);

    // `settings` are the script's own.
    void add_load(std::vector<Scenario> scenarios, Settings settings, const std::string& place);
    // Throws Mistakes.
    void finish();

private:
    void check(const Load& load) const;

    LoadPlan& plan_;
    const Flags& flags_;
    Settings overrides_;
    std::map<std::string, std::size_t> uses_of_names_;  // of scenarios
    std::string mistakes_;
};

}  // namespace joist::load
