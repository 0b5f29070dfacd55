// The gRPC methods that a test knows: those of its .proto files, and those that servers have
// described. Any thread may use it once the files are read. A method lasts as long as this does.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <span>
#include <stdexcept>

#include "tools/protobuf/interface.hpp"

namespace joist::load {

// Whole lines, each of which names its place in a .proto file.
struct ProtoErrors : std::runtime_error {
    using std::runtime_error::runtime_error;
};

class Schemas {
public:
    // Each import is looked for in the file's folder, in those above it as far as the script's, and
    // then in `import_folders`. Throws ProtoErrors, or std::runtime_error for a file as a whole.
    void read(const std::filesystem::path& file, const std::filesystem::path& script_folder,
              std::span<const std::filesystem::path> import_folders);
    // All that have been read, the imported ones too.
    const std::vector<std::filesystem::path>& files() const { return files_; }

    // `name` is as in package.Service/Method. May give null.
    const protobuf::Method* declared(std::string_view name) const;

    // `service` is the server's URL followed by the name of one. Null if it has not been described.
    const protobuf::Schema* reflected(const std::string& service);
    // The first schema for a service is the one that is kept. False if there are too many.
    bool add_reflected(const std::string& service, std::unique_ptr<const protobuf::Schema> schema);

private:
    std::vector<std::unique_ptr<const protobuf::Schema>> declared_;
    std::vector<std::filesystem::path> files_;
    std::mutex mutex_;  // guards the next
    std::map<std::string, std::unique_ptr<const protobuf::Schema>> reflected_;
};

}  // namespace joist::load
