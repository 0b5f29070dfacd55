#include "tools/runtime/otp.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <csignal>
#include <sstream>

#include "ports/system/child.hpp"
#include "tools/runtime/machine_limits.hpp"

namespace joist {
namespace {

namespace fs = std::filesystem;

// Empty if it cannot be read.
std::vector<std::string> names_in(const fs::path& folder) {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator at(folder, error); at != fs::directory_iterator();
         at.increment(error)) {
        names.push_back(at->path().filename().string());
    }
    return names;
}

using OtpVersion = std::vector<std::uint64_t>;

// Empty unless the text is numbers with dots between them.
std::optional<OtpVersion> parse_version(const std::string& text) {
    if (text.empty() || text.find_first_not_of("0123456789.") != std::string::npos)
        return std::nullopt;
    OtpVersion version;
    std::istringstream parts(text);
    for (std::string part; std::getline(parts, part, '.');)
        std::from_chars(part.data(), part.data() + part.size(), version.emplace_back());
    return version;
}

// For each NAME, the newest NAME-VERSION in a folder. As for OTP's code server, a name that does
// not end in a version is an application of its own.
std::map<std::string, std::string> newest_in(const fs::path& folder) {
    std::map<std::string, std::pair<OtpVersion, std::string>> best;
    for (const std::string& name : names_in(folder)) {
        const std::size_t dash = name.rfind('-');
        const std::optional<OtpVersion> version =
            dash != std::string::npos ? parse_version(name.substr(dash + 1)) : std::nullopt;
        auto& kept = best[version ? name.substr(0, dash) : name];
        kept = std::max(kept, std::pair(version.value_or(OtpVersion{0}), name));
    }
    std::map<std::string, std::string> newest;
    for (const auto& [application, kept] : best) newest.emplace(application, kept.second);
    return newest;
}

// What a child writes, up to the first zero byte after `mark`. Empty if it stops short of that.
std::optional<std::string> read_marked(const Descriptor& output, std::string_view mark) {
    // A shim may be slow on a busy machine, but one that hangs must not hang Joist.
    constexpr std::chrono::seconds timeout{10};
    constexpr std::size_t most_bytes = std::size_t{1} << 20;
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    for (std::string text; text.size() < most_bytes;) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(
            deadline - std::chrono::steady_clock::now());
        pollfd wanted{output.number(), POLLIN, 0};
        if (left.count() <= 0 || poll(&wanted, 1, static_cast<int>(left.count())) == 0) break;
        std::array<char, 4096> block;
        const ssize_t count = read(output.number(), block.data(), block.size());
        if (count < 0 && errno == EAGAIN) continue;
        if (count <= 0) break;
        text.append(block.data(), static_cast<std::size_t>(count));
        const std::size_t start = text.find(mark);
        if (const std::size_t end = text.find('\0', start); end != std::string::npos)
            return text.substr(start + mark.size(), end - start - mark.size());
    }
    return std::nullopt;
}

// A shim chooses an install by rules of its own, so only running it can tell which.
std::optional<OtpInstall> ask_wrapper(const fs::path& erl) {
    // The wrapper may lead back to Joist, which must not then run it again.
    constexpr const char* is_asking = "JOIST_IS_ASKING_ERL";
    if (std::getenv(is_asking) != nullptr) return std::nullopt;
    ChildOptions child_options;
    child_options.program = erl.string();
    child_options.arguments = {child_options.program, "-noinput", "-eval",
                               "io:setopts([{encoding, file:native_name_encoding()}]), "
                               "io:put_chars([\"root\", $=, code:root_dir(), 0]), halt()."};
    child_options.pipes_errors = true;
    child_options.environment = environment_variables();
    child_options.environment.emplace(is_asking, "1");
    Child child;
    if (start_child(child_options, child) != 0) return std::nullopt;
    child.to.close();
    const std::optional<std::string> root = read_marked(child.from, "root=");
    kill(child.pid, SIGKILL);
    waitpid(child.pid, nullptr, 0);
    return root ? otp_at(*root) : std::nullopt;
}

}  // namespace

std::optional<OtpInstall> otp_at(const fs::path& root) {
    OtpInstall otp{{fs::absolute(root).lexically_normal().string(), {}, {}}, {}};
    bool has_stdlib = false;
    // The code server's order is from the last name to the first.
    std::vector<std::pair<int, fs::path>> ranked;
    for (const auto& [application, name] : newest_in(root / "lib")) {
        // The modules that BEAM has built in rest on its private natives.
        if (name.starts_with("erts-")) continue;
        const bool is_stdlib = name.starts_with("stdlib-");
        has_stdlib |= is_stdlib;
        const int rank = application == "kernel" ? 1 : 2;
        ranked.emplace(ranked.begin(), is_stdlib ? 0 : rank,
                       fs::path(otp.facts.root) / "lib" / name / "ebin");
    }
    if (!has_stdlib) return std::nullopt;
    for (const int rank : {0, 1, 2}) {
        for (const auto& [own_rank, folder] : ranked) {
            if (own_rank == rank) otp.folders.push_back(folder);
        }
    }
    const std::string erts = newest_in(root)["erts"];
    if (erts.starts_with("erts-")) otp.facts.erts_version = erts.substr(erts.find('-') + 1);
    for (const std::string& name : names_in(root / "releases")) {
        if (name.find('.') == std::string::npos &&
            parse_version(name) > parse_version(otp.facts.release))
            otp.facts.release = name;
    }
    return otp;
}

std::optional<OtpInstall> otp_on_path() {
    const char* variable = std::getenv("PATH");
    std::istringstream folders(variable != nullptr ? variable : "");
    for (std::string folder; std::getline(folders, folder, ':');) {
        const fs::path erl = fs::path(folder) / "erl";
        std::error_code error;
        const fs::path script = fs::canonical(erl, error);
        if (error) continue;
        // OTP's own script lies in ROOT/bin. A shim may go by the name that it is called by, so it
        // is run under that name.
        if (auto otp = otp_at(script.parent_path().parent_path())) return otp;
        if (auto otp = ask_wrapper(erl)) return otp;
        // Packages put a wrapper in PREFIX/bin, and the install in PREFIX/lib/erlang.
        if (auto otp = otp_at(script.parent_path().parent_path() / "lib" / "erlang")) return otp;
    }
    return std::nullopt;
}

}  // namespace joist
