// `joist asm`.
#include "loader/jbc.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/options.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/runtime/program.hpp"
#include "tools/text/files.hpp"

namespace joist::cli {
namespace {

class AsmCommand final : public Command {
public:
    explicit AsmCommand(CLI::App& app) {
        add_one_source(app, sources_);
        app.add_option("-o,--output", output_, "The .jbc file to write")
            ->required()
            ->type_name("OUT");
    }

    int run(const Arguments& /*arguments*/) override {
        const std::filesystem::path& source = sources_.files.front();
        std::error_code ignored;
        if (std::filesystem::equivalent(source, output_, ignored))
            throw std::runtime_error("the output, " + output_.string() + ", is the source itself");
        refuse_to_replace_source(output_);
        Program program(sources_);
        const std::optional<ImageFile> file = program.loader.open_alone(source);
        if (!file) return exit_code::bad_input;
        write_file(output_, jbc::write(file->verified.image()));
        return exit_code::success;
    }

private:
    ProgramSources sources_;
    std::filesystem::path output_;
};

}  // namespace

const CommandDefinition asm_command{.name = "asm",
                                    .summary = "Assemble a file to bytecode",
                                    .footer = "Example:\n  joist asm samples/fib.jasm -o fib.jbc",
                                    .make = make_command<AsmCommand>};

}  // namespace joist::cli
