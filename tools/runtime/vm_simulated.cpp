// Sets up a simulated VM.
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "tools/runtime/vm.hpp"
#include "vm/assert.hpp"

namespace joist {
namespace {

std::error_code write_to_real_stream(Stream stream, std::string_view bytes) {
    std::FILE* file = stream == Stream::output ? stdout : stderr;
    if (std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() && std::fflush(file) == 0)
        return {};
    return {errno, std::generic_category()};
}

}  // namespace

Vm::Vm(Program& program, const VmOptions& options, SimulatedRuntime::Setup setup)
    : program_(program) {
    JOIST_CHECK(program.is_for_simulation());
    setup.schedulers = options.scheduler_count(usual_simulated_schedulers);
    JOIST_CHECK(options.runtime.online <= setup.schedulers);
    if (!setup.write) setup.write = write_to_real_stream;
    runtime_ = &simulated_
                    .emplace(options.runtime, std::move(setup), program.atoms, program.code,
                             program.loader)
                    .runtime();
    program.add_extension_natives();
}

void Vm::fix_time_zone() {
    setenv("TZ", "UTC0", 1);
    tzset();
}

std::string Vm::last_events() const {
    JOIST_CHECK(simulated_.has_value());
    return "joist: the last events, in virtual time:\n" + simulator().last_events();
}

}  // namespace joist
