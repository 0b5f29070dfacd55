#include "tools/reference/reference_pages.hpp"

#include <set>
#include <sstream>

#include "ports/system/standard_natives.hpp"
#include "test/support/catch.hpp"
#include "test/support/simulated_vm.hpp"
#include "tools/builtin_modules/builtin_modules.hpp"
#include "tools/load/natives/natives.hpp"
#include "tools/text/files.hpp"
#include "vm/natives/core_natives.hpp"

namespace joist {
namespace {

TEST_CASE("the generated pages are current") {
    INFO("run: joist reference NAME > docs/NAME.md");
    CHECK((read_file(JOIST_SOURCE_DIR "/docs/instructions.md") == instruction_reference()));
    CHECK((read_file(JOIST_SOURCE_DIR "/docs/natives.md") == native_reference()));
}

TEST_CASE("every native has a description that can be read alone") {
    std::vector<const Native*> all = standard_natives().built_in();
    all.insert(all.end(), load::all_natives().begin(), load::all_natives().end());
    for (const Native* native : all) {
        const std::string_view text = native->summary;
        const bool leans_on_another =
            text.starts_with("As ") || text.starts_with("Likewise") || text.starts_with("The same");
        if (!text.ends_with('.') || leans_on_another) FAIL(native->signature() << ": " << text);
    }
}

TEST_CASE("a built-in module that documents any function documents exactly its exports") {
    for (const BuiltinModule& module : builtin_modules()) {
        std::set<std::pair<std::string, std::uint32_t>> documented;
        std::istringstream lines{std::string(module.source)};
        for (std::string line; std::getline(lines, line);) {
            if (!line.starts_with("%% " + std::string(module.name) + ":")) continue;
            const Signature signature = Signature::parse(std::string_view(line).substr(3));
            documented.emplace(signature.name, signature.arity);
        }
        if (documented.empty()) continue;
        AtomTable atoms;
        const VerifiedImage verified = test::assemble_or_throw(module.source, atoms);
        std::set<std::pair<std::string, std::uint32_t>> exported;
        for (const std::uint32_t index : verified.image().exports) {
            const Image::Function& function = verified.image().functions[index];
            exported.emplace(atom_text(function.name), function.arity);
        }
        INFO(module.name);
        CHECK((documented == exported));
    }
}

// The verifier and match specifications look for guards only among the core natives.
TEST_CASE("every guard native is a core native") {
    for (const Native* native : standard_natives().built_in()) {
        if (native->kind == NativeKind::guard &&
            core_natives().find(native->module, native->name, native->arity) != native)
            FAIL(native->signature());
    }
}

}  // namespace
}  // namespace joist
