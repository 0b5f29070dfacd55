// The driver of standard output and standard error. It keeps one write going, and gathers what
// comes meanwhile into the next. After an error it is closed, and drops the rest.
#pragma once

#include <string>
#include <vector>

#include "sched/ports/port.hpp"

namespace joist {

class Console final : public Port {
public:
    explicit Console(Stream stream) : stream_(stream) {}

    std::size_t run(const Signal* signals, PortHost& host) override;

    // Why it closed, once the schedulers have stopped.
    std::error_code error() const { return error_; }
    // What it has accepted and not begun to write. No scheduler may be running the port.
    std::string_view gathered() const { return gathered_; }

private:
    void accept(const Signal& signal, PortHost& host);
    void finish_write(int error);

    Stream stream_;
    std::string gathered_;
    std::size_t writing_ = 0;                    // bytes
    std::vector<std::pair<Pid, Term>> waiting_;  // each with its reply
    std::error_code error_;
};

}  // namespace joist
