// Chooses between the standard library that Joist carries and an installed OTP's.
//
// A batch begins with the carried library, and opens what the program imports. If the program
// proves to need an installed OTP, the batch drops the carried modules, of which none has been
// linked yet. The choice is thus made before any code runs, and never depends on the order in which
// a running program names modules.
#include <fmt/format.h>

#include "tools/runtime/module_batch.hpp"
#include "vm/assert.hpp"
#include "vm/native_api/registry.hpp"

namespace joist {
namespace {

// The carried library has these functions, but no folders for them to name.
bool asks_for_otp_folder(const Image::Import& function) {
    return function.module == "code"_atom &&
           (function.name == "root_dir"_atom || function.name == "lib_dir"_atom);
}

}  // namespace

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
bool ModuleLoader::Batch::is_of_program(const ImageFile& file) const {
    const ModuleInfo& module = known_.at(atom_text(file.verified.image().name));
    return !module.is_builtin && !module.is_carried && !loader_.search_.is_in_otp(file.path);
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
    // NOLINTNEXTLINE(modernize-loop-convert): checking an import may open another file
    for (std::size_t i = 0; i < opened_.size(); ++i) {
        if (!is_of_program(opened_[i])) continue;
        const Image& image = opened_[i].verified.image();
        // The imports of a bundle's Erlang modules were judged when it was built.
        if (image.erlang ? !known_.at(atom_text(image.name)).is_bundled
                         : std::ranges::any_of(image.imports, lacks))
            return true;
    }
    return !otp_needs_.empty();
}

void ModuleLoader::Batch::turn_to_installed_otp() {
    JOIST_ASSERT(purpose_ != Purpose::running_program);
    loader_.search_.use_installed_otp();
    std::erase_if(opened_, [this](const ImageFile& file) {
        return known_.at(atom_text(file.verified.image().name)).is_carried;
    });
    std::erase_if(known_, [](const auto& entry) { return entry.second.is_carried; });
}

bool ModuleLoader::Batch::choose_library() {
    if (!loader_.search_.uses_installed_otp() && needs_installed_otp()) turn_to_installed_otp();
    if (otp_needs_.empty() || loader_.search_.otp()) return true;
    loader_.reader_.report_error(fmt::format(
        "{} needs an installed Erlang/OTP, for {}, and none was found; put `erl` on PATH, or give "
        "--otp",
        otp_needs_.front().bundle.string(), otp_needs_.front().what));
    return false;
}

}  // namespace joist
