#include "tools/load/kubernetes/payload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "tools/load/kubernetes/compression.hpp"
#include "tools/load/kubernetes/protocol.hpp"
#include "tools/text/files.hpp"
#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

namespace fs = std::filesystem;

// Kubernetes takes a Secret of up to 1 MiB. A larger file is compressed, and cut into parts.
constexpr std::size_t most_secret_bytes = std::size_t{900} << 10;
// The Secrets lie in the cluster's own database, which is not meant for bulk.
constexpr std::size_t most_payload_bytes = std::size_t{32} << 20;
constexpr const char* index_key = "index.json";

// The files lie in the pod as they lie around the working folder here.
fs::path relative_to_here(const fs::path& path) {
    return path.is_absolute() ? path.lexically_relative(fs::current_path()) : path;
}

std::optional<fs::path> path_in(const ShardArgument& argument) {
    if (!argument.path_offset) return std::nullopt;
    return argument.text->substr(*argument.path_offset);
}

// The words of the command line, each ended by a zero byte.
std::string command_line_of(std::span<const ShardArgument> arguments) {
    std::string words;
    for (const ShardArgument& argument : arguments) {
        if (!argument.flag.empty()) {
            // With `=`, a text that starts with a dash is not taken for a flag.
            words += argument.flag;
            words += argument.text && !argument.text->empty() ? '=' : '\0';
        }
        if (const std::optional<fs::path> path = path_in(argument)) {
            const std::string name = relative_to_here(*path).string();
            words += argument.text->substr(0, *argument.path_offset);
            words += (name.starts_with('-') ? "./" : "") + name + '\0';
        } else if (argument.text) {
            words += *argument.text + '\0';
        }
    }
    return words;
}

// The names on the command line can be changed to suit the pod, but not those in a script.
void check_that_shards_find(const fs::path& file, std::span<const ShardArgument> arguments) {
    const auto leads_to_file = [&file](const ShardArgument& argument) {
        const std::optional<fs::path> path = path_in(argument);
        return path && path->is_absolute() &&
               file.string().starts_with((*path / "").parent_path().parent_path().string());
    };
    if (file.is_relative() || std::ranges::any_of(arguments, leads_to_file)) return;
    throw std::runtime_error(fmt::format(
        "a pod has no {}; name the file by its place beside the script", printable(file.string())));
}

class PayloadWriter {
public:
    // Gives the entry of the index from which read_entry() gets the bytes back.
    nlohmann::json add(const std::string& key, std::string bytes) {
        const bool is_compressed = bytes.size() > most_secret_bytes;
        if (is_compressed) bytes = compress_bytes(bytes);
        nlohmann::json parts = nlohmann::json::array();
        for (std::size_t at = 0; at < bytes.size(); at += most_secret_bytes) {
            const std::string name = is_compressed ? fmt::format("{}.{}", key, parts.size()) : key;
            parts.push_back(add_part(name, bytes.substr(at, most_secret_bytes)));
        }
        return {{"compressed", is_compressed}, {"parts", parts}};
    }

    // The room that is left over in every Secret is enough for the index of thousands of files.
    std::vector<SecretData> finish(const std::string& index) {
        secrets_.front()[index_key] = index;
        return std::move(secrets_);
    }

private:
    std::string add_part(const std::string& key, std::string bytes) {
        if ((total_ += bytes.size()) > most_payload_bytes) {
            throw std::runtime_error(
                fmt::format("the files of this test come to more than {}, even compressed, which "
                            "is all that --kubernetes sends",
                            show_size(most_payload_bytes)));
        }
        if (in_last_ + bytes.size() > most_secret_bytes) {
            secrets_.emplace_back();
            in_last_ = 0;
        }
        in_last_ += bytes.size();
        secrets_.back()[key] = std::move(bytes);
        return payload_folder(secrets_.size() - 1) + '/' + key;
    }

    std::vector<SecretData> secrets_{1};
    std::size_t in_last_ = 0;
    std::size_t total_ = 0;
};

// A key may hold only letters, digits and `-._`. The number makes it unique.
std::string secret_key_for(const fs::path& file, std::size_t number) {
    constexpr std::size_t most_name_bytes = 100;
    std::string name = file.filename().string().substr(0, most_name_bytes);
    const auto is_refused = [](unsigned char c) { return std::isalnum(c) == 0 && c != '.'; };
    std::ranges::replace_if(name, is_refused, '_');
    return fmt::format("{}-{}", number, name);
}

std::string read_entry(const fs::path& mounts, const nlohmann::json& entry) {
    std::string bytes;
    for (const nlohmann::json& part : entry.at("parts"))
        bytes += read_file(mounts / part.get<std::string>());
    return entry.at("compressed").get<bool>() ? decompress_bytes(bytes) : bytes;
}

std::vector<std::string> split_at_zeros(std::string_view text) {
    std::vector<std::string> words;
    for (std::size_t end = 0; (end = text.find('\0')) != std::string_view::npos;
         text.remove_prefix(end + 1))
        words.emplace_back(text.substr(0, end));
    return words;
}

// The working folder must be deep enough that no `..` leads out of what the pod may write.
// Its name is one that no test has, or `../NAME/a` and `a` would be the same file.
void enter_folder_for(std::span<const std::string> names) {
    constexpr const char* folder = ".joist-shard";
    std::ptrdiff_t depth = 0;
    for (const fs::path name : names) depth = std::max(depth, std::ranges::count(name, ".."));
    for (; depth >= 0; --depth) {
        fs::create_directory(folder);
        fs::current_path(folder);
    }
}

}  // namespace

std::string payload_folder(std::size_t number) { return fmt::format("payload-{}", number); }

std::vector<SecretData> pack_payload(std::span<const ShardArgument> arguments,
                                     std::span<const fs::path> files) {
    std::set<fs::path> seen;
    PayloadWriter writer;
    nlohmann::json index{{"protocol", cluster_protocol}, {"files", nlohmann::json::array()}};
    // The names need not be UTF-8, so they are kept out of the JSON. The files' come first, and
    // then those of the folders that must exist even if no file of theirs is read.
    std::string names;
    for (const fs::path& file : files) {
        check_that_shards_find(file, arguments);
        // The plan has read a pipe already, and would leave nothing of it for the shards.
        if (!fs::is_regular_file(file)) {
            throw std::runtime_error(
                fmt::format("--kubernetes sends only regular files, and {} is not one",
                            printable(file.string())));
        }
        if (!seen.insert(relative_to_here(file)).second) continue;
        names += relative_to_here(file).string() + '\0';
        index["files"].push_back(writer.add(secret_key_for(file, seen.size()), read_file(file)));
    }
    for (const ShardArgument& argument : arguments) {
        if (const auto path = path_in(argument); path && fs::is_directory(*path))
            names += relative_to_here(*path).string() + '\0';
    }
    index["names"] = writer.add("names", names);
    index["command"] = writer.add("command", command_line_of(arguments));
    return writer.finish(index.dump());
}

std::vector<std::string> unpack_payload(const fs::path& mounts) {
    const fs::path index_file = mounts / payload_folder(0) / index_key;
    try {
        const nlohmann::json index = nlohmann::json::parse(read_file(index_file));
        if (index.at("protocol") != cluster_protocol) {
            throw std::runtime_error(
                "the Joist in this image does not go with the one that started the test");
        }
        const std::vector<std::string> names =
            split_at_zeros(read_entry(mounts, index.at("names")));
        enter_folder_for(names);
        const nlohmann::json& files = index.at("files");
        for (std::size_t i = 0; i < names.size(); ++i) {
            const fs::path name = fs::path(".") / names[i];
            fs::create_directories(i < files.size() ? name.parent_path() : name);
            if (i < files.size()) write_file(name, read_entry(mounts, files[i]));
        }
        return split_at_zeros(read_entry(mounts, index.at("command")));
    } catch (const nlohmann::json::exception& error) {
        throw std::runtime_error(fmt::format("{}: {}", index_file.string(), error.what()));
    }
}

}  // namespace joist::load
