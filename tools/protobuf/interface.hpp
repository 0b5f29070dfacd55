// All that passes between `joist` and the module joist_protobuf.so, which holds libprotobuf.
// Neither side links to the other, so everything here is plain data or a virtual function. Any
// thread may use a Library, a Schema or a Method, and one thread at a time the rest.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace joist::protobuf {

// A term, of which the module knows only what Terms tells it.
enum class Value : std::uint64_t {};

struct Entry {
    Value key;
    Value value;
};

// Reads and makes terms for the module.
class Terms {
public:
    // Each of these is empty if the term cannot stand for such a thing.
    virtual std::optional<std::int64_t> signed_in(Value value) = 0;
    virtual std::optional<std::uint64_t> unsigned_in(Value value) = 0;
    virtual std::optional<double> real_in(Value value) = 0;
    virtual std::optional<std::string_view> atom_in(Value value) = 0;
    virtual std::optional<std::string> text_in(Value value) = 0;  // which is valid UTF-8
    virtual std::optional<std::string> bytes_in(Value value) = 0;
    virtual std::optional<std::vector<Value>> elements_in(Value value) = 0;
    virtual std::optional<std::vector<Entry>> entries_in(Value value) = 0;
    virtual bool is_number(Value value) = 0;

    virtual Value make_signed(std::int64_t number) = 0;
    virtual Value make_unsigned(std::uint64_t number) = 0;
    virtual Value make_real(double number) = 0;
    virtual Value make_atom(std::string_view name) = 0;
    virtual Value make_binary(std::string_view bytes) = 0;
    virtual Value make_list(std::span<const Value> elements) = 0;
    virtual Value make_map(std::span<const Entry> entries) = 0;

protected:
    ~Terms() = default;
};

// Why a term is no message of the type that a method takes. It holds names, and never a value,
// which might be a secret.
struct Mismatch {
    std::string_view what;  // such as `no_such_field`
    std::string place;      // the full name of a field or a type
    std::string wanted{};   // a type, or empty
};

class Method {
public:
    virtual bool streams_requests() const = 0;
    virtual bool streams_replies() const = 0;
    // Appends a request to `out`.
    virtual std::optional<Mismatch> encode(Terms& terms, Value request, std::string& out) const = 0;
    // Empty unless the bytes are a reply, within the limits on nesting and on the number of values.
    virtual std::optional<Value> decode(Terms& terms, std::string_view reply) const = 0;

protected:
    ~Method() = default;
};

// The services of a file and of all that it imports.
class Schema {
public:
    virtual ~Schema() = default;
    virtual bool has_methods() const = 0;
    // `name` is as in package.Service/Method. The method lasts as long as the schema. May give
    // null.
    virtual const Method* find(std::string_view name) const = 0;
};

// Either a schema, or lines that say what is wrong and where.
struct Built {
    std::unique_ptr<const Schema> schema{};
    std::string errors{};
};

struct SourceFile {
    std::string path;  // for messages
    std::string text;
};

// Finds a file by the name under which it is imported.
using ImportReader = std::function<std::optional<SourceFile>(const std::string& name)>;

// The client's side of gRPC's server reflection, for one service. The questions and the answers are
// the same in its versions v1 and v1alpha.
class Reflection {
public:
    enum class Progress : std::uint8_t { incomplete, complete, no_such_service, bad_answer };

    virtual ~Reflection() = default;
    // The next ServerReflectionRequest, while it is incomplete.
    virtual std::string question() const = 0;
    // Takes the ServerReflectionResponse to that question, or nothing for the status NOT_FOUND.
    virtual Progress take(std::optional<std::string_view> response) = 0;
    // Once it is complete.
    virtual Built build() = 0;
};

class Library {
public:
    virtual Built parse(const SourceFile& file, const ImportReader& read_import) const = 0;
    virtual std::unique_ptr<Reflection> reflect(std::string_view service) const = 0;

protected:
    ~Library() = default;
};

}  // namespace joist::protobuf

// The module's one symbol. Its number goes up with each change to this file, so that a module of
// another version is refused.
extern "C" [[gnu::visibility("default")]] const joist::protobuf::Library* joist_protobuf_1();
