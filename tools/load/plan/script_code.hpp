// The modules of a script as data, for what is found out about them before the run. A linked module
// keeps no instructions, so this reads their files a second time. For one thread.
#pragma once

#include <deque>
#include <filesystem>
#include <span>
#include <vector>

#include "loader/verifier.hpp"
#include "tools/runtime/program_sources.hpp"
#include "vm/term/atom_table.hpp"

namespace joist::load {

class ScriptCode {
public:
    // Reads the files, and each module of their folders and libraries that they name, but none of
    // OTP's or Elixir's. It reports nothing: the loader does that for a module that is used.
    ScriptCode(const ProgramSources& sources, std::span<const std::string> more_modules,
               AtomTable& atoms);

    const std::deque<VerifiedImage>& modules() const { return modules_; }
    // So many of them, from the first, are given or called. The rest only share a name with an atom
    // of the script, and may well be other scripts in its folder.
    std::size_t called_count() const { return called_count_; }
    // Null unless it is one of them.
    const Image* find(Term name) const;
    // With those that they include.
    const std::vector<std::filesystem::path>& files() const { return files_; }
    std::span<const Extension> extensions() const { return extensions_; }

private:
    void read(const std::filesystem::path& file, AtomTable& atoms);
    void add(Image image);

    std::vector<Extension> extensions_;
    std::deque<VerifiedImage> modules_;
    std::size_t called_count_ = 0;
    std::vector<std::filesystem::path> files_;
};

}  // namespace joist::load
