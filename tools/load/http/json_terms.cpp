#include "tools/load/http/json_terms.hpp"

#include <charconv>
#include <nlohmann/json.hpp>

#include "vm/term/atom.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/characters.hpp"
#include "vm/term/integer.hpp"
#include "vm/term/map.hpp"
#include "vm/term/number.hpp"
#include "vm/term/print.hpp"

namespace joist::load {
namespace {

using Json = nlohmann::json;

constexpr std::size_t most_written_bytes = std::size_t{1} << 30;

// The parts of each array and object wait on a stack until it ends.
class TermBuilder final : public Json::json_sax_t {
public:
    explicit TermBuilder(Arena& arena) : arena_(arena) {}

    Term result() const { return parts_.front(); }

    bool null() override { return add("null"_atom); }
    bool boolean(bool value) override { return add(make_boolean(value)); }
    bool number_integer(std::int64_t value) override {
        return add(number::from_int64(arena_, value));
    }
    bool number_unsigned(std::uint64_t value) override {
        return add(number::from_uint64(arena_, value));
    }
    bool number_float(double value, const std::string& text) override {
        return add(text.find_first_of(".eE") == std::string::npos ? integer::parse(arena_, text)
                                                                  : arena_.flonum(value));
    }
    bool string(std::string& text) override { return add(bits::from_bytes(arena_, text)); }
    bool key(std::string& text) override { return string(text); }
    bool binary(Json::binary_t& /*bytes*/) override { return false; }
    bool start_array(std::size_t /*size*/) override {
        starts_.push_back(parts_.size());
        return starts_.size() <= deepest_json;
    }
    bool start_object(std::size_t size) override { return start_array(size); }
    bool end_array() override {
        return end(arena_.list(std::span(parts_).subspan(starts_.back())));
    }
    bool end_object() override {
        std::vector<map::Entry> entries;
        for (std::size_t i = starts_.back(); i < parts_.size(); i += 2)
            entries.push_back({parts_[i], parts_[i + 1]});
        return end(map::from_entries(arena_, entries));
    }
    bool parse_error(std::size_t, const std::string&, const Json::exception&) override {
        return false;
    }

private:
    bool add(Term part) { return parts_.emplace_back(part).is_value(); }
    bool end(Term whole) {
        parts_.resize(starts_.back());
        starts_.pop_back();
        return add(whole);
    }

    Arena& arena_;
    std::vector<Term> parts_;
    std::vector<std::size_t> starts_;
};

Term append_string(std::string& out, Term term) {
    const std::optional<std::string> text = term.is_atom()      ? std::string(atom_text(term))
                                            : term.is_integer() ? to_string(term)
                                                                : text_of_binary(term);
    if (!text || !is_utf8(*text)) return term;
    const auto is_plain = [](unsigned char c) { return c >= ' ' && c != '"' && c != '\\'; };
    if (std::ranges::all_of(*text, is_plain)) {
        out.append("\"").append(*text) += '"';
    } else {
        out += Json(*text).dump();
    }
    return Term::none();
}

Term part_of(Arena& arena, Term whole, std::string_view escaped) {
    std::string token;
    for (std::size_t at = 0; at < escaped.size(); ++at) {
        const std::string_view pair = escaped.substr(at, 2);
        token += pair == "~1" ? '/' : pair[0];
        if (pair == "~0" || pair == "~1") ++at;
    }
    if (whole.is_map()) return map::get(whole, bits::from_bytes(arena, token));
    std::size_t index = 0;
    const auto [end, error] = std::from_chars(token.data(), token.data() + token.size(), index);
    if (error != std::errc() || end != token.data() + token.size()) return Term::none();
    for (; index > 0 && whole.is_cons(); --index) whole = whole.tail();
    return whole.is_cons() ? whole.head() : Term::none();
}

}  // namespace

Term read_json(Arena& arena, std::string_view text) {
    TermBuilder builder(arena);
    return Json::sax_parse(text.begin(), text.end(), &builder) ? builder.result() : Term::none();
}

Term follow_pointer(Arena& arena, Term document, std::string_view pointer) {
    while (!pointer.empty() && document.is_value()) {
        const std::string_view token = pointer.substr(1, pointer.find('/', 1) - 1);
        document = part_of(arena, document, token);
        pointer.remove_prefix(token.size() + 1);
    }
    return document;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than deepest_json
Term append_json(std::string& out, Term term, std::size_t depth) {
    if (depth > deepest_json || out.size() > most_written_bytes) return "too_large"_atom;
    if (term == "nil"_atom) term = "null"_atom;
    if (term.is_number() || is_boolean(term) || term == "null"_atom) {
        print(out, term);
        return Term::none();
    }
    if (!term.is_list() && !term.is_map()) return append_string(out, term);
    Term culprit = Term::none();
    const char* comma = "";
    out += term.is_map() ? '{' : '[';
    if (term.is_map()) {
        for (const auto& [key, value] : map::sorted_entries(term)) {
            culprit = append_string(out += std::exchange(comma, ","), key);
            if (!culprit.is_value()) culprit = append_json(out += ':', value, depth + 1);
            if (culprit.is_value()) return culprit;
        }
        out += '}';
        return culprit;
    }
    for (; term.is_cons() && !culprit.is_value(); term = term.tail())
        culprit = append_json(out += std::exchange(comma, ","), term.head(), depth + 1);
    out += ']';
    return culprit.is_value() || term.is_nil() ? culprit : term;
}

}  // namespace joist::load
