// `joist dis`.
#include <fmt/format.h>

#include "asm/assembler.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/options.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/runtime/program.hpp"
#include "tools/text/files.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist::cli {
namespace {

class DisCommand final : public Command {
public:
    explicit DisCommand(CLI::App& app) { add_one_source(app, sources_); }

    int run(const Arguments& /*arguments*/) override {
        Program program(sources_);
        const std::filesystem::path& path = sources_.files.front();
        std::error_code ignored;
        // What comes from a pipe can be read only once.
        const std::string bytes =
            std::filesystem::is_regular_file(path, ignored) ? read_file(path) : "";
        const bool is_printed = jbc::is_bundle(bytes) ? print_bundle(path, bytes, program.atoms)
                                                      : print(program.loader.open_alone(path));
        return is_printed ? exit_code::success : exit_code::bad_input;
    }

private:
    bool print(const std::optional<ImageFile>& file) const {
        if (!file) return false;
        write_output(
            assembler::disassemble(file->verified.image(), languages_of(sources_.extensions)));
        return true;
    }

    bool print_bundle(const std::filesystem::path& path, std::string_view bytes,
                      AtomTable& atoms) const {
        const ImageReader reader;
        const std::optional<jbc::Bundle> bundle = reader.bundle_from(path, bytes);
        if (!bundle) return false;
        for (const std::string& need : bundle->otp_needs) {
            write_output(fmt::format("% This bundle {} Erlang/OTP, for {}.\n",
                                     bundle->otp ? "holds a part of" : "needs an installed", need));
        }
        for (const auto& [name, contents] : bundle->files)
            write_output(fmt::format("% It holds the file {:?}.\n", name));
        if (bundle->otp) {
            for (const auto& [name, contents] : bundle->otp->files)
                write_output(fmt::format("% It holds OTP's file {:?}.\n", name));
        }
        for (std::size_t i = 0; i < bundle->modules.size(); ++i) {
            write_output(fmt::format("{}% Module {} of {}.\n", i == 0 ? "" : "\n", i + 1,
                                     bundle->modules.size()));
            if (!print(reader.from_jbc(path, bundle->modules[i], atoms))) return false;
        }
        return true;
    }

    ProgramSources sources_;
};

}  // namespace

const CommandDefinition dis_command{.name = "dis",
                                    .summary = "Print a module as assembly",
                                    .footer = "Example:\n  joist dis fib.jbc > fib_again.jasm",
                                    .make = make_command<DisCommand>};

}  // namespace joist::cli
