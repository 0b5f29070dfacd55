#include "asm/literal_writer.hpp"

#include <fmt/format.h>

#include "asm/source/characters.hpp"
#include "asm/source/limits.hpp"
#include "asm/syntax/quoted_text.hpp"
#include "vm/term/atom.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/map.hpp"
#include "vm/term/print.hpp"

namespace joist::assembler {
namespace {

// A shared part that is heavier than this gets a name.
constexpr std::size_t heaviest_repeated = 64;

std::vector<Term> parts_of(Term term) {
    if (term.is_cons()) return {term.head(), term.tail()};
    if (term.is_tuple()) return {term.fields().begin(), term.fields().end()};
    std::vector<Term> parts;
    if (!term.is_map()) return parts;
    for (const map::Entry& entry : map::sorted_entries(term)) {
        parts.insert(parts.end(), {entry.key, entry.value});
    }
    return parts;
}

bool is_text(char32_t c) { return !is_control(c) || c == '\n' || c == '\t' || c == '\r'; }

void write_bitstring(std::string& out, Term bitstring) {
    const bits::View view = bits::view(bitstring);
    const Bytes bytes(view);
    const std::string_view text = bytes.text();
    if (view.size % 8 == 0 && utf8::is_valid(text.begin(), text.end()) &&
        std::ranges::all_of(to_code_points(text), is_text)) {
        out += in_quotes(text, '"');
        return;
    }
    out += fmt::format("<<{}", fmt::join(std::span(bytes.data(), bytes.size()), ", "));
    if (view.size % 8 != 0) {
        out += fmt::format("{}{}:{}", text.empty() ? "" : ", ", odd_bits(view), view.size % 8);
    }
    out += ">>";
}

}  // namespace

void LiteralWriter::note(Term constant) {
    for (std::vector pending{std::pair(constant, false)}; !pending.empty();) {
        const auto [term, is_done] = pending.back();
        pending.pop_back();
        if (is_done) {
            parts_first_.push_back(term);
        } else if (term.is_pointer() && ++nodes_[term.bits()].uses == 1) {
            pending.emplace_back(term, true);
            for (const Term part : parts_of(term)) pending.emplace_back(part, false);
        }
    }
}

std::string LiteralWriter::definitions() {
    std::string text;
    std::size_t names = 0;
    for (const Term term : parts_first_) {
        Node& node = nodes_.at(term.bits());
        if (term.is_bitstring()) node.weight += byte_count(term) / 4;
        if (term.is_big()) node.weight += 4 * term.fields().size();
        for (const Term part : parts_of(term)) {
            const bool is_plain = part.is_immediate() || is_named(part);
            const Node inner = is_plain ? Node{} : nodes_.at(part.bits());
            const bool continues_list = term.is_cons() && part.is_cons() && part != term.head();
            node.weight += inner.weight;
            node.depth = std::max(node.depth, inner.depth + (continues_list ? 0 : 1));
        }
        if (node.depth < max_nesting / 2 && (node.uses == 1 || node.weight <= heaviest_repeated)) {
            continue;
        }
        text += fmt::format(".const L{} = ", ++names);
        write_contents(text, term);
        text += '\n';
        node.name = names;
    }
    return text;
}

void LiteralWriter::write(std::string& out, Term constant) const {
    if (!is_named(constant)) return write_contents(out, constant);
    out += fmt::format("?L{}", nodes_.at(constant.bits()).name);
}

void LiteralWriter::write_contents(std::string& out, Term term) const {
    if (term.is_cons()) return write_list(out, term);
    if (term.is_bitstring()) return write_bitstring(out, term);
    if (term.is_atom()) {
        out += atom_spelling(atom_text(term));
    } else if (term.is_fun()) {
        out += fmt::format("fun {}:{}/{}", atom_spelling(atom_text(term[0])),
                           atom_spelling(atom_text(term[1])), term[2].size_value());
    } else if (term.is_tuple() || term.is_map()) {
        out += term.is_map() ? "#{" : "{";
        const std::vector<Term> parts = parts_of(term);
        for (std::size_t i = 0; i < parts.size(); ++i) {
            if (i != 0) out += term.is_map() && i % 2 == 1 ? " => " : ", ";
            write(out, parts[i]);
        }
        out += '}';
    } else {
        print(out, term);
    }
}

void LiteralWriter::write_list(std::string& out, Term list) const {
    std::vector elements{list.head()};
    for (list = list.tail(); list.is_cons() && !is_named(list); list = list.tail()) {
        elements.push_back(list.head());
    }
    const auto is_character = [](Term c) {
        return c.is_size() && c.size_value() < 0x7F &&
               is_text(static_cast<char32_t>(c.size_value()));
    };
    if (list.is_nil() && elements.size() > 1 && std::ranges::all_of(elements, is_character)) {
        std::string text;
        for (const Term c : elements) text += static_cast<char>(c.size_value());
        out += 'c' + in_quotes(text, '"');
        return;
    }
    for (const Term& element : elements) {
        out += &element == elements.data() ? "[" : ", ";
        write(out, element);
    }
    if (!list.is_nil()) {
        out += " | ";
        write(out, list);
    }
    out += ']';
}

}  // namespace joist::assembler
