#include "tools/runtime/shown_value.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "vm/term/map.hpp"
#include "vm/term/print.hpp"

namespace joist {
namespace {

// Empty unless the term is a short list that prints as text, and is not mostly small letters.
std::string numbers_behind_text(Term list) {
    constexpr std::size_t most_numbers = 16;
    std::vector<std::size_t> numbers;
    Term rest = list;
    for (; rest.is_cons() && rest.head().is_size() && numbers.size() < most_numbers;
         rest = rest.tail())
        numbers.push_back(rest.head().size_value());
    if (numbers.empty() || rest != Term::nil()) return {};
    const auto letters = static_cast<std::size_t>(
        std::ranges::count_if(numbers, [](std::size_t c) { return c >= 'a' && c <= 'z'; }));
    const std::string text = to_string(list);
    if (!text.starts_with('"') || (numbers.size() > 2 && letters * 2 > numbers.size())) return {};
    return fmt::format("{} is [{}]", text, fmt::join(numbers, ","));
}

}  // namespace

std::string shown_value(Term value, std::size_t most_bytes) {
    constexpr std::size_t most_parts = 100;
    constexpr std::size_t most_notes = 3;
    std::string text = to_string(value, most_bytes);
    if (text.find('"') == std::string::npos) return text;
    std::vector<Term> parts{value};
    const auto add = [&parts](Term part) {
        if (parts.size() < most_parts) parts.push_back(part);
    };
    std::vector<std::string> notes;
    for (std::size_t i = 0; i < parts.size() && notes.size() < most_notes; ++i) {
        const Term part = parts[i];
        if (const std::string note = numbers_behind_text(part); !note.empty()) {
            if (std::ranges::count(notes, note) == 0) notes.push_back(note);
        } else if (part.is_tuple()) {
            for (std::size_t field = 0; field < std::min(part.arity(), most_parts); ++field)
                add(part[field]);
        } else if (part.is_map() && map::size(part) <= map::max_flat_size) {
            for (const Term field : map::flat_values(part)) add(field);
        } else {
            for (Term rest = part; rest.is_cons() && parts.size() < most_parts; rest = rest.tail())
                add(rest.head());
        }
    }
    return notes.empty() ? text : fmt::format("{} (where {})", text, fmt::join(notes, ", "));
}

}  // namespace joist
