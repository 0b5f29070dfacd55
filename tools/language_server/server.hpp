// The language server, on standard input and output. For the main thread.
#pragma once

#include "tools/runtime/program_sources.hpp"

namespace joist::lsp {

// Serves one editor until it says `exit` or goes away, and gives the exit code. `sources` has no
// files. Throws std::runtime_error if its OTP or plug-ins are unusable, or the input is not of the
// protocol.
int serve(const ProgramSources& sources);

}  // namespace joist::lsp
