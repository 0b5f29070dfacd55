#include "asm/syntax/segment_syntax.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <optional>

namespace joist::assembler {
namespace {

struct TypeName {
    std::string_view name;
    SegmentType type;
    std::uint16_t unit;
};

constexpr auto type_names = std::to_array<TypeName>({
    {"integer", SegmentType::integer, 1},
    {"float", SegmentType::flonum, 1},
    {"bits", SegmentType::bits, 1},
    {"binary", SegmentType::bits, 8},
    {"bitstring", SegmentType::bits, 1},
    {"bytes", SegmentType::bits, 8},
    {"utf8", SegmentType::utf8, 1},
    {"utf16", SegmentType::utf16, 1},
    {"utf32", SegmentType::utf32, 1},
});

// In the order of Endian.
constexpr auto endian_names = std::to_array<std::string_view>({"big", "little", "native"});

std::uint16_t read_unit(TokenReader& reader) {
    reader.expect(":");
    const Token& token = reader.expect(Token::Kind::number, "a number of bits");
    std::uint16_t unit = 0;
    const char* end = token.text.data() + token.text.size();
    if (std::from_chars(token.text.data(), end, unit).ptr != end || unit < 1 ||
        unit > Segment::max_unit) {
        throw SourceError(token.span, fmt::format("a unit is from 1 to {}", Segment::max_unit));
    }
    return unit;
}

template <typename T>
void set_once(std::optional<T>& property, T value, const Token& word) {
    if (property && *property != value) {
        throw SourceError(word.span, fmt::format("{} contradicts what this segment says before it",
                                                 backquoted(word.text)));
    }
    property = value;
}

SourceError unknown_word(const Token& word) {
    std::vector<std::string> known{"signed", "unsigned", "unit"};
    known.insert(known.end(), endian_names.begin(), endian_names.end());
    for (const TypeName& type : type_names) known.emplace_back(type.name);
    return {word.span, fmt::format("unknown segment type {}", backquoted(word.text)),
            did_you_mean(word.text, known)};
}

}  // namespace

SegmentLayout read_layout(TokenReader& reader) {
    std::optional<SegmentType> type;
    std::optional<Endian> endian;
    std::optional<bool> is_signed;
    std::optional<std::uint16_t> unit;
    std::uint16_t default_unit = 1;
    for (bool more = true; more; more = reader.accept("-")) {
        const Token& word = reader.expect(Token::Kind::word, "a segment type, such as `binary`");
        const auto* named_type = std::ranges::find(type_names, word.text, &TypeName::name);
        const auto* named_endian = std::ranges::find(endian_names, word.text);
        if (named_type != type_names.end()) {
            set_once(type, named_type->type, word);
            default_unit = named_type->unit;
        } else if (named_endian != endian_names.end()) {
            set_once(endian, static_cast<Endian>(named_endian - endian_names.begin()), word);
        } else if (word.is("signed") || word.is("unsigned")) {
            set_once(is_signed, word.is("signed"), word);
        } else if (word.is("unit")) {
            set_once(unit, read_unit(reader), word);
        } else {
            throw unknown_word(word);
        }
    }
    return {{type.value_or(SegmentType::integer), endian.value_or(Endian::big),
             is_signed.value_or(false), unit.value_or(default_unit)},
            type.has_value(),
            unit.has_value()};
}

std::string layout_spelling(Segment segment) {
    const auto* type = std::ranges::find_if(type_names, [&](const TypeName& candidate) {
        return candidate.type == segment.type && candidate.unit == segment.unit;
    });
    if (type == type_names.end())
        type = std::ranges::find(type_names, segment.type, &TypeName::type);
    std::string text(type->name);
    if (segment.is_signed) text += "-signed";
    if (segment.endian != Endian::big) {
        text += fmt::format("-{}", endian_names[static_cast<std::size_t>(segment.endian)]);
    }
    if (segment.unit != type->unit) text += fmt::format("-unit:{}", segment.unit);
    return text;
}

}  // namespace joist::assembler
