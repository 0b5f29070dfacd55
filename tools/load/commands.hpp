// `joist load` and `joist report`. Each gives the exit code, or throws std::runtime_error.
#pragma once

#include "tools/load/plan/plan.hpp"
#include "tools/load/reports/reports.hpp"
#include "tools/module_loader.hpp"

namespace joist::load {

struct LoadRequest {
    Sources sources;  // the one file may be a URL
    Flags flags;
    Outputs outputs;
    std::size_t schedulers = 0;  // zero for one per usable CPU
    bool is_quiet = false;
};

struct ReportRequest {
    std::vector<std::filesystem::path> files;
    Outputs outputs;
};

int load_command(const LoadRequest& request);
int report_command(const ReportRequest& request);

}  // namespace joist::load
