// `joist load --find-max`: runs one plan at one rate after another. For the main thread.
#pragma once

#include <functional>

#include "tools/load/metrics/verdict.hpp"
#include "tools/load/plan/load_plan.hpp"

namespace joist::load {

struct SearchOptions {
    bool is_wanted = false;
    double ceiling = highest_rate;  // --max-rate
};

// The flags with the rate and the duration of the first trial, unless they have those.
Flags flags_for_search(Flags flags, const SearchOptions& options);

// Throws std::runtime_error if the plan, made from such flags, cannot be searched with.
void check_search(const LoadPlan& plan, const SearchOptions& options);

// Why the server did not keep up with a run at a steady rate, or nothing if it did.
std::optional<std::string> find_backlog(const Metrics& metrics);

// `run` runs the plan as it then is. The results are those of the highest trial that held, or else
// of the last, and list all the trials.
Results find_max_rate(LoadPlan& plan, const SearchOptions& options, bool is_quiet,
                      const std::function<Results()>& run);

}  // namespace joist::load
