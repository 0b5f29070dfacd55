#include "tools/text/base64.hpp"

#include <boost/beast/core/detail/base64.hpp>

namespace joist {

namespace base64 = boost::beast::detail::base64;

std::string encode_base64(std::string_view bytes) {
    std::string text(base64::encoded_size(bytes.size()), '\0');
    text.resize(base64::encode(text.data(), bytes.data(), bytes.size()));
    return text;
}

std::optional<std::string> decode_base64(std::string_view text) {
    for (int pads = 0; pads < 2 && text.ends_with('='); ++pads) text.remove_suffix(1);
    std::string bytes(text.size(), '\0');
    const auto [written, read] = base64::decode(bytes.data(), text.data(), text.size());
    if (read != text.size() || text.size() % 4 == 1) return std::nullopt;
    bytes.resize(written);
    return bytes;
}

}  // namespace joist
