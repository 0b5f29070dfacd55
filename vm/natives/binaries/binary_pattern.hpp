// Searching bytes for one or several needles. For the thread that owns the terms.
//
// A compiled pattern is an ordinary term, so it can be sent and stored like any other:
//
//   {bm, Needle}
//   {ac, {Starts, Needle, ...}}   the needles in byte order; Starts has a bit for each first byte
//
// A program can forge one. Each part is checked as the search reaches it, so that a use costs
// nothing for the needles that it never looks at.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "vm/native_api/context.hpp"
#include "vm/term/bytes.hpp"

namespace joist::natives {

// From a binary or a list of them, none of them empty. Gives none() for anything else.
Term compile_pattern(Context& context, Term needles);

class Searcher {
public:
    // `pattern` is compiled, or is what compile_pattern() takes.
    Searcher(Context& context, Term pattern);

    // The leftmost match that starts at `from` or later, and the longest there.
    std::optional<ByteRange> find(std::string_view haystack, std::size_t from);

    // False if the pattern has turned out to be invalid, and then the results of find() must be
    // ignored.
    bool is_valid() const { return is_valid_; }

private:
    std::string_view text(Term needle);
    std::size_t longest_at_start(std::string_view haystack);

    std::string_view only_;  // the needle, if there is just one
    std::string_view starts_;
    std::span<const Term> needles_;
    bool is_valid_ = true;
};

}  // namespace joist::natives
