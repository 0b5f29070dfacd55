#include "tools/load/plan/declarations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>

#include "ports/system/descriptor.hpp"
#include "tools/load/plan/value_tracer.hpp"
#include "tools/text/printable.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/map.hpp"
#include "vm/term/print.hpp"

namespace joist::load {
namespace {

constexpr std::size_t most_shown_term_bytes = 100;

// An attribute may come from a .jbc file, so nothing about it is taken for granted.
std::string text_in_attribute(Term term) {
    const std::optional<std::string> text =
        term.is_atom() ? std::string(atom_text(term)) : text_of_binary(term);
    if (!text) throw std::runtime_error("a declaration is damaged");
    return *text;
}

Declaration from_attribute(Term tuple) {
    if (!tuple.is_tuple(4)) throw std::runtime_error("a declaration is damaged");
    Declaration declaration{text_in_attribute(tuple[0]), text_in_attribute(tuple[1]),
                            printable(text_in_attribute(tuple[3]))};
    Term value = tuple[2];
    if (declaration.kind == "param") {
        if (value.is_cons()) declaration.usual = value.head();
        return declaration;
    }
    if (declaration.kind == "feeder" || declaration.kind == "asset") {
        declaration.file = text_in_attribute(value.is_tuple(2) ? value[0] : value);
        value = value.is_tuple(2) ? value[1] : Term::nil();
    }
    for (; value.is_cons() && value.head().is_tuple(2); value = value.tail()) {
        declaration.settings.emplace_back(text_in_attribute(value.head()[0]),
                                          text_in_attribute(value.head()[1]));
    }
    return declaration;
}

std::runtime_error is_not(Term term, std::string_view wanted) {
    return std::runtime_error(
        fmt::format("{} is not {}", printable(to_string(term, most_shown_term_bytes)), wanted));
}

std::string declared_text(Term term) {
    if (term.is_number()) return to_string(term);
    const std::optional<std::string> text = native_text(term);
    if (!text) throw is_not(term, "text");
    return *text;
}

// An Erlang string is one item, and so is all else that is not a list.
std::vector<Term> declared_items(Term term) {
    if (!term.is_list() || (term.is_cons() && term.head().is_small())) return {term};
    std::vector<Term> items;
    for (; term.is_cons(); term = term.tail()) items.push_back(term.head());
    if (!term.is_nil()) items.push_back(term);
    return items;
}

// In a list, an atom alone stands for a pair with `alone`, unless that is none().
std::vector<std::pair<std::string, Term>> declared_pairs(Term term, Term alone = Term::none()) {
    std::vector<std::pair<std::string, Term>> pairs;
    if (term.is_map()) {
        for (const auto& [key, value] : map::sorted_entries(term))
            pairs.emplace_back(declared_text(key), value);
        return pairs;
    }
    if (!term.is_list()) throw is_not(term, "a map or a list of pairs");
    for (const Term item : declared_items(term)) {
        if (!item.is_tuple(2) && !(item.is_atom() && alone.is_value()))
            throw is_not(item, "a pair of a name and a value");
        pairs.emplace_back(declared_text(item.is_atom() ? item : item[0]),
                           item.is_atom() ? alone : item[1]);
    }
    return pairs;
}

// A list, as of ramps or columns, sets its key once for each item.
void add_settings(Declaration& declaration, Term settings) {
    for (const auto& [key, value] : declared_pairs(settings, "true"_atom)) {
        for (const Term item : declared_items(value))
            declaration.settings.emplace_back(key, declared_text(item));
    }
}

Declaration declared_feeder(const std::string& name, Term value) {
    Declaration feeder{"feeder", name};
    if (!value.is_map() && !(value.is_cons() && !value.head().is_small())) {
        feeder.file = declared_text(value);
        return feeder;
    }
    add_settings(feeder, value);
    for (const auto& [key, text] : feeder.settings) {
        if (key == "file") feeder.file = text;
    }
    if (std::erase_if(feeder.settings, [](const auto& pair) { return pair.first == "file"; }) != 1)
        throw is_not(value, "the name of a file, or options with one `file`");
    return feeder;
}

// A status, a range as a pair or as Elixir's, a list of those, or a binary.
std::string declared_statuses(Term statuses) {
    std::vector<std::string> parts;
    const auto add = [&parts](Term part) {
        const auto bound = [part](std::size_t index, Term key) {
            const Term found = part.is_map() ? map::get(part, key) : part[index];
            if (!found.is_value()) throw is_not(part, "a range of statuses");
            return declared_text(found);
        };
        parts.push_back(part.is_map() || part.is_tuple(2)
                            ? bound(0, "first"_atom) + '-' + bound(1, "last"_atom)
                            : declared_text(part));
        return true;
    };
    // An Erlang string starts with a digit, whose code is below any status.
    const bool is_string =
        statuses.is_cons() && statuses.head().is_size() && statuses.head().size_value() <= '9';
    if (is_string || !statuses.is_list()) {
        add(statuses);
    } else if (!each_of(statuses, add)) {
        throw is_not(statuses, "a list of statuses");
    }
    return fmt::format("{}", fmt::join(parts, ","));
}

void add_declarations(std::vector<Declaration>& all, const std::string& key, Term value) {
    if (key == "setup" || key == "teardown" || key == "user_setup") {
        all.push_back({key, declared_text(value)});
    } else if (key == "base") {
        all.push_back({key, value == "required"_atom ? "" : declared_text(value)});
    } else if (key == "expect") {
        all.push_back({key, declared_statuses(value)});
    } else if (key == "thresholds") {
        for (const Term rule : declared_items(value))
            all.push_back({"threshold", declared_text(rule)});
    } else if (key == "protos") {
        for (const Term path : declared_items(value)) all.push_back({"proto", declared_text(path)});
    } else if (key == "headers") {
        for (const auto& [name, text] : declared_pairs(value))
            all.push_back({"header", name + ": " + declared_text(text)});
    } else if (key == "params") {
        for (const auto& [name, usual] : declared_pairs(value, "required"_atom)) {
            all.push_back({"param", name});
            if (usual != "required"_atom) all.back().usual = usual;
        }
    } else if (key == "feeders") {
        for (const auto& [name, feeder] : declared_pairs(value))
            all.push_back(declared_feeder(name, feeder));
    } else if (key == "assets") {
        for (const auto& [name, file] : declared_pairs(value))
            all.push_back({.kind = "asset", .name = name, .file = declared_text(file)});
    } else if (key == "scenarios") {
        if (value.is_map() && map::size(value) > 1)
            throw std::runtime_error("their order matters, so give a list of pairs, and not a map");
        for (const auto& [name, settings] : declared_pairs(value, Term::nil())) {
            all.push_back({"scenario", name});
            add_settings(all.back(), settings);
        }
    } else {
        throw std::runtime_error(
            "there is no such key; there are scenarios, thresholds, base, headers, params, "
            "feeders, assets, protos, expect, setup, user_setup and teardown");
    }
}

Term constant_result(const Image& module, std::uint32_t function) {
    const ValueTracer tracer(module, {});
    std::vector<Term> results;
    bool is_constant = true;
    ValueTracer::Site site{function, 0};
    for (const Image::Instruction& instruction : module.functions[function].code) {
        is_constant &= !isa::info(instruction.opcode).has(isa::calls);
        if (instruction.opcode == isa::Opcode::ret) {
            const auto values = tracer.values_at(site, instruction.operands[0]);
            is_constant &= values.has_value();
            if (values) results.insert(results.end(), values->begin(), values->end());
        }
        ++site.instruction;
    }
    if (is_constant && results.size() == 1) return results.front();
    throw std::runtime_error(
        "load_test/0 must return a constant, in which functions are named by atoms; take what "
        "varies from params and flags");
}

}  // namespace

std::vector<Declaration> declarations_in_attribute(Term attribute) {
    std::vector<Declaration> all;
    for (; attribute.is_cons(); attribute = attribute.tail())
        all.push_back(from_attribute(attribute.head()));
    return all;
}

std::optional<std::vector<Declaration>> declarations_in_function(const Image& module,
                                                                 const std::string& place) {
    const auto found = std::ranges::find_if(module.exports, [&module](std::uint32_t index) {
        return module.functions[index].name == "load_test"_atom &&
               module.functions[index].arity == 0;
    });
    if (found == module.exports.end()) return std::nullopt;
    std::vector<Declaration> all;
    std::set<std::string> keys;
    for (const auto& [key, value] : declared_pairs(constant_result(module, *found))) {
        try {
            if (!keys.insert(key).second) throw std::runtime_error("it is given twice");
            add_declarations(all, key, value);
        } catch (const std::runtime_error& error) {
            throw std::runtime_error(
                fmt::format("`{}` in load_test/0: {}", printable(key), error.what()));
        }
    }
    for (Declaration& declaration : all) declaration.place = place;
    return all;
}

}  // namespace joist::load
