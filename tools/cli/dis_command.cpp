// `joist dis`.
#include "asm/assembler.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/options.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/runtime/program.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist::cli {
namespace {

class DisCommand final : public Command {
public:
    explicit DisCommand(CLI::App& app) { add_one_source(app, sources_); }

    int run(const Arguments& /*arguments*/) override {
        Program program(sources_);
        const std::optional<ImageFile> file = program.loader.open_alone(sources_.files.front());
        if (!file) return exit_code::bad_input;
        write_output(
            assembler::disassemble(file->verified.image(), languages_of(sources_.extensions)));
        return exit_code::success;
    }

private:
    ProgramSources sources_;
};

}  // namespace

const CommandDefinition dis_command{.name = "dis",
                                    .summary = "Print a module as assembly",
                                    .footer = "Example:\n  joist dis fib.jbc > fib_again.jasm",
                                    .make = make_command<DisCommand>};

}  // namespace joist::cli
