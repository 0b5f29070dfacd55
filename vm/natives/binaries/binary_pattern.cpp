#include "vm/natives/binaries/binary_pattern.hpp"

#include <cstring>

#include "vm/assert.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

constexpr std::size_t starts_bytes = 256 / 8;
constexpr std::size_t brief_bytes = 8 * long_work;

bool is_needle(Term term) { return bits::is_binary(term) && byte_count(term) > 0; }
bool is_aligned(Term bitstring) { return bits::view(bitstring).offset % 8 == 0; }

// A cursor is copied too, since its start would move under the pattern.
Term aligned(Arena& arena, Term binary) {
    const bool is_fit = is_aligned(binary) && !binary.is(Box::cursor);
    return is_fit ? binary : bits::from_view(arena, bits::view(binary));
}

std::string_view aligned_text(Term binary) {
    const bits::View view = bits::view(binary);
    return {reinterpret_cast<const char*>(view.data) + view.offset / 8, view.size / 8};
}

}  // namespace

Term compile_pattern(Context& context, Term needles) {
    Arena& heap = context.heap();
    if (needles.is_cons() && needles.tail().is_nil()) {
        needles = needles.head();
        if (!is_needle(needles)) return Term::none();
    }
    if (is_needle(needles)) return heap.tuple({"bm"_atom, aligned(heap, needles)});

    const std::size_t count = proper_length(needles).value_or(0);
    if (count == 0 || count >= max_tuple_arity) return Term::none();
    context.charge(count * Context::steps_per_reduction);
    const Term parts = heap.box(Box::tuple, count + 1);
    std::array<std::uint8_t, starts_bytes> starts{};
    for (Term& needle : parts.fields().subspan(1)) {
        if (!is_needle(needles.head())) return Term::none();
        needle = aligned(heap, needles.head());
        const auto first = static_cast<std::uint8_t>(aligned_text(needle).front());
        starts[first / 8] |= static_cast<std::uint8_t>(1U << first % 8);
        needles = needles.tail();
    }
    std::ranges::sort(parts.fields().subspan(1), {}, aligned_text);
    parts.fields()[0] = bits::from_view(heap, {starts.data(), 0, 8 * starts.size()});
    return heap.tuple({"ac"_atom, parts});
}

Searcher::Searcher(Context& context, Term pattern) {
    if (!pattern.is_tuple(2)) pattern = compile_pattern(context, pattern);
    if (pattern.is_value() && pattern[0] == "bm"_atom) {
        only_ = text(pattern[1]);
    } else if (pattern.is_value() && pattern[0] == "ac"_atom && pattern[1].is_tuple() &&
               pattern[1].arity() > 1) {
        starts_ = text(pattern[1][0]);
        needles_ = pattern[1].fields().subspan(1);
        is_valid_ = starts_.size() == starts_bytes;
    } else {
        is_valid_ = false;
    }
}

std::string_view Searcher::text(Term needle) {
    if (is_needle(needle) && is_aligned(needle)) return aligned_text(needle);
    is_valid_ = false;
    return {};
}

// The sorted needles serve as a trie: each byte narrows the range of those that still match.
std::size_t Searcher::longest_at_start(std::string_view haystack) {
    std::span<const Term> candidates = needles_;
    std::size_t longest = 0;
    for (std::size_t depth = 0; depth < haystack.size() && candidates.size() > 1; ++depth) {
        const auto byte_at_depth = [&](Term needle) {
            const std::string_view bytes = text(needle);
            return depth < bytes.size() ? static_cast<std::uint8_t>(bytes[depth]) : -1;
        };
        const int wanted = static_cast<std::uint8_t>(haystack[depth]);
        candidates = std::ranges::equal_range(candidates, wanted, {}, byte_at_depth);
        if (!candidates.empty() && text(candidates.front()).size() == depth + 1)
            longest = depth + 1;
    }
    if (candidates.size() == 1 && haystack.starts_with(text(candidates.front()))) {
        return text(candidates.front()).size();
    }
    return longest;
}

std::optional<ByteRange> Searcher::find(std::string_view haystack, std::size_t from) {
    JOIST_ASSERT(from <= haystack.size());
    if (!is_valid_) return std::nullopt;
    if (needles_.empty()) {
        // Unlike string_view::find, memmem is linear whatever the needle.
        const auto search = [&](std::string_view part) {
            return memmem(part.data(), part.size(), only_.data(), only_.size());
        };
        const std::string_view rest = haystack.substr(from);
        const void* found = search(rest.substr(0, brief_bytes));
        if (found == nullptr && rest.size() > brief_bytes) {
            effort::announce();
            found = search(rest);
        }
        if (found == nullptr) return std::nullopt;
        return ByteRange{
            static_cast<std::size_t>(static_cast<const char*>(found) - haystack.data()),
            only_.size()};
    }
    effort::Meter meter;
    for (std::size_t at = from; at < haystack.size(); ++at, meter.add()) {
        const auto byte = static_cast<std::uint8_t>(haystack[at]);
        if ((static_cast<std::uint8_t>(starts_[byte / 8]) >> byte % 8 & 1) == 0) continue;
        const std::size_t length = longest_at_start(haystack.substr(at));
        if (length != 0) return ByteRange{at, length};
    }
    return std::nullopt;
}

}  // namespace joist::natives
