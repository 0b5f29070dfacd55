// `joist fmt`.
#include "asm/formatter.hpp"
#include "tools/cli/commands.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/runtime/image_reader.hpp"
#include "tools/text/files.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist::cli {
namespace {

class FmtCommand final : public Command {
public:
    explicit FmtCommand(CLI::App& app) {
        app.add_option("FILE", files_, "Rewritten in place")->required()->type_name("");
        app.add_flag("--check", only_checks_,
                     "Change nothing; name the files that would change, and exit with 1");
    }

    int run(const Arguments& /*arguments*/) override {
        int code = exit_code::success;
        for (const std::filesystem::path& file : files_) code = std::max(code, format_file(file));
        return code;
    }

private:
    // Returns the exit code for that file alone.
    int format_file(const std::filesystem::path& file) const {
        if (file.extension() != ".jasm")
            throw std::runtime_error(file.string() + " is not a .jasm file");
        const std::string source = read_file(file);
        const assembler::Formatted formatted = assembler::format(source, file, languages_);
        std::ranges::for_each(formatted.diagnostics, report_diagnostic);
        if (!formatted.text) return exit_code::bad_input;
        if (*formatted.text == source) return exit_code::success;
        if (only_checks_) {
            write_output(file.string() + '\n');
            return exit_code::failure;
        }
        write_file(file, *formatted.text);
        return exit_code::success;
    }

    std::vector<std::filesystem::path> files_;
    bool only_checks_ = false;
    std::vector<assembler::LanguageExtension> languages_ = languages_of(all_extensions());
};

}  // namespace

const CommandDefinition fmt_command{
    .name = "fmt",
    .summary = "Indent and space assembly files in the standard way",
    .footer = "Example:\n  joist fmt samples/*.jasm",
    .make = make_command<FmtCommand>};

}  // namespace joist::cli
