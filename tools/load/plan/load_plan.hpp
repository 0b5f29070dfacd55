// A load test, ready to run: a script's declarations with the flags laid over them. It does not
// change during the run, so any thread may read it.
#pragma once

#include <filesystem>
#include <functional>
#include <map>

#include "tools/load/grpc/schemas.hpp"
#include "tools/load/http/default_headers.hpp"
#include "tools/load/http/url_mask.hpp"
#include "tools/load/plan/feeder.hpp"
#include "tools/load/plan/network_plan.hpp"
#include "tools/load/settings/load_profile.hpp"
#include "tools/load/settings/shard.hpp"
#include "tools/load/settings/statuses.hpp"
#include "tools/load/settings/threshold.hpp"
#include "vm/code/code_table.hpp"

namespace joist::load {

// The options of `joist load`, as they were typed.
struct Flags {
    std::vector<std::pair<std::string, std::string>> settings;  // each key is one of Settings::keys
    std::vector<std::string> scenarios;
    std::optional<std::string> setup;
    std::optional<std::string> user_setup;
    std::optional<std::string> teardown;
    std::optional<std::string> base;
    std::vector<std::string> assets;
    std::vector<std::string> params;
    std::vector<std::string> feeders;
    std::vector<std::string> protos;
    std::vector<std::string> thresholds;
    std::optional<std::string> seed;
    std::optional<std::string> shard;
    std::optional<std::string> most_lag;
    std::optional<std::string> most_body;
    std::optional<std::string> redirects;
    std::vector<std::string> expected;
    std::optional<std::string> method;
    std::vector<std::string> headers;
    std::optional<std::string> body;
    std::optional<std::string> body_file;
    std::optional<std::string> basic_auth;
    NetworkFlags network;
    bool is_debugging = false;
};

struct Scenario {
    std::string name;
    Term fun;  // a literal; it takes no argument, or the value of the set-up
    std::uint64_t weight = 1;
    std::string label{};  // its name in reports, made unique
};

// Users that share one profile, and take its scenarios by weight.
struct Workload {
    std::vector<Scenario> scenarios;
    LoadProfile profile;
    // In the open model, iterations arrive at a rate. In the closed model, each of a number of
    // users starts an iteration when its last one ends.
    bool is_open = false;
    std::uint64_t most_users = 0;  // in all shards
    std::optional<Duration> duration;
    std::optional<std::uint64_t> iterations;
    Duration think{};
    Duration timeout{};
    Duration grace{};
    bool keeps_cookies = false;  // from one of a user's iterations to the next
    std::string description;
    Duration pace{};          // the least time from the start of a user's iteration to the next
    bool reconnects = false;  // for each iteration
};

struct BaseUrl {
    Endpoint endpoint;
    std::string text;  // with no `/` at the end
};

// The reports show each user's set-up as a group of this name.
constexpr std::string_view user_setup_step = "user_setup";

struct LoadPlan {
    // These put a file among `files`. The second throws std::runtime_error.
    void add_file(const std::filesystem::path& file);
    std::string read_file(const std::filesystem::path& file);

    std::vector<Workload> workloads;
    Term setup = Term::nil();  // {call, Fun} or {value, Term}, a literal
    // Literals. Each takes no argument, or the value of the set-up.
    std::optional<Term> user_setup;
    std::optional<Term> teardown;
    std::vector<Threshold> thresholds;
    std::map<std::string, Term, std::less<>> params;  // literals
    std::map<std::string, Feeder, std::less<>> feeders;
    std::map<std::string, Term, std::less<>> assets;  // literals
    // Every file that the test reads, other than OTP's and Elixir's. A script comes first.
    std::vector<std::filesystem::path> files;
    std::filesystem::path folder;  // the script's, from which the files that it names are found
    std::unique_ptr<Schemas> schemas = std::make_unique<Schemas>();
    std::optional<BaseUrl> base;
    DefaultHeaders headers;
    std::vector<std::string> notes;  // for the reports
    std::optional<Url> url;          // for a test without a script
    UrlMask url_mask;
    Shard shard;
    std::uint64_t seed = 0;
    Duration most_lag = std::chrono::milliseconds(100);
    std::size_t most_body_bytes = std::size_t{64} << 20;
    std::size_t redirects = 10;
    Statuses expected;
    NetworkSettings network;
    bool needs_elixir = false;
    bool is_debugging = false;
    LiteralPool literals;
};

// All that is wrong with a script and its flags. Each error is a whole line that names its place.
struct PlanErrors : std::runtime_error {
    using std::runtime_error::runtime_error;
};

class ScriptCode;

struct Script {
    const Module& module;
    std::filesystem::path file;
    const ScriptCode& code;
    // Loads a module by its name, or returns null.
    std::function<const Module*(std::string_view)> find_module;
};

// Those of the functions that the flags name.
std::vector<std::string> modules_named_by(const Flags& flags);

// Both throw PlanErrors. `fetch` is the function that makes a request from {Method, Url, Options}.
void plan_url(LoadPlan& plan, const Flags& flags, const std::string& url, const Function& fetch);
void plan_script(LoadPlan& plan, const Flags& flags, const Script& script);

}  // namespace joist::load
