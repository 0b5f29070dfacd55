// The part of a Host that opens ports and writes to them. Other requests reach a port as signals,
// through Host::deliver(). Only the scheduler's own thread may call it.
#pragma once

#include <vector>

#include "vm/term/identity.hpp"

namespace joist {

enum class Stream : std::uint8_t { output, error };

enum class PortState : std::uint8_t {
    ready,
    busy,    // the command was accepted, but a process should use port_sync() before it goes on
    closed,  // the command was dropped
};

class PortService {
public:
    // The new port is linked to its owner, who must still make its own end of the link. Gives
    // none() if there is no such driver, and too_large() at the limit on ports.
    virtual Term open_port(Term driver, Pid owner) = 0;
    virtual std::vector<Term> open_ports() = 0;
    // The port of standard output or standard error.
    virtual Term console(Stream stream) = 0;
    virtual PortState port_command(Term port, Term binary) = 0;
    // Has a busy port reply with `value`, an immediate, once it has room again.
    virtual void port_sync(Term port, Pid from, Term value) = 0;

protected:
    ~PortService() = default;
};

}  // namespace joist
