#include "tools/cli/run_options.hpp"

#include <fmt/format.h>

#include <map>
#include <span>

#include "loader/beam.hpp"
#include "loader/jbc.hpp"
#include "tools/cli/options.hpp"
#include "tools/runtime/seed.hpp"
#include "tools/text/files.hpp"
#include "tools/text/quantities.hpp"
#include "tools/text/standard_streams.hpp"
#include "vm/assert.hpp"

namespace joist::cli {
namespace {

constexpr std::size_t most_reductions = 1'000'000'000;
constexpr std::size_t least_memory = std::size_t{1} << 20;

std::size_t parse_memory(const std::string& text) {
    const std::size_t bytes = parse_size(text);
    if (bytes < least_memory) throw std::runtime_error("it must be at least 1MiB");
    return bytes;
}

// A module's file may have any name, so one with an unusual name is judged by what it holds.
bool may_be_module(const std::filesystem::path& file) {
    const std::filesystem::path extension = file.extension();
    if (extension == ".jasm" || extension == ".jbc" || extension == ".beam" ||
        extension == ".erl") {
        return true;
    }
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored)) {
        return std::filesystem::exists(file, ignored) &&
               !std::filesystem::is_directory(file, ignored);
    }
    if (std::filesystem::file_size(file, ignored) > max_file_bytes) return false;
    const std::string bytes = read_file(file);
    return jbc::has_magic(bytes) || beam::has_magic(bytes) ||
           bytes.find(".module") != std::string::npos ||
           bytes.find(".include") != std::string::npos;
}

// `joist run fib.jasm 30` and `joist run count.jasm data.txt` are likely mistakes.
void refuse_stray_argument(const std::vector<std::filesystem::path>& files) {
    for (const std::filesystem::path& file : std::span(files).subspan(1)) {
        if (may_be_module(file)) continue;
        throw std::runtime_error(
            fmt::format("{} is not the file of a module; arguments for the program go after `--`",
                        file.string()));
    }
}

}  // namespace

void RunOptions::add_to(CLI::App& app) {
    add_sources(app, sources);
    add_number(app, "-S,--schedulers", vm.schedulers, RuntimeOptions::most_schedulers,
               "Scheduler threads; by default, one per usable CPU, or 4 in a simulation");
    add_number(app, "--online", vm.runtime.online, RuntimeOptions::most_schedulers,
               "Schedulers online at the start; by default, all");
    const std::map<std::string, PolicyKind> policies{{"per-scheduler", PolicyKind::per_scheduler},
                                                     {"shared", PolicyKind::shared},
                                                     {"single", PolicyKind::single}};
    app.add_option_function<std::string>(
           "--policy",
           [this, policies](const std::string& name) { vm.runtime.policy = policies.at(name); },
           "The design of the run queues; by default, per-scheduler")
        ->check(CLI::IsMember(policies))
        ->type_name("");
    add_number(app, "--reductions", vm.runtime.interpreter.slice_reductions, most_reductions,
               "Reductions in a slice")
        ->capture_default_str();
    add_number(app, "--max-processes", vm.runtime.max_processes, ProcessTable::highest_limit,
               "Past it, spawn raises system_limit")
        ->capture_default_str();
    add_parsed(app, "--max-memory", "SIZE",
               "Past it, the process that is to blame is killed; by default, 70% of all",
               [this](auto& text) { vm.runtime.max_memory = parse_memory(text); });
    app.add_flag("--collect-always", vm.runtime.interpreter.collect_always,
                 "Collect garbage at every safe point, to test the VM");
    app.add_flag("--abandon-always", vm.runtime.interpreter.abandon_always,
                 "Restart work on a dirty thread at every chance, to test the VM");
}

void RunOptions::complete(std::size_t cpus) {
    refuse_stray_argument(sources.files);
    const std::size_t online = vm.runtime.online;
    if (vm.runtime.policy == PolicyKind::single && std::max(vm.schedulers, online) > 1)
        throw std::runtime_error("--policy single has one scheduler; leave out -S and --online");
    vm.schedulers = vm.scheduler_count(cpus);
    if (online > vm.schedulers) {
        throw std::runtime_error(
            fmt::format("--online {} is more than the {} schedulers; ask for more with -S", online,
                        vm.schedulers));
    }
}

void RunOptions::check_simulable() const {
    if (!sources.plugins.empty())
        throw std::runtime_error("cannot simulate the plug-in " + sources.plugins[0].string());
}

std::vector<CLI::Option*> SimulationFlags::add_to(CLI::App& app) {
    std::vector<CLI::Option*> added;
    const auto add = [&](const char* name, const char* type, const char* help, auto parse) {
        added.push_back(add_parsed(app, name, type, help, parse)->group("Simulation"));
    };
    add("--seed", "N", "Decides every choice",
        [this](auto& text) { seed = parse_count(text, 0, UINT64_MAX); });
    add("--strategy", "NAME", "How interleavings are chosen: random, pct or steady",
        [this](auto& text) {
            const auto* found = std::ranges::find(strategy_names, text);
            if (found == strategy_names.end())
                throw std::runtime_error("it is random, pct or steady");
            strategy = static_cast<StrategyKind>(found - strategy_names.begin());
        });
    add("--max-steps", "N", "Fail a run that takes more slices and port tasks",
        [this](auto& text) { setup.options.most_steps = parse_count(text, 1, UINT64_MAX - 1); });
    add("--on-crash", "ACTION",
        "If no link or monitor observes it: fail (in explore) or continue (in run)",
        [this](auto& text) {
            if (text != "fail" && text != "continue")
                throw std::runtime_error("it is fail or continue");
            setup.options.fails_on_crash = text == "fail";
        });
    add("--events", "N", "Show the last N events between processes",
        [this](auto& text) { setup.options.events_kept = parse_count(text, 1, 1'000'000); });
    add("--delay", "D", "The network's longest delay (1ms)",
        [this](auto& text) { setup.network.longest_delay = parse_duration(text); });
    add("--loss", "SHARE", "Of UDP datagrams (5%)",
        [this](auto& text) { setup.network.loss = parse_share(text); });
    add("--resets", "SHARE", "The odds that a piece of a TCP stream resets it (0)",
        [this](auto& text) { setup.network.resets = parse_share(text); });
    added.push_back(app.add_flag("--audit", setup.options.audits,
                                 "Check the schedulers after every step, to test the VM")
                        ->group("Simulation"));
    return added;
}

void SimulationFlags::settle_seed() {
    constexpr std::uint64_t seeds = 1'000'000'000;
    if (seed) return;
    seed = random_seed(seeds);
    write_error(fmt::format("joist: simulating with --seed {}\n", *seed));
}

SimulatedRuntime::Setup SimulationFlags::single_run() const {
    JOIST_ASSERT(seed.has_value());
    SimulatedRuntime::Setup single = setup;
    single.seed = *seed;
    single.options.strategy = strategy.value_or(StrategyKind::random);
    single.has_input = true;
    return single;
}

}  // namespace joist::cli
