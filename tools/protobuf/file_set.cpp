#include "tools/protobuf/file_set.hpp"

#include <google/protobuf/dynamic_message.h>

#include <algorithm>

namespace joist::protobuf {
namespace {

class DynamicMethod final : public Method {
public:
    DynamicMethod(const pb::MethodDescriptor& method, pb::MessageFactory& factory)
        : method_(method),
          request_(*factory.GetPrototype(method.input_type())),
          reply_(*factory.GetPrototype(method.output_type())) {}

    bool streams_requests() const override { return method_.client_streaming(); }
    bool streams_replies() const override { return method_.server_streaming(); }
    std::optional<Mismatch> encode(Terms& terms, Value request, std::string& out) const override {
        return encode_message(terms, request_, request, out);
    }
    std::optional<Value> decode(Terms& terms, std::string_view reply) const override {
        return decode_message(terms, reply_, reply);
    }

private:
    const pb::MethodDescriptor& method_;
    const pb::Message& request_;
    const pb::Message& reply_;
};

class DynamicSchema final : public Schema {
public:
    bool has_methods() const override { return !methods_.empty(); }
    const Method* find(std::string_view name) const override {
        const auto found = methods_.find(name);
        return found != methods_.end() ? &found->second : nullptr;
    }

    pb::DescriptorPool& pool() { return pool_; }

    void add_services(const pb::FileDescriptor& file) {
        for (int i = 0; i < file.service_count(); ++i) {
            const pb::ServiceDescriptor& service = *file.service(i);
            for (int k = 0; k < service.method_count(); ++k) {
                const pb::MethodDescriptor& method = *service.method(k);
                methods_.try_emplace(service.full_name() + '/' + method.name(), method, factory_);
            }
        }
    }

private:
    pb::DescriptorPool pool_;
    pb::DynamicMessageFactory factory_;
    std::map<std::string, DynamicMethod, std::less<>> methods_;
};

const pb::FileDescriptor* built_in_file(const std::string& name) {
    return pb::DescriptorPool::generated_pool()->FindFileByName(name);
}

}  // namespace

bool FileSet::add(std::unique_ptr<pb::FileDescriptorProto> file) {
    if (files_.contains(file->name()) || built_in_file(file->name()) != nullptr) return true;
    insert(std::move(file));
    return files_.size() + given_up_.size() <= most_files && types_ <= most_types;
}

void FileSet::insert(std::unique_ptr<pb::FileDescriptorProto> file) {
    for (const std::string& name : file->dependency()) imports_.push_back({name, file.get()});
    std::vector<const pb::DescriptorProto*> types;
    for (const pb::DescriptorProto& type : file->message_type()) types.push_back(&type);
    for (std::size_t i = 0; i < types.size(); ++i) {
        for (const pb::DescriptorProto& inner : types[i]->nested_type()) types.push_back(&inner);
    }
    types_ += types.size();
    const std::string name = file->name();
    files_.emplace(name, std::move(file));
}

std::optional<FileSet::Import> FileSet::missing() {
    while (!imports_.empty()) {
        const std::string name = imports_.back().name;
        if (files_.contains(name) || given_up_.contains(name)) {
            imports_.pop_back();
            continue;
        }
        const pb::FileDescriptor* built_in = built_in_file(name);
        if (built_in == nullptr) return imports_.back();
        auto copy = std::make_unique<pb::FileDescriptorProto>();
        built_in->CopyTo(copy.get());
        insert(std::move(copy));
    }
    return std::nullopt;
}

// A file is built once all that it imports has been.
std::unique_ptr<const Schema> FileSet::build(pb::DescriptorPool::ErrorCollector& errors) const {
    auto schema = std::make_unique<DynamicSchema>();
    if (!given_up_.empty()) schema->pool().AllowUnknownDependencies();
    std::map<std::string_view, const pb::FileDescriptorProto*> waiting;
    for (const auto& [name, file] : files_) waiting.emplace(name, file.get());
    const auto is_waiting = [&waiting](const std::string& name) { return waiting.contains(name); };
    while (!waiting.empty()) {
        const std::size_t before = waiting.size();
        for (auto next = waiting.begin(); next != waiting.end();) {
            const pb::FileDescriptorProto& file = *next->second;
            if (std::any_of(file.dependency().begin(), file.dependency().end(), is_waiting)) {
                ++next;
                continue;
            }
            const pb::FileDescriptor* built =
                schema->pool().BuildFileCollectingErrors(file, &errors);
            if (built == nullptr) return nullptr;
            schema->add_services(*built);
            next = waiting.erase(next);
        }
        if (waiting.size() != before) continue;
        const pb::FileDescriptorProto& file = *waiting.begin()->second;
        errors.AddError(
            file.name(),
            *std::find_if(file.dependency().begin(), file.dependency().end(), is_waiting), &file,
            pb::DescriptorPool::ErrorCollector::IMPORT, "the imports go round in a circle");
        return nullptr;
    }
    return schema;
}

}  // namespace joist::protobuf
