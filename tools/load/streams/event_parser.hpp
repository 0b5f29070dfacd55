// Reads server-sent events, in the format text/event-stream of the HTML standard. One thread at a
// time may use a parser.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace joist::load {

struct ServerEvent {
    bool operator==(const ServerEvent&) const = default;

    std::string type;  // `message` unless the server names another
    std::string data;
    std::string id;  // the last that the stream has given, in this event or before it
};

class EventParser {
public:
    // Every event carries a copy of the last id, so that has a limit of its own.
    static constexpr std::size_t longest_id = 4096;

    explicit EventParser(std::size_t most_event_bytes) : most_bytes_(most_event_bytes) {}

    // Appends the events that these bytes complete. False past a limit, after which it must not be
    // called again.
    bool take(std::string_view bytes, std::vector<ServerEvent>& events);

private:
    bool take_line(std::string_view line, std::vector<ServerEvent>& events);

    const std::size_t most_bytes_;
    std::string line_;  // the start of one whose end has not come
    ServerEvent event_;
    bool is_first_line_ = true;
    bool follows_return_ = false;  // so a line feed ends no further line
};

}  // namespace joist::load
