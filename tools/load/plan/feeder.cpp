#include "tools/load/plan/feeder.hpp"

#include <csv.h>
#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "tools/load/http/url.hpp"
#include "tools/load/plan/tab_separated.hpp"
#include "tools/text/printable.hpp"
#include "vm/term/bits.hpp"
#include "vm/term/map.hpp"

namespace joist::load {
namespace {

constexpr std::size_t most_columns = 10'000;
constexpr std::string_view separators = ",;\t|";

using Row = std::vector<std::string>;

struct CsvError {
    std::size_t line;
    std::string what;
};

struct Dialect {
    char separator = ',';
    bool trims = false;
};

std::string_view take_line(std::string_view& text) {
    std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    end += text.substr(end).starts_with("\r\n") ? 2 : 1;
    const std::string_view line = text.substr(0, end);
    text.remove_prefix(line.size());
    return line;
}

bool is_blank(std::string_view text) {
    return text.find_first_not_of(" \t\r\n") == std::string_view::npos;
}

// Hands each row that is not blank, with its first line, to `take`.
class RowReader {
public:
    using Take = std::function<void(Row& row, std::size_t line)>;

    RowReader(Dialect dialect, Take take) : take_(std::move(take)) {
        csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
        csv_set_delim(&parser_, static_cast<unsigned char>(dialect.separator));
        csv_set_space_func(
            &parser_, dialect.trims ? +[](unsigned char c) { return c == ' ' ? 1 : 0; }
                                    : +[](unsigned char) { return 0; });
    }
    RowReader(const RowReader&) = delete;
    RowReader& operator=(const RowReader&) = delete;
    ~RowReader() { csv_free(&parser_); }

    // Throws CsvError.
    void read(std::string_view text, std::size_t line) {
        std::size_t first_line = line;
        for (; !text.empty(); ++line) {
            const std::string_view bytes = take_line(text);
            if (!utf8::is_valid(bytes.begin(), bytes.end()))
                throw CsvError{line, "this is not UTF-8; save the file as CSV UTF-8"};
            if (csv_parse(&parser_, bytes.data(), bytes.size(), on_value, on_end, this) !=
                bytes.size()) {
                throw CsvError{line,
                               "a quote is out of place; put the whole value in quotes, and double "
                               "those inside it"};
            }
            if (text.empty() && csv_fini(&parser_, on_value, on_end, this) != 0)
                throw CsvError{first_line, "a quote is never closed"};
            if (row_.size() > most_columns)
                throw CsvError{line, fmt::format("there are over {} columns", most_columns)};
            if (!std::exchange(has_ended_, false)) continue;
            if (!std::ranges::all_of(row_, is_blank)) take_(row_, first_line);
            row_.clear();
            first_line = line + 1;
        }
    }

private:
    static void on_value(void* bytes, std::size_t size, void* reader) {
        Row& row = static_cast<RowReader*>(reader)->row_;
        if (row.size() <= most_columns)
            row.emplace_back(size != 0 ? static_cast<const char*>(bytes) : "", size);
    }
    static void on_end(int /*character*/, void* reader) {
        static_cast<RowReader*>(reader)->has_ended_ = true;
    }

    csv_parser parser_{};
    Take take_;
    Row row_;
    bool has_ended_ = false;
};

// The separator is the one that stands outside quotes in the first row that has any words. The
// file's name settles it for a tab, where that row has several kinds or none.
Dialect dialect_of(std::string_view text, std::optional<char> stated, bool is_named_tsv) {
    std::string_view header;
    std::size_t line = 0;
    for (; !text.empty() && header.find_first_not_of(",;|\" \t\r\n") == std::string_view::npos;
         ++line)
        header = take_line(text);
    std::set<char> found;
    for (std::size_t at = 0; at < header.size(); ++at) {
        // A quote inside a word, or one that is never closed, opens nothing.
        const bool opens =
            header[at] == '"' &&
            (at == 0 || std::string_view(",;\t| \"").find(header[at - 1]) != header.npos);
        if (opens && header.find('"', at + 1) != header.npos) at = header.find('"', at + 1);
        if (separators.find(header[at]) != separators.npos) found.insert(header[at]);
    }
    if (is_named_tsv && (found.empty() || found.contains('\t'))) found = {'\t'};
    if (found.size() > 1 && !stated) {
        throw CsvError{
            line,
            "the names of the columns have more than one kind of separator between them; "
            "put in quotes a name that has one inside it"};
    }
    const char separator = stated.value_or(found.empty() ? ',' : *found.begin());
    return {separator, header.find(std::string{separator, ' '}) != std::string_view::npos};
}

// A spreadsheet may leave empty columns on the right.
Row column_names(Row names, std::size_t line) {
    while (is_blank(names.back())) names.pop_back();
    std::set<std::string_view> seen;
    for (std::string& name : names) {
        name.erase(name.find_last_not_of(' ') + 1).erase(0, name.find_first_not_of(' '));
        if (name.empty())
            throw CsvError{line, fmt::format("column {} has no name", seen.size() + 1)};
        if (!seen.insert(name).second)
            throw CsvError{line, fmt::format("two columns are named `{}`", printable(name))};
    }
    return names;
}

}  // namespace

Feeder::Feeder(const std::string& file, std::string_view bytes, Shard shard) try {
    if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
        throw CsvError{1, "this is UTF-16; save the file as CSV UTF-8"};
    if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
    // Excel's way to state the separator.
    std::optional<char> stated;
    if (bytes.starts_with("sep=") && bytes.find_first_of("\r\n") == 5) stated = take_line(bytes)[4];

    const Dialect dialect = dialect_of(bytes, stated, in_lower_case(file).ends_with(".tsv"));
    std::string strict;
    if (dialect.separator == '\t') bytes = strict = with_strict_quotes(bytes, dialect.trims);

    std::uint64_t rows = 0;
    RowReader(dialect, [&](Row& row, std::size_t line) {
        if (columns_.empty()) {
            columns_ = column_names(row, line);
            return;
        }
        while (row.size() > columns_.size() && is_blank(row.back())) row.pop_back();
        if (row.size() != columns_.size()) {
            throw CsvError{
                line, fmt::format("this row has {} value{}, but the first row, which must name "
                                  "the columns, has {}",
                                  row.size(), row.size() == 1 ? "" : "s", columns_.size())};
        }
        if (rows++ % shard.count != shard.index) return;
        for (const std::string& value : row)
            ends_.push_back(static_cast<std::uint32_t>((values_ += value).size()));
    }).read(bytes, stated ? 2 : 1);
    if (rows == 0) throw CsvError{1, "a feeder needs a row that names its columns, and one more"};
    if (rows < shard.count)
        throw CsvError{1, fmt::format("{} rows are too few for {} shards", rows, shard.count)};
} catch (const CsvError& error) {
    throw std::runtime_error(fmt::format("{}:{}: error: {}", file, error.line, error.what));
}

Term Feeder::next(Arena& arena) {
    const std::size_t rows = (ends_.size() - 1) / columns_.size();
    std::size_t at = taken_.fetch_add(1, std::memory_order_relaxed) % rows * columns_.size();
    std::vector<map::Entry> entries;
    entries.reserve(columns_.size());
    for (const std::string& column : columns_) {
        const auto value = std::string_view(values_).substr(ends_[at], ends_[at + 1] - ends_[at]);
        entries.push_back({bits::from_bytes(arena, column), bits::from_bytes(arena, value)});
        ++at;
    }
    return map::from_entries(arena, entries);
}

}  // namespace joist::load
