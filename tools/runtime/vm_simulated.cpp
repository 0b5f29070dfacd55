// Sets up a simulated VM.
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "tools/runtime/vm.hpp"
#include "tools/text/standard_streams.hpp"
#include "vm/assert.hpp"

namespace joist {
namespace {

std::error_code write_to_real_stream(Stream stream, std::string_view bytes) {
    return write_and_flush(stream == Stream::output ? stdout : stderr, bytes);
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
