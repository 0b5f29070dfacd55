// The rows of a file of test data, which users take in turn. Any thread may take one.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tools/load/settings/feeder_options.hpp"
#include "tools/load/settings/shard.hpp"
#include "vm/term/arena.hpp"

namespace joist::load {

class Feeder {
public:
    // Keeps the shard's rows, which go by their places in the file, so that no two shards have the
    // same row whatever their seeds. Throws std::runtime_error, starting with `file` and the line.
    Feeder(const std::string& file, std::string_view bytes, const FeederOptions& options,
           Shard shard, std::uint64_t seed);

    // A row of a table is a map from the names of the columns to the values, all binaries. It wraps
    // round, unless the rows are used once: it then gives none() after the last.
    Term next(Arena& arena);

    // In all shards.
    std::uint64_t row_count() const { return row_count_; }

private:
    void add_row(const std::vector<std::string>& values, Shard shard);

    std::vector<std::string> columns_;    // none for JSON, where a row is one value: its text
    std::string values_;                  // row by row
    std::vector<std::uint32_t> ends_{0};  // of each value, after a first 0
    std::vector<std::uint32_t> order_;    // of the rows
    std::uint64_t row_count_ = 0;
    bool is_used_once_;
    std::atomic<std::size_t> taken_ = 0;
};

}  // namespace joist::load
