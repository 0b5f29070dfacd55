// `joist build`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/cli/commands.hpp"
#include "tools/cli/options.hpp"
#include "tools/executable/executable.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/runtime/program.hpp"
#include "tools/text/files.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist::cli {
namespace {

constexpr const char* build_footer =
    R"(OUT has the files, the modules that they name from their folders and those of -L, and
what they need of an installed Erlang/OTP.

Examples:
  joist build app.jasm -o app.jbc
  joist build app.jasm -L lib --executable -o app)";

std::string describe_needs(std::span<const std::string> needs) {
    constexpr std::size_t most_shown = 5;
    const std::size_t shown = std::min(needs.size(), most_shown);
    return fmt::format(
        "needs an installed Erlang/OTP, for {}{}", fmt::join(needs.first(shown), ", "),
        shown < needs.size() ? fmt::format(" and {} more", needs.size() - shown) : "");
}

// Lets whoever may read the file run it. A pipe or a device is left as it is.
void allow_running(const std::filesystem::path& file) {
    using std::filesystem::perms;
    const std::filesystem::file_status status = std::filesystem::status(file);
    if (!std::filesystem::is_regular_file(status)) return;
    perms added = perms::owner_exec;
    if ((status.permissions() & perms::group_read) != perms::none) added |= perms::group_exec;
    if ((status.permissions() & perms::others_read) != perms::none) added |= perms::others_exec;
    std::filesystem::permissions(file, added, std::filesystem::perm_options::add);
}

class BuildCommand final : public Command {
public:
    explicit BuildCommand(CLI::App& app) {
        add_sources(app, sources_);
        app.add_option("-o,--output", output_, "The file to write")->required()->type_name("OUT");
        app.add_flag("--executable", is_executable_,
                     "Write a program that needs neither Joist nor Erlang");
    }

    int run(const Arguments& /*arguments*/) override {
        if (is_executable_ && !sources_.plugins.empty())
            throw std::runtime_error("an executable cannot hold a plug-in; leave out --executable");
        check_writable(output_);
        Program program(sources_);
        const std::optional<jbc::Bundle> bundle = program.loader.bundle_files();
        if (!bundle) return exit_code::bad_input;
        if (program.loader.has_read(output_))
            throw std::runtime_error("the output, " + output_.string() + ", is one of the sources");
        refuse_to_replace_source(output_);
        const std::string bytes = jbc::write_bundle(*bundle);
        if (bytes.size() > max_file_bytes) {
            throw std::runtime_error(
                fmt::format("the modules come to more than {} MiB", max_file_bytes >> 20));
        }
        if (is_executable_) return write_executable(*bundle, bytes);
        write_file(output_, bytes);
        if (bundle->needs_installed_otp()) {
            write_error(
                fmt::format("joist: {} {}\n", output_.string(), describe_needs(bundle->otp_needs)));
        }
        return exit_code::success;
    }

private:
    int write_executable(const jbc::Bundle& bundle, const std::string& bytes) const {
        if (bundle.needs_installed_otp()) {
            throw std::runtime_error(
                fmt::format("the program {}, so it cannot stand alone: an executable can hold "
                            "the modules of an OTP that is installed now, but not its folders; "
                            "leave out --executable",
                            describe_needs(bundle.otp_needs)));
        }
        // Loading it as the executable will finds a missing main/1, and natives that it will lack.
        if (Program::load({.files = {sources_.files.front()}, .contents = bytes}) == nullptr)
            return exit_code::bad_input;
        write_file(output_, make_executable(bytes));
        allow_running(output_);
        return exit_code::success;
    }

    ProgramSources sources_;
    std::filesystem::path output_;
    bool is_executable_ = false;
};

}  // namespace

const CommandDefinition build_command{.name = "build",
                                      .summary = "Make one file of a program's modules",
                                      .footer = build_footer,
                                      .make = make_command<BuildCommand>};

}  // namespace joist::cli
