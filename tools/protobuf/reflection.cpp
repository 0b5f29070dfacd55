// Asks a server for the file that has a service, and then for each import that it left out.
#include <google/protobuf/unknown_field_set.h>

#include "tools/protobuf/file_set.hpp"
#include "tools/protobuf/sources.hpp"

namespace joist::protobuf {
namespace {

// The numbers of the fields in grpc/reflection/v1/reflection.proto.
constexpr int file_by_filename = 3;
constexpr int file_containing_symbol = 4;
constexpr int file_descriptor_response = 4;
constexpr int error_response = 7;
constexpr int file_descriptor_proto = 1;

constexpr std::size_t most_reflected_bytes = std::size_t{64} << 20;

// The values of a field of bytes or of messages. There are none if the message is damaged.
std::vector<std::string> values_of_field(std::string_view message, int number) {
    pb::UnknownFieldSet fields;
    std::vector<std::string> values;
    if (message.empty() || !fields.ParseFromArray(message.data(), static_cast<int>(message.size())))
        return values;
    for (int i = 0; i < fields.field_count(); ++i) {
        const pb::UnknownField& field = fields.field(i);
        if (field.number() == number && field.type() == pb::UnknownField::TYPE_LENGTH_DELIMITED)
            values.push_back(field.length_delimited());
    }
    return values;
}

class ServiceReflection final : public Reflection, private pb::DescriptorPool::ErrorCollector {
public:
    explicit ServiceReflection(std::string_view service) : sought_(service) {}

    std::string question() const override {
        pb::UnknownFieldSet fields;
        fields.AddLengthDelimited(answers_ == 0 ? file_containing_symbol : file_by_filename,
                                  sought_);
        std::string bytes;
        fields.SerializeToString(&bytes);
        return bytes;
    }

    Progress take(std::optional<std::string_view> response) override {
        const std::string_view answer = response.value_or("");
        const bool is_first = answers_++ == 0;
        if ((bytes_ += answer.size()) > most_reflected_bytes || answers_ > most_files)
            return Progress::bad_answer;
        const std::vector<std::string> found = values_of_field(answer, file_descriptor_response);
        if (response && found.empty() && values_of_field(answer, error_response).empty())
            return Progress::bad_answer;
        if (found.empty() && is_first) return Progress::no_such_service;
        if (!found.empty() && !add_files(found.front())) return Progress::bad_answer;
        std::optional<FileSet::Import> wanted = files_.missing();
        // Many servers lack the files that only declare options, which a client can do without.
        if (wanted && !is_first && wanted->name == sought_) {
            files_.give_up(sought_);
            wanted = files_.missing();
        }
        if (!wanted) return Progress::complete;
        sought_ = wanted->name;
        return Progress::incomplete;
    }

    Built build() override {
        std::unique_ptr<const Schema> schema = files_.build(*this);
        return {std::move(schema), error_};
    }

private:
    bool add_files(const std::string& response) {
        const std::vector<std::string> files = values_of_field(response, file_descriptor_proto);
        for (const std::string& bytes : files) {
            auto file = std::make_unique<pb::FileDescriptorProto>();
            if (!file->ParseFromString(bytes) || !files_.add(std::move(file))) return false;
        }
        return !files.empty();
    }

    void AddError(const std::string& file, const std::string& /*element*/,
                  const pb::Message* /*part*/, ErrorLocation /*location*/,
                  const std::string& message) override {
        if (error_.empty()) error_ = file + ": " + message + '\n';
    }

    FileSet files_;
    std::string sought_;  // the service at first, and then a file
    std::size_t answers_ = 0;
    std::size_t bytes_ = 0;
    std::string error_;
};

}  // namespace

std::unique_ptr<Reflection> start_reflection(std::string_view service) {
    return std::make_unique<ServiceReflection>(service);
}

}  // namespace joist::protobuf
