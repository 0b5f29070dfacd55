// `joist check`.
#include "tools/cli/commands.hpp"
#include "tools/cli/options.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/runtime/program.hpp"

namespace joist::cli {
namespace {

class CheckCommand final : public Command {
public:
    explicit CheckCommand(CLI::App& app) {
        add_sources(app, sources_);
        app.add_flag("--strict", is_strict_, "Exit with 2 on a warning too");
    }

    int run(const Arguments& /*arguments*/) override {
        const auto [is_valid, warnings] = Program(sources_).loader.check_files();
        return is_valid && !(is_strict_ && warnings != 0) ? exit_code::success
                                                          : exit_code::bad_input;
    }

private:
    ProgramSources sources_;
    bool is_strict_ = false;
};

}  // namespace

const CommandDefinition check_command{.name = "check",
                                      .summary = "Report mistakes and warnings, and run nothing",
                                      .footer = "Example:\n  joist check --strict samples/*.jasm",
                                      .make = make_command<CheckCommand>};

}  // namespace joist::cli
