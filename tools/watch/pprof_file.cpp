#include "tools/watch/pprof_file.hpp"

#include <array>
#include <cstdint>
#include <map>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <vector>

#include "tools/text/files.hpp"
#include "vm/packet/deflating.hpp"

namespace joist {
namespace {

// The numbers of the fields in profile.proto, by message. A field that stands for text holds an
// index into the table of strings, and identifiers count from 1.
namespace pprof {
constexpr int profile_sample_type = 1, profile_sample = 2, profile_mapping = 3;
constexpr int profile_location = 4, profile_function = 5, profile_string_table = 6;
constexpr int profile_time_nanos = 9, profile_duration_nanos = 10;
constexpr int profile_period_type = 11, profile_period = 12;
constexpr int value_type_type = 1, value_type_unit = 2;
constexpr int sample_location_id = 1, sample_value = 2;
constexpr int mapping_id = 1, mapping_filename = 5, mapping_has_functions = 7;
constexpr int mapping_has_filenames = 8, mapping_has_line_numbers = 9;
constexpr int location_id = 1, location_mapping_id = 2, location_line = 4;
constexpr int line_function_id = 1, line_line = 2;
constexpr int function_id = 1, function_name = 2, function_filename = 4, function_start_line = 5;
}  // namespace pprof

// One mapping stands for all the code, and tells pprof to look for no symbols.
constexpr std::uint64_t only_mapping = 1;

// A nested message is complete once its writer has been destroyed, and until then nothing else may
// be added to its parent.
class PprofEncoder {
public:
    explicit PprofEncoder(std::string& bytes) : out_(bytes) {}

    void encode(const Profile& profile) {
        index_of_string("");  // the format requires this to be the first string
        add_value_type(pprof::profile_sample_type);
        add_value_type(pprof::profile_period_type);
        out_.add_int64(pprof::profile_period, profile.period.count());
        out_.add_int64(pprof::profile_time_nanos,
                       Duration(profile.start.time_since_epoch()).count());
        out_.add_int64(pprof::profile_duration_nanos, profile.duration.count());
        add_mapping();
        for (std::size_t i = 0; i < profile.routines.size(); ++i)
            add_function(i + 1, profile.routines[i]);
        for (std::size_t i = 0; i < profile.locations.size(); ++i)
            add_location(i + 1, profile.locations[i]);
        for (const Profile::Sample& sample : profile.samples) add_sample(sample);
        for (const std::string& text : strings_) out_.add_string(pprof::profile_string_table, text);
    }

private:
    using Message = protozero::pbf_writer;

    std::uint64_t index_of_string(const std::string& text) {
        const auto [found, is_new] = indexes_.try_emplace(text, strings_.size());
        if (is_new) strings_.push_back(text);
        return found->second;
    }

    void add_value_type(protozero::pbf_tag_type field) {
        Message type(out_, field);
        type.add_uint64(pprof::value_type_type, index_of_string("cpu"));
        type.add_uint64(pprof::value_type_unit, index_of_string("nanoseconds"));
    }

    void add_mapping() {
        Message mapping(out_, pprof::profile_mapping);
        mapping.add_uint64(pprof::mapping_id, only_mapping);
        mapping.add_uint64(pprof::mapping_filename, index_of_string("joist"));
        mapping.add_bool(pprof::mapping_has_functions, true);
        mapping.add_bool(pprof::mapping_has_filenames, true);
        mapping.add_bool(pprof::mapping_has_line_numbers, true);
    }

    // It has no `system_name`, since pprof would then take the name for C++ and shorten it.
    void add_function(std::uint64_t id, const Profile::Routine& routine) {
        Message function(out_, pprof::profile_function);
        function.add_uint64(pprof::function_id, id);
        function.add_uint64(pprof::function_name, index_of_string(routine.name));
        function.add_uint64(pprof::function_filename, index_of_string(routine.file));
        function.add_uint64(pprof::function_start_line, routine.first_line);
    }

    void add_location(std::uint64_t id, const Profile::Location& location) {
        Message message(out_, pprof::profile_location);
        message.add_uint64(pprof::location_id, id);
        message.add_uint64(pprof::location_mapping_id, only_mapping);
        Message line(message, pprof::location_line);
        line.add_uint64(pprof::line_function_id, location.routine + 1);
        line.add_uint64(pprof::line_line, location.line);
    }

    void add_sample(const Profile::Sample& sample) {
        std::vector<std::uint64_t> ids;
        for (const std::size_t location : sample.locations) ids.push_back(location + 1);
        const std::array values{sample.time.count()};
        Message message(out_, pprof::profile_sample);
        message.add_packed_uint64(pprof::sample_location_id, ids.begin(), ids.end());
        message.add_packed_int64(pprof::sample_value, values.begin(), values.end());
    }

    Message out_;
    std::vector<std::string> strings_;
    std::map<std::string, std::uint64_t> indexes_;  // into `strings_`
};

}  // namespace

void write_pprof(const Profile& profile, const std::filesystem::path& path) {
    std::string bytes;
    PprofEncoder(bytes).encode(profile);
    write_file(path, packet::gzipped(bytes));
}

}  // namespace joist
