// `joist load`. The values of its options stay text here. They are read when the test is planned,
// by the same rules as a script's directives.
#include "tools/cli/load_command.hpp"

#include "tools/cli/commands.hpp"
#include "tools/cli/load_cluster_options.hpp"
#include "tools/cli/load_network_options.hpp"
#include "tools/cli/load_result_options.hpp"
#include "tools/cli/options.hpp"
#include "tools/load/load_tester.hpp"
#include "tools/runtime/vm.hpp"

namespace joist::cli {
namespace {

constexpr const char* load_footer =
    R"(Flags override what a script declares. Without either, 10 users run for 10s.
Without thresholds of its own on them, a test must keep error_rate < 0.01 and
check_rate > 0.99.

Examples:
  joist load http://127.0.0.1:8080/ -u 50 -d 30s
  joist load http://127.0.0.1:8080/ -R 500/s -d 1m -t 'p99 < 100ms' --html report.html
  joist load http://127.0.0.1:8080/ --ramp 1m:2000/s
  joist load http://127.0.0.1:8080/ --find-max -t 'p99 < 100ms'
  joist load journey.jasm -e base=http://127.0.0.1:8080 --debug
  joist load shop.exs --base http://127.0.0.1:8080 -u 100

Exit codes: 0 passed; 2 wrong usage or a bad file; 3 invalid, since the script
crashed or never finished, or the load was not delivered; 99 a missed threshold,
or no request succeeded; 130 interrupted.)";

class LoadCommand final : public Command {
public:
    explicit LoadCommand(CLI::App& app) : app_(app) {
        add_sources(app, request_.sources)
            ->description("A URL; or a script (also .erl, .ex or .exs), and other modules");
        add_load_options();
        add_request_options();
        add_network_options(app, flags_);
        add_script_options();
        add_report_options();
        add_result_options(app, request_);
        add_number(app, "-S,--schedulers", request_.schedulers, RuntimeOptions::most_schedulers,
                   "Scheduler threads; by default, one per usable CPU");
        add_cluster_options(app, request_.cluster);
    }

    int run(const Arguments& /*arguments*/) override {
        if (request_.cluster.shards != 0) {
            request_.cluster.arguments = arguments_for_shards(app_);
            // A plan for one shard finds the mistakes that each of them would.
            flags_.shard = "0/" + std::to_string(request_.cluster.shards);
        }
        return load::run_load_test(request_);
    }

    void set_pod(const load::PodOptions& pod) { request_.pod = pod; }

private:
    CLI::Option* add(const char* names, auto& value, const char* type, const char* help) {
        return app_.add_option(names, value, help)
            ->allow_extra_args(false)
            ->type_name(type)
            ->group(group_);
    }

    // An option whose long name is also a key of the directive `.scenario`.
    CLI::Option* add_setting(const std::string& names, const char* type, const char* help) {
        const auto take = [this, key = names.substr(names.find("--") + 2)](
                              const std::vector<std::string>& texts) {
            for (const std::string& text : texts) flags_.settings.emplace_back(key, text);
        };
        return app_.add_option_function<std::vector<std::string>>(names, take, help)
            ->allow_extra_args(false)
            ->type_name(type)
            ->group(group_);
    }

    void add_load_options() {
        group_ = "Load";
        add_setting("-u,--users", "N",
                    "Users, each going on when its last iteration ends; with a rate, the most");
        add_setting("-R,--rate", "N/s", "Start iterations on schedule, whatever the server does");
        add_setting("--ramp", "D:N", "Reach N users, or N/s, in that time; repeatable")
            ->delimiter(',');
        add_setting("-d,--duration", "D", "When to stop, such as 30s or 5m");
        add_setting("-n,--iterations", "N", "Stop after this many in all");
        add_setting("--think", "D", "A user's pause between iterations");
        add_setting("--pace", "D", "The least time between the starts of a user's iterations");
        add_setting("--grace", "D",
                    "How long after the stop an iteration may start requests (30s)");
        add("--shard", flags_.shard, "I/N", "Take one machine's share; see `joist report`");
    }

    void add_request_options() {
        group_ = "Requests";
        add_setting("--timeout", "D",
                    "The deadline for a whole request, connecting included (10s)");
        add("-X,--method", flags_.method, "M", "For a URL: GET, or POST with a body");
        add("-H,--header", flags_.headers, "TEXT", "'Name: value', for every request; repeatable");
        CLI::Option* body = add("--body", flags_.body, "TEXT", "For a URL");
        add("--body-file", flags_.body_file, "FILE", "For a URL")->excludes(body);
        add("--expect", flags_.expected, "LIST", "The statuses that succeed, such as 200-299,401");
        add_setting("--cookies", "keep|clear",
                    "Between a user's iterations (keep; at a rate, clear)");
        add_setting("--connections", "keep|new", "For each of a user's iterations (keep)");
        add("--redirects", flags_.redirects, "N", "How many to follow (10)");
        add("--max-body", flags_.most_body, "SIZE", "A longer reply fails (64MiB)");
    }

    void add_script_options() {
        group_ = "Scripts";
        add("-e,--param", flags_.params, "KEY=VALUE", "Set a .param; repeatable");
        add("--feeder", flags_.feeders, "NAME=FILE",
            "Feed from this CSV, TSV or JSON file; repeatable");
        add("--asset", flags_.assets, "NAME=FILE", "Give an .asset this file; repeatable");
        add("--proto", flags_.protos, "FILE", "Read gRPC methods from this .proto; repeatable");
        add("--base", flags_.base, "URL", "Replace the script's .base");
        add("--scenario", flags_.scenarios, "[M:]F[=WEIGHT]", "Run this function; repeatable");
        add("--setup", flags_.setup, "[M:]F", "Run this function once, first");
        add("--user-setup", flags_.user_setup, "[M:]F", "Run this function once for each user");
        add("--teardown", flags_.teardown, "[M:]F", "Run this function once, last");
        add("--seed", flags_.seed, "N", "For the script's random data");
        app_.add_flag("--debug", flags_.is_debugging,
                      "Run one iteration, and show every request and reply")
            ->group(group_);
    }

    void add_report_options() {
        group_ = "Reports";
        add("-t,--threshold", flags_.thresholds, "RULE", "Such as 'p99 < 250ms'; repeatable");
        add("--max-lag", flags_.most_lag, "D",
            "The run is invalid if the generator's own p99 is more (100ms)");
        add_report_files(app_, request_.report_files);
        app_.add_flag("-q,--quiet", request_.is_quiet, "Show no progress")->group(group_);
    }

    CLI::App& app_;
    const char* group_ = "";  // the heading in --help of the options that are being added
    load::LoadRequest request_;
    load::Flags& flags_ = request_.flags;
};

}  // namespace

int run_load_in_pod(std::vector<std::string> words, const load::PodOptions& pod) {
    CLI::App app;
    LoadCommand command(app);
    command.set_pod(pod);
    std::ranges::reverse(words);  // CLI11 takes them from the back
    app.parse(words);
    return command.run({});
}

const CommandDefinition load_command{.name = "load",
                                     .summary = "Run a load test of a URL, or from a script",
                                     .footer = load_footer,
                                     .make = make_command<LoadCommand>};

}  // namespace joist::cli
