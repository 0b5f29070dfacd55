// `joist lsp`.
#include "tools/cli/commands.hpp"
#include "tools/cli/options.hpp"
#include "tools/language_server/server.hpp"

namespace joist::cli {
namespace {

constexpr const char* lsp_footer =
    R"(An editor starts this command, and talks to it in the Language Server Protocol.
The manual's page editors.md has the lines for Neovim and VS Code.

Example:
  joist lsp -L src)";

class LspCommand final : public Command {
public:
    explicit LspCommand(CLI::App& app) {
        app.remove_option(add_sources(app, sources_));
        app.add_flag("--stdio")->description(
            "Talk on standard input and output, as it always does");
    }

    int run(const Arguments& /*arguments*/) override { return lsp::serve(sources_); }

private:
    ProgramSources sources_;
};

}  // namespace

const CommandDefinition lsp_command{.name = "lsp",
                                    .summary = "Serve an editor, as a language server",
                                    .footer = lsp_footer,
                                    .make = make_command<LspCommand>};

}  // namespace joist::cli
