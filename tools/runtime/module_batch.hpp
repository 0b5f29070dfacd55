// The modules that one thread opens together, since they import each other, and then links. Should
// two batches open the same module, the first to link it wins. Only the ModuleLoader uses this, and
// only the thread that made a batch may touch it.
#pragma once

#include <deque>
#include <functional>

#include "tools/runtime/module_loader.hpp"

namespace joist {

class OtpGatherer;

// As MODULE:NAME/ARITY.
std::string name_of(const Image::Import& function);
std::vector<Image::Import> exports_of(const Image& image);
// The library that Joist carries has such a function, but no folder for it to name.
bool asks_for_otp_folder(const Image::Import& function);

// A hint that names the export which was probably meant. It may be empty.
std::string suggest_export(const Image::Import& wanted, const std::vector<Image::Import>& exports);

class ModuleLoader::Batch {
public:
    // Only a batch that is opened before the program runs may choose the standard library.
    enum class Purpose : std::uint8_t { whole_program, one_file, running_program };

    explicit Batch(ModuleLoader& loader, Purpose purpose = Purpose::running_program)
        : loader_(loader), purpose_(purpose) {}

    // Gives the names of those that could be opened. That of a bundle is its first module's.
    std::vector<Term> open_files(const std::vector<std::filesystem::path>& paths);
    // The file does not join the batch, though what it imports does.
    std::optional<ImageFile> open_alone(const Origin& origin);
    // Null unless the module has been opened, now or before.
    const ModuleInfo* find_or_open(Term name);
    bool link_opened();

    // In library_choice.cpp. Turns to the OTP of a bundle, or to an installed one, if the opened
    // modules need that. False after an error.
    bool choose_library();
    // In bundling.cpp. Takes the place of choose_library() and link_opened(), and gives the
    // program's own modules, with the one named `first` in front.
    std::optional<jbc::Bundle> bundle(Term first);

private:
    // What a bundle that has been opened says that it needs from OTP.
    struct OtpNeed {
        std::filesystem::path bundle;
        std::string what;
        bool is_supplied;  // the bundle holds modules for it
    };
    // The names that a program's code and .app files hold, from which a bundle is gathered.
    struct Mentions;

    // These give the name of the module, or of a bundle's first, or nothing after an error.
    std::optional<Term> add_file(const std::filesystem::path& path, std::optional<Term> expected);
    std::optional<Term> add_bytes(const std::filesystem::path& path, std::string_view bytes,
                                  std::optional<Term> expected);
    std::optional<Term> add_bundle(const std::filesystem::path& path, std::string_view bytes,
                                   std::optional<Term> expected);
    std::optional<Term> add(std::optional<ImageFile> file, std::optional<Term> expected);
    std::optional<Term> add(std::optional<OutlineFile> file, Term expected);
    std::optional<Term> add_origin(const Origin& origin, Term expected);
    // Makes the module known. False after an error.
    bool note(const std::filesystem::path& path, const Image& image, std::optional<Term> expected);
    bool defers_program() const;
    bool link_and_add(const std::filesystem::path& path, Term module,
                      const std::function<std::unique_ptr<Module>()>& make);
    bool is_still_broken(std::string_view name, const std::filesystem::path& path);
    bool is_exported(const Image::Import& function);
    bool check_import(const ImageFile& file, std::uint32_t index);

    // In checking.cpp. Assembles one of the files that are being checked.
    std::optional<ImageFile> lint(const std::filesystem::path& path, std::string_view source);
    void warn_of_missing_funs();

    // In library_choice.cpp.
    ExportTest export_test();
    bool is_of_program(const Image& image) const;
    bool is_lacking(const Image::Import& function);
    bool needs_installed_otp();
    const OtpNeed* unmet_need() const;
    void drop_carried_modules();
    void turn_to_bundled_otp();
    void turn_to_installed_otp();

    // In bundle_opening.cpp, with add_bundle().
    bool check_bundled_modules(const std::filesystem::path& path, const jbc::BundledFiles& files);

    // In bundling.cpp.
    Mentions open_mentioned_modules(Term first, jbc::BundledFiles& files);
    void seek_application(const std::string& name, Mentions& mentions, jbc::BundledFiles& files);
    std::vector<Image::Import> lacking_imports(const Mentions& mentions);
    OtpGatherer start_gathering(const Mentions& mentions);
    void warn_of_missing_functions();
    void add_own_modules(Term first, jbc::Bundle& made);
    bool add_otp(const Mentions& mentions, jbc::Bundle& made);

    ModuleLoader& loader_;
    Purpose purpose_;
    std::map<std::string_view, ModuleInfo> known_;  // by module name
    std::set<std::string, std::less<>> opening_;
    std::set<std::string, std::less<>> broken_;  // found, but reported as unusable
    std::deque<ImageFile> opened_;               // and not yet linked
    std::vector<OutlineFile> outlined_;          // likewise
    std::vector<assembler::FunUse> fun_uses_;    // in the files that are being checked
    std::vector<OtpNeed> otp_needs_;
    std::vector<jbc::BundledOtp> bundled_otps_;
};

}  // namespace joist
