// Sets up a VM that runs on threads and libuv, in the real world.
#include <fmt/format.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "ports/drivers/drivers.hpp"
#include "ports/uv_reactor.hpp"
#include "tools/runtime/machine_limits.hpp"
#include "tools/runtime/vm.hpp"
#include "vm/assert.hpp"

namespace joist {
namespace {

std::vector<std::unique_ptr<Reactor>> make_reactors(std::size_t count, std::size_t limit) {
    constexpr std::size_t other_descriptors = 16;
    const std::size_t needed = count * descriptors_per_uv_reactor + other_descriptors;
    if (needed > limit) {
        throw std::runtime_error(fmt::format(
            "{} schedulers need {} file descriptors, but the limit is {}; use fewer (-S), or raise "
            "it (ulimit -n)",
            count, needed, limit));
    }
    std::vector<std::unique_ptr<Reactor>> reactors;
    while (reactors.size() < count) reactors.push_back(make_uv_reactor());
    return reactors;
}

// Tells the pids, ports and references that this run encodes from those of any other. The clock
// stands in if the kernel has no random bytes yet. The creations below 4 are those of old BEAMs.
std::uint32_t new_creation() {
    std::uint32_t creation = 0;
    if (getrandom(&creation, sizeof creation, GRND_NONBLOCK) < 0) {
        creation =
            static_cast<std::uint32_t>(std::chrono::system_clock::now().time_since_epoch().count());
    }
    return std::max<std::uint32_t>(creation, 4);
}

void describe_surroundings(SharedState& shared) {
    shared.node.creation = new_creation();
    shared.os.pid = getpid();
    utsname names{};
    uname(&names);
    auto& [major, minor, patch] = shared.os.version;
    static_cast<void>(std::sscanf(names.release, "%u.%u.%u", &major, &minor, &patch));
    shared.os.environment = environment_variables();
}

}  // namespace

Vm::Vm(Program& program, const VmOptions& options) : program_(program) {
    JOIST_ASSERT(!program.is_for_simulation());
    RuntimeOptions completed = options.runtime;
    completed.usable_cpus = usable_cpus();
    completed.max_ports = raise_descriptor_limit();
    if (completed.max_memory == SIZE_MAX) completed.max_memory = usable_memory();
    const std::size_t schedulers = options.scheduler_count(completed.usable_cpus);
    JOIST_ASSERT(completed.online <= schedulers);
    std::vector<std::unique_ptr<Reactor>> reactors = make_reactors(schedulers, completed.max_ports);
    for (std::unique_ptr<Reactor>& reactor : reactors) {
        if (options.wrap_reactor) reactor = options.wrap_reactor(std::move(reactor));
    }
    auto output = std::make_unique<Console>(Stream::output);
    output_ = output.get();
    Runtime& runtime =
        real_.emplace(completed, std::move(reactors),
                      std::array<std::unique_ptr<Port>, 2>{
                          std::move(output), std::make_unique<Console>(Stream::error)},
                      program.atoms, program.code);
    runtime_ = &runtime;
    runtime.use_library(program.loader);
    program.add_extension_natives();
    connect_to_system(runtime);
    runtime.make_port = [built_in = runtime.make_port, &loader = program.loader](Term driver,
                                                                                 Pid owner) {
        return driver.is_atom() ? built_in(driver, owner)
                                : loader.plugins().make_port(driver, owner);
    };
    describe_surroundings(runtime.shared());
    memory_.emplace(runtime.meter());
    runner_.emplace(runtime);
}

}  // namespace joist
