#include "tools/cli/launched_program.hpp"

#include <sys/prctl.h>

#include "tools/executable/executable.hpp"
#include "tools/launcher/layout.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/runtime/vm.hpp"
#include "tools/watch/signal_watch.hpp"
#include "vm/assert.hpp"

namespace joist::cli {

bool is_launched(const std::vector<std::string>& words) {
    return words.size() >= 2 && words.front() == launcher::launched_flag;
}

int run_launched(const std::string& executable, const std::vector<std::string>& words) {
    JOIST_ASSERT(is_launched(words));
    // Otherwise `ps` and `top` would show the name of the dynamic linker.
    prctl(PR_SET_NAME, std::filesystem::path(executable).filename().c_str());
    const std::unique_ptr<Program> program =
        Program::load({.files = {executable}, .contents = take_launched_bundle(words[1])});
    if (program == nullptr) return exit_code::bad_input;
    Vm vm(*program);
    vm.start({words.begin() + 2, words.end()});
    {
        const SignalWatch watch(vm.runtime());
        vm.run();
    }
    return vm.quick_exit(vm.report_outcome());
}

}  // namespace joist::cli
