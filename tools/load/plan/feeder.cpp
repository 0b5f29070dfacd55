#include "tools/load/plan/feeder.hpp"

#include <fmt/format.h>

#include <random>
#include <stdexcept>
#include <utility>

#include "tools/load/http/json_terms.hpp"
#include "tools/load/http/url.hpp"
#include "tools/load/plan/rows.hpp"
#include "tools/text/byte_order_mark.hpp"
#include "vm/term/bits.hpp"
#include "vm/term/map.hpp"

namespace joist::load {

Feeder::Feeder(const std::string& file, std::string_view bytes, const FeederOptions& options,
               Shard shard, std::uint64_t seed) try
    : is_used_once_(options.is_used_once) {
    const std::string name = in_lower_case(file);
    const bool has_lines = name.ends_with(".jsonl") || name.ends_with(".ndjson");
    const bool is_json = has_lines || name.ends_with(".json");
    if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
        throw RowError{
            1, fmt::format("this is UTF-16; save the file as {}UTF-8", is_json ? "" : "CSV ")};
    bytes = without_byte_order_mark(bytes);
    if (is_json && !options.columns.empty())
        throw RowError{1, "`columns` is for a table; the rows of JSON name their own parts"};

    const RowTaker take = [this, shard](const Row& row) { add_row(row, shard); };
    if (is_json) {
        (has_lines ? read_json_lines : read_json_array)(bytes, take);
    } else {
        columns_ = read_table_rows(bytes, options.columns, name.ends_with(".tsv"), take);
    }
    if (row_count_ == 0) {
        throw RowError{1, is_json || !options.columns.empty()
                              ? "a feeder needs at least one row"
                              : "a feeder needs a row that names its columns, and one more"};
    }
    if (row_count_ < shard.count)
        throw RowError{1,
                       fmt::format("{} rows are too few for {} shards", row_count_, shard.count)};
    if (!options.is_random) return;
    // std::shuffle may draw differently in another standard library.
    std::mt19937_64 random(seed + shard.index);
    for (std::size_t left = order_.size(); left > 1; --left)
        std::swap(order_[left - 1], order_[random() % left]);
} catch (const RowError& error) {
    throw std::runtime_error(fmt::format("{}:{}: error: {}", file, error.line, error.what));
}

void Feeder::add_row(const Row& values, Shard shard) {
    if (row_count_++ % shard.count != shard.index) return;
    order_.push_back(static_cast<std::uint32_t>(order_.size()));
    for (const std::string& value : values)
        ends_.push_back(static_cast<std::uint32_t>((values_ += value).size()));
}

Term Feeder::next(Arena& arena) {
    const std::size_t turn = taken_.fetch_add(1, std::memory_order_relaxed);
    if (is_used_once_ && turn >= order_.size()) return Term::none();
    const std::size_t row = order_[turn % order_.size()];
    const auto value = [this](std::size_t at) {
        return std::string_view(values_).substr(ends_[at], ends_[at + 1] - ends_[at]);
    };
    if (columns_.empty()) return read_json(arena, value(row));
    std::vector<map::Entry> entries;
    entries.reserve(columns_.size());
    for (const std::string& column : columns_) {
        const std::string_view cell = value(row * columns_.size() + entries.size());
        entries.push_back({bits::from_bytes(arena, column), bits::from_bytes(arena, cell)});
    }
    return map::from_entries(arena, entries);
}

}  // namespace joist::load
