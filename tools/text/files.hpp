// Reading and writing whole files. All throw std::runtime_error, naming the file and the cause.
// Any thread may use them, but only one at a time may write into a folder.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace joist {

constexpr std::size_t max_file_bytes = std::size_t{256} << 20;

std::string read_file(const std::filesystem::path& path);

// Throws if write_file() would, so that a command can fail before a long run and not after it.
void check_writable(const std::filesystem::path& path);

// A regular file is replaced in one step, or not at all.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace joist
