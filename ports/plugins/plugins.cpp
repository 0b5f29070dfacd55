#include "ports/plugins/plugins.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include "ports/system/descriptor.hpp"
#include "vm/native_api/registry.hpp"
#include "vm/native_api/work.hpp"
#include "vm/term/characters.hpp"

namespace joist {

const joist_api& plugin_api() {
    static const joist_api api = [] {
        joist_api made{};
        add_term_functions(made);
        add_port_functions(made);
        return made;
    }();
    return api;
}

void Plugins::load(const std::filesystem::path& file, AtomTable& atoms, CodeTable& code) {
    const auto refusal = [&file](const std::string& why) {
        return std::runtime_error(
            fmt::format("cannot load the plug-in {}: {}", file.string(), why));
    };
    void* library = dlopen(std::filesystem::absolute(file).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) throw refusal(dlerror());
    const auto* plugin = static_cast<const joist_plugin*>(dlsym(library, "joist_plugin_entry"));
    if (plugin == nullptr) throw refusal("it does not define joist_plugin_entry");
    if (plugin->version != JOIST_PLUGIN_VERSION) {
        throw refusal(
            fmt::format("it was built for version {} of joist_plugin.h, and this Joist has version "
                        "{}; build it again",
                        plugin->version, JOIST_PLUGIN_VERSION));
    }
    const auto atom = [&](const char* text) {
        const Term made = text != nullptr && is_utf8(text) ? atoms.intern(text) : Term::none();
        if (!made.is_value()) throw refusal("one of its names is missing, too long or not UTF-8");
        return made;
    };
    for (const joist_native& native : std::span(plugin->natives, plugin->native_count)) {
        const Signature named{atom_text(atom(plugin->module)), atom_text(atom(native.name)),
                              native.arity};
        const std::string name = fmt::format("{}:{}/{}", plugin->module, native.name, native.arity);
        if (native.body == nullptr || native.arity > max_function_arity)
            throw refusal(name + " has no body, or too many arguments");
        if (code.natives().find(named.module, named.name, named.arity) != nullptr)
            throw refusal(name + " is a native already");
        const WorkEstimate work = native.kind == JOIST_DIRTY_IO    ? natives::work::blocking
                                  : native.kind == JOIST_DIRTY_CPU ? natives::work::unbounded
                                                                   : nullptr;
        code.natives().add_local(
            natives_.emplace_back(PluginNative{{named, run_plugin_native, work}, &native}));
    }
    for (const joist_driver& driver : std::span(plugin->drivers, plugin->driver_count)) {
        const std::string_view name = atom_text(atom(driver.name));
        if (driver.start == nullptr || !drivers_.emplace(name, &driver).second) {
            throw refusal(fmt::format("the driver {} has no `start`, or is there already", name));
        }
    }
}

std::unique_ptr<Port> Plugins::make_port(Term driver, Pid owner) const {
    const std::optional<std::string> command =
        driver.is_tuple(2) && driver[0] == "linked_in"_atom ? native_text(driver[1]) : std::nullopt;
    const auto found =
        command ? drivers_.find(command->substr(0, command->find(' '))) : drivers_.end();
    return found != drivers_.end() ? make_linked_in_port(*found->second, owner) : nullptr;
}

}  // namespace joist
