// The way in to the load tester: plans a test, runs it in a VM of its own, and reports on it. For
// the main thread, before it has started any other.
//
// Each folder here uses only those before it: settings, metrics, http, html, transport, client,
// streams, grpc, plan, reports, exporters, run, natives, stream_natives, comparison, search,
// kubernetes.
#pragma once

#include "tools/load/exporters/exports.hpp"
#include "tools/load/kubernetes/cluster_options.hpp"
#include "tools/load/kubernetes/pod_options.hpp"
#include "tools/load/plan/load_plan.hpp"
#include "tools/load/reports/reports.hpp"
#include "tools/load/search/find_max.hpp"
#include "tools/runtime/program_sources.hpp"

namespace joist::load {

struct LoadRequest {
    ProgramSources sources;  // the one file may be a URL
    Flags flags;
    ReportFiles report_files;
    ExportOptions exports;
    SearchOptions search;
    ClusterOptions cluster;
    std::optional<PodOptions> pod;  // for a shard on a cluster
    std::size_t schedulers = 0;     // zero for one per usable CPU
    bool is_quiet = false;
};

// Returns the exit code if the test cannot start, or throws std::runtime_error. Once it has run,
// this ends the OS process as Vm::quick_exit() does.
int run_load_test(const LoadRequest& request);

}  // namespace joist::load
