// Where the files of modules come from, and where their errors and warnings go. An editor replaces
// both, to check text that has not been saved. Each thread that loads a module calls the hooks.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "asm/source/diagnostic.hpp"
#include "tools/text/files.hpp"

namespace joist {

// Writes it to standard error.
void report_diagnostic(const assembler::Diagnostic& diagnostic);

struct ReaderHooks {
    // Throws std::runtime_error, which names the file and the cause.
    std::function<std::string(const std::filesystem::path&)> read = read_file;
    // A diagnostic about a whole file has the line 0. One whose message names its files has no file
    // in its place either.
    std::function<void(const assembler::Diagnostic&)> report = report_diagnostic;
};

}  // namespace joist
