// Chooses between the standard library that Joist carries, the OTP that a bundle holds, and an
// installed OTP.
//
// A batch begins with the carried library, and opens what the program imports. If the program
// proves to need another, the batch drops the carried modules, of which none has been linked yet.
// The choice is thus made before any code runs, and never depends on the order in which a running
// program names modules.
#include <fmt/format.h>

#include "tools/runtime/module_batch.hpp"
#include "tools/standard_library/standard_library.hpp"
#include "vm/assert.hpp"
#include "vm/native_api/registry.hpp"

namespace joist {

bool asks_for_otp_folder(const Image::Import& function) {
    return function.module == "code"_atom &&
           (function.name == "root_dir"_atom || function.name == "lib_dir"_atom);
}

// The assembler asks about a function that is not a native, though others of its module are. Its
// refusal is final, so it must not refuse what an installed OTP may yet turn out to have.
ExportTest ModuleLoader::Batch::export_test() {
    return [this](Term module, Term name, std::uint32_t arity) {
        if (opening_.contains(atom_text(module)) || is_exported({module, name, arity})) return true;
        const auto found = known_.find(atom_text(module));
        if (purpose_ == Purpose::running_program || found == known_.end() ||
            !found->second.is_carried)
            return false;
        if (purpose_ == Purpose::whole_program) return true;  // check_import() has the last word
        turn_to_installed_otp();
        return is_exported({module, name, arity});
    };
}

// Whether the module is the program's own, and neither Joist's nor OTP's.
bool ModuleLoader::Batch::is_of_program(const Image& image) const {
    const ModuleInfo& module = known_.at(atom_text(image.name));
    return !module.is_builtin && !module.is_carried && !loader_.search_.is_in_otp(module.path);
}

// Whether only an installed OTP could provide the function. None could add to a module that is the
// program's own or built in.
bool ModuleLoader::Batch::is_lacking(const Image::Import& function) {
    if (asks_for_otp_folder(function)) return true;
    if (loader_.code_.natives().find(function.module, function.name, function.arity) != nullptr ||
        loader_.extension_with(function) != nullptr || is_exported(function))
        return false;
    const std::string_view module = atom_text(function.module);
    if (is_native_module(module) || broken_.contains(module)) return false;
    const auto found = known_.find(module);
    return found == known_.end() || found->second.is_carried;
}

bool ModuleLoader::Batch::needs_installed_otp() {
    const auto lacks = [this](const Image::Import& function) { return is_lacking(function); };
    const auto needs = [&](const Image& image) {
        if (!is_of_program(image)) return false;
        // The imports of a bundle's Erlang modules were judged when it was built.
        return image.erlang ? !known_.at(atom_text(image.name)).is_bundled
                            : std::ranges::any_of(image.imports, lacks);
    };
    // NOLINTNEXTLINE(modernize-loop-convert): checking an import may open another file
    for (std::size_t i = 0; i < opened_.size(); ++i) {
        if (needs(opened_[i].verified.image())) return true;
    }
    // An outline of the program's own is always Erlang, so this opens nothing.
    for (const OutlineFile& file : outlined_) {
        if (needs(file.verified.image())) return true;
    }
    return unmet_need() != nullptr;
}

// Null if the bundles need nothing from OTP but what they hold.
const ModuleLoader::Batch::OtpNeed* ModuleLoader::Batch::unmet_need() const {
    const auto found = std::ranges::find_if(otp_needs_, [this](const OtpNeed& need) {
        return !need.is_supplied || !loader_.bundled_otp_;
    });
    return found == otp_needs_.end() ? nullptr : &*found;
}

void ModuleLoader::Batch::drop_carried_modules() {
    JOIST_ASSERT(purpose_ != Purpose::running_program);
    const auto is_carried = [this](const auto& file) {
        return known_.at(atom_text(file.verified.image().name)).is_carried;
    };
    std::erase_if(opened_, is_carried);
    std::erase_if(outlined_, is_carried);
    std::erase_if(known_, [](const auto& entry) { return entry.second.is_carried; });
}

// The bundles' modules of OTP can be used only if they and the standard library are all of one OTP.
void ModuleLoader::Batch::turn_to_bundled_otp() {
    if (bundled_otps_.empty()) return;
    drop_carried_modules();
    loader_.bundled_otp_.reset();
    jbc::BundledOtp all{bundled_otps_.front().release, bundled_otps_.front().erts_version};
    for (const jbc::BundledOtp& otp : bundled_otps_) {
        if (otp.release != all.release || otp.erts_version != all.erts_version) return;
        all.has_standard_library |= otp.has_standard_library;
        all.files.insert(otp.files.begin(), otp.files.end());
    }
    if (all.has_standard_library || is_carried_otp(all.release, all.erts_version))
        loader_.bundled_otp_ = std::move(all);
}

void ModuleLoader::Batch::turn_to_installed_otp() {
    drop_carried_modules();
    loader_.search_.use_installed_otp();
}

bool ModuleLoader::Batch::choose_library() {
    while (!loader_.search_.uses_installed_otp()) {
        const std::size_t offered = bundled_otps_.size();
        turn_to_bundled_otp();
        const bool needs_installed = needs_installed_otp();
        // Following the imports may have opened another bundle, which has what was lacking.
        if (bundled_otps_.size() != offered) continue;
        if (!needs_installed) break;
        turn_to_installed_otp();
    }
    const OtpNeed* need = unmet_need();
    if (need == nullptr || loader_.search_.otp()) return true;
    loader_.reader_.report_error(fmt::format(
        "{} needs an installed Erlang/OTP, for {}, and none was found; put `erl` on PATH, or give "
        "--otp{}",
        need->bundle.string(), need->what,
        need->is_supplied ? ". The modules that it holds for that are of another OTP than the "
                            "rest of the library; building it again with this Joist mends that"
                          : ""));
    return false;
}

}  // namespace joist
