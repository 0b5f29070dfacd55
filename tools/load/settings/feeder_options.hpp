// What a script says about a feeder, besides its file. One thread at a time may use these.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace joist::load {

struct FeederOptions {
    // The key is `random`, `once`, or `columns` with the name of the next column. Throws
    // std::runtime_error.
    void set(std::string_view key, std::string_view text);

    bool is_random = false;
    bool is_used_once = false;
    std::vector<std::string> columns;  // for a file whose first row does not name them
};

}  // namespace joist::load
