#include "tools/cli/test_search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "asm/lexed_file.hpp"
#include "loader/bundle.hpp"
#include "loader/jbc.hpp"
#include "tools/text/files.hpp"
#include "tools/text/printable.hpp"
#include "vm/term/print.hpp"

namespace joist::cli {
namespace {

namespace fs = std::filesystem;

// Links to folders are not followed, since they may lead in a circle.
void add_modules_under(const fs::path& folder, std::vector<fs::path>& files) {
    std::error_code error;
    std::vector<fs::directory_entry> entries(fs::directory_iterator(folder, error), {});
    if (error)
        throw std::runtime_error(
            fmt::format("cannot read {}: {}", folder.string(), error.message()));
    std::sort(entries.begin(), entries.end());
    for (const fs::directory_entry& entry : entries) {
        const fs::path path = folder == "." ? entry.path().filename() : entry.path();
        if (path.filename().string().starts_with('.')) continue;
        if (entry.is_directory(error)) {
            if (!entry.is_symlink(error)) add_modules_under(path, files);
        } else if (path.extension() == ".jasm" && entry.is_regular_file(error) &&
                   !assembler::LexedFile(path, read_file(path)).is_fragment()) {
            files.push_back(path);
        }
    }
}

std::vector<fs::path> files_to_test(const std::vector<fs::path>& paths) {
    std::vector<fs::path> files;
    for (const fs::path& path : paths) {
        std::error_code error;
        const fs::file_status status = fs::status(path, error);
        if (fs::is_directory(status)) {
            add_modules_under(path, files);
        } else if (fs::is_regular_file(status)) {
            files.push_back(path);
        } else {
            throw std::runtime_error(
                fmt::format("cannot read {}: {}", path.string(),
                            error ? error.message() : "it is not a regular file or a folder"));
        }
    }
    std::set<fs::path> seen;
    std::vector<fs::path> distinct;
    for (const fs::path& file : files) {
        if (seen.insert(fs::canonical(file)).second) distinct.push_back(file);
    }
    return distinct;
}

// In the order of their definitions.
void add_tests_of(const Module& module, const fs::path& file, std::vector<TestFunction>& tests) {
    for (const std::uint32_t index : std::set(module.exports.begin(), module.exports.end())) {
        const Function& function = module.functions[index];
        if (function.arity != 0) continue;
        const std::string_view own = atom_text(function.name);
        const std::string name =
            printable(fmt::format("{}:{}/0", to_string(module.name), to_string(function.name)));
        if (own.ends_with("_test")) {
            tests.push_back({file, std::string(atom_text(module.name)), std::string(own), name});
        } else if (module.erlang && own.ends_with("_test_")) {
            report_diagnostic({assembler::Severity::warning,
                               {file.string(), 0, 0, 1, {}},
                               name + " is a generator of EUnit's, and its tests are not run",
                               "call eunit:test/1 to run them"});
        }
    }
}

// A forgotten `.export` would otherwise leave a test out in silence.
void warn_of_unexported_tests(const Module& module, const fs::path& file) {
    const std::set exported(module.exports.begin(), module.exports.end());
    for (std::uint32_t index = 0; index < module.functions.size(); ++index) {
        const Function& function = module.functions[index];
        if (function.arity != 0 || exported.contains(index) ||
            !atom_text(function.name).ends_with("_test"))
            continue;
        const std::string name = printable(to_string(function.name)) + "/0";
        report_diagnostic({assembler::Severity::warning,
                           {file.string(), 0, 0, 1, {}},
                           fmt::format("{}:{} is not exported, so it is not run as a test",
                                       printable(to_string(module.name)), name),
                           fmt::format("export {}, or give it another name", name)});
    }
}

// The modules of a file that has been loaded, the first of which is known.
std::vector<Term> modules_in(const fs::path& file, Term first, AtomTable& atoms) {
    const std::string bytes = read_file(file);
    if (!jbc::is_bundle(bytes)) return {first};
    std::vector<Term> names;
    for (const std::string& module : jbc::read_bundle(bytes).modules)
        names.push_back(jbc::read(module, atoms).name);
    return names;
}

}  // namespace

std::unique_ptr<Program> load_test_file(ProgramSources sources, const fs::path& file,
                                        bool is_for_simulation) {
    sources.files = {file};
    auto program = std::make_unique<Program>(sources, is_for_simulation);
    if (!program->loader.load_files()) return nullptr;
    return program;
}

std::optional<std::vector<TestFunction>> find_tests(const ProgramSources& sources) {
    std::vector<TestFunction> tests;
    bool all_are_valid = true;
    ProgramSources one = sources;
    for (const fs::path& file : files_to_test(sources.files)) {
        one.files = {file};
        Program program(one);
        if (const std::optional<Term> name = program.loader.load_files()) {
            for (const Term module : modules_in(file, *name, program.atoms)) {
                add_tests_of(*program.code.added(module), file, tests);
                warn_of_unexported_tests(*program.code.added(module), file);
            }
        } else {
            all_are_valid = false;
        }
    }
    if (!all_are_valid) return std::nullopt;
    return tests;
}

}  // namespace joist::cli
