// `joist check`.
#include "tools/cli/commands.hpp"
#include "tools/cli/options.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/runtime/program.hpp"

namespace joist::cli {
namespace {

class CheckCommand final : public Command {
public:
    explicit CheckCommand(CLI::App& app) { add_sources(app, sources_); }

    int run(const Arguments& /*arguments*/) override {
        return Program(sources_).loader.check_files() ? exit_code::success : exit_code::bad_input;
    }

private:
    ProgramSources sources_;
};

}  // namespace

const CommandDefinition check_command{.name = "check",
                                      .summary = "Assemble and verify files, and run nothing",
                                      .footer = "Example:\n  joist check samples/*.jasm",
                                      .make = make_command<CheckCommand>};

}  // namespace joist::cli
