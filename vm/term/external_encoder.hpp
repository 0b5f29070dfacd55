// Writes terms of any depth in Erlang's external format. Any thread that may read a term may
// encode it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "vm/term/term.hpp"

namespace joist::external {

struct Style {
    static constexpr int latest = 2;

    int minor_version = latest;  // 1 writes atoms in Latin-1 where it can; 0 also floats as text
    bool sorted_maps = false;
};

// Measures or writes one term, a stretch at a time. The term must stay where it is meanwhile.
class Encoding {
public:
    enum class Progress : std::uint8_t {
        finished,
        unfinished,
        too_large,  // it has more than max_visited_parts, or would not fit a binary
    };

    // With a null `out` it only measures; otherwise there must be room for what that found.
    static std::unique_ptr<Encoding> begin(Term term, Style style, std::uint8_t* out);
    virtual ~Encoding() = default;

    // Takes the steps that it uses off `steps`.
    virtual Progress advance(std::size_t& steps) = 0;
    virtual std::size_t size() const = 0;
};

// The compressed form of what an Encoding wrote, at a zlib level from 1 to 9. Empty if that would
// be longer, or too large for decode() to take back.
std::optional<std::string> compress(std::string_view encoded, int level);

}  // namespace joist::external
