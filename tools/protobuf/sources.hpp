// The two sources of a schema: .proto files, and a server's reflection. Any thread may use these.
#pragma once

#include "tools/protobuf/interface.hpp"

namespace joist::protobuf {

Built parse_with_imports(const SourceFile& file, const ImportReader& read_import);
std::unique_ptr<Reflection> start_reflection(std::string_view service);

}  // namespace joist::protobuf
