// The layout of a bit-syntax segment as text, such as `little-signed-integer-unit:8`.
#pragma once

#include <string>

#include "asm/syntax/token_reader.hpp"
#include "vm/term/segment.hpp"

namespace joist::assembler {

struct SegmentLayout {
    Segment segment;
    bool has_type = false;
    bool has_unit = false;
};

SegmentLayout read_layout(TokenReader& reader);

// Text that read_layout() reads back as the same segment.
std::string layout_spelling(Segment segment);

constexpr bool is_utf(SegmentType type) { return type >= SegmentType::utf8; }

}  // namespace joist::assembler
