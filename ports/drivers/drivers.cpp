#include "ports/drivers/drivers.hpp"

#include "ports/system/calls.hpp"

namespace joist {

void connect_to_system(Runtime& runtime) {
    runtime.make_port = [](Term driver, Pid owner) -> std::unique_ptr<Port> {
        if (driver == "tcp"_atom) return make_tcp_port(owner);
        if (driver == "listener"_atom) return make_listener_port(owner);
        if (driver == "udp"_atom) return make_udp_port(owner);
        return driver == "program"_atom ? make_program_port(owner) : nullptr;
    };
    for (const SystemCalls calls :
         {path_calls(), open_file_calls(), name_calls(), tls_calls(), hash_calls()}) {
        runtime.shared().system_calls.insert(calls.begin(), calls.end());
    }
}

}  // namespace joist
