#include "tools/text/files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <memory>

namespace joist {
namespace {

namespace fs = std::filesystem;

struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, Close>;

[[noreturn]] void fail(const char* action, const fs::path& path, int error = errno) {
    throw std::runtime_error(fmt::format("cannot {} {}: {}", action, path.string(),
                                         std::generic_category().message(error)));
}

bool write_all(std::FILE* file, std::string_view bytes) {
    return std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() &&
           std::fflush(file) == 0;
}

}  // namespace

std::string read_file(const fs::path& path) {
    const File file(std::fopen(path.c_str(), "rbe"));
    if (file == nullptr) fail("read", path);
    std::string bytes;
    std::array<char, 1 << 14> block;
    while (const std::size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
        bytes.append(block.data(), count);
        if (bytes.size() > max_file_bytes) {
            throw std::runtime_error(fmt::format("cannot read {}: it is larger than {} MiB",
                                                 path.string(), max_file_bytes >> 20));
        }
    }
    if (std::ferror(file.get()) != 0) fail("read", path);
    return bytes;
}

void check_writable(const fs::path& path) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) fail("write", path, EISDIR);
    const bool is_replaced = !fs::exists(path, ignored) || fs::is_regular_file(path, ignored);
    const fs::path needed = is_replaced ? fs::absolute(path).parent_path() : path;
    if (access(needed.c_str(), W_OK) != 0) fail("write", path);
}

void write_file(const fs::path& path, std::string_view bytes) {
    std::error_code ignored;
    const fs::file_status status = fs::status(path, ignored);
    if (fs::exists(status) && !fs::is_regular_file(status)) {
        const File file(std::fopen(path.c_str(), "wbe"));
        if (file == nullptr || !write_all(file.get(), bytes)) fail("write", path);
        return;
    }

    // Through a symbolic link, it is the file that is replaced, not the link.
    const fs::path target = fs::exists(status) ? fs::canonical(path) : path;
    const fs::path draft = target.parent_path() / fmt::format(".joist-{}.tmp", getpid());
    const File file(std::fopen(draft.c_str(), "wbxe"));
    if (file == nullptr) fail("write", path);
    if (fs::exists(status)) fs::permissions(draft, status.permissions(), ignored);
    if (!write_all(file.get(), bytes) || fsync(fileno(file.get())) != 0 ||
        std::rename(draft.c_str(), target.c_str()) != 0) {
        const int error = errno;
        fs::remove(draft, ignored);
        fail("write", path, error);
    }
}

}  // namespace joist
