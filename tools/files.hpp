// Reading and writing whole files. All throw std::runtime_error, naming the file and the cause.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace joist {

constexpr std::size_t max_file_bytes = std::size_t{256} << 20;

std::string read_file(const std::filesystem::path& path);

// For finding out before a long run, not after it.
void check_writable(const std::filesystem::path& path);

// A regular file is replaced in one step, or not at all.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace joist
