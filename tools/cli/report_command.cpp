// `joist report`.
#include "tools/cli/commands.hpp"
#include "tools/cli/options.hpp"
#include "tools/load/reports/merging.hpp"

namespace joist::cli {
namespace {

class ReportCommand final : public Command {
public:
    explicit ReportCommand(CLI::App& app) {
        app.add_option("FILE", inputs_, "What `joist load --json` wrote")
            ->required()
            ->type_name("");
        add_report_files(app, outputs_);
    }

    int run(const Arguments& /*arguments*/) override {
        outputs_.check(inputs_);
        return outputs_.write(load::merge_shards(inputs_));
    }

private:
    std::vector<std::filesystem::path> inputs_;
    load::ReportFiles outputs_;
};

}  // namespace

const CommandDefinition report_command{
    .name = "report",
    .summary = "Merge the shards of a load test into one verdict",
    .footer = "Example:\n  joist report shard-*.json --html report.html",
    .make = make_command<ReportCommand>};

}  // namespace joist::cli
