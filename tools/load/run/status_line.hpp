// Shows progress on standard error. On a terminal it redraws one line, and elsewhere it adds a line
// every few seconds. For one thread at a time.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

namespace joist::load {

class StatusLine {
public:
    explicit StatusLine(bool is_quiet);
    StatusLine(const StatusLine&) = delete;
    StatusLine& operator=(const StatusLine&) = delete;
    ~StatusLine() { erase(); }

    // It may be called as often as is handy, and calls `describe` only when a line is due.
    void show(const std::function<std::string()>& describe);
    // Writes a line that stays, even if no progress is shown.
    void write_above(std::string_view line);

private:
    void erase() const;

    bool is_quiet_;
    bool redraws_;
    std::chrono::steady_clock::time_point shown_at_ = std::chrono::steady_clock::now();
};

}  // namespace joist::load
