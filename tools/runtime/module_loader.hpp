// Finds modules, checks that what they import exists, and links them. Whatever is wrong goes to
// the hooks of its sources. Any thread may use it. No lock is held while a file is sought, read or
// linked, so a thread waits only for another that is loading the very module that it wants.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "ports/plugins/plugins.hpp"
#include "tools/runtime/image_reader.hpp"
#include "tools/runtime/module_search.hpp"
#include "tools/runtime/program_sources.hpp"
#include "vm/code/code_table.hpp"

namespace joist {

// A module that is not among the files is sought among the built-in modules, among the files that
// bundles hold, beside each file, in the libraries, and then in the standard library, which is the
// one that Joist carries, a bundle's, or an installed OTP's (library_choice.cpp). What an assembled
// module imports is loaded with it; what one compiled from Erlang imports, only when it is called.
// The functions of Joist's own modules, and of .beam files that are not among the files, are linked
// as they are first called.
class ModuleLoader final : public Library {
public:
    // Throws std::runtime_error if the OTP is not one, or a plug-in cannot be loaded.
    ModuleLoader(AtomTable& atoms, CodeTable& code, const ProgramSources& sources);

    const Plugins& plugins() const { return plugins_; }
    const std::vector<Extension>& extensions() const { return reader_.extensions(); }

    // For a program that needs an installed OTP though its files do not show it. Call it first.
    void use_installed_otp() { search_.use_installed_otp(); }

    // Gives the name of the first file's module, or nothing after an error.
    std::optional<Term> load_files();

    struct Checked {
        bool is_valid;
        std::size_t warnings;  // about the files and what they include, but not other modules
    };
    // As load_files(), for files that need not make up one whole program: a module may be there
    // twice, and one that is not found is only warned of. It also runs the linter on the files.
    Checked check_files();

    // As load_files(), and gives the files with what they need from the program's folders and from
    // an installed OTP. Throws std::runtime_error for a file that cannot be read or written.
    std::optional<jbc::Bundle> bundle_files();
    // Whether a module that is loaded came from that file.
    bool has_read(const std::filesystem::path& file);

    // Reads and verifies one file, and links nothing.
    std::optional<ImageFile> open_alone(const std::filesystem::path& path);

    void load(Term module) override;
    Term install(Term module, const std::string& file,
                 std::optional<std::string_view> bytes) override;
    std::optional<std::string> locate(Term module) override;
    std::string explain_missing(Term module) override;
    std::optional<std::string_view> bundled_file(const std::string& name) override;
    std::vector<std::string> path() override;
    bool set_path(const std::vector<std::string>& folders) override;
    std::optional<Otp> otp() override;

private:
    struct ModuleInfo {
        std::filesystem::path path;
        std::vector<Image::Import> exports;
        bool is_builtin = false;
        // It was loaded from a binary, so the path is only the name that it was given.
        bool is_from_memory = false;
        bool is_carried = false;  // it is of OTP, and is inside Joist or a bundle
        bool is_bundled = false;  // it is the program's own, and is inside a bundle
        bool has_file = true;
    };

    // Where a module is to be read from: the file, unless `source` or `bytecode` holds it.
    struct Origin {
        std::filesystem::path path;
        std::string_view source{};
        std::string_view bytecode{};
        bool is_builtin = false;
        bool is_carried = false;
        bool is_bundled = false;

        bool is_file() const { return !is_builtin && !is_carried && !is_bundled; }
    };

    class Batch;

    // Empty unless the module is in the CodeTable.
    std::optional<ModuleInfo> known(Term module);
    // One of Joist's own or of an extension's, or null.
    const BuiltinModule* find_builtin(std::string_view name) const;
    std::optional<Origin> origin_of(std::string_view name);
    // Null if there is none, or an installed OTP is used in its place.
    const jbc::BundledOtp* bundled_otp();
    // The extension that has a native of that name, or null.
    const Extension* extension_with(const Image::Import& function) const;
    std::string advice_on_missing();
    // For check_files(). Several files may include the same one, whose warnings are given once.
    void report_on_given_file(const assembler::Diagnostic& diagnostic);

    AtomTable& atoms_;
    CodeTable& code_;
    std::vector<std::filesystem::path> files_;
    std::optional<std::string> contents_;  // as in ProgramSources
    ImageReader reader_;
    bool is_checking_ = false;
    bool is_bundling_ = false;
    // The file, line, column and message of each warning that check_files() counts.
    std::set<std::tuple<std::filesystem::path, std::uint32_t, std::uint32_t, std::string>>
        warnings_;
    ModuleSearch search_;
    std::optional<jbc::BundledOtp> bundled_otp_;  // set only before the program runs
    Plugins plugins_;

    // For the members below, which are by module name. A module goes into the CodeTable under this
    // lock, so that whoever finds it there finds it known too.
    std::mutex mutex_;
    std::map<std::string_view, ModuleInfo> known_;
    // A hash of the file that was reported as unusable. It is tried again once it has changed.
    std::map<std::string_view, std::size_t> broken_;
    std::set<std::string_view> loading_;
    jbc::BundledFiles bundled_files_;  // by file name; none is ever changed or removed
    std::condition_variable load_ended_;
};

}  // namespace joist
