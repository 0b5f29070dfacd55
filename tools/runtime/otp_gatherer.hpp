// Takes from an installed OTP the files that a bundle needs. One thread at a time may use a
// gatherer.
//
// It takes whole applications, since their modules name each other in ways that no tool can follow.
// An application brings those that its code calls, and those that its .app file names. Nothing is
// followed from `stdlib` and `kernel`, just as Joist carries them without what they call.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/runtime/image_reader.hpp"

namespace joist {

class OtpGatherer {
public:
    // Says whether the program or Joist has its own module of that name, which OTP's cannot
    // replace.
    using IsOwn = std::function<bool(std::string_view module)>;

    // `folders` are as in an OtpInstall.
    OtpGatherer(const std::vector<std::filesystem::path>& folders, const IsOwn& is_own);

    // Each does nothing if OTP has no such thing.
    void want_module(const std::string& name);
    void want_application(const std::string& name);
    // Whether anything is wanted besides `stdlib` and `kernel`.
    bool wants_any() const { return !wanted_.empty(); }

    // Reads and verifies the modules. Gives nothing after an error, which goes to the reader.
    std::optional<jbc::BundledFiles> gather(bool with_standard_library, const ImageReader& reader,
                                            AtomTable& atoms);

private:
    struct Application {
        std::vector<std::filesystem::path> modules;
        std::vector<std::filesystem::path> descriptions;  // its .app files
        bool is_standard = false;
    };

    void want(std::size_t application);
    bool take_modules(const Application& application, const ImageReader& reader, AtomTable& atoms);
    void take_descriptions(const Application& application, const ImageReader& reader);

    std::vector<Application> applications_;
    // These three hold indexes into `applications_`.
    std::map<std::string, std::size_t> by_module_;
    std::map<std::string, std::size_t> by_name_;
    std::vector<std::size_t> wanted_;
    jbc::BundledFiles files_;
};

}  // namespace joist
