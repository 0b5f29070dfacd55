#include "tools/cli/load_cluster_options.hpp"

#include <algorithm>
#include <array>

#include "tools/cli/options.hpp"

namespace joist::cli {
namespace {

constexpr const char* cluster_group = "Kubernetes";
// The coordinator writes these reports, of the whole test.
constexpr std::array coordinator_reports{"--json", "--html", "--junit"};
// These would name something that a pod does not have, or leave their result in it.
constexpr std::array one_machine_options{"--shard",      "--debug",  "--find-max", "--log",
                                         "--prometheus", "--plugin", "--otp",      "--unix-socket"};

std::optional<std::size_t> path_offset_in(const CLI::Option& option, const std::string& text) {
    const std::string type = option.get_type_name();
    if (option.get_positional())
        return text.find("://") == std::string::npos ? std::optional<std::size_t>(0) : std::nullopt;
    if (type == "FILE" || type == "DIR" || type == "PATH") return 0;
    if (type == "NAME=FILE") return text.find('=') + 1;
    return std::nullopt;
}

}  // namespace

void add_cluster_options(CLI::App& app, load::ClusterOptions& cluster) {
    CLI::Option* shards =
        add_number(app, "--kubernetes", cluster.shards, load::ClusterOptions::most_shards,
                   "Run N shards as a Job, through kubectl, and give one verdict")
            ->group(cluster_group);
    for (const char* name : one_machine_options) shards->excludes(name);
    const auto add = [&](const char* name, auto& value, const char* type, const char* help) {
        return app.add_option(name, value, help)
            ->type_name(type)
            ->group(cluster_group)
            ->needs(shards);
    };
    shards->needs(add("--image", cluster.image, "IMAGE", "An image with this version of Joist"));
    add("--context", cluster.context, "NAME", "As for kubectl");
    add("--namespace", cluster.name_space, "NAME", "As for kubectl");
    add("--pod-cpu", cluster.cpu, "N", "The CPUs that each pod requests (1)");
    add("--pod-memory", cluster.memory, "SIZE", "The memory that it requests (512Mi)");
    add("--pod-template", cluster.pod_template, "FILE", "JSON to merge into the pods' template");
    add_parsed(
        app, "--shard-timeout", "D", "How long a shard may take to get ready, or be silent (5m)",
        [&cluster](const std::string& text) { cluster.shard_timeout = parse_duration(text); })
        ->group(cluster_group)
        ->needs(shards);
    CLI::Option* dry_run =
        app.add_flag("--dry-run", cluster.is_dry_run, "Only print what it would create")
            ->group(cluster_group)
            ->needs(shards);
    for (const char* name : coordinator_reports) dry_run->excludes(name);
    dry_run->excludes("--context");
}

std::vector<load::ShardArgument> arguments_for_shards(const CLI::App& app) {
    std::vector<load::ShardArgument> arguments;
    for (const CLI::Option* option : app.get_options()) {
        const std::string flag = option->get_positional() ? "" : option->get_name();
        if (option->count() == 0 || option->get_group() == cluster_group ||
            std::ranges::count(coordinator_reports, flag) != 0)
            continue;
        if (option->get_expected_max() == 0) {
            if (option->as<bool>()) arguments.push_back({flag, std::nullopt});
            continue;
        }
        for (const std::string& text : option->results())
            arguments.push_back({flag, text, path_offset_in(*option, text)});
    }
    return arguments;
}

}  // namespace joist::cli
