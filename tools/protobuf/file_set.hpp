// The descriptions of some files, which are gathered until no import is missing and then built into
// a Schema. They come from the parser or from a server. One thread at a time may use a set.
#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include <map>
#include <set>

#include "tools/protobuf/messages.hpp"

namespace joist::protobuf {

// libprotobuf recurses along chains of types and of imports, so these two also bound its stack.
constexpr std::size_t most_files = 2000;
constexpr std::size_t most_types = 20'000;

class FileSet {
public:
    struct Import {
        std::string name;
        const pb::FileDescriptorProto* importer;
    };

    // Drops the file if the set has one of that name, or if it is one of libprotobuf's own, which
    // hold the well-known types. The file stays at its address. False past a limit.
    bool add(std::unique_ptr<pb::FileDescriptorProto> file);
    // An import that has been neither added nor given up.
    std::optional<Import> missing();
    // The types of that file will have no fields.
    void give_up(const std::string& name) { given_up_.insert(name); }

    // Null if there was an error.
    std::unique_ptr<const Schema> build(pb::DescriptorPool::ErrorCollector& errors) const;

private:
    void insert(std::unique_ptr<pb::FileDescriptorProto> file);

    std::map<std::string, std::unique_ptr<pb::FileDescriptorProto>> files_;
    std::vector<Import> imports_;  // which may be missing
    std::set<std::string> given_up_;
    std::size_t types_ = 0;
};

}  // namespace joist::protobuf
