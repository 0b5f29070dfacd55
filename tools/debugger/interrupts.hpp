// Ctrl-C, which pauses the program. Any thread may ask whether one has come. A second one that
// comes before the first is cleared ends the OS process, since a long native cannot be paused.
#pragma once

#include <csignal>

namespace joist::debugger::interrupts {

void catch_them();
bool is_pending();
void clear();

// While one lasts, this thread and those that it starts take no Ctrl-C. The signal must go to the
// main thread, where it may have to end the editing of a line.
class Blocked {
public:
    Blocked();
    Blocked(const Blocked&) = delete;
    Blocked& operator=(const Blocked&) = delete;
    ~Blocked();

private:
    sigset_t before_{};
};

}  // namespace joist::debugger::interrupts
