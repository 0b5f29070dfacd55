// The texts that one run of the assembler reads, and places in them. Like everything else below
// asm/, it belongs to the thread that called assemble().
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "asm/source/diagnostic.hpp"
#include "vm/assert.hpp"

namespace joist::assembler {

struct Span {
    std::uint32_t source = 0;
    std::uint32_t offset = 0;  // in bytes
    std::uint32_t size = 0;
    // For text that was copied from the body of a macro, the number of that use of the macro;
    // otherwise 0. It also keeps the registers and labels of one use apart from those of every
    // other.
    std::uint32_t expansion = 0;

    // The span from the start of this one to the end of `last`. If the two are not in the same
    // stretch of text, it is just this span.
    Span through(Span last) const {
        if (last.source != source || last.expansion != expansion || last.offset < offset) {
            return *this;
        }
        return {source, offset, last.offset + last.size - offset, expansion};
    }
};

struct Source {
    std::filesystem::path path;
    std::string text;  // without a byte-order mark; every line ends in one line feed
    std::vector<std::uint32_t> line_starts;
};

struct Expansion {
    std::string_view macro;
    Span use;
};

class Sources {
public:
    std::uint32_t add(const std::filesystem::path& path, std::string_view bytes);
    std::uint32_t add_expansion(Expansion expansion);

    const Source& source(std::uint32_t index) const { return sources_[index]; }
    const Expansion& expansion(Span span) const {
        JOIST_ASSERT(span.expansion != 0 && span.expansion <= expansions_.size());
        return expansions_[span.expansion - 1];
    }

    // For a span in a macro, the statement outside all macros whose expansion it came from. Any
    // other span is given back as it is.
    Span outermost(Span span) const;
    std::uint32_t line(Span span) const;
    Place place(Span span) const;

private:
    std::deque<Source> sources_;  // tokens point into these
    std::vector<Expansion> expansions_;
};

}  // namespace joist::assembler
