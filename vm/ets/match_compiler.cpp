// From a match specification to a MatchProgram, and what can be told from one without running it.
#include <charconv>
#include <map>

#include "vm/ets/match_program.hpp"
#include "vm/natives/catalogue.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/map.hpp"

namespace joist::ets {
namespace {

using Kind = Node::Kind;

// Never leaves this file.
struct Invalid {};

void require(bool condition) {
    if (!condition) throw Invalid{};
}

// The N of '$N'.
std::optional<std::uint32_t> variable_number(Term term) {
    const std::string_view text = term.is_atom() ? atom_text(term) : "";
    if (text.size() < 2 || text[0] != '$' || (text[1] == '0' && text.size() > 2))
        return std::nullopt;
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(text.begin() + 1, text.end(), number);
    return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

bool is_constant(const Node& node) { return node.kind == Kind::constant; }

class ClauseCompiler {
public:
    Clause compile(Term clause) {
        require(clause.is_tuple(3) && clause[2].is_cons());
        Clause compiled{pattern(clause[0], 0), expressions(clause[1]), expressions(clause[2]), {}};
        for (const auto& [number, slot] : slots_) compiled.slots.push_back(slot);
        return compiled;
    }

private:
    using Compile = Node (ClauseCompiler::*)(Term, std::size_t);

    // Sharing can make a small specification stand for an enormous one.
    static constexpr std::size_t most_nodes = std::size_t{1} << 22;

    Node with_parts(Kind kind, std::span<const Term> parts, Compile compile_part,
                    std::size_t depth) {
        require(depth < max_match_depth && (nodes_ += parts.size()) < most_nodes);
        Node node{kind};
        for (const Term part : parts) node.parts.push_back((this->*compile_part)(part, depth + 1));
        return node;
    }

    static std::vector<Term> parts_of(Term list_or_map) {
        std::vector<Term> parts;
        if (list_or_map.is_map()) {
            for (const auto& [key, value] : map::entries(list_or_map))
                parts.insert(parts.end(), {key, value});
            return parts;
        }
        for (; list_or_map.is_cons(); list_or_map = list_or_map.tail())
            parts.push_back(list_or_map.head());
        parts.push_back(list_or_map);
        return parts;
    }

    // A map matches any that has at least its keys, so it is never a constant.
    Node pattern(Term term, std::size_t depth) {
        if (term == "_"_atom) return {Kind::anything};
        if (const std::optional<std::uint32_t> number = variable_number(term)) {
            const auto [entry, is_new] = slots_.try_emplace(*number, slots_.size());
            return {is_new ? Kind::binding : Kind::variable, term, entry->second};
        }
        constexpr Compile part = &ClauseCompiler::pattern;
        if (term.is_map()) {
            const std::vector<Term> parts = parts_of(term);
            Node node = with_parts(Kind::map, parts, part, depth);
            for (std::size_t i = 0; i < parts.size(); i += 2) {
                require(is_constant(node.parts[i]) || parts[i].is_map());
                node.parts[i] = {Kind::constant, parts[i]};
            }
            return node;
        }
        if (!term.is_tuple() && !term.is_cons()) return {Kind::constant, term};
        Node node = term.is_tuple() ? with_parts(Kind::tuple, term.fields(), part, depth)
                                    : with_parts(Kind::list, parts_of(term), part, depth);
        if (std::ranges::all_of(node.parts, is_constant)) return {Kind::constant, term};
        return node;
    }

    std::vector<Node> expressions(Term list) {
        std::vector<Node> nodes;
        require(each_of(list, [&](Term term) {
            nodes.push_back(expression(term, 0));
            return true;
        }));
        return nodes;
    }

    Node expression(Term term, std::size_t depth) {
        constexpr Compile part = &ClauseCompiler::expression;
        if (term == "$_"_atom) return {Kind::whole};
        if (term == "$$"_atom) return {Kind::variables};
        if (const std::optional<std::uint32_t> number = variable_number(term)) {
            require(slots_.contains(*number));
            return {Kind::variable, term, slots_[*number]};
        }
        if (term.is_cons()) return with_parts(Kind::list, parts_of(term), part, depth);
        if (term.is_map()) return with_parts(Kind::map, parts_of(term), part, depth);
        if (!term.is_tuple()) return {Kind::constant, term};
        if (term.is_tuple(1) && term[0].is_tuple())
            return with_parts(Kind::tuple, term[0].fields(), part, depth);
        if (term.is_tuple(2) && term[0] == "const"_atom) return {Kind::constant, term[1]};
        require(term.arity() != 0 && term[0].is_atom());
        Node node = with_parts(kind_of_call(term[0]), term.fields().subspan(1), part, depth);
        if (node.kind == Kind::call) {
            node.native = find_native("erlang", atom_text(term[0]), node.parts.size());
            // The compiler uses a few more as guards than a program may.
            const bool is_hidden =
                term[0] == "get"_atom || atom_text(term[0]).find("_to_") != std::string_view::npos;
            require(node.native != nullptr && node.native->kind == NativeKind::guard && !is_hidden);
        }
        return node;
    }

    static Kind kind_of_call(Term name) {
        if (name == "and"_atom) return Kind::all;
        if (name == "or"_atom) return Kind::any;
        if (name == "andalso"_atom) return Kind::all_lazily;
        return name == "orelse"_atom ? Kind::any_lazily : Kind::call;
    }

    std::map<std::uint32_t, std::size_t> slots_;
    std::size_t nodes_ = 0;
};

// What a head requires of the key, or null if no object can match it.
std::optional<Node> key_pattern(const Node& head, std::size_t key_index) {
    if (head.kind == Kind::tuple && key_index < head.parts.size()) return head.parts[key_index];
    if (head.kind == Kind::anything || head.kind == Kind::binding) return Node{Kind::anything};
    if (is_constant(head) && head.term.is_tuple() && key_index < head.term.arity()) {
        return Node{Kind::constant, head.term[key_index]};
    }
    return std::nullopt;
}

// A key that is a constant narrows the range to itself, and a tuple to its size and its leading
// constants.
std::weak_ordering place_against(const Node& head, Term key, std::size_t key_index) {
    if (head.kind != Kind::tuple || key_index >= head.parts.size())
        return std::weak_ordering::equivalent;
    const Node& pattern = head.parts[key_index];
    if (is_constant(pattern)) return compare(key, pattern.term);
    if (pattern.kind != Kind::tuple) return std::weak_ordering::equivalent;
    if (!key.is_tuple()) {
        const bool is_later = key.is_map() || key.is_list() || key.is_bitstring();
        return is_later ? std::weak_ordering::greater : std::weak_ordering::less;
    }
    const std::vector<Node>& parts = pattern.parts;
    std::weak_ordering order = key.arity() <=> parts.size();
    for (std::size_t i = 0; std::is_eq(order) && i < parts.size() && is_constant(parts[i]); ++i)
        order = compare(key[i], parts[i].term);
    return order;
}

// Whether the expression builds just what the pattern matched.
bool rebuilds(const Node& expression, const Node& pattern) {
    if (expression.kind == Kind::variable) {
        return (pattern.kind == Kind::binding || pattern.kind == Kind::variable) &&
               pattern.slot == expression.slot;
    }
    if (is_constant(expression)) return is_constant(pattern) && same(expression.term, pattern.term);
    if (expression.kind != Kind::tuple && expression.kind != Kind::list) return false;
    if (!is_constant(pattern)) {
        return pattern.kind == expression.kind &&
               std::ranges::equal(expression.parts, pattern.parts, rebuilds);
    }
    const auto builds = [](const Node& part, Term term) {
        return rebuilds(part, {Kind::constant, term});
    };
    Term rest = pattern.term;
    if (expression.kind == Kind::tuple) {
        return rest.is_tuple() && std::ranges::equal(expression.parts, rest.fields(), builds);
    }
    for (const Node& part : std::span(expression.parts).first(expression.parts.size() - 1)) {
        if (!rest.is_cons() || !builds(part, rest.head())) return false;
        rest = rest.tail();
    }
    return builds(expression.parts.back(), rest);
}

}  // namespace

std::optional<MatchProgram> MatchProgram::compile(Term specification) {
    MatchProgram program;
    try {
        require(each_of(specification, [&program](Term clause) {
            const Clause& compiled =
                program.clauses_.emplace_back(ClauseCompiler().compile(clause));
            program.bindings_.resize(std::max(program.bindings_.size(), compiled.slots.size()));
            return true;
        }));
    } catch (const Invalid&) {
        return std::nullopt;
    }
    return program;
}

std::optional<std::vector<Term>> MatchProgram::keys(std::size_t key_index) const {
    std::vector<Term> found;
    for (const Clause& clause : clauses_) {
        const std::optional<Node> key = key_pattern(clause.head, key_index);
        if (key && !is_constant(*key)) return std::nullopt;
        if (key) found.push_back(key->term);
    }
    return found;
}

std::weak_ordering MatchProgram::place_of(Term key, std::size_t key_index) const {
    std::weak_ordering order = std::weak_ordering::equivalent;
    for (const Clause& clause : clauses_) {
        const std::weak_ordering own = place_against(clause.head, key, key_index);
        if (std::is_eq(own) || (&clause != &clauses_.front() && own != order))
            return std::weak_ordering::equivalent;
        order = own;
    }
    return order;
}

bool MatchProgram::keeps_key(std::size_t key_index) const {
    return std::ranges::all_of(clauses_, [key_index](const Clause& clause) {
        const Node& result = clause.body.back();
        const std::optional<Node> key = key_pattern(clause.head, key_index);
        if (result.kind == Kind::whole) return true;
        if (!key || (result.kind != Kind::tuple && !is_constant(result))) return false;
        const std::optional<Node> made = key_pattern(result, key_index);
        if (!made) return false;
        const bool is_element = made->kind == Kind::call && made->native->name == "element" &&
                                is_constant(made->parts[0]) &&
                                made->parts[0].term == Term::from_size(key_index + 1) &&
                                made->parts[1].kind == Kind::whole;
        return is_element || rebuilds(*made, *key);
    });
}

}  // namespace joist::ets
