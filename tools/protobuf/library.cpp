// The way in to the module.
#include <google/protobuf/stubs/logging.h>

#include "tools/protobuf/sources.hpp"

namespace joist::protobuf {
namespace {

class LinkedLibrary final : public Library {
public:
    // libprotobuf would write a line to standard error for each bad message from a server.
    LinkedLibrary() { google::protobuf::SetLogHandler(nullptr); }

    Built parse(const SourceFile& file, const ImportReader& read_import) const override {
        return parse_with_imports(file, read_import);
    }
    std::unique_ptr<Reflection> reflect(std::string_view service) const override {
        return start_reflection(service);
    }
};

}  // namespace
}  // namespace joist::protobuf

const joist::protobuf::Library* joist_protobuf_1() {
    static const joist::protobuf::LinkedLibrary library;
    return &library;
}
