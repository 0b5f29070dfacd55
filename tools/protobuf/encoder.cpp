#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "tools/protobuf/messages.hpp"

namespace joist::protobuf {
namespace {

// NOLINTBEGIN(misc-no-recursion): no deeper than deepest_message
// Throws Mismatch.
class Encoder {
public:
    explicit Encoder(Terms& terms) : terms_(terms) {}

    void append(pb::Message& message, Value value, std::string& out) {
        fill(message, value);
        std::vector<std::string> missing;
        if (!message.IsInitialized()) message.FindInitializationErrors(&missing);
        if (!missing.empty())
            throw Mismatch{"missing_field", message.GetTypeName() + '.' + missing.front()};
        if (!message.AppendPartialToString(&out))
            throw Mismatch{"message_too_large", message.GetTypeName()};
    }

private:
    using Field = pb::FieldDescriptor;

    void fill(pb::Message& message, Value value) {
        const pb::Descriptor& type = *message.GetDescriptor();
        if (++depth_ > deepest_message) throw Mismatch{"message_too_deep", type.full_name()};
        const Form form = form_of(type);
        if (form == Form::json_value) {
            fill_json(message, value);
        } else if (form == Form::json_container) {
            set(message, *type.field(0), value);
        } else {
            std::optional<std::vector<Entry>> entries = terms_.entries_in(value);
            if (!entries) throw Mismatch{"bad_message", type.full_name(), "map"};
            if (form != Form::any || !pack(message, *entries)) fill_fields(message, *entries);
        }
        --depth_;
    }

    void fill_fields(pb::Message& message, const std::vector<Entry>& entries) {
        const pb::Descriptor& type = *message.GetDescriptor();
        for (const auto& [key, value] : entries) {
            const std::string name = terms_.text_in(key).value_or("?");
            const Field* field = type.FindFieldByName(name);
            if (field == nullptr) field = type.FindFieldByCamelcaseName(name);
            if (field == nullptr) throw Mismatch{"no_such_field", type.full_name() + '.' + name};
            if (terms_.atom_in(value) == "nil") continue;
            const pb::OneofDescriptor* oneof = field->real_containing_oneof();
            if (oneof != nullptr && message.GetReflection()->HasOneof(message, oneof))
                throw Mismatch{"second_of_oneof", oneof->full_name()};
            set(message, *field, value);
        }
    }

    // False if the map has no `@type`, and so has the two fields of an Any as they are.
    bool pack(pb::Message& any, std::vector<Entry>& entries) {
        const auto named = std::ranges::find_if(
            entries, [this](const Entry& entry) { return terms_.text_in(entry.key) == "@type"; });
        if (named == entries.end()) return false;
        std::string url = terms_.text_in(named->value).value_or("?");
        entries.erase(named);
        const pb::Message* prototype = content_prototype_of(any, url);
        if (prototype == nullptr) throw Mismatch{"no_such_type", url};
        const std::unique_ptr<pb::Message> content(prototype->New());
        const bool has_own_form = form_of(*content->GetDescriptor()) != Form::fields;
        if (has_own_form && (entries.size() != 1 || terms_.text_in(entries[0].key) != "value"))
            throw Mismatch{"missing_field", any.GetTypeName() + ".value"};
        std::string bytes;
        append(*content, has_own_form ? entries[0].value : terms_.make_map(entries), bytes);
        if (url.find('/') == url.npos) url.insert(0, "type.googleapis.com/");
        any.GetReflection()->SetString(&any, any.GetDescriptor()->field(0), std::move(url));
        any.GetReflection()->SetString(&any, any.GetDescriptor()->field(1), std::move(bytes));
        return true;
    }

    void fill_json(pb::Message& message, Value value) {
        const std::optional<std::string_view> atom = terms_.atom_in(value);
        const bool is_null = atom == "null" || atom == "nil";
        const char* name = is_null                             ? "null_value"
                           : atom == "true" || atom == "false" ? "bool_value"
                           : terms_.is_number(value)           ? "number_value"
                           : terms_.entries_in(value)          ? "struct_value"
                           : terms_.elements_in(value)         ? "list_value"
                                                               : "string_value";
        put(message, *message.GetDescriptor()->FindFieldByName(name),
            is_null ? terms_.make_signed(0) : value);
    }

    void set(pb::Message& message, const Field& field, Value value) {
        if (field.is_map()) {
            const std::optional<std::vector<Entry>> entries = terms_.entries_in(value);
            if (!entries) throw Mismatch{"bad_field", field.full_name(), "map"};
            for (const Entry& entry : *entries) {
                pb::Message& pair = *message.GetReflection()->AddMessage(&message, &field);
                put(pair, *field.message_type()->map_key(), entry.key);
                put(pair, *field.message_type()->map_value(), entry.value);
            }
        } else if (field.is_repeated()) {
            const std::optional<std::vector<Value>> elements = terms_.elements_in(value);
            if (!elements) throw Mismatch{"bad_field", field.full_name(), "list"};
            for (const Value element : *elements) put(message, field, element);
        } else {
            put(message, field, value);
        }
    }

    // Sets a field, or adds one element to it if it is repeated.
    void put(pb::Message& message, const Field& field, Value value) {
        using Access = pb::Reflection;
        const Access& access = *message.GetReflection();
        const auto store = [&](auto setter, auto adder, auto given) {
            if (!given) throw Mismatch{"bad_field", field.full_name(), type_of(field)};
            (access.*(field.is_repeated() ? adder : setter))(&message, &field, std::move(*given));
        };
        switch (field.cpp_type()) {
        case Field::CPPTYPE_INT32:
            return store(&Access::SetInt32, &Access::AddInt32,
                         narrowed<std::int32_t>(terms_.signed_in(value)));
        case Field::CPPTYPE_UINT32:
            return store(&Access::SetUInt32, &Access::AddUInt32,
                         narrowed<std::uint32_t>(terms_.signed_in(value)));
        case Field::CPPTYPE_INT64:
            return store(&Access::SetInt64, &Access::AddInt64, terms_.signed_in(value));
        case Field::CPPTYPE_UINT64:
            return store(&Access::SetUInt64, &Access::AddUInt64, terms_.unsigned_in(value));
        case Field::CPPTYPE_DOUBLE:
            return store(&Access::SetDouble, &Access::AddDouble, terms_.real_in(value));
        case Field::CPPTYPE_FLOAT:
            return store(&Access::SetFloat, &Access::AddFloat, float_in(value));
        case Field::CPPTYPE_BOOL: return store(&Access::SetBool, &Access::AddBool, bool_in(value));
        case Field::CPPTYPE_ENUM:
            return store(&Access::SetEnumValue, &Access::AddEnumValue, enum_in(field, value));
        case Field::CPPTYPE_STRING:
            return store(
                &Access::SetString, &Access::AddString,
                field.type() == Field::TYPE_BYTES ? terms_.bytes_in(value) : terms_.text_in(value));
        case Field::CPPTYPE_MESSAGE:
            return fill(field.is_repeated() ? *access.AddMessage(&message, &field)
                                            : *access.MutableMessage(&message, &field),
                        value);
        }
    }

    static std::string type_of(const Field& field) {
        return field.enum_type() != nullptr ? field.enum_type()->full_name() : field.type_name();
    }

    template <class Integer>
    static std::optional<Integer> narrowed(std::optional<std::int64_t> number) {
        if (!number || !std::in_range<Integer>(*number)) return std::nullopt;
        return static_cast<Integer>(*number);
    }

    std::optional<float> float_in(Value value) {
        const std::optional<double> real = terms_.real_in(value);
        if (!real || (std::isfinite(*real) && std::abs(*real) > std::numeric_limits<float>::max()))
            return std::nullopt;
        return static_cast<float>(*real);
    }

    std::optional<bool> bool_in(Value value) {
        const std::optional<std::string> text = terms_.text_in(value);
        if (text != "true" && text != "false") return std::nullopt;
        return text == "true";
    }

    std::optional<int> enum_in(const Field& field, Value value) {
        const pb::EnumValueDescriptor* named =
            field.enum_type()->FindValueByName(terms_.text_in(value).value_or(""));
        return named != nullptr ? named->number() : narrowed<int>(terms_.signed_in(value));
    }

    Terms& terms_;
    int depth_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::optional<Mismatch> encode_message(Terms& terms, const pb::Message& prototype, Value value,
                                       std::string& out) {
    const std::unique_ptr<pb::Message> message(prototype.New());
    try {
        Encoder(terms).append(*message, value, out);
    } catch (const Mismatch& mismatch) {
        return mismatch;
    }
    return std::nullopt;
}

}  // namespace joist::protobuf
