#include "tools/runtime/otp_gatherer.hpp"

#include <algorithm>

#include "loader/beam.hpp"
#include "loader/jbc.hpp"
#include "tools/runtime/application_file.hpp"

namespace joist {
namespace {

namespace fs = std::filesystem;

// In order of their names, so that the same OTP always gives the same bundle.
std::vector<fs::path> sorted_files_in(const fs::path& folder) {
    std::vector<fs::path> files;
    std::error_code error;
    for (fs::directory_iterator at(folder, error); at != fs::directory_iterator();
         at.increment(error)) {
        files.push_back(at->path());
    }
    std::ranges::sort(files);
    return files;
}

}  // namespace

OtpGatherer::OtpGatherer(const std::vector<fs::path>& folders, const IsOwn& is_own) {
    for (const fs::path& folder : folders) {
        const std::size_t index = applications_.size();
        Application& application = applications_.emplace_back();
        const std::string versioned = folder.parent_path().filename().string();
        const std::string name = versioned.substr(0, versioned.find('-'));
        application.is_standard = name == "stdlib" || name == "kernel";
        for (const fs::path& file : sorted_files_in(folder)) {
            const std::string stem = file.stem().string();
            const fs::path kind = file.extension();
            if (kind == ".app" && by_name_.emplace(stem, index).second)
                application.descriptions.push_back(file);
            const bool is_module = kind == ".beam" || kind == ".jbc" || kind == ".jasm";
            if (is_module && !is_own(stem) && by_module_.emplace(stem, index).second)
                application.modules.push_back(file);
        }
    }
}

void OtpGatherer::want(std::size_t application) {
    if (!applications_[application].is_standard && std::ranges::count(wanted_, application) == 0)
        wanted_.push_back(application);
}

void OtpGatherer::want_module(const std::string& name) {
    if (const auto found = by_module_.find(name); found != by_module_.end()) want(found->second);
}

void OtpGatherer::want_application(const std::string& name) {
    if (const auto found = by_name_.find(name); found != by_name_.end()) want(found->second);
}

bool OtpGatherer::take_modules(const Application& application, const ImageReader& reader,
                               AtomTable& atoms) {
    for (const fs::path& path : application.modules) {
        const std::string bytes = reader.read(path);
        const std::optional<ImageFile> file =
            reader.from_bytes(path, bytes, atoms, exports_anything);
        if (!file) return false;
        const Image& image = file->verified.image();
        if (ImageReader::is_beam(path, bytes)) {
            files_[path.stem().string() + ".beam"] = beam::stripped(bytes);
        } else {
            files_[path.stem().string() + ".jbc"] = jbc::write(image);
        }
        if (application.is_standard) continue;
        for (const Image::Import& function : image.imports)
            want_module(std::string(atom_text(function.module)));
    }
    return true;
}

void OtpGatherer::take_descriptions(const Application& application, const ImageReader& reader) {
    for (const fs::path& path : application.descriptions) {
        const std::string text = reader.read(path);
        files_[path.filename().string()] = text;
        if (application.is_standard) continue;
        for (const std::string& name : atoms_in_application_file(text)) want_application(name);
    }
}

std::optional<jbc::BundledFiles> OtpGatherer::gather(bool with_standard_library,
                                                     const ImageReader& reader, AtomTable& atoms) {
    for (const Application& application : applications_) {
        if (!application.is_standard) continue;
        take_descriptions(application, reader);
        if (with_standard_library && !take_modules(application, reader, atoms)) return std::nullopt;
    }
    // NOLINTNEXTLINE(modernize-loop-convert): the loop wants more applications
    for (std::size_t i = 0; i < wanted_.size(); ++i) {
        const Application& application = applications_[wanted_[i]];
        take_descriptions(application, reader);
        if (!take_modules(application, reader, atoms)) return std::nullopt;
    }
    return std::move(files_);
}

}  // namespace joist
