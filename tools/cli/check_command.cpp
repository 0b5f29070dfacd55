// `joist check`.
#include <set>
#include <tuple>

#include "loader/bundle.hpp"
#include "loader/jbc.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/options.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/runtime/program.hpp"
#include "tools/text/files.hpp"
#include "vm/native_api/registry.hpp"

namespace joist::cli {
namespace {

class CheckCommand final : public Command {
public:
    explicit CheckCommand(CLI::App& app) {
        add_sources(app, sources_);
        app.add_flag("--strict", is_strict_, "Exit with 2 on a warning too");
    }

    int run(const Arguments& /*arguments*/) override {
        Program program(sources_);
        const bool is_valid = program.loader.check_files();
        const ImageReader reader(sources_.extensions);
        bool has_warning = false;
        for (const std::filesystem::path& file : sources_.files) {
            std::error_code ignored;
            if (std::filesystem::is_regular_file(file, ignored)) {
                has_warning |= warn_about(file, reader, program);
            } else if (is_strict_ && is_valid) {
                throw std::runtime_error("--strict reads a file twice, which it cannot do with " +
                                         file.string());
            }
        }
        return is_valid && !(is_strict_ && has_warning) ? exit_code::success : exit_code::bad_input;
    }

private:
    // Reports what the linter finds in a file that the loader has been through. Says whether there
    // was a warning, from either of the two.
    bool warn_about(const std::filesystem::path& file, const ImageReader& reader,
                    Program& program) {
        std::string bytes;
        try {
            bytes = read_file(file);
            if (jbc::has_magic(bytes)) {
                if (!is_strict_) return false;
                const std::vector<std::string> modules =
                    jbc::is_bundle(bytes) ? jbc::read_bundle(bytes).modules : std::vector{bytes};
                return std::ranges::any_of(modules, [&](const std::string& module) {
                    return lacks_a_module(jbc::read(module, program.atoms), reader, program);
                });
            }
        } catch (const std::runtime_error&) {
            return false;  // the loader has said what is wrong with the file
        }
        // The loader has checked the imports.
        const auto any_import = [](Term, Term, std::uint32_t) { return true; };
        const auto [assembled, warnings] =
            assembler::lint(bytes, file, program.atoms, reader.assembler_environment(any_import));
        for (const assembler::Diagnostic& warning : warnings) {
            const assembler::Place& place = warning.place;
            const std::filesystem::path path = std::filesystem::path(place.file).lexically_normal();
            if (reported_.emplace(path, place.line, place.column, warning.message).second) {
                report_diagnostic(warning);
            }
        }
        if (!assembled.image || !is_strict_) return false;
        return !warnings.empty() || !assembled.diagnostics.empty() ||
               lacks_a_module(assembled.image->image(), reader, program);
    }

    // Whether the loader has warned that a module which this one calls was not found.
    static bool lacks_a_module(const Image& image, const ImageReader& reader, Program& program) {
        const std::span natives = reader.assembler_environment().natives;
        const auto is_missing = [&](const Image::Import& import) {
            return program.code.natives().find(import.module, import.name, import.arity) ==
                       nullptr &&
                   std::ranges::count(natives, atom_text(import.module),
                                      &assembler::KnownFunction::module) == 0 &&
                   !program.loader.locate(import.module);
        };
        return !image.erlang && std::ranges::any_of(image.imports, is_missing);
    }

    ProgramSources sources_;
    bool is_strict_ = false;
    // Several files may include the same one, whose warnings are given only once.
    std::set<std::tuple<std::filesystem::path, std::uint32_t, std::uint32_t, std::string>>
        reported_;
};

}  // namespace

const CommandDefinition check_command{.name = "check",
                                      .summary = "Report mistakes and warnings, and run nothing",
                                      .footer = "Example:\n  joist check --strict samples/*.jasm",
                                      .make = make_command<CheckCommand>};

}  // namespace joist::cli
