#include "ports/drivers/drivers.hpp"

#include "vm/native_api/native.hpp"

namespace joist {

void connect_to_system(Runtime& runtime) {
    runtime.make_port = [](Term driver, Pid owner) -> std::unique_ptr<Port> {
        if (driver == "tcp"_atom) return make_tcp_port(owner);
        if (driver == "listener"_atom) return make_listener_port(owner);
        if (driver == "udp"_atom) return make_udp_port(owner);
        return driver == "program"_atom ? make_program_port(owner) : nullptr;
    };
    runtime.shared().hooks.run_system_call = [](Context& context, Args args, NativeBody body) {
        return body(context, args);
    };
}

}  // namespace joist
