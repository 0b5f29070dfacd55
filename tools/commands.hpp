// The commands of `joist`, once the command line is parsed. Each gives the exit code, or throws
// std::runtime_error for a file or a resource that it cannot have.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sched/runtime.hpp"
#include "tools/module_loader.hpp"

namespace joist {

struct RunRequest {
    Sources sources;
    std::vector<std::string> arguments;
    std::size_t schedulers = 0;  // zero for one per usable CPU
    bool binds = false;
    bool shows_statistics = false;
    bool shows_top = false;
    std::optional<std::filesystem::path> trace;
    RuntimeOptions options;
};

int run_command(const RunRequest& request);
int asm_command(const Sources& sources, const std::filesystem::path& output);
int dis_command(const Sources& sources);
int check_command(const Sources& sources);
int print_command(std::string_view text);

}  // namespace joist
