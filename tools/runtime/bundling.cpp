// Gathers the modules of a program into a bundle, and opens bundles.
#include <fmt/format.h>

#include "loader/jbc.hpp"
#include "tools/runtime/module_batch.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist {

std::optional<jbc::Bundle> ModuleLoader::bundle_files() {
    Batch batch(*this, Batch::Purpose::whole_program);
    const std::vector<Term> names = batch.open_files(files_);
    return names.size() == files_.size() ? batch.bundle(names.front()) : std::nullopt;
}

std::optional<Term> ModuleLoader::Batch::add_bundle(const std::filesystem::path& path,
                                                    std::string_view bytes,
                                                    std::optional<Term> expected) {
    const std::optional<jbc::Bundle> opened = loader_.reader_.bundle_from(path, bytes);
    if (!opened) return std::nullopt;
    // All are read before any is added, so that a damaged bundle leaves no module behind.
    std::vector<ImageFile> files;
    for (const std::string& module : opened->modules) {
        std::optional<ImageFile> file = loader_.reader_.from_jbc(path, module, loader_.atoms_);
        if (!file) return std::nullopt;
        files.push_back(std::move(*file));
    }
    const Term first = files.front().verified.image().name;
    for (ImageFile& file : files) {
        const std::optional<Term> name = add(std::move(file), std::exchange(expected, {}));
        if (!name) return std::nullopt;
        known_.at(atom_text(*name)).is_bundled = true;
    }
    for (const std::string& what : opened->otp_needs) otp_needs_.push_back({path, what});
    return first;
}

// Opens each module of the program's folders that an opened one imports, or names in a constant.
void ModuleLoader::Batch::open_mentioned_modules() {
    std::set<std::string> sought;
    // NOLINTNEXTLINE(modernize-loop-convert): the loop opens more files
    for (std::size_t i = 0; i < opened_.size(); ++i) {
        if (!is_of_program(opened_[i])) continue;
        const Image& image = opened_[i].verified.image();
        std::vector<std::string> names = jbc::atoms_in_constants(image);
        for (const Image::Import& function : image.imports)
            names.emplace_back(atom_text(function.module));
        for (const std::string& name : names) {
            if (!sought.insert(name).second) continue;
            const std::optional<std::filesystem::path> path = loader_.search_.find(name);
            if (path && !loader_.search_.is_in_otp(*path))
                find_or_open(loader_.atoms_.intern(name));
        }
    }
}

// Erlang code often imports what it calls only if that is there. So a function that the installed
// OTP lacks too is only warned of. In assembly it is an error, which link_opened() reports.
std::vector<std::string> ModuleLoader::Batch::find_otp_needs() {
    if (loader_.search_.uses_installed_otp()) return {"the option --otp that it was built with"};
    struct Call {
        Image::Import function;
        std::filesystem::path caller;
        bool is_from_erlang;
    };
    std::vector<Call> lacking;
    // NOLINTNEXTLINE(modernize-loop-convert): checking an import may open another file
    for (std::size_t i = 0; i < opened_.size(); ++i) {
        if (!is_of_program(opened_[i])) continue;
        const Image& image = opened_[i].verified.image();
        for (const Image::Import& function : image.imports) {
            if (is_lacking(function))
                lacking.push_back({function, opened_[i].path, image.erlang.has_value()});
        }
    }
    std::set<std::string> needs;
    for (const OtpNeed& need : otp_needs_) needs.insert(need.what);
    if (!lacking.empty() || !needs.empty()) turn_to_installed_otp();
    for (const Call& call : lacking) {
        if (!call.is_from_erlang || is_exported(call.function)) {
            needs.insert(name_of(call.function));
            continue;
        }
        write_error(fmt::format("{}: warning: {} was not found, so a call of it raises undef\n",
                                call.caller.string(), name_of(call.function)));
    }
    return {needs.begin(), needs.end()};
}

std::optional<jbc::Bundle> ModuleLoader::Batch::bundle(Term first) {
    open_mentioned_modules();
    if (!broken_.empty()) return std::nullopt;
    jbc::Bundle made;
    for (const ImageFile& file : opened_) {
        if (!is_of_program(file)) continue;
        const Image& image = file.verified.image();
        made.modules.insert(image.name == first ? made.modules.begin() : made.modules.end(),
                            jbc::write(image));
    }
    if (made.modules.empty()) {
        report_error("the files are all OTP's own, so there is nothing to build");
        return std::nullopt;
    }
    made.otp_needs = find_otp_needs();
    return link_opened() ? std::optional(std::move(made)) : std::nullopt;
}

}  // namespace joist
