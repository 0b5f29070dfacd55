#include "tools/load/import/schema_example.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "tools/load/import/journey.hpp"
#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

// Past these, only what a schema requires is made up, and then nothing more.
constexpr std::size_t deepest_optional_value = 6;
constexpr std::size_t most_optional_values = 100;
constexpr std::size_t deepest_example = 32;
constexpr std::size_t most_example_values = 2000;

double number_member(const Document& schema, std::string_view key, double usual) {
    constexpr double largest = 1e15;
    const Document& value = member(schema, key);
    return value.is_number() ? std::clamp(value.get<double>(), -largest, largest) : usual;
}

std::size_t size_member(const Document& schema, std::string_view key, std::size_t usual) {
    constexpr double largest = 1000;
    const double size = number_member(schema, key, static_cast<double>(usual));
    return static_cast<std::size_t>(std::clamp(size, 0.0, largest));
}

// OpenAPI 3.0 marks a bound as exclusive with a boolean, and 3.1 gives that bound as a number.
Document number_for(const Document& schema, bool is_integer) {
    double low = number_member(schema, "minimum", -HUGE_VAL);
    double high = number_member(schema, "maximum", HUGE_VAL);
    const Document& above = member(schema, "exclusiveMinimum");
    const Document& below = member(schema, "exclusiveMaximum");
    low = number_member(schema, "exclusiveMinimum", low);
    high = number_member(schema, "exclusiveMaximum", high);
    const double least = above.is_number() || above == true ? std::floor(low) + 1 : std::ceil(low);
    const double most = below.is_number() || below == true ? std::ceil(high) - 1 : std::floor(high);
    if (least > most && !is_integer) return (low + high) / 2;
    return static_cast<std::int64_t>(std::max(least, std::min(1.0, most)));
}

std::string string_for(const Document& schema) {
    constexpr auto formats = std::to_array<std::pair<std::string_view, const char*>>(
        {{"date", "2030-01-01"},
         {"date-time", "2030-01-01T00:00:00Z"},
         {"time", "00:00:00Z"},
         {"email", "user@example.com"},
         {"uuid", "00000000-0000-4000-8000-000000000000"},
         {"uri", "https://example.com/"},
         {"hostname", "example.com"},
         {"ipv4", "192.0.2.1"},
         {"ipv6", "2001:db8::1"},
         {"byte", "dGV4dA=="}});
    for (const auto& [format, text] : formats) {
        if (text_member(schema, "format") == format) return text;
    }
    std::string text = "text";
    text.resize(std::min(std::max(text.size(), size_member(schema, "minLength", 0)),
                         size_member(schema, "maxLength", SIZE_MAX)),
                'x');
    return text;
}

std::string type_of_schema(const Document& schema) {
    // In 3.1 a type may be a list, such as [string, "null"].
    for (const Document& type : member(schema, "type")) {
        if (type.is_string() && type != "null") return type.get<std::string>();
    }
    return schema.contains("properties") ? "object" : schema.contains("items") ? "array" : "";
}

}  // namespace

const Document& SchemaExamples::resolve(const Document& object) const {
    constexpr int most_hops = 32;
    const Document* place = &object;
    for (int hops = 0; member(*place, "$ref").is_string(); ++hops) {
        const std::string reference = text_member(*place, "$ref");
        const auto fail = [&reference](std::string_view why) {
            return std::runtime_error(fmt::format("the $ref {} {}", printable(reference), why));
        };
        if (!reference.starts_with('#'))
            throw fail("leads out of the document; bundle it into one file first");
        if (hops == most_hops) throw fail("leads round in a circle");
        try {
            place = &root_.at(Document::json_pointer(percent_decoded(reference.substr(1), false)));
        } catch (const Document::exception&) {
            throw fail("leads nowhere");
        }
    }
    return *place;
}

Document SchemaExamples::example_in(const Document& holder) {
    values_made_ = 0;
    open_schemas_.clear();
    if (holder.contains("example")) return holder.at("example");
    for (const Document& example : member(holder, "examples")) {
        if (resolve(example).contains("value")) return resolve(example).at("value");
    }
    // In Swagger 2.0 most parameters are their own schemas.
    return example_for(holder.contains("schema") ? holder.at("schema") : holder);
}

// Gives null for a schema within itself.
// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
Document SchemaExamples::example_for(const Document& reference) {
    const Document& schema = resolve(reference);
    if (std::ranges::count(open_schemas_, &schema) != 0 ||
        open_schemas_.size() == deepest_example || ++values_made_ > most_example_values)
        return nullptr;
    for (const char* key : {"example", "const", "default"}) {
        if (!member(schema, key).is_null()) return schema.at(key);
    }
    for (const char* key : {"examples", "enum"}) {
        const Document& list = member(schema, key);
        if (list.is_array() && !list.empty()) return list.front();
    }
    open_schemas_.push_back(&schema);
    Document value = made_up_for(schema);
    open_schemas_.pop_back();
    return value;
}

// NOLINTNEXTLINE(misc-no-recursion)
Document SchemaExamples::made_up_for(const Document& schema) {
    const std::string type = type_of_schema(schema);
    Document value = type == "object" ? object_for(schema) : Document();
    const auto combine = [&value](Document part) {
        if (value.is_object() && part.is_object()) return value.update(part);
        if (value.is_null()) value = std::move(part);
    };
    for (const Document& part : member(schema, "allOf")) combine(example_for(part));
    for (const char* key : {"oneOf", "anyOf"}) {
        if (!member(schema, key).empty()) combine(example_for(schema.at(key).front()));
    }
    if (!value.is_null()) return value;
    if (type == "integer" || type == "number") return number_for(schema, type == "integer");
    if (type == "boolean") return true;
    if (type != "array") return string_for(schema);
    Document list = Document::array();
    for (std::size_t i = 0; i < std::max<std::size_t>(size_member(schema, "minItems", 1), 1); ++i) {
        Document item = example_for(member(schema, "items"));
        if (item.is_null()) break;
        list.push_back(std::move(item));
    }
    return list;
}

// NOLINTNEXTLINE(misc-no-recursion)
Document SchemaExamples::object_for(const Document& schema) {
    Document object = Document::object();
    const Document& required = member(schema, "required");
    for (const auto& property : member(schema, "properties").items()) {
        const bool is_required =
            std::find(required.begin(), required.end(), property.key()) != required.end();
        const bool has_room =
            open_schemas_.size() < deepest_optional_value && values_made_ < most_optional_values;
        if (member(resolve(property.value()), "readOnly") == true || !(is_required || has_room))
            continue;
        Document value = example_for(property.value());
        if (!value.is_null()) object[property.key()] = std::move(value);
    }
    return object;
}

}  // namespace joist::load
