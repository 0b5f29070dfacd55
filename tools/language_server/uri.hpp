// Between the paths of files and their `file:` URIs. Any thread may use this.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace joist::lsp {

// An absolute path, or nothing if the URI names no file of this machine.
std::optional<std::filesystem::path> path_of_uri(std::string_view uri);

// The path must be absolute.
std::string uri_of_path(const std::filesystem::path& path);

// With `%XX` for each byte that is neither unreserved in a URI nor among `kept`.
std::string percent_encoded(std::string_view text, std::string_view kept = {});

}  // namespace joist::lsp
