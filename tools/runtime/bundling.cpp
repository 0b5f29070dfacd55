// Gathers a program into a bundle: its own modules and .app files, and what it needs of OTP.
#include <fmt/format.h>

#include <algorithm>

#include "asm/lexed_file.hpp"
#include "loader/beam.hpp"
#include "loader/jbc.hpp"
#include "tools/runtime/application_file.hpp"
#include "tools/runtime/module_batch.hpp"
#include "tools/runtime/otp_gatherer.hpp"
#include "tools/standard_library/standard_library.hpp"
#include "vm/native_api/registry.hpp"

namespace joist {
namespace {

// Whether the file plainly holds no module of that name. It may be there to be included, or be the
// output of an earlier build. That is not said of a file that cannot be read.
bool is_other_than_module(const ImageReader& reader, const std::filesystem::path& path,
                          std::string_view name) {
    if (path.extension() == ".beam") return false;
    try {
        std::string bytes = reader.read(path);
        if (!ImageReader::is_source(path, bytes)) {
            if (jbc::is_bundle(bytes)) bytes = jbc::read_bundle(bytes).modules.front();
            AtomTable atoms;
            return atom_text(jbc::read(bytes, atoms).name) != name;
        }
        const assembler::LexedFile file(path, bytes);
        for (const assembler::Statement& statement : file.statements()) {
            if (statement.first().is(".module") && statement.tokens.size() == 2) {
                const assembler::Token& declared = statement.tokens[1];
                return declared.kind == assembler::Token::Kind::word && declared.text != name;
            }
        }
        // A file that exports, or that does not start as assembly does, may be a faulty module.
        const auto exports = [](const assembler::Statement& each) {
            return each.first().is(".export");
        };
        if (file.statements().empty() || std::ranges::any_of(file.statements(), exports))
            return false;
        const assembler::Token& first = file.statements().front().first();
        return file.is_fragment() &&
               (first.kind == assembler::Token::Kind::directive || first.is("fn"));
    } catch (const std::runtime_error&) {
        return false;
    }
}

}  // namespace

struct ModuleLoader::Batch::Mentions {
    void add(const std::string& name) {
        if (seen.insert(name).second) in_order.push_back(name);
    }

    std::set<std::string> seen;
    std::vector<std::string> in_order;
    // The atoms of the program's .app files, which include the modules of those applications.
    std::set<std::string, std::less<>> described;
};

std::optional<jbc::Bundle> ModuleLoader::bundle_files() {
    is_bundling_ = true;
    Batch batch(*this, Batch::Purpose::whole_program);
    const std::vector<Term> names = batch.open_files(files_);
    return names.size() == files_.size() ? batch.bundle(names.front()) : std::nullopt;
}

// Takes NAME.app from the program's folders or bundles, if it is there.
void ModuleLoader::Batch::seek_application(const std::string& name, Mentions& mentions,
                                           jbc::BundledFiles& files) {
    const std::string file = name + ".app";
    if (const auto held = loader_.bundled_files_.find(file); held != loader_.bundled_files_.end()) {
        files[file] = held->second;
    } else if (const auto path = loader_.search_.find_own_file(file)) {
        files[file] = loader_.reader_.read(*path);
    } else {
        return;
    }
    for (const std::string& atom : atoms_in_application_file(files[file])) {
        mentions.add(atom);
        mentions.described.insert(atom);
    }
}

// Opens each module of the program's own that an opened one imports or names in a constant, or that
// an application which is so named lists. The .app files go into `files`.
ModuleLoader::Batch::Mentions ModuleLoader::Batch::open_mentioned_modules(
    Term first, jbc::BundledFiles& files) {
    Mentions mentions;
    // Program::start() has this application started first.
    if (atom_text(first).starts_with("Elixir.")) mentions.add("elixir");
    std::size_t sought = 0;
    std::size_t held = 0;  // how many files of bundles are among the mentions
    // NOLINTNEXTLINE(modernize-loop-convert): the loop opens more files
    for (std::size_t i = 0; i < opened_.size(); ++i) {
        const Image& image = opened_[i].verified.image();
        if (!is_of_program(image)) continue;
        for (const std::string& name : jbc::atoms_in_constants(image)) mentions.add(name);
        for (const Image::Import& function : image.imports)
            mentions.add(std::string(atom_text(function.module)));
        if (std::exchange(held, loader_.bundled_files_.size()) != loader_.bundled_files_.size()) {
            for (const auto& [file, bytes] : loader_.bundled_files_)
                mentions.add(std::filesystem::path(file).stem().string());
        }
        for (; sought < mentions.in_order.size(); ++sought) {
            const std::string name = mentions.in_order[sought];
            seek_application(name, mentions, files);
            const std::optional<Origin> origin = loader_.origin_of(name);
            if (!origin || origin->is_builtin || origin->is_carried ||
                loader_.search_.is_in_otp(origin->path))
                continue;
            // An atom may match a file's name by chance. A call of such a module is reported later.
            if (origin->is_file() && !known_.contains(name) &&
                is_other_than_module(loader_.reader_, origin->path, name))
                continue;
            if (const Term module = loader_.atoms_.intern(name); module.is_value())
                find_or_open(module);
        }
    }
    return mentions;
}

// The functions that the program calls and the library in use lacks. An application's modules often
// ask for OTP's folders where nothing that the program does will lead, so that does not count.
std::vector<Image::Import> ModuleLoader::Batch::lacking_imports(const Mentions& mentions) {
    std::vector<Image::Import> lacking;
    // NOLINTNEXTLINE(modernize-loop-convert): checking an import may open another file
    for (std::size_t i = 0; i < opened_.size(); ++i) {
        const Image& image = opened_[i].verified.image();
        if (!is_of_program(image)) continue;
        const bool is_described = mentions.described.contains(atom_text(image.name));
        for (const Image::Import& function : image.imports) {
            if (!(is_described && asks_for_otp_folder(function)) && is_lacking(function))
                lacking.push_back(function);
        }
    }
    return lacking;
}

// Gives the bundle its needs of OTP, and the files that meet them. False after an error.
bool ModuleLoader::Batch::add_otp(const Mentions& mentions, jbc::Bundle& made) {
    ModuleSearch& search = loader_.search_;
    const bool is_otp_given = search.uses_installed_otp();
    if (!is_otp_given) turn_to_bundled_otp();
    const std::vector<Image::Import> lacking = lacking_imports(mentions);
    if (!lacking.empty() || needs_installed_otp()) turn_to_installed_otp();

    std::set<std::string> needs;
    for (const OtpNeed& need : otp_needs_) needs.insert(need.what);
    if (std::ranges::any_of(lacking, asks_for_otp_folder)) {
        for (const Image::Import& function : lacking) {
            if (asks_for_otp_folder(function)) needs.insert(name_of(function));
        }
        made.otp_needs.assign(needs.begin(), needs.end());
        return true;
    }
    if (!search.otp()) {
        made.otp_needs.assign(needs.begin(), needs.end());
        if (unmet_need() == nullptr) made.otp = loader_.bundled_otp_;
        return true;
    }

    const Otp& installed = *search.otp();
    bool is_carried = is_carried_otp(installed.release, installed.erts_version);
    for (const Image::Import& function : lacking) {
        if (!is_exported(function)) continue;
        needs.insert(name_of(function));
        // The standard library has been changed since Joist took its copy.
        is_carried &= !carried_module(atom_text(function.module));
    }
    OtpGatherer gatherer = start_gathering(mentions);
    if (!gatherer.wants_any() && (is_carried || (needs.empty() && !is_otp_given))) return true;
    std::optional<jbc::BundledFiles> files =
        gatherer.gather(!is_carried, loader_.reader_, loader_.atoms_);
    if (!files) return false;
    if (is_otp_given) needs.insert("the option --otp that it was built with");
    made.otp_needs.assign(needs.begin(), needs.end());
    made.otp = {installed.release, installed.erts_version, !is_carried, std::move(*files)};
    return true;
}

// An atom may name a callback module or an application. The atoms of an application's own modules
// are passed over, since its .app file says what it needs.
OtpGatherer ModuleLoader::Batch::start_gathering(const Mentions& mentions) {
    std::set<std::string_view> own;
    for (const ImageFile& file : opened_) {
        if (is_of_program(file.verified.image())) own.insert(atom_text(file.verified.image().name));
    }
    OtpGatherer gatherer(loader_.search_.otp_folders(), [&](std::string_view module) {
        return own.contains(module) || is_native_module(module) ||
               loader_.find_builtin(module) != nullptr;
    });
    for (const std::string& name : mentions.described) gatherer.want_application(name);
    for (const ImageFile& file : opened_) {
        const Image& image = file.verified.image();
        if (!is_of_program(image)) continue;
        for (const Image::Import& function : image.imports)
            gatherer.want_module(std::string(atom_text(function.module)));
        if (mentions.described.contains(atom_text(image.name))) continue;
        for (const std::string& name : jbc::atoms_in_constants(image)) {
            gatherer.want_module(name);
            if (mentions.seen.contains("application")) gatherer.want_application(name);
        }
    }
    return gatherer;
}

// Erlang code often imports what it calls only if that is there, so a function that is nowhere is
// only warned of. In assembly it is an error, which link_opened() reports.
void ModuleLoader::Batch::warn_of_missing_functions() {
    // NOLINTNEXTLINE(modernize-loop-convert): checking an import may open another file
    for (std::size_t i = 0; i < opened_.size(); ++i) {
        const Image& image = opened_[i].verified.image();
        if (!image.erlang || !is_of_program(image)) continue;
        for (const Image::Import& function : image.imports) {
            // An Elixir protocol names a module for each basic type, and asks whether it exists.
            if (atom_text(function.name) == "__impl__") continue;
            if (asks_for_otp_folder(function) || !is_lacking(function)) continue;
            loader_.reader_.report(
                {assembler::Severity::warning,
                 {opened_[i].path.string(), 0, 0, 1, {}},
                 fmt::format("{} was not found, so a call of it raises undef", name_of(function)),
                 {}});
        }
    }
}

// A .beam file that was found, and not named, stays one, so that it costs only what is used of it.
void ModuleLoader::Batch::add_own_modules(Term first, jbc::Bundle& made) {
    for (const ImageFile& file : opened_) {
        const Image& image = file.verified.image();
        if (!is_of_program(image)) continue;
        const ModuleInfo& module = known_.at(atom_text(image.name));
        if (!module.has_file) {
            made.files[file.path.string()] = loader_.bundled_files_.at(file.path.string());
            continue;
        }
        if (file.path.extension() == ".beam" &&
            std::ranges::count(loader_.files_, file.path) == 0) {
            const std::string bytes = loader_.reader_.read(file.path);
            if (ImageReader::is_beam(file.path, bytes)) {
                made.files[file.path.filename().string()] = beam::stripped(bytes);
                continue;
            }
        }
        made.modules.insert(image.name == first ? made.modules.begin() : made.modules.end(),
                            jbc::write(image));
    }
}

std::optional<jbc::Bundle> ModuleLoader::Batch::bundle(Term first) {
    jbc::Bundle made;
    const Mentions mentions = open_mentioned_modules(first, made.files);
    if (!broken_.empty()) return std::nullopt;
    add_own_modules(first, made);
    if (made.modules.empty()) {
        loader_.reader_.report_error("the files are all OTP's own, so there is nothing to build");
        return std::nullopt;
    }
    if (!add_otp(mentions, made)) return std::nullopt;
    warn_of_missing_functions();
    return link_opened() && broken_.empty() ? std::optional(std::move(made)) : std::nullopt;
}

}  // namespace joist
