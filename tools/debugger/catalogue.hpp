// What the files of the program say about its modules. It outlasts each run, and has atoms of its
// own, so that the program never sees one that the debugger made. One thread at a time may use it:
// that of a run while it runs, and otherwise the main thread. Only read() is for any thread.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "tools/debugger/function_names.hpp"
#include "tools/runtime/program.hpp"

namespace joist::debugger {

class Catalogue;

// What is known of one module.
class ModuleNotes {
public:
    // The path is empty for a module that is inside Joist.
    ModuleNotes(Catalogue& catalogue, std::filesystem::path path, bool is_of_otp);

    // Whether the module is the program's own, and not a library's. `file` is one that it names.
    bool is_own(const std::string& file);
    // The lines of a source file that the module names, or null if that cannot be found.
    const std::vector<std::string>* text_of(const std::string& file);
    // Null unless the module's assembly source gives a function with that index and fingerprint.
    FunctionNames* names_of(std::size_t index, std::uint64_t wanted);
    // Null unless the module has a file to itself.
    const VerifiedImage* image();

private:
    void assemble(const std::filesystem::path& source);

    Catalogue& catalogue_;
    const std::filesystem::path path_;
    const bool is_library_;
    std::optional<VerifiedImage> assembled_;
    std::vector<FunctionNames> names_;
    bool has_sought_image_ = false;
    std::optional<VerifiedImage> opened_;
    std::map<std::string, std::optional<std::vector<std::string>>> texts_;
};

class Catalogue {
public:
    explicit Catalogue(const ProgramSources& sources);

    // Gives the same bytes each time, so that a file may be edited while its program is replayed.
    std::string read(const std::filesystem::path& path);
    // Null if the program has no such module, loaded or not.
    ModuleNotes* find(Program& program, std::string_view module);

private:
    friend ModuleNotes;

    std::mutex files_mutex_;
    std::map<std::filesystem::path, std::string> files_;
    std::vector<std::filesystem::path> folders_;  // of the files on the command line
    AtomTable atoms_;
    ImageReader reader_;
    std::map<std::string, ModuleNotes, std::less<>> modules_;
};

}  // namespace joist::debugger
