// The statuses with which a request succeeds. Any thread may read a set that does not change.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace joist::load {

class Statuses {
public:
    static constexpr int lowest = 100;
    static constexpr int highest = 999;

    // Reads a list such as `200-299, 401` or `2xx 401`. Throws std::runtime_error.
    static Statuses parse(std::string_view text);

    // False unless it is a range of statuses.
    bool add(std::int64_t first, std::int64_t last);
    bool empty() const { return ranges_.empty(); }
    // With none added, every status below 400 is expected.
    bool expects(int status) const;

private:
    std::vector<std::pair<int, int>> ranges_;
};

}  // namespace joist::load
