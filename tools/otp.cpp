#include "tools/otp.hpp"

#include <algorithm>
#include <sstream>

namespace joist {
namespace {

namespace fs = std::filesystem;

// Sorted, and empty if it cannot be read.
std::vector<std::string> names_in(const fs::path& folder) {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator at(folder, error); at != fs::directory_iterator();
         at.increment(error)) {
        names.push_back(at->path().filename().string());
    }
    std::ranges::sort(names);
    return names;
}

}  // namespace

std::optional<OtpInstall> otp_at(const fs::path& root) {
    OtpInstall otp{{fs::absolute(root).lexically_normal().string(), {}, {}}, {}};
    bool has_stdlib = false;
    for (const std::string& name : names_in(root / "lib")) {
        // The modules that BEAM has built in rest on its private natives.
        if (name.starts_with("erts-")) continue;
        const bool is_stdlib = name.starts_with("stdlib-");
        has_stdlib |= is_stdlib;
        otp.folders.insert(is_stdlib ? otp.folders.begin() : otp.folders.end(),
                           fs::path(otp.facts.root) / "lib" / name / "ebin");
    }
    for (const std::string& name : names_in(root)) {
        if (name.starts_with("erts-")) otp.facts.erts_version = name.substr(name.find('-') + 1);
    }
    for (const std::string& name : names_in(root / "releases")) {
        if (name.find_first_not_of("0123456789") == std::string::npos) otp.facts.release = name;
    }
    return has_stdlib ? std::optional(otp) : std::nullopt;
}

// The script `erl` lies in ROOT/bin.
std::optional<OtpInstall> otp_on_path() {
    const char* variable = std::getenv("PATH");
    std::istringstream folders(variable != nullptr ? variable : "");
    for (std::string folder; std::getline(folders, folder, ':');) {
        std::error_code error;
        const fs::path script = fs::canonical(fs::path(folder) / "erl", error);
        if (!error) return otp_at(script.parent_path().parent_path());
    }
    return std::nullopt;
}

}  // namespace joist
