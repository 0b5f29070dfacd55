#include "tools/load/import/document.hpp"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <utility>
#include <vector>

#include "tools/text/printable.hpp"
#include "vm/term/characters.hpp"

namespace joist::load {
namespace {

// A few lines of aliases can stand for billions of nodes.
constexpr std::size_t most_yaml_nodes = 2'000'000;
// yaml-cpp needs about a hundred times as much memory.
constexpr std::size_t most_yaml_bytes = std::size_t{16} << 20;

std::runtime_error too_deep() {
    return std::runtime_error(fmt::format("it is nested more than {} deep", deepest_document));
}

void check_depth(const Document& document) {
    std::vector<std::pair<const Document*, std::size_t>> waiting{{&document, 1}};
    while (!waiting.empty()) {
        const auto [value, depth] = waiting.back();
        waiting.pop_back();
        if (depth > deepest_document) throw too_deep();
        for (const Document& part : *value) {
            if (part.is_structured()) waiting.emplace_back(&part, depth + 1);
        }
    }
}

// A scalar without quotes is a number or a boolean if JSON would take it for one.
Document from_yaml_scalar(const YAML::Node& node) {
    if (!is_utf8(node.Scalar())) throw std::runtime_error("it has text that is not UTF-8");
    if (node.Tag() != "?") return node.Scalar();
    const Document value = Document::parse(node.Scalar(), nullptr, false);
    return value.is_number() || value.is_boolean() ? value : Document(node.Scalar());
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
Document from_yaml(const YAML::Node& node, std::size_t depth, std::size_t& nodes) {
    // A long scalar counts as many nodes.
    nodes += 1 + (node.IsScalar() ? node.Scalar().size() / 64 : 0);
    if (nodes > most_yaml_nodes)
        throw std::runtime_error(fmt::format("it stands for more than {} values", most_yaml_nodes));
    if (depth > deepest_document) throw too_deep();
    if (node.IsScalar()) return from_yaml_scalar(node);
    if (node.IsNull()) return nullptr;
    Document value = node.IsMap() ? Document::object() : Document::array();
    for (const auto& entry : node) {
        if (!node.IsMap()) {
            value.push_back(from_yaml(entry, depth + 1, nodes));
            continue;
        }
        const std::string key = as_plain_text(from_yaml(entry.first, depth + 1, nodes));
        Document part = from_yaml(entry.second, depth + 1, nodes);
        if (key != "<<") {
            value[key] = std::move(part);
            continue;
        }
        // A merge key adds the entries that the mapping does not have itself.
        for (const Document& other : part.is_array() ? part : Document::array({part})) {
            if (other.is_object()) value.insert(other.begin(), other.end());
        }
    }
    return value;
}

}  // namespace

Document read_json_document(std::string_view text) {
    try {
        Document document = Document::parse(text);
        check_depth(document);
        return document;
    } catch (const Document::exception& error) {
        // The library's message starts with a code, and ends with the input, which may be secret.
        const std::string message = error.what();
        const std::size_t start = message.find("] ") + 2;
        throw std::runtime_error(
            printable(message.substr(start, message.find("; last read") - start)));
    }
}

Document read_yaml_document(const std::string& text) {
    if (text.size() > most_yaml_bytes)
        throw std::runtime_error(
            fmt::format("YAML may have at most {} MiB", most_yaml_bytes >> 20));
    try {
        std::size_t nodes = 0;
        return from_yaml(YAML::Load(text), 1, nodes);
    } catch (const YAML::Exception& error) {
        throw std::runtime_error(fmt::format("line {}, column {}: {}", error.mark.line + 1,
                                             error.mark.column + 1, printable(error.msg)));
    }
}

std::optional<Document> try_json_document(std::string_view text) {
    const std::size_t start = text.find_first_not_of(" \t\r\n");
    if (start == std::string_view::npos || (text[start] != '{' && text[start] != '['))
        return std::nullopt;
    try {
        return read_json_document(text);
    } catch (const std::runtime_error&) {
        return std::nullopt;
    }
}

const Document& member(const Document& object, std::string_view key) {
    static const Document nothing;
    const auto found = object.find(std::string(key));
    return found != object.end() ? *found : nothing;
}

std::string text_member(const Document& object, std::string_view key) {
    const Document& value = member(object, key);
    return value.is_string() ? value.get<std::string>() : "";
}

std::string as_plain_text(const Document& value) {
    return value.is_string() ? value.get<std::string>() : value.dump();
}

}  // namespace joist::load
