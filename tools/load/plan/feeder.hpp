// The rows of a CSV or TSV file, which users take in turn. Any thread may take one.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "tools/load/settings/shard.hpp"
#include "vm/term/arena.hpp"

namespace joist::load {

class Feeder {
public:
    // Keeps the shard's rows. Throws std::runtime_error, starting with `file` and the line.
    Feeder(const std::string& file, std::string_view bytes, Shard shard);

    // A map from the names of the columns to the values, all binaries. It wraps round.
    Term next(Arena& arena);

private:
    std::vector<std::string> columns_;
    std::string values_;                  // row by row
    std::vector<std::uint32_t> ends_{0};  // of each value, after a first 0
    std::atomic<std::size_t> taken_ = 0;
};

}  // namespace joist::load
