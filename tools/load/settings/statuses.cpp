#include "tools/load/settings/statuses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "tools/text/printable.hpp"
#include "tools/text/quantities.hpp"

namespace joist::load {
namespace {

// Each `x` stands for that digit. Gives 0 if the text is no number.
int status_in(std::string_view text, char wild_digit) {
    std::string digits(text);
    for (auto digit = digits.rbegin(); digit != digits.rend() && (*digit | 0x20) == 'x'; ++digit)
        *digit = wild_digit;
    int status = 0;
    const char* end = digits.data() + digits.size();
    return std::from_chars(digits.data(), end, status).ptr == end ? status : 0;
}

}  // namespace

Statuses Statuses::parse(std::string_view text) {
    Statuses statuses;
    bool is_good = true;
    for (std::string_view rest = text; !rest.empty();) {
        const std::string_view word = rest.substr(0, rest.find_first_of(", "));
        rest.remove_prefix(std::min(word.size() + 1, rest.size()));
        if (word.empty()) continue;
        const std::size_t dash = word.find('-');
        is_good &= statuses.add(status_in(word.substr(0, dash), '0'),
                                status_in(dash != word.npos ? word.substr(dash + 1) : word, '9'));
    }
    if (is_good && !statuses.empty()) return statuses;
    throw std::runtime_error(
        fmt::format("`{}` is not a list of statuses, such as 200-299,401", printable(text)));
}

bool Statuses::add(std::int64_t first, std::int64_t last) {
    if (first < lowest || last > highest || first > last) return false;
    ranges_.emplace_back(static_cast<int>(first), static_cast<int>(last));
    return true;
}

bool Statuses::expects(int status) const {
    constexpr int first_error = 400;
    if (empty()) return status < first_error;
    return std::ranges::any_of(ranges_, [status](const auto& range) {
        return range.first <= status && status <= range.second;
    });
}

}  // namespace joist::load
