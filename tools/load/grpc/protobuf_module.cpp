#include "tools/load/grpc/protobuf_module.hpp"

#include <filesystem>
#include <stdexcept>

#include "ports/system/shared_library.hpp"

namespace joist::load {
namespace {

constinit SharedLibrary protobuf_module;
decltype(&joist_protobuf_1) protobuf_entry = nullptr;

// It lies beside the program in a build's folder, and in lib/joist once it is installed.
std::filesystem::path protobuf_module_path() {
    constexpr const char* name = "joist_protobuf.so";
    std::error_code ignored;
    const std::filesystem::path folder =
        std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
    if (folder.empty())
        throw std::runtime_error(std::string("cannot find ") + name + " without /proc");
    return std::filesystem::exists(folder / name, ignored)
               ? folder / name
               : folder.parent_path() / "lib" / "joist" / name;
}

}  // namespace

const protobuf::Library& protobuf_library() {
    if (protobuf_module.is_open()) return *protobuf_entry();
    const std::optional<std::string> problem = protobuf_module.open(
        protobuf_module_path().c_str(),
        [](SharedLibrary::Symbols& symbols) { symbols.find(protobuf_entry, "joist_protobuf_1"); });
    if (problem) throw std::runtime_error("gRPC needs a module that cannot be opened: " + *problem);
    return *protobuf_entry();
}

}  // namespace joist::load
