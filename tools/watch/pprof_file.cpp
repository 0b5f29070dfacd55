#include "tools/watch/pprof_file.hpp"

#include <zlib.h>

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

#include "tools/text/files.hpp"

namespace joist {
namespace {

// The numbers of the fields in profile.proto. A field that stands for text holds an index into the
// table of strings, and identifiers count from 1.
enum class ProfileField : std::uint8_t {
    sample_type = 1,
    sample = 2,
    mapping = 3,
    location = 4,
    function = 5,
    string_table = 6,
    time_nanos = 9,
    duration_nanos = 10,
    period_type = 11,
    period = 12,
};
enum class ValueTypeField : std::uint8_t { type = 1, unit = 2 };
enum class SampleField : std::uint8_t { location_id = 1, value = 2 };
enum class MappingField : std::uint8_t {
    id = 1,
    filename = 5,
    has_functions = 7,
    has_filenames = 8,
    has_line_numbers = 9
};
enum class LocationField : std::uint8_t { id = 1, mapping_id = 2, line = 4 };
enum class LineField : std::uint8_t { function_id = 1, line = 2 };
enum class FunctionField : std::uint8_t { id = 1, name = 2, filename = 4, start_line = 5 };

// One mapping stands for all the code, and tells pprof to look for no symbols.
constexpr std::uint64_t only_mapping = 1;

void append_varint(std::string& out, std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
    out += static_cast<char>(value);
}

template <class Field>
class ProtobufMessage {
public:
    ProtobufMessage& number(Field field, std::uint64_t value) {
        append_varint(wire, static_cast<std::uint64_t>(field) << 3);
        append_varint(wire, value);
        return *this;
    }
    // For a string, another message, or packed numbers.
    ProtobufMessage& bytes(Field field, std::string_view value) {
        constexpr std::uint64_t length_delimited = 2;
        append_varint(wire, static_cast<std::uint64_t>(field) << 3 | length_delimited);
        append_varint(wire, value.size());
        wire += value;
        return *this;
    }

    std::string wire;
};

class PprofEncoder {
public:
    explicit PprofEncoder(const Profile& profile) {
        text("");  // the format requires this to be the first string
        add_header(profile);
        for (std::size_t i = 0; i < profile.routines.size(); ++i)
            add_function(i + 1, profile.routines[i]);
        for (std::size_t i = 0; i < profile.locations.size(); ++i)
            add_location(i + 1, profile.locations[i]);
        for (const Profile::Sample& sample : profile.samples) add_sample(sample);
    }

    std::string_view bytes() const { return out_.wire; }

private:
    static std::uint64_t nanos(Duration time) { return static_cast<std::uint64_t>(time.count()); }

    std::uint64_t text(const std::string& value) {
        const auto [found, is_new] = strings_.try_emplace(value, strings_.size());
        if (is_new) out_.bytes(ProfileField::string_table, value);
        return found->second;
    }

    void add_header(const Profile& profile) {
        ProtobufMessage<ValueTypeField> cpu;
        cpu.number(ValueTypeField::type, text("cpu"))
            .number(ValueTypeField::unit, text("nanoseconds"));
        ProtobufMessage<MappingField> mapping;
        mapping.number(MappingField::id, only_mapping)
            .number(MappingField::filename, text("joist"))
            .number(MappingField::has_functions, 1)
            .number(MappingField::has_filenames, 1)
            .number(MappingField::has_line_numbers, 1);
        out_.bytes(ProfileField::sample_type, cpu.wire)
            .bytes(ProfileField::period_type, cpu.wire)
            .number(ProfileField::period, nanos(profile.period))
            .number(ProfileField::time_nanos, nanos(profile.start.time_since_epoch()))
            .number(ProfileField::duration_nanos, nanos(profile.duration))
            .bytes(ProfileField::mapping, mapping.wire);
    }

    // It has no `system_name`, since pprof would then take the name for C++ and shorten it.
    void add_function(std::uint64_t id, const Profile::Routine& routine) {
        ProtobufMessage<FunctionField> function;
        function.number(FunctionField::id, id)
            .number(FunctionField::name, text(routine.name))
            .number(FunctionField::filename, text(routine.file))
            .number(FunctionField::start_line, routine.first_line);
        out_.bytes(ProfileField::function, function.wire);
    }

    void add_location(std::uint64_t id, const Profile::Location& location) {
        ProtobufMessage<LineField> line;
        line.number(LineField::function_id, location.routine + 1)
            .number(LineField::line, location.line);
        ProtobufMessage<LocationField> message;
        message.number(LocationField::id, id)
            .number(LocationField::mapping_id, only_mapping)
            .bytes(LocationField::line, line.wire);
        out_.bytes(ProfileField::location, message.wire);
    }

    void add_sample(const Profile::Sample& sample) {
        std::string locations;
        for (const std::size_t location : sample.locations) append_varint(locations, location + 1);
        std::string values;
        append_varint(values, nanos(sample.time));
        ProtobufMessage<SampleField> message;
        message.bytes(SampleField::location_id, locations).bytes(SampleField::value, values);
        out_.bytes(ProfileField::sample, message.wire);
    }

    ProtobufMessage<ProfileField> out_;
    std::map<std::string, std::uint64_t> strings_;
};

std::string gzipped(std::string_view bytes) {
    constexpr int with_gzip_header = MAX_WBITS + 16;
    z_stream stream{};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, with_gzip_header, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        throw std::runtime_error("there is no memory to compress the profile");
    std::string out(deflateBound(&stream, bytes.size()), '\0');
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = static_cast<uInt>(bytes.size());
    stream.next_out = reinterpret_cast<Bytef*>(out.data());
    stream.avail_out = static_cast<uInt>(out.size());
    const int status = deflate(&stream, Z_FINISH);
    out.resize(stream.total_out);
    deflateEnd(&stream);
    if (status != Z_STREAM_END) throw std::runtime_error("cannot compress the profile");
    return out;
}

}  // namespace

void write_pprof(const Profile& profile, const std::filesystem::path& path) {
    write_file(path, gzipped(PprofEncoder(profile).bytes()));
}

}  // namespace joist
