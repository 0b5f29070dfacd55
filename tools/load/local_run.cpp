#include "tools/load/local_run.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <thread>

#include "tools/load/http/secrets.hpp"
#include "tools/load/kubernetes/shard_agent.hpp"
#include "tools/load/reports/merging.hpp"
#include "tools/load/run/early_stop.hpp"
#include "tools/load/run/progress.hpp"
#include "tools/load/streams/stream_urls.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/runtime/machine_limits.hpp"
#include "tools/text/printable.hpp"
#include "tools/text/standard_streams.hpp"
#include "tools/watch/signal_watch.hpp"
#include "vm/term/bytes.hpp"

namespace joist::load {
namespace {

// So that the first requests do not pay for it.
void look_up_ahead(const LoadPlan& plan, OriginCache& origins) {
    for (const auto& [name, value] : plan.params) {
        const std::string text = text_of_binary(value).value_or("");
        if (const auto url = parse_stream_url(text, has_scheme(text, "ws") ? "ws" : "grpc"))
            origins.await(url->endpoint);
    }
    if (plan.base) origins.await(plan.base->endpoint);
    if (!plan.url) return;
    if (const auto origin = origins.await(plan.url->endpoint); origin->addresses.empty()) {
        throw std::runtime_error(
            fmt::format("cannot reach {}: {}", printable(plan.url->endpoint.host), origin->detail));
    }
}

// Once there are threads, the kernel stalls for milliseconds each time that it doubles the table.
void grow_descriptor_table(const LoadPlan& plan) {
    constexpr std::uint64_t others = 256;
    std::uint64_t wanted = others;
    for (const Workload& workload : plan.workloads)
        wanted += plan.shard.share_of(workload.most_users);
    const auto highest =
        static_cast<int>(std::min<std::uint64_t>(wanted, raise_descriptor_limit() - 1));
    const Descriptor probe(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, highest));
}

// The VM of the latest run. Freeing one takes time, so that is done only to make way for another.
struct LatestRun {
    // Gives false, and frees nothing, if a dirty thread stays in a call that may never return.
    bool clear() {
        const auto is_busy = [this] {
            return vm->runtime().dirty_queue(DirtyThreadKind::io).has_busy_thread() ||
                   vm->runtime().dirty_queue(DirtyThreadKind::cpu).has_busy_thread();
        };
        constexpr int most_waits = 500;
        for (int waits = 0; is_busy(); ++waits) {
            if (waits == most_waits) return false;
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        }
        test.reset();
        vm.reset();
        return true;
    }

    std::optional<Vm> vm;
    std::optional<LoadTest> test;
};

Results run_once(const LoadRequest& request, LoadPlan& plan, const std::string& target,
                 Program& program, BoundNatives& natives, OriginCache& origins, Exports& exports,
                 LatestRun& latest) {
    CodeTable& code = program.code;
    Vm& vm = latest.vm.emplace(
        program, VmOptions{.schedulers = request.schedulers, .runtime = {.saves_cpu = true}});
    Runtime& runtime = vm.runtime();
    // A target that has stopped reading must not hold up the report.
    runtime.final_flush().limit_to(std::chrono::seconds(5));
    LoadTest& test = latest.test.emplace(plan, origins, runtime,
                                         function_in(*code.module("joist_load"_atom), "user"_atom));
    test.log_to(exports.log());
    natives.bind_to(test);
    Results results = blank_results(plan, target);
    // The run may use up every other descriptor, and the reports need one.
    Descriptor reserve(open("/dev/null", O_RDONLY | O_CLOEXEC));
    const Instant started = runtime.now();
    const Term entry = plan.needs_elixir ? "main_with_elixir"_atom : "main"_atom;
    runtime.start_main(code.entry("joist_load"_atom, entry, 1), plan.setup);
    bool was_interrupted = false;
    {
        const auto wind_down = [&] {
            if (!plan.teardown || !test.stop_early()) return false;
            write_error(
                "\njoist: stopping, and then tearing down; interrupt again to stop at once\n");
            return was_interrupted = true;
        };
        const SignalWatch watch(runtime, SignalWatch::Stops::on_terminate_too,
                                {.winds_down = wind_down});
        std::optional<ShardAgent> agent;
        if (request.pod && is_attended(*request.pod)) agent.emplace(*request.pod, test);
        const Progress progress(
            test, results.metrics, request.is_quiet || plan.is_debugging,
            {[&](const Metrics&, Duration now) { stop_if_missed(test, results, now); },
             [&](const Metrics& metrics, Duration now) { exports.update(metrics, now); },
             [&](const Metrics& metrics, Duration now) {
                 if (agent) agent->see(metrics, now);
             }});
        vm.run();
    }
    if (vm.has_lacked_thread()) {
        results.is_interrupted = true;
        return results;
    }
    reserve.close();
    test.collect_final(results.metrics);
    exports.end_run(results.metrics);
    results.faults = test.faults();
    const Instant ended = runtime.now();
    const auto set_up = results.started_at + std::chrono::floor<std::chrono::milliseconds>(
                                                 ended - started - test.time_of(ended));
    results.overlap = {
        set_up, set_up,
        set_up + std::chrono::ceil<std::chrono::milliseconds>(results.metrics.sending)};
    const Outcome& outcome = runtime.outcome();
    const bool has_halted = outcome.kind == Outcome::Kind::halted;
    results.is_interrupted =
        has_halted || was_interrupted || outcome.kind == Outcome::Kind::interrupted;
    if (has_halted) results.notes.emplace_back("the script called erlang:halt");
    for (const Proxy* proxy : origins.proxies_in_use()) {
        results.notes.push_back(fmt::format("requests went through the proxy {}, which {} names",
                                            proxy->endpoint.url(), proxy->source));
    }
    return results;
}

}  // namespace

const Function& function_in(const Module& module, Term name) {
    return *std::ranges::find(module.functions, name, &Function::name);
}

Results blank_results(const LoadPlan& plan, const std::string& target) {
    std::vector<std::string> workloads;
    for (const Workload& workload : plan.workloads) {
        std::vector<std::string> names;
        for (const Scenario& scenario : workload.scenarios)
            names.push_back(scenario.name.substr(0, scenario.name.rfind('/')));
        workloads.push_back(
            plan.workloads.size() == 1
                ? workload.description
                : fmt::format("{} by {}", fmt::join(names, " and "), workload.description));
    }
    Results results;
    results.target = url_without_secrets(target);
    results.load = fmt::format("{}", fmt::join(workloads, "; "));
    results.seed = plan.seed;
    results.started_at = std::chrono::floor<std::chrono::milliseconds>(
        std::chrono::system_clock::now().time_since_epoch());
    results.shard_count = plan.shard.count;
    results.shards = {plan.shard.index};
    results.is_one_shard = true;
    results.thresholds = plan.thresholds;
    results.is_debugging = plan.is_debugging;
    results.most_lag = plan.most_lag;
    results.notes = plan.notes;
    if (plan.shard.count > 1) results.notes.push_back(note_on_one_shard(plan.shard.count));
    return results;
}

int run_here(const LoadRequest& request, LoadPlan& plan, const std::string& target,
             Program& program, BoundNatives& natives) {
    grow_descriptor_table(plan);
    OriginCache origins(plan.network);
    look_up_ahead(plan, origins);
    Exports exports(request.exports, url_without_secrets(target), plan.url_mask);
    LatestRun latest;
    const auto once = [&] {
        Results one = run_once(request, plan, target, program, natives, origins, exports, latest);
        if (request.search.is_wanted && !one.is_interrupted && !latest.clear())
            one.faults.emplace_back("a call that blocks did not return, so no trial could follow");
        return one;
    };
    Results results = request.search.is_wanted
                          ? find_max_rate(plan, request.search, request.is_quiet, once)
                          : once();
    if (latest.vm && latest.vm->has_lacked_thread()) {
        write_error(latest.vm->runtime().outcome().report);
        return latest.vm->quick_exit(exit_code::failure);
    }
    const bool is_log_whole = exports.finish(results.notes);
    int code =
        request.pod ? send_report(*request.pod, results) : request.report_files.write(results);
    if (code == exit_code::success && !is_log_whole) code = exit_code::failure;
    if (!results.is_interrupted) exports.await_last_scrape();
    if (!latest.vm) return code;
    // A script may choose its own code for failure, but cannot make an unfinished test a success.
    const Outcome& outcome = latest.vm->runtime().outcome();
    if (outcome.kind == Outcome::Kind::halted && outcome.halt_code != 0) code = outcome.halt_code;
    return latest.vm->quick_exit(code);
}

}  // namespace joist::load
