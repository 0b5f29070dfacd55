// The built-in drivers. Each file says what requests its ports take.
#pragma once

#include "sched/runtime.hpp"

namespace joist {

std::unique_ptr<Port> make_tcp_port(Pid owner);
std::unique_ptr<Port> make_listener_port(Pid owner);
std::unique_ptr<Port> make_udp_port(Pid owner);
std::unique_ptr<Port> make_program_port(Pid owner);

// Gives the VM the real world: these drivers, the file system, name lookup and standard input.
void connect_to_system(Runtime& runtime);

}  // namespace joist
