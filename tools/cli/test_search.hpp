// Finds the tests that `joist test` is to run. For the main thread.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/runtime/program.hpp"

namespace joist::cli {

struct TestFunction {
    std::filesystem::path file;
    std::string module;
    std::string function;
    std::string name;  // as it is shown and filtered: `orders:total_test/0`
};

// Each file is a program of its own, so this replaces the files of `sources` with that one. Null
// after errors, which have been reported.
std::unique_ptr<Program> load_test_file(ProgramSources sources, const std::filesystem::path& file,
                                        bool is_for_simulation);

// The tests in the files and folders that `sources.files` names, or nothing after errors in a
// module, which have been reported. Throws std::runtime_error for a path that cannot be read.
std::optional<std::vector<TestFunction>> find_tests(const ProgramSources& sources);

}  // namespace joist::cli
