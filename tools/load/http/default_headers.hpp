// Headers that go with every request that has none of the same name. One thread at a time may
// change a set of them, and any may read one that does not change.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/load/http/request.hpp"

namespace joist::load {

// Reads `Name: value`. Throws std::runtime_error.
std::pair<std::string_view, std::string_view> parse_header(std::string_view line);

class DefaultHeaders {
public:
    static constexpr std::size_t most_headers = 100;

    // Replaces any of that name. False if there is no room. Both must be fit for a header.
    bool set(std::string_view name, std::string_view value);
    void clear(std::string_view name);
    bool empty() const { return headers_.empty(); }

    // A request for a stranger gets no credential, and no Host.
    void add_to(Request& request, bool is_for_stranger) const;

private:
    struct Header {
        std::string name;
        std::string value;
        bool is_private;
    };

    std::vector<Header> headers_;
};

}  // namespace joist::load
