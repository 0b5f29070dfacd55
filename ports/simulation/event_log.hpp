// The last things that the processes of a simulated run did to each other, in words.
#pragma once

#include <deque>
#include <map>

#include "ports/simulation/world.hpp"
#include "vm/host/host.hpp"

namespace joist {

class EventLog {
public:
    EventLog(const World& world, std::size_t most) : world_(world), most_(most) {}

    // A process approaches an operation on shared state, and performs it either at once or at the
    // start of its next slice. Only the second is logged.
    void approach(Pid pid, const SharedOperation& operation);
    void perform(Pid pid);

    // `from` is nobody for a timer.
    void signal(Pid from, Pid to, const Signal& signal);
    void spawn(Pid parent, const Process& child);
    void end(Pid pid, const ExitCause& cause);

    std::string text() const;

private:
    struct Doing {
        std::string call;
        std::string place;
    };

    void add(Pid pid, const std::string& what);

    const World& world_;
    std::size_t most_;
    std::deque<std::string> lines_;
    std::map<Pid, Doing> doings_;
};

}  // namespace joist
