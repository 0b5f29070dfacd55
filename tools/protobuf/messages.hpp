// Terms to and from libprotobuf's dynamic messages, as docs/load-streams.md describes. For the
// thread that owns the terms.
#pragma once

#include <google/protobuf/message.h>

#include "tools/protobuf/interface.hpp"

namespace joist::protobuf {

namespace pb = google::protobuf;

// Of messages within messages. libprotobuf parses no deeper either.
constexpr int deepest_message = 100;

// `prototype` is an empty message of the type.
std::optional<Mismatch> encode_message(Terms& terms, const pb::Message& prototype, Value value,
                                       std::string& out);
std::optional<Value> decode_message(Terms& terms, const pb::Message& prototype,
                                    std::string_view bytes);

// The well-known types that have a form of their own as terms.
enum class Form : std::uint8_t {
    fields,
    any,
    json_value,     // google.protobuf.Value
    json_container  // Struct or ListValue, which stands for its only field
};

// A file of such a name is always libprotobuf's own, so the fields of these types are certain.
inline Form form_of(const pb::Descriptor& type) {
    if (type.well_known_type() == pb::Descriptor::WELLKNOWNTYPE_UNSPECIFIED) return Form::fields;
    if (type.file()->name() == "google/protobuf/any.proto") return Form::any;
    if (type.file()->name() != "google/protobuf/struct.proto") return Form::fields;
    return type.name() == "Value" ? Form::json_value : Form::json_container;
}

// An empty message of the type that an Any names by its URL, or null if the schema lacks the type.
inline const pb::Message* content_prototype_of(const pb::Message& any, const std::string& url) {
    const pb::Descriptor* type =
        any.GetDescriptor()->file()->pool()->FindMessageTypeByName(url.substr(url.rfind('/') + 1));
    if (type == nullptr) return nullptr;
    return any.GetReflection()->GetMessageFactory()->GetPrototype(type);
}

}  // namespace joist::protobuf
