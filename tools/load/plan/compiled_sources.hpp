// Compiles the Erlang and Elixir sources of a script with the installed compilers, into a temporary
// folder that lasts as long as this object. For the main thread, before it has started any other.
#pragma once

#include <filesystem>
#include <vector>

#include "tools/runtime/program_sources.hpp"

namespace joist::load {

// Whether the name ends in .erl, .ex or .exs.
bool needs_compiling(const std::filesystem::path& file);

class CompiledSources {
public:
    // Puts the modules in place of those sources, with the script's module first, and adds the
    // folders that they need. The compilers write their messages to standard error. Throws
    // std::runtime_error.
    explicit CompiledSources(ProgramSources& sources);

    // The sources, and the files that they include.
    const std::vector<std::filesystem::path>& files_read() const { return files_read_; }
    // Whether the file is one that a compiler wrote.
    bool has_made(const std::filesystem::path& file) const {
        return !folder_.path.empty() && file.parent_path() == folder_.path;
    }

private:
    struct TemporaryFolder {
        TemporaryFolder() = default;
        TemporaryFolder(const TemporaryFolder&) = delete;
        TemporaryFolder& operator=(const TemporaryFolder&) = delete;
        ~TemporaryFolder();

        std::filesystem::path path;
    };

    std::vector<std::filesystem::path> compile(const std::vector<std::filesystem::path>& files,
                                               ProgramSources& sources);

    TemporaryFolder folder_;
    std::vector<std::filesystem::path> files_read_;
};

}  // namespace joist::load
