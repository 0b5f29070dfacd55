// `joist import`.
#include <fmt/format.h>

#include "tools/cli/commands.hpp"
#include "tools/load/import/importer.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/text/files.hpp"
#include "tools/text/printable.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist::cli {
namespace {

class ImportCommand final : public Command {
public:
    explicit ImportCommand(CLI::App& app) {
        app.add_option("FILE", input_,
                       "A HAR file, an OpenAPI document or curl commands; - is standard input")
            ->required()
            ->type_name("");
        app.add_option("-o,--output", output_, "The script to write, a .jasm file")
            ->required()
            ->type_name("SCRIPT");
        app.add_option("--host", hosts_, "Keep a HAR file's requests to this host too; repeatable")
            ->allow_extra_args(false)
            ->type_name("HOST");
    }

    int run(const Arguments& /*arguments*/) override {
        std::error_code ignored;
        if (output_.extension() != ".jasm")
            throw std::runtime_error("the script is assembly, so its name must end in .jasm");
        if (std::filesystem::equivalent(input_, output_, ignored))
            throw std::runtime_error("the script would replace its own input");
        const load::ImportedScript script =
            convert(read_file(input_ == "-" ? "/dev/stdin" : input_));
        write_file(output_, script.source);
        for (const std::string& note : script.notes) write_error(note + '\n');
        return exit_code::success;
    }

private:
    load::ImportedScript convert(const std::string& text) const {
        try {
            return load::import_script(text, output_.stem().string(), hosts_);
        } catch (const std::runtime_error& error) {
            throw std::runtime_error(
                fmt::format("{}: {}", printable(input_.string()), error.what()));
        }
    }

    std::filesystem::path input_;
    std::filesystem::path output_;
    std::vector<std::string> hosts_;
};

}  // namespace

const CommandDefinition import_command{
    .name = "import",
    .summary = "Write a load test from a browser's recording, OpenAPI or curl",
    .footer = "Example:\n  joist import visit.har -o visit.jasm && joist load visit.jasm --debug",
    .make = make_command<ImportCommand>};

}  // namespace joist::cli
