#include "tools/language_server/uri.hpp"

#include <fmt/core.h>
#include <strings.h>

#include "asm/source/characters.hpp"
#include "vm/assert.hpp"

namespace joist::lsp {
namespace {

// Removes the prefix, in whichever case it is written, and says whether it was there.
bool take_prefix(std::string_view& text, std::string_view prefix) {
    if (text.size() < prefix.size() || strncasecmp(text.data(), prefix.data(), prefix.size()) != 0)
        return false;
    text.remove_prefix(prefix.size());
    return true;
}

std::string percent_decoded(std::string_view text) {
    constexpr int base = 16;
    const auto digit_at = [text](std::size_t at) {
        return at < text.size() ? assembler::digit_value(text[at]) : base;
    };
    std::string bytes;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] == '%' && digit_at(i + 1) < base && digit_at(i + 2) < base) {
            bytes += static_cast<char>(digit_at(i + 1) * base + digit_at(i + 2));
            i += 2;
        } else {
            bytes += text[i];
        }
    }
    return bytes;
}

}  // namespace

std::optional<std::filesystem::path> path_of_uri(std::string_view uri) {
    if (!take_prefix(uri, "file:")) return std::nullopt;
    if (take_prefix(uri, "//")) take_prefix(uri, "localhost");
    std::string path = percent_decoded(uri.substr(0, uri.find_first_of("?#")));
    if (!path.starts_with('/') || path.find('\0') != std::string::npos) return std::nullopt;
    return path;
}

std::string uri_of_path(const std::filesystem::path& path) {
    JOIST_ASSERT(path.is_absolute());
    return "file://" + percent_encoded(path.native(), "/");
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
    std::string encoded;
    for (const char c : text) {
        if (assembler::is_name_character(c) || c == '-' || c == '.' || c == '~' ||
            kept.find(c) != std::string_view::npos) {
            encoded += c;
        } else {
            encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
        }
    }
    return encoded;
}

}  // namespace joist::lsp
