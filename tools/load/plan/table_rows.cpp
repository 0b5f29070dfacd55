// The rows of a feeder in CSV, or with another separator.
#include <csv.h>
#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <utility>

#include "tools/load/plan/rows.hpp"
#include "tools/load/plan/tab_separated.hpp"
#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

constexpr std::size_t most_columns = 10'000;
constexpr std::string_view separators = ",;\t|";

struct Dialect {
    char separator = ',';
    bool trims = false;
};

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

    // Throws RowError.
    void read(std::string_view text, std::size_t line) {
        std::size_t first_line = line;
        for (; !text.empty(); ++line) {
            const std::string_view bytes = take_line(text);
            if (!utf8::is_valid(bytes.begin(), bytes.end()))
                throw RowError{line, "this is not UTF-8; save the file as CSV UTF-8"};
            if (csv_parse(&parser_, bytes.data(), bytes.size(), on_value, on_end, this) !=
                bytes.size()) {
                throw RowError{line,
                               "a quote is out of place; put the whole value in quotes, and double "
                               "those inside it"};
            }
            if (text.empty() && csv_fini(&parser_, on_value, on_end, this) != 0)
                throw RowError{first_line, "a quote is never closed"};
            if (row_.size() > most_columns)
                throw RowError{line, fmt::format("there are over {} columns", most_columns)};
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
// file's name settles it for a tab, where that row has several kinds or none. If the number of
// columns is known, the row is data, and only a kind that makes that many is a separator.
Dialect dialect_of(std::string_view text, std::optional<char> stated, bool is_named_tsv,
                   std::size_t columns) {
    std::string_view header;
    std::size_t line = 0;
    for (; !text.empty() && header.find_first_not_of(",;|\" \t\r\n") == std::string_view::npos;
         ++line)
        header = take_line(text);
    std::multiset<char> marks;
    std::set<char> spaced;
    for (std::size_t at = 0; at < header.size(); ++at) {
        // A quote inside a word, or one that is never closed, opens nothing.
        const bool opens =
            header[at] == '"' &&
            (at == 0 || std::string_view(",;\t| \"").find(header[at - 1]) != header.npos);
        if (opens && header.find('"', at + 1) != header.npos) at = header.find('"', at + 1);
        if (separators.find(header[at]) != separators.npos) marks.insert(header[at]);
        if (header.substr(at + 1).starts_with(' ')) spaced.insert(header[at]);
    }
    std::set<char> found(marks.begin(), marks.end());
    if (is_named_tsv && (found.empty() || found.contains('\t'))) found = {'\t'};
    const auto fits = [&](char mark) { return marks.count(mark) + 1 == columns; };
    if (columns == 1 || std::ranges::any_of(found, fits)) std::erase_if(found, std::not_fn(fits));
    if (found.size() > 1 && !stated) {
        throw RowError{line, columns == 0
                                 ? "the names of the columns have more than one kind of separator "
                                   "between them; put in quotes a name that has one inside it"
                                 : "the first row has more than one kind of separator; put in "
                                   "quotes a value that has one inside it"};
    }
    const char separator = stated.value_or(found.empty() ? ',' : *found.begin());
    return {separator, spaced.contains(separator)};
}

// A spreadsheet may leave empty columns on the right.
Row column_names(Row names, std::size_t line) {
    while (is_blank(names.back())) names.pop_back();
    std::set<std::string_view> seen;
    for (std::string& name : names) {
        name.erase(name.find_last_not_of(' ') + 1).erase(0, name.find_first_not_of(' '));
        if (name.empty())
            throw RowError{line, fmt::format("column {} has no name", seen.size() + 1)};
        if (!seen.insert(name).second)
            throw RowError{line, fmt::format("two columns are named `{}`", printable(name))};
    }
    return names;
}

}  // namespace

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

Row read_table_rows(std::string_view text, const Row& columns, bool is_named_tsv,
                    const RowTaker& take) {
    if (std::ranges::any_of(columns, is_blank)) throw RowError{1, "a column has no name"};
    // Excel's way to state the separator.
    std::optional<char> stated;
    if (text.starts_with("sep=") && text.find_first_of("\r\n") == 5) stated = take_line(text)[4];

    const Dialect dialect = dialect_of(text, stated, is_named_tsv, columns.size());
    std::string strict;
    if (dialect.separator == '\t') text = strict = with_strict_quotes(text, dialect.trims);

    Row names = columns.empty() ? Row() : column_names(columns, 1);
    bool is_first = true;
    RowReader(dialect, [&](Row& row, std::size_t line) {
        if (names.empty()) names = row = column_names(row, line);
        while (row.size() > names.size() && is_blank(row.back())) row.pop_back();
        // A file may name its columns though the script does too.
        if (std::exchange(is_first, false) && row == names) return;
        if (row.size() == names.size()) return take(row);
        throw RowError{
            line, fmt::format("this row has {} value{}, but {} {}", row.size(),
                              row.size() == 1 ? "" : "s",
                              columns.empty() ? "the first row, which must name the columns, has"
                                              : "`columns` names",
                              names.size())};
    }).read(text, stated ? 2 : 1);
    return names;
}

}  // namespace joist::load
