// Shows what the program writes to its console. A console's port writes only after the slice, which
// a pause may hold up for many lines. So a pause shows what is still on its way to the port, and
// that is left out when the port comes to write it.
//
// It is for one thread at a time: that of the run while it runs, and otherwise the main thread. Any
// thread may call is_muted().
#pragma once

#include <array>
#include <atomic>
#include <string_view>
#include <system_error>

#include "sched/runtime.hpp"

namespace joist::debugger {

class ProgramOutput {
public:
    // What the program writes while it is muted is never shown.
    void set_muted(bool is_silent) { is_muted_ = is_silent; }
    bool is_muted() const { return is_muted_; }

    // Takes the place of a write by a console's port.
    std::error_code write(Stream stream, std::string_view bytes);
    // At a pause. It also ends a line that the program has left open.
    void catch_up(Runtime& runtime);

private:
    std::error_code show(Stream stream, std::string_view bytes);

    std::atomic<bool> is_muted_ = false;
    std::array<std::size_t, 2> shown_early_{};  // bytes, by Stream
    bool is_line_open_ = false;
};

}  // namespace joist::debugger
