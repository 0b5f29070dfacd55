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

    // The operation happens at once, or else at the start of the process's next slice.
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
