// `joist shard`, which is the command of each pod of `joist load --kubernetes`.
#include "tools/cli/commands.hpp"
#include "tools/cli/load_command.hpp"
#include "tools/cli/options.hpp"
#include "tools/load/kubernetes/payload.hpp"

namespace joist::cli {
namespace {

class ShardCommand final : public Command {
public:
    explicit ShardCommand(CLI::App& app) {
        app.add_option("DIR", pod_.mounts, "Where the pod's volumes are mounted")
            ->required()
            ->type_name("");
        app.add_option("--run", pod_.run, "The name of the Job")->required()->type_name("NAME");
        app.add_option("--shard", shard_, "This pod's share")->required()->type_name("I/N");
        add_parsed(app, "--shard-timeout", "D", "As for `joist load`",
                   [this](const std::string& text) { pod_.shard_timeout = parse_duration(text); })
            ->required();
    }

    int run(const Arguments& /*arguments*/) override {
        pod_.mounts = std::filesystem::absolute(pod_.mounts);
        std::vector<std::string> words = load::unpack_payload(pod_.mounts);
        words.insert(words.end(), {"--shard=" + shard_, "--quiet"});
        return run_load_in_pod(std::move(words), pod_);
    }

private:
    load::PodOptions pod_;
    std::string shard_;
};

}  // namespace

const CommandDefinition shard_command{
    .name = "shard",
    .summary = "Run in a pod, as one shard of `joist load --kubernetes`",
    .footer = "The Job gives it its options. It unpacks the test into the working folder.",
    .make = make_command<ShardCommand>};

}  // namespace joist::cli
