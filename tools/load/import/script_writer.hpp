// Writes a journey as the source of a load test, not yet laid out. Any thread may use this.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/load/import/journey.hpp"

namespace joist::load {

struct ImportedScript {
    std::string source;
    // What was done, and what the user must do before running it. They are printable.
    std::vector<std::string> notes;
};

// Throws std::runtime_error for a request that no script could send.
ImportedScript write_script(const Journey& journey, std::string_view module);

}  // namespace joist::load
