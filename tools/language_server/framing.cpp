#include "tools/language_server/framing.hpp"

#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>
#include <charconv>
#include <iterator>

#include "asm/source/characters.hpp"

namespace joist::lsp {
namespace {

// Neither case nor space matters in the fields that are read, and nor do quotes.
std::string simplified_field(std::string_view line) {
    std::string field;
    for (const char c : line) {
        if (assembler::is_blank(c) || c == '\r' || c == '"') continue;
        field += assembler::is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c;
    }
    return field;
}

std::optional<std::uint64_t> whole_number_in(std::string_view digits, int base) {
    std::uint64_t number = 0;
    const char* last = digits.data() + digits.size();
    const auto [end, error] = std::from_chars(digits.data(), last, number, base);
    return error == std::errc() && end == last ? std::optional(number) : std::nullopt;
}

bool is_in_utf8(std::string_view content_type) {
    constexpr std::string_view parameter = ";charset=";
    const std::size_t at = content_type.find(parameter);
    if (at == std::string_view::npos) return true;
    std::string_view charset = content_type.substr(at + parameter.size());
    charset = charset.substr(0, charset.find(';'));
    return charset == "utf-8" || charset == "utf8";
}

constexpr std::size_t escape_size = 6;  // of a backslash, a `u` and four digits
constexpr std::uint64_t high_surrogates = 0xD800;
constexpr std::uint64_t low_surrogates = 0xDC00;

// Whether the text starts with the escape of one of the 1024 surrogates from `first` on.
bool escapes_surrogate(std::string_view text, std::uint64_t first) {
    if (text.size() < escape_size || !text.starts_with("\\u")) return false;
    return (whole_number_in(text.substr(2, 4), 16).value_or(0) & 0xFC00) == first;
}

}  // namespace

void FrameReader::add(std::string_view bytes) {
    buffer_.erase(0, used_);
    used_ = 0;
    buffer_ += bytes;
}

std::optional<Frame> FrameReader::next() {
    const std::uint64_t skipped = std::min<std::uint64_t>(bytes_to_skip_, unread().size());
    used_ += skipped;
    bytes_to_skip_ -= skipped;
    if (!body_bytes_) {
        if (std::optional<Frame> fault = read_header()) return fault;
    }
    if (!body_bytes_ || unread().size() < *body_bytes_) return std::nullopt;
    Frame frame{Frame::Kind::body, std::string(unread().substr(0, *body_bytes_))};
    used_ += *body_bytes_;
    body_bytes_.reset();
    return frame;
}

std::optional<Frame> FrameReader::read_header() {
    constexpr std::string_view length_field = "content-length:";
    const std::string_view header = unread().substr(0, max_header_bytes);
    std::optional<std::uint64_t> length;
    bool is_readable = true;
    std::size_t at = 0;
    while (true) {
        const std::size_t end = header.find('\n', at);
        if (end == std::string_view::npos) {
            if (header.size() < max_header_bytes) return std::nullopt;
            return Frame{Frame::Kind::lost,
                         fmt::format("a header is longer than {} bytes", max_header_bytes)};
        }
        const std::string field = simplified_field(header.substr(at, end - at));
        at = end + 1;
        if (field.empty()) break;
        if (field.starts_with(length_field))
            length = whole_number_in(std::string_view(field).substr(length_field.size()), 10);
        if (field.starts_with("content-type:")) is_readable = is_in_utf8(field);
    }
    if (!length) return Frame{Frame::Kind::lost, "a header has no valid Content-Length"};
    used_ += at;
    if (is_readable && *length <= max_body_bytes) {
        body_bytes_ = *length;
        return std::nullopt;
    }
    bytes_to_skip_ = *length;
    return Frame{Frame::Kind::refused,
                 is_readable ? fmt::format("a message is larger than {} MiB", max_body_bytes >> 20)
                             : "the charset of a message is not utf-8"};
}

std::string framed(std::string_view body) {
    return fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body);
}

std::optional<std::string> parsable_json(std::string_view body) {
    std::string text(body);
    if (!utf8::is_valid(text.begin(), text.end())) {
        // The space keeps a sequence from being cut short by the end, where older versions of the
        // library throw.
        const std::string padded = text + ' ';
        text.clear();
        utf8::replace_invalid(padded.begin(), padded.end(), std::back_inserter(text));
    }
    std::size_t depth = 0;
    bool is_in_string = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        if (c == '"') is_in_string = !is_in_string;
        if (!is_in_string) {
            if ((c == '[' || c == '{') && ++depth > max_json_depth) return std::nullopt;
            if ((c == ']' || c == '}') && depth > 0) --depth;
        } else if (c == '\\') {
            const std::string_view rest = std::string_view(text).substr(i);
            const bool is_high = escapes_surrogate(rest, high_surrogates);
            if (is_high && escapes_surrogate(rest.substr(escape_size), low_surrogates)) {
                i += escape_size;
            } else if (is_high || escapes_surrogate(rest, low_surrogates)) {
                text.replace(i + 2, 4, "fffd");
            }
            ++i;
        }
    }
    return text;
}

}  // namespace joist::lsp
