// Finds modules, checks that what they import exists, and links them. Whatever is wrong goes to
// standard error. Any thread may use it.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <set>

#include "tools/image_file.hpp"
#include "vm/code/code_table.hpp"

namespace joist {

class ModuleLoader {
public:
    // A module is sought as NAME.jasm, then NAME.jbc, beside each file that is loaded by name and
    // then in each of `libraries`.
    ModuleLoader(AtomTable& atoms, CodeTable& code, std::vector<std::filesystem::path> libraries)
        : atoms_(atoms), code_(code), folders_(std::move(libraries)) {}

    // Loads the files, and the modules that they import. Gives the name of the first one's module,
    // or nothing after an error.
    std::optional<Term> load_files(const std::vector<std::filesystem::path>& paths);

    // As load_files(), for files that need not make up one whole program: a module may be there
    // twice, and one that is not found is only warned of. Says whether all is well.
    bool check_files(const std::vector<std::filesystem::path>& paths);

    // For a module that a running program calls by a name that it computed.
    void load_on_first_use(Term name);

private:
    struct Known {
        std::filesystem::path path;
        std::vector<Image::Import> exports;
    };

    bool open_named(const std::vector<std::filesystem::path>& paths);
    bool open(const std::filesystem::path& path, std::optional<Term> expected);
    bool seek(Term name);
    bool check_import(const ImageFile& file, std::uint32_t index);
    bool link_opened();

    AtomTable& atoms_;
    CodeTable& code_;
    std::mutex mutex_;
    bool is_checking_ = false;
    std::vector<std::filesystem::path> folders_;
    std::map<std::string_view, Known> known_;    // by module name
    std::set<std::string, std::less<>> broken_;  // found, but reported as unusable
    std::deque<ImageFile> opened_;               // and not yet linked
};

}  // namespace joist
