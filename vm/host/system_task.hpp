// Work that belongs to no living process, such as sending the exit signals of one that had very
// many links. A scheduler runs it in short turns between slices, on its own thread.
#pragma once

#include <cstddef>

namespace joist {

class Host;

class SystemTask {
public:
    // One turn sends at most this many signals, or frees this many messages or objects.
    static constexpr std::size_t most_items = 1024;

    virtual ~SystemTask() = default;
    // Gives true once all the work is done.
    virtual bool take_turn(Host& host) = 0;
    // When memory is short, the tasks that only free memory are finished at once. One that sends
    // signals is not, since that would take more.
    virtual bool sends_signals() const { return false; }
};

}  // namespace joist
