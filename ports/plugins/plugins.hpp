// The plug-ins of a VM. One thread loads them before it starts; then any scheduler may use them. A
// library is never unloaded.
#pragma once

#include <deque>
#include <filesystem>
#include <map>

#include "ports/plugins/joist_plugin.h"
#include "sched/ports/port.hpp"
#include "vm/native_api/native.hpp"

namespace joist {

// Its body is run_plugin_native(), which calls the C function in `source`.
struct PluginNative : Native {
    const joist_native* source;
};

class Plugins {
public:
    // Opens the library, and adds its natives to the registry of `code`. Throws std::runtime_error,
    // naming the file and the cause.
    void load(const std::filesystem::path& file, AtomTable& atoms, CodeTable& code);

    // `driver` is {linked_in, Command}. Null if the command's first word names no driver.
    std::unique_ptr<Port> make_port(Term driver, Pid owner) const;

private:
    std::deque<PluginNative> natives_;
    std::map<std::string, const joist_driver*, std::less<>> drivers_;
};

// natives.cpp
Result run_plugin_native(Context& context, Args args);
void add_term_functions(joist_api& api);
// linked_in_port.cpp
std::unique_ptr<Port> make_linked_in_port(const joist_driver& driver, Pid owner);
void add_port_functions(joist_api& api);

const joist_api& plugin_api();

}  // namespace joist
