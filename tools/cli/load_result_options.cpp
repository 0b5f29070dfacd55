#include "tools/cli/load_result_options.hpp"

#include "tools/cli/options.hpp"

namespace joist::cli {

void add_result_options(CLI::App& app, load::LoadRequest& request) {
    CLI::Option* search =
        app.add_flag("--find-max", request.search.is_wanted,
                     "Find the highest rate that keeps the thresholds, from -R, in trials of -d")
            ->group("Load");
    for (const char* other : {"--ramp", "--iterations", "--think", "--shard", "--debug"})
        search->excludes(other);
    add_parsed(app, "--max-rate", "N/s", "The highest rate that --find-max may try",
               [&request](const std::string& text) {
                   request.search.ceiling = parse_rate(text);
                   if (request.search.ceiling == 0)
                       throw std::runtime_error("it must be above zero");
               })
        ->group("Load")
        ->needs(search);
    const auto add = [&app](const char* name, auto& value, const char* type, const char* help) {
        app.add_option(name, value, help)->type_name(type)->group("Reports");
    };
    add("--log", request.exports.log, "FILE", "Write a line of JSON for each request");
    add("--prometheus", request.exports.prometheus, "HOST:PORT", "Serve live figures at /metrics");
    add("--otlp", request.exports.otlp, "URL", "Push live figures to OpenTelemetry, over HTTP");
}

}  // namespace joist::cli
