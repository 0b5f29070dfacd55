// `joist reference`.
#include "tools/cli/commands.hpp"
#include "tools/reference/reference_pages.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist::cli {
namespace {

class ReferenceCommand final : public Command {
public:
    explicit ReferenceCommand(CLI::App& app) {
        app.add_option("TOPIC", topic_)
            ->required()
            ->check(CLI::IsMember({"instructions", "natives"}))
            ->type_name("");
    }

    int run(const Arguments& /*arguments*/) override {
        write_output(topic_ == "natives" ? native_reference() : instruction_reference());
        return exit_code::success;
    }

private:
    std::string topic_;
};

}  // namespace

const CommandDefinition reference_command{
    .name = "reference",
    .summary = "List the instructions or the natives",
    .footer = "Example:\n  joist reference natives | grep timer",
    .make = make_command<ReferenceCommand>};

}  // namespace joist::cli
