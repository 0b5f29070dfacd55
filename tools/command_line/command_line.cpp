// CLI11 is slow to compile, so no other file includes it.
#include "tools/command_line/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "tools/command_line/examples.hpp"
#include "tools/commands.hpp"
#include "tools/exit_code.hpp"
#include "tools/image_file.hpp"
#include "tools/load/commands.hpp"
#include "tools/reference_pages.hpp"

namespace joist {
namespace {

constexpr std::size_t most_reductions = 1'000'000'000;
constexpr std::size_t least_memory = std::size_t{1} << 20;

// CLI11's own conversion reads 010 as octal, and its message does not say what is allowed.
CLI::Validator whole_number(std::size_t least, std::size_t most) {
    const auto check = [=](std::string& text) {
        std::size_t value = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
        if (error != std::errc() || end != text.data() + text.size() || value < least ||
            value > most) {
            return fmt::format("'{}' is not a whole number from {} to {}", text, least, most);
        }
        text = std::to_string(value);
        return std::string();
    };
    return {check, ""};
}

// `read` throws std::runtime_error for a value that it cannot take.
CLI::Option* add_parsed(CLI::App& command, const char* name, const char* type, const char* help,
                        const std::function<void(const std::string&)>& read) {
    const auto take = [name, read](const std::string& text) {
        try {
            read(text);
        } catch (const std::runtime_error& error) {
            throw CLI::ValidationError(name, error.what());
        }
    };
    return command.add_option_function<std::string>(name, take, help)->type_name(type);
}

std::size_t parse_memory(const std::string& text) {
    const std::size_t bytes = load::parse_size(text);
    if (bytes < least_memory) throw std::runtime_error("it must be at least 1MiB");
    return bytes;
}

CLI::Option* add_sources(CLI::App& command, Sources& sources) {
    CLI::Option* files = command
                             .add_option("FILE", sources.files,
                                         "A module, as .jasm, .jbc or .beam; to run, also .erl")
                             ->required()
                             ->type_name("");
    command.add_option("-L,--lib", sources.libraries, "Look for modules in DIR too; repeatable")
        ->allow_extra_args(false)
        ->check(CLI::ExistingDirectory.description(""))
        ->type_name("DIR");
    command
        .add_option("--plugin", sources.plugins,
                    "Load natives and drivers from a shared library; repeatable")
        ->allow_extra_args(false)
        ->type_name("FILE");
    command
        .add_option("--otp", sources.otp,
                    "The root of Erlang/OTP; by default, that of `erl` on PATH")
        ->type_name("DIR");
    return files;
}

void add_vm_options(CLI::App* run, RunRequest& request) {
    add_sources(*run, request.sources);
    const auto add_number = [run](const char* name, auto& value, std::size_t most,
                                  const char* help) {
        return run->add_option(name, value, help)->transform(whole_number(1, most))->type_name("N");
    };
    add_number("-S,--schedulers", request.schedulers, RuntimeOptions::most_schedulers,
               "Scheduler threads; by default, one per usable CPU, or 4 in a simulation");
    add_number("--online", request.options.online, RuntimeOptions::most_schedulers,
               "Schedulers online at the start; by default, all");
    const std::map<std::string, PolicyKind> policies{{"per-scheduler", PolicyKind::per_scheduler},
                                                     {"shared", PolicyKind::shared},
                                                     {"single", PolicyKind::single}};
    run->add_option_function<std::string>(
           "--policy",
           [&request, policies](const std::string& name) {
               request.options.policy = policies.at(name);
           },
           "The design of the run queues; by default, per-scheduler")
        ->check(CLI::IsMember(policies))
        ->type_name("");
    add_number("--reductions", request.options.interpreter.slice_reductions, most_reductions,
               "Reductions in a slice")
        ->capture_default_str();
    add_number("--max-processes", request.options.max_processes, ProcessTable::highest_limit,
               "Past it, spawn raises system_limit")
        ->capture_default_str();
    add_parsed(*run, "--max-memory", "SIZE",
               "Past it, the process that is to blame is killed; by default, 70% of all",
               [&request](auto& text) { request.options.max_memory = parse_memory(text); });
    run->add_flag("--collect-always", request.options.interpreter.collect_always,
                  "Collect garbage at every safe point, to test the VM");
}

// Gives the options that it added.
std::vector<CLI::Option*> add_simulation(CLI::App& command, SimulationRequest& request,
                                         std::optional<StrategyKind>& strategy) {
    std::vector<CLI::Option*> added;
    const auto add = [&](const char* name, const char* type, const char* help, auto read) {
        added.push_back(add_parsed(command, name, type, help, read)->group("Simulation"));
    };
    add("--seed", "N", "Decides every choice",
        [&request](auto& text) { request.seed = load::parse_count(text, 0, UINT64_MAX); });
    add("--strategy", "NAME", "How interleavings are chosen: random, pct or steady",
        [&strategy](auto& text) {
            const auto* found = std::ranges::find(strategy_names, text);
            if (found == strategy_names.end())
                throw std::runtime_error("it is random, pct or steady");
            strategy = static_cast<StrategyKind>(found - strategy_names.begin());
        });
    add("--max-steps", "N", "Fail a run that takes more slices and port tasks",
        [&request](auto& text) {
            request.options.most_steps = load::parse_count(text, 1, UINT64_MAX - 1);
        });
    add("--on-crash", "ACTION",
        "If no link or monitor observes it: fail (in explore) or continue (in run)",
        [&request](auto& text) {
            if (text != "fail" && text != "continue")
                throw std::runtime_error("it is fail or continue");
            request.options.fails_on_crash = text == "fail";
        });
    add("--events", "N", "Show the last N events between processes", [&request](auto& text) {
        request.options.events_kept = load::parse_count(text, 1, 1'000'000);
    });
    add("--delay", "D", "The network's longest delay (1ms)",
        [&request](auto& text) { request.network.longest_delay = load::parse_duration(text); });
    add("--loss", "SHARE", "Of UDP datagrams (5%)",
        [&request](auto& text) { request.network.loss = load::parse_share(text); });
    add("--resets", "SHARE", "The odds that a piece of a TCP stream resets it (0)",
        [&request](auto& text) { request.network.resets = load::parse_share(text); });
    added.push_back(command
                        .add_flag("--audit", request.options.audits,
                                  "Check the schedulers after every step, to test the VM")
                        ->group("Simulation"));
    return added;
}

CLI::App* add_run(CLI::App& app, RunRequest& request, SimulationRequest& simulation,
                  std::optional<StrategyKind>& strategy) {
    CLI::App* run =
        app.add_subcommand("run", "Call main/1 of the first file")->footer(run_examples);
    add_vm_options(run, request);
    run->add_flag("--bind", request.binds, "Pin each scheduler to a CPU");
    run->add_flag("--stats", request.shows_statistics,
                  "Summarise the schedulers and the busiest processes at exit");
    run->add_flag("--top", request.shows_top,
                  "Show schedulers and processes live, on the terminal");
    run->add_option("--trace", request.trace,
                    "Write scheduling events as Chrome trace JSON, for Perfetto")
        ->type_name("FILE");
    CLI::Option* sim =
        run->add_flag("--sim")->description("Run in virtual time, repeatably")->group("Simulation");
    for (CLI::Option* option : add_simulation(*run, simulation, strategy)) option->needs(sim);
    return run;
}

CLI::App* add_explore(CLI::App& app, ExploreRequest& request) {
    CLI::App* explore =
        app.add_subcommand("explore", "Simulate a program under many seeds, until one fails")
            ->footer(explore_examples);
    add_vm_options(explore, request.run);
    explore->add_option("--runs", request.runs, "How many seeds to try, from --seed or 1")
        ->transform(whole_number(1, SIZE_MAX / 2))
        ->type_name("N")
        ->capture_default_str();
    explore->add_option("-j,--jobs", request.jobs, "Runs at once; by default, one per usable CPU")
        ->transform(whole_number(1, RuntimeOptions::most_schedulers))
        ->type_name("N");
    SimulationRequest& simulation = request.run.simulation.emplace();
    simulation.options.fails_on_crash = true;
    add_simulation(*explore, simulation, request.strategy);
    return explore;
}

// The options that were given, but for those that a replay has its own values for.
std::vector<std::string> replayed_words(const CLI::App& explore) {
    constexpr std::array own{"--runs",     "--jobs",      "--seed",
                             "--strategy", "--max-steps", "--on-crash"};
    std::vector<std::string> words;
    for (const CLI::Option* option : explore.get_options()) {
        if (std::ranges::count(own, option->get_name()) != 0) continue;
        for (const std::string& value : option->results()) {
            if (!option->get_positional()) words.push_back(option->get_name());
            if (option->get_expected() != 0) words.push_back(value);
        }
    }
    return words;
}

void add_outputs(CLI::App& command, load::Outputs& outputs) {
    command
        .add_option("--json", outputs.json, "Write the summary for programs; - is standard output")
        ->type_name("FILE")
        ->group("Reports");
    command.add_option("--html", outputs.html, "Write a page with charts")
        ->type_name("FILE")
        ->group("Reports");
}

// The values are read when the test is planned, by the rules that scripts have too.
CLI::App* add_load(CLI::App& app, load::LoadRequest& request) {
    CLI::App* command = app.add_subcommand("load", "Run a load test of a URL, or from a script")
                            ->footer(load_examples);
    add_sources(*command, request.sources)->description("A URL; or a script, and other modules");
    load::Flags& flags = request.flags;
    const char* group = "Load";
    const auto add = [&](const char* names, auto& value, const char* type, const char* help) {
        return command->add_option(names, value, help)
            ->allow_extra_args(false)
            ->type_name(type)
            ->group(group);
    };
    const auto add_setting = [&](const char* names, const char* type, const char* help) {
        const std::string key =
            std::string_view(names).substr(std::string_view(names).find("--") + 2).data();
        const auto take = [&flags, key](const std::vector<std::string>& texts) {
            for (const std::string& text : texts) flags.settings.emplace_back(key, text);
        };
        return command->add_option_function<std::vector<std::string>>(names, take, help)
            ->allow_extra_args(false)
            ->type_name(type)
            ->group(group);
    };
    add_setting("-u,--users", "N",
                "Users, each going on when its last iteration ends; with a rate, the most");
    add_setting("-R,--rate", "N/s", "Start iterations on schedule, whatever the server does");
    add_setting("--ramp", "D:N", "Reach N users, or N/s, in that time; repeatable")->delimiter(',');
    add_setting("-d,--duration", "D", "When to stop, such as 30s or 5m");
    add_setting("-n,--iterations", "N", "Stop after this many in all");
    add_setting("--think", "D", "A user's pause between iterations");
    add_setting("--grace", "D", "How long after the stop an iteration may start requests (30s)");
    add("--shard", flags.shard, "I/N", "Take one machine's share; see `joist report`");
    group = "Requests";
    add_setting("--timeout", "D", "The deadline for a whole request, connecting included (10s)");
    add("-X,--method", flags.method, "M", "For a URL: GET, or POST with a body");
    add("-H,--header", flags.headers, "TEXT", "For a URL: 'Name: value'; repeatable");
    CLI::Option* body = add("--body", flags.body, "TEXT", "For a URL");
    add("--body-file", flags.body_file, "FILE", "For a URL")->excludes(body);
    add("--expect", flags.expected, "LIST", "The statuses that succeed, such as 200-299,401");
    add_setting("--cookies", "keep|clear", "Between a user's iterations (keep; at a rate, clear)");
    add("--redirects", flags.redirects, "N", "How many to follow (10)");
    add("--max-body", flags.most_body, "SIZE", "A longer reply fails (64MiB)");
    add("--cacert", flags.authorities, "FILE", "Trust these certificates, not the system's");
    command->add_flag("-k,--insecure", flags.is_insecure, "Trust any certificate")->group(group);
    group = "Scripts";
    add("-e,--param", flags.params, "KEY=VALUE", "Set a .param; repeatable");
    add("--feeder", flags.feeders, "NAME=FILE", "Feed from this CSV or TSV file; repeatable");
    add("--scenario", flags.scenarios, "[M:]F[=WEIGHT]", "Run this function; repeatable");
    add("--setup", flags.setup, "[M:]F", "Run this function once, first");
    add("--seed", flags.seed, "N", "For the script's random data");
    command
        ->add_flag("--debug", flags.is_debugging,
                   "Run one iteration, and show every request and reply")
        ->group(group);
    group = "Reports";
    add("-t,--threshold", flags.thresholds, "RULE", "Such as 'p99 < 250ms'; repeatable");
    add("--max-lag", flags.most_lag, "D",
        "The run is invalid if the generator's own p99 is more (100ms)");
    add_outputs(*command, request.outputs);
    command->add_flag("-q,--quiet", request.is_quiet, "Show no progress")->group(group);
    command
        ->add_option("-S,--schedulers", request.schedulers,
                     "Scheduler threads; by default, one per usable CPU")
        ->transform(whole_number(1, RuntimeOptions::most_schedulers))
        ->type_name("N");
    return command;
}

// `joist run fib.jasm 30` is a likely slip.
void refuse_stray_argument(const std::vector<std::filesystem::path>& files) {
    for (const std::filesystem::path& file : std::span(files).subspan(1)) {
        std::error_code ignored;
        if (file.has_extension() || std::filesystem::exists(file, ignored)) continue;
        throw std::runtime_error(fmt::format(
            "there is no file {}; arguments for the program go after `--`", file.string()));
    }
}

}  // namespace

int parse_and_run(std::vector<std::string> words) {
    CLI::App app("Joist: a virtual machine for many small processes.", "joist");
    app.footer(main_examples)->require_subcommand(0, 1);
    app.set_version_flag("--version", "joist " JOIST_VERSION);

    RunRequest request;
    SimulationRequest simulation;
    std::optional<StrategyKind> strategy;
    const CLI::App* run = add_run(app, request, simulation, strategy);
    ExploreRequest explore_request;
    const CLI::App* explore = add_explore(app, explore_request);
    load::LoadRequest load_request;
    const CLI::App* load = add_load(app, load_request);
    load::ReportRequest report_request;
    CLI::App* report =
        app.add_subcommand("report", "Merge the shards of a load test into one verdict")
            ->footer("Example:\n  joist report shard-*.json --html report.html");
    report->add_option("FILE", report_request.files, "What `joist load --json` wrote")
        ->required()
        ->type_name("");
    add_outputs(*report, report_request.outputs);
    std::filesystem::path output;
    CLI::App* assemble = app.add_subcommand("asm", "Assemble a file to bytecode")
                             ->footer("Example:\n  joist asm samples/fib.jasm -o fib.jbc");
    add_sources(*assemble, request.sources)->expected(1)->allow_extra_args(false);
    assemble->add_option("-o,--output", output, "The .jbc file to write")
        ->required()
        ->type_name("OUT");
    CLI::App* dis = app.add_subcommand("dis", "Print a module as assembly")
                        ->footer("Example:\n  joist dis fib.jbc > fib_again.jasm");
    add_sources(*dis, request.sources)->expected(1)->allow_extra_args(false);
    CLI::App* check = app.add_subcommand("check", "Assemble and verify files, and run nothing")
                          ->footer("Example:\n  joist check samples/*.jasm");
    add_sources(*check, request.sources);
    CLI::App* format = app.add_subcommand("fmt", "Indent assembly files in the standard way")
                           ->footer("Example:\n  joist fmt samples/*.jasm");
    format->add_option("FILE", request.sources.files, "Rewritten in place")
        ->required()
        ->type_name("");
    bool only_checks = false;
    format->add_flag("--check", only_checks,
                     "Change nothing; name the files that would change, and exit with 1");
    std::string topic;
    CLI::App* reference = app.add_subcommand("reference", "List the instructions or the natives")
                              ->footer("Example:\n  joist reference natives | grep timer");
    reference->add_option("TOPIC", topic)
        ->required()
        ->check(CLI::IsMember({"instructions", "natives"}))
        ->type_name("");

    if (!words.empty() && (words.front() == "run" || words.front() == "explore")) {
        const auto dashes = std::ranges::find(words, "--");
        if (dashes != words.end()) request.arguments.assign(dashes + 1, words.end());
        words.erase(dashes, words.end());
    }
    try {
        std::ranges::reverse(words);
        app.parse(words);
    } catch (const CLI::Success& request_for_help) {
        return app.exit(request_for_help);
    } catch (const CLI::ParseError& error) {
        const std::vector<CLI::App*> chosen = app.get_subcommands();
        report_error(fmt::format("{}\nSee `joist {}--help`.", error.what(),
                                 chosen.empty() ? "" : chosen.front()->get_name() + ' '));
        return exit_code::bad_input;
    }

    if (run->parsed()) {
        refuse_stray_argument(request.sources.files);
        simulation.options.strategy = strategy.value_or(StrategyKind::random);
        if (run->count("--sim") != 0) request.simulation = simulation;
        return run_command(request);
    }
    if (explore->parsed()) {
        refuse_stray_argument(explore_request.run.sources.files);
        explore_request.run.arguments = request.arguments;
        explore_request.replayed_words = replayed_words(*explore);
        return explore_command(explore_request);
    }
    if (load->parsed()) return load::load_command(load_request);
    if (report->parsed()) return load::report_command(report_request);
    if (assemble->parsed()) return asm_command(request.sources, output);
    if (dis->parsed()) return dis_command(request.sources);
    if (check->parsed()) return check_command(request.sources);
    if (format->parsed()) return fmt_command(request.sources.files, only_checks);
    if (reference->parsed()) {
        return print_command(topic == "natives" ? native_reference() : instruction_reference());
    }
    std::cerr << app.help();
    return exit_code::bad_input;
}

}  // namespace joist
