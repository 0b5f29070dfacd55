// Reads JSON and YAML that is not trusted. Any thread may use these.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace joist::load {

// No document is nested more deeply than `deepest_document`, so code may recurse on one.
using Document = nlohmann::json;
constexpr std::size_t deepest_document = 200;

// Both throw std::runtime_error, with the line and the column of the mistake.
Document read_json_document(std::string_view text);
Document read_yaml_document(const std::string& text);

// Gives nothing unless the text is a JSON object or array.
std::optional<Document> try_json_document(std::string_view text);

// These are for fields that may be absent or of another type, and then give a null or no text.
const Document& member(const Document& object, std::string_view key);
std::string text_member(const Document& object, std::string_view key);

// A string as it is, and any other value as JSON.
std::string as_plain_text(const Document& value);

}  // namespace joist::load
