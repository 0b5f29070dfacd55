#include "tools/load/grpc/schemas.hpp"

#include <algorithm>

#include "tools/load/grpc/protobuf_module.hpp"
#include "tools/text/files.hpp"
#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_reflected_services = 1000;

// A file is usually imported by its path from some root, which is then one of these. For a file
// that is not under the script's folder, they go up as far as its path names folders.
std::vector<fs::path> folders_above(const fs::path& file, const fs::path& script_folder) {
    const fs::path top = (script_folder / "file").lexically_normal().parent_path();
    std::vector<fs::path> folders{file.lexically_normal().parent_path()};
    while (folders.back() != top && folders.back().has_relative_path() &&
           folders.back().filename() != "..")
        folders.push_back(folders.back().parent_path());
    return folders;
}

}  // namespace

void Schemas::read(const fs::path& file, const fs::path& script_folder,
                   std::span<const fs::path> import_folders) {
    std::vector<fs::path> folders = folders_above(file, script_folder);
    folders.insert(folders.end(), import_folders.begin(), import_folders.end());
    const auto source = [this](const fs::path& path) {
        protobuf::SourceFile found{path.string(), read_file(path)};
        if (std::ranges::count(files_, path) == 0) files_.push_back(path);
        return found;
    };
    const auto read_import = [&](const std::string& name) -> std::optional<protobuf::SourceFile> {
        for (const fs::path& folder : folders) {
            std::error_code ignored;
            if (fs::is_regular_file(folder / name, ignored)) return source(folder / name);
        }
        return std::nullopt;
    };
    const protobuf::SourceFile root = source(file);
    protobuf::Built built = protobuf_library().parse(root, read_import);
    if (built.schema == nullptr) throw ProtoErrors(printable(built.errors, true));
    if (!built.schema->has_methods())
        throw std::runtime_error(printable(file.string()) + " has no service with a method");
    declared_.push_back(std::move(built.schema));
}

const protobuf::Method* Schemas::declared(std::string_view name) const {
    for (const std::unique_ptr<const protobuf::Schema>& schema : declared_) {
        if (const protobuf::Method* method = schema->find(name)) return method;
    }
    return nullptr;
}

const protobuf::Schema* Schemas::reflected(const std::string& service) {
    const std::lock_guard lock(mutex_);
    const auto found = reflected_.find(service);
    return found != reflected_.end() ? found->second.get() : nullptr;
}

bool Schemas::add_reflected(const std::string& service,
                            std::unique_ptr<const protobuf::Schema> schema) {
    const std::lock_guard lock(mutex_);
    if (reflected_.size() == most_reflected_services) return reflected_.contains(service);
    reflected_.try_emplace(service, std::move(schema));
    return true;
}

}  // namespace joist::load
