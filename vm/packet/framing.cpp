#include "vm/packet/framing.hpp"

#include <algorithm>
#include <array>

#include "vm/term/atom.hpp"

namespace joist::packet {
namespace {

using enum Frame::Status;

std::size_t number_at(std::string_view bytes, std::size_t first, std::size_t width) {
    std::size_t value = 0;
    for (const char byte : bytes.substr(first, width))
        value = value << 8 | static_cast<std::uint8_t>(byte);
    return value;
}

// A packet whose header says how long its body is.
struct Counted {
    std::size_t header;
    std::size_t body = 0;
    bool is_valid = true;
};

Counted asn1(std::string_view bytes) {
    std::size_t at = 1;
    if ((number_at(bytes, 0, 1) & 0x1f) == 0x1f) {
        while (at < bytes.size() && (bytes[at] & 0x80) != 0) ++at;
        ++at;
    }
    if (at >= bytes.size()) return {at + 1};
    const std::size_t length = number_at(bytes, at, 1);
    if (length < 0x80) return {at + 1, length};
    const std::size_t width = length & 0x7f;
    return {at + 1 + width, number_at(bytes, at + 1, std::min<std::size_t>(width, 4)), width <= 4};
}

// The body means nothing until the whole header has come.
Counted read_header(Type type, std::string_view bytes) {
    const auto number = [bytes](std::size_t first, std::size_t width) {
        return first < bytes.size() ? number_at(bytes, first, width) : 0;
    };
    switch (type) {
    case Type::one: return {1, number(0, 1)};
    case Type::two: return {2, number(0, 2)};
    case Type::four: return {4, number(0, 4)};
    case Type::sunrm: return {4, number(0, 4) & 0x7fff'ffff};
    case Type::fcgi: return {8, number(4, 2) + number(6, 1), number(0, 1) == 1};
    case Type::tpkt: return {4, number(2, 2) - 4, number(0, 1) == 3 && number(2, 2) >= 4};
    case Type::cdr: {
        const auto size = static_cast<std::uint32_t>(number(8, 4));
        return {12, (number(6, 1) & 1) != 0 ? __builtin_bswap32(size) : size,
                bytes.starts_with("GIOP")};
    }
    default: return asn1(bytes);
    }
}

Frame measure_counted(Type type, std::string_view bytes, const Limits& limits) {
    const Counted counted = read_header(type, bytes);
    if (bytes.size() < counted.header) return {partial};
    const std::size_t size = counted.header + counted.body;
    if (!counted.is_valid || size > INT32_MAX ||
        (limits.packet_size != 0 && counted.body > limits.packet_size))
        return {invalid};
    if (bytes.size() < size) return {partial, size};
    return {whole, size, type <= Type::four ? counted.header : 0,
            type == Type::fcgi ? number_at(bytes, 6, 1) : 0};
}

// A header of HTTP goes on over lines that start with a space or a tab, so it is whole only once
// the next line has begun.
Frame measure_line(Type type, std::string_view bytes, const Limits& limits) {
    std::size_t end = bytes.find(type == Type::line ? limits.delimiter : '\n');
    if (type >= Type::httph && !bytes.starts_with("\r\n") && !bytes.starts_with('\n')) {
        while (end < bytes.size() - 1 && (bytes[end + 1] == ' ' || bytes[end + 1] == '\t'))
            end = bytes.find('\n', end + 1);
        if (end == bytes.size() - 1) end = std::string_view::npos;
    }
    const bool is_ended = end != std::string_view::npos;
    const std::size_t size = is_ended ? end + 1 : bytes.size();
    const bool is_too_long = limits.packet_size != 0 && size > limits.packet_size;
    if (is_too_long) return {invalid};
    if (limits.line_length != 0 &&
        (is_ended ? size > limits.line_length : size >= limits.line_length)) {
        return {whole, limits.line_length};
    }
    return is_ended ? Frame{whole, size} : Frame{partial};
}

}  // namespace

std::optional<Type> type_named(Term name) {
    constexpr std::array names{"raw"_atom,   Term::small(1),  Term::small(2), Term::small(4),
                               "line"_atom,  "asn1"_atom,     "sunrm"_atom,   "cdr"_atom,
                               "fcgi"_atom,  "tpkt"_atom,     "http"_atom,    "http_bin"_atom,
                               "httph"_atom, "httph_bin"_atom};
    const auto* found = std::ranges::find(names, name == Term::small(0) ? names[0] : name);
    return found != names.end() ? std::optional(static_cast<Type>(found - names.begin()))
                                : std::nullopt;
}

Frame measure(Type type, std::string_view bytes, const Limits& limits) {
    if (bytes.empty()) return {partial};
    if (type == Type::raw) return {whole, bytes.size()};
    if (type == Type::line || type >= Type::http) return measure_line(type, bytes, limits);
    return measure_counted(type, bytes, limits);
}

}  // namespace joist::packet
