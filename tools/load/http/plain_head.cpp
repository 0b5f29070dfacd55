#include "tools/load/http/plain_head.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "tools/load/http/url.hpp"
#include "tools/text/ascii.hpp"

namespace joist::load {
namespace {

// The place of the first byte that is not printable ASCII, or the size. It tests eight at a time.
std::size_t first_unprintable(std::string_view text) {
    constexpr std::uint64_t ones = 0x0101010101010101;
    std::size_t at = 0;
    for (; std::endian::native == std::endian::little && at + 8 <= text.size(); at += 8) {
        std::uint64_t word = 0;
        std::memcpy(&word, text.data() + at, sizeof word);
        // A carry or a borrow can mark a later byte wrongly, but never an earlier one.
        const std::uint64_t marks = ((word - ' ' * ones) | (word + ones) | word) & 0x80 * ones;
        if (marks != 0) return at + static_cast<std::size_t>(std::countr_zero(marks)) / 8;
    }
    while (at < text.size() && text[at] >= ' ' && text[at] <= '~') ++at;
    return at;
}

// Takes a line of printable text, and its CRLF, off the front.
bool take_plain_line(std::string_view& text, std::string_view& line) {
    const std::size_t size = first_unprintable(text);
    if (size + 2 > text.size() || text[size] != '\r' || text[size + 1] != '\n') return false;
    line = {text.data(), size};
    text.remove_prefix(size + 2);
    return true;
}

bool is_plain_name_character(char c) {
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '-' || (c >= '0' && c <= '9');
}

template <class Number>
bool read_whole_number(std::string_view text, Number& number) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc() && end == text.end();
}

// False unless the status is one after which a body comes.
bool read_plain_status(std::string_view line, int& status) {
    constexpr std::string_view version = "HTTP/1.1 ";
    constexpr std::size_t digits = 3;
    return line.size() > version.size() + digits && line.starts_with(version) &&
           line[version.size() + digits] == ' ' &&
           read_whole_number(line.substr(version.size(), digits), status) && status >= 200 &&
           status != 204 && status != 304;
}

}  // namespace

std::optional<PlainHead> read_plain_head(std::string_view bytes, const ReplyOptions& options,
                                         Reply& reply) {
    std::string_view rest = bytes.substr(0, most_head_bytes);
    std::string_view line;
    if (options.has_no_body || !take_plain_line(rest, line) ||
        !read_plain_status(line, reply.status))
        return std::nullopt;
    PlainHead head;
    bool has_length = false;
    while (take_plain_line(rest, line)) {
        if (line.empty()) {
            head.size = static_cast<std::size_t>(rest.data() - bytes.data());
            if (!has_length || head.body_size > options.most_body_bytes) break;
            return head;
        }
        const std::string_view name(line.begin(),
                                    std::ranges::find_if_not(line, is_plain_name_character));
        if (name.empty() || !line.substr(name.size()).starts_with(": ")) break;
        const std::string_view value = line.substr(name.size() + 2);
        if (value.starts_with(' ') || value.ends_with(' ')) break;
        if (equals_in_any_case(name, "content-length")) {
            if (has_length || !read_whole_number(value, head.body_size)) break;
            has_length = true;
        } else if (equals_in_any_case(name, "connection")) {
            const bool closes = equals_in_any_case(value, "close");
            if (!closes && !equals_in_any_case(value, "keep-alive")) break;
            head.keeps_alive &= !closes;
        } else if (equals_in_any_case(name, "transfer-encoding") ||
                   equals_in_any_case(name, "proxy-connection")) {
            break;
        }
        if (options.is_discarded && !equals_in_any_case(name, "location") &&
            !equals_in_any_case(name, "set-cookie"))
            continue;
        const auto start = static_cast<std::ptrdiff_t>(reply.fields.size());
        reply.fields.append(line) += '\n';
        std::ranges::transform(name, reply.fields.begin() + start,
                               [](char c) { return in_lower_case(c); });
    }
    return std::nullopt;
}

}  // namespace joist::load
