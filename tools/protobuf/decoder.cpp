#include <google/protobuf/arena.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <climits>

#include "tools/protobuf/messages.hpp"

namespace joist::protobuf {
namespace {

// A field that has its default takes no bytes, so the size of a message does not bound this.
constexpr std::size_t most_values = 10'000'000;

// Nor does it bound the memory of a parsed one: two bytes can stand for a message of any type.
constexpr std::size_t most_added_bytes = std::size_t{256} << 20;

struct Undecodable {};

// Parses a reply, and the contents of each Any in it, within one limit on memory. libprotobuf has
// no such limit, so it is given the bytes a few at a time, and none once the limit is passed.
class BoundedParser final : private pb::io::CopyingInputStream {
public:
    explicit BoundedParser(std::size_t reply_bytes)
        : most_bytes_(2 * reply_bytes + most_added_bytes) {}

    // The message lasts as long as this does. Throws Undecodable.
    const pb::Message& parse(const pb::Message& prototype, std::string_view bytes) {
        if (bytes.size() > INT_MAX) throw Undecodable();
        pb::Message& message = *prototype.New(&arena_);
        copied_bytes_ += bytes.size();
        rest_ = bytes;
        pb::io::CopyingInputStreamAdaptor input(this, bytes_at_once);
        const bool is_parsed =
            bytes.size() <= bytes_at_once
                ? message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))
                : message.ParseFromZeroCopyStream(&input);
        if (!is_parsed || is_past_limit()) throw Undecodable();
        return message;
    }

private:
    static constexpr int bytes_at_once = 1024;

    int Read(void* room, int size) override {
        if (is_past_limit()) return -1;
        const std::size_t given =
            rest_.copy(static_cast<char*>(room), static_cast<std::size_t>(size));
        rest_.remove_prefix(given);
        return static_cast<int>(given);
    }

    bool is_past_limit() const { return arena_.SpaceAllocated() + copied_bytes_ > most_bytes_; }

    const std::size_t most_bytes_;
    pb::Arena arena_;
    std::size_t copied_bytes_ = 0;  // the text of strings is outside the arena
    std::string_view rest_;
};

// NOLINTBEGIN(misc-no-recursion): no deeper than deepest_message
// Throws Undecodable.
class Decoder {
public:
    Decoder(Terms& terms, BoundedParser& parser) : terms_(terms), parser_(parser) {}

    Value value_of(const pb::Message& message) {
        if (++depth_ > deepest_message) throw Undecodable();
        const Value value = in_own_form(message);
        --depth_;
        return value;
    }

private:
    using Field = pb::FieldDescriptor;
    static constexpr int not_repeated = -1;

    Value in_own_form(const pb::Message& message) {
        const pb::Descriptor& type = *message.GetDescriptor();
        switch (form_of(type)) {
        case Form::any: return unpack(message);
        case Form::json_container: return whole_field(message, *type.field(0));
        case Form::json_value: {
            const Field* kind =
                message.GetReflection()->GetOneofFieldDescriptor(message, type.oneof_decl(0));
            return kind == nullptr || kind->enum_type() != nullptr ? terms_.make_atom("null")
                                                                   : whole_field(message, *kind);
        }
        case Form::fields: break;
        }
        return terms_.make_map(fields_of(message));
    }

    std::vector<Entry> fields_of(const pb::Message& message) {
        const pb::Descriptor& type = *message.GetDescriptor();
        std::vector<Entry> entries;
        for (int i = 0; i < type.field_count(); ++i) {
            const Field& field = *type.field(i);
            if (!field.has_presence() || message.GetReflection()->HasField(message, &field))
                entries.push_back({terms_.make_atom(field.name()), whole_field(message, field)});
        }
        return entries;
    }

    Value unpack(const pb::Message& any) {
        const pb::Descriptor& type = *any.GetDescriptor();
        const std::string url = any.GetReflection()->GetString(any, type.field(0));
        const pb::Message* prototype = content_prototype_of(any, url);
        if (prototype == nullptr) return terms_.make_map(fields_of(any));
        const pb::Message& content =
            parser_.parse(*prototype, any.GetReflection()->GetString(any, type.field(1)));
        std::vector<Entry> entries =
            form_of(*content.GetDescriptor()) == Form::fields
                ? fields_of(content)
                : std::vector<Entry>{{terms_.make_atom("value"), value_of(content)}};
        entries.push_back({terms_.make_atom("@type"), terms_.make_binary(url)});
        return terms_.make_map(entries);
    }

    Value whole_field(const pb::Message& message, const Field& field) {
        if (!field.is_repeated()) return one_value(message, field, not_repeated);
        if (++values_ > most_values) throw Undecodable();
        const pb::Reflection& access = *message.GetReflection();
        const int size = access.FieldSize(message, &field);
        if (field.is_map()) {
            std::vector<Entry> entries;
            for (int i = 0; i < size; ++i) {
                const pb::Message& pair = access.GetRepeatedMessage(message, &field, i);
                entries.push_back({whole_field(pair, *field.message_type()->map_key()),
                                   whole_field(pair, *field.message_type()->map_value())});
            }
            return terms_.make_map(entries);
        }
        std::vector<Value> elements;
        for (int i = 0; i < size; ++i) elements.push_back(one_value(message, field, i));
        return terms_.make_list(elements);
    }

    Value one_value(const pb::Message& message, const Field& field, int index) {
        using Access = pb::Reflection;
        if (++values_ > most_values) throw Undecodable();
        const Access& access = *message.GetReflection();
        const auto get = [&](auto single, auto repeated) {
            return index == not_repeated ? (access.*single)(message, &field)
                                         : (access.*repeated)(message, &field, index);
        };
        switch (field.cpp_type()) {
        case Field::CPPTYPE_INT32:
            return terms_.make_signed(get(&Access::GetInt32, &Access::GetRepeatedInt32));
        case Field::CPPTYPE_INT64:
            return terms_.make_signed(get(&Access::GetInt64, &Access::GetRepeatedInt64));
        case Field::CPPTYPE_UINT32:
            return terms_.make_unsigned(get(&Access::GetUInt32, &Access::GetRepeatedUInt32));
        case Field::CPPTYPE_UINT64:
            return terms_.make_unsigned(get(&Access::GetUInt64, &Access::GetRepeatedUInt64));
        case Field::CPPTYPE_DOUBLE:
            return terms_.make_real(get(&Access::GetDouble, &Access::GetRepeatedDouble));
        case Field::CPPTYPE_FLOAT:
            return terms_.make_real(get(&Access::GetFloat, &Access::GetRepeatedFloat));
        case Field::CPPTYPE_BOOL:
            return terms_.make_atom(get(&Access::GetBool, &Access::GetRepeatedBool) ? "true"
                                                                                    : "false");
        case Field::CPPTYPE_ENUM: {
            const int number = get(&Access::GetEnumValue, &Access::GetRepeatedEnumValue);
            const pb::EnumValueDescriptor* named = field.enum_type()->FindValueByNumber(number);
            return named != nullptr ? terms_.make_atom(named->name()) : terms_.make_signed(number);
        }
        case Field::CPPTYPE_STRING:
            return terms_.make_binary(get(&Access::GetString, &Access::GetRepeatedString));
        case Field::CPPTYPE_MESSAGE: break;
        }
        return value_of(index == not_repeated ? access.GetMessage(message, &field)
                                              : access.GetRepeatedMessage(message, &field, index));
    }

    Terms& terms_;
    BoundedParser& parser_;
    int depth_ = 0;
    std::size_t values_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::optional<Value> decode_message(Terms& terms, const pb::Message& prototype,
                                    std::string_view bytes) {
    BoundedParser parser(bytes.size());
    try {
        return Decoder(terms, parser).value_of(parser.parse(prototype, bytes));
    } catch (const Undecodable&) {
        return std::nullopt;
    }
}

}  // namespace joist::protobuf
