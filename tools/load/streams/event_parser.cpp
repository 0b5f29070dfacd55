#include "tools/load/streams/event_parser.hpp"

#include <algorithm>
#include <utility>

#include "tools/text/byte_order_mark.hpp"

namespace joist::load {

bool EventParser::take(std::string_view bytes, std::vector<ServerEvent>& events) {
    while (!bytes.empty()) {
        if (std::exchange(follows_return_, false) && bytes.starts_with('\n')) {
            bytes.remove_prefix(1);
            continue;
        }
        const auto* end =
            std::ranges::find_if(bytes, [](char c) { return c == '\n' || c == '\r'; });
        const std::string_view part(bytes.begin(), end);
        if (event_.type.size() + event_.data.size() + line_.size() + part.size() > most_bytes_)
            return false;
        if (end == bytes.end()) {
            line_ += part;
            break;
        }
        follows_return_ = *end == '\r';
        bytes.remove_prefix(part.size() + 1);
        if (!take_line(line_.empty() ? part : std::string_view(line_ += part), events))
            return false;
        std::string().swap(line_);
    }
    return true;
}

// A comment is a field with no name. That, `retry` and any unknown field are passed over.
bool EventParser::take_line(std::string_view line, std::vector<ServerEvent>& events) {
    if (std::exchange(is_first_line_, false)) line = without_byte_order_mark(line);
    if (line.empty()) {
        std::string type = std::exchange(event_.type, {});
        if (event_.data.empty()) return true;
        event_.data.pop_back();
        if (type.empty()) type = "message";
        events.push_back({std::move(type), std::exchange(event_.data, {}), event_.id});
        return true;
    }
    const std::string_view name = line.substr(0, line.find(':'));
    std::string_view value = line.substr(std::min(name.size() + 1, line.size()));
    if (value.starts_with(' ')) value.remove_prefix(1);
    if (name == "data") event_.data.append(value) += '\n';
    if (name == "event") event_.type = value;
    if (name == "id" && value.find('\0') == value.npos) event_.id = value;
    return event_.id.size() <= longest_id;
}

}  // namespace joist::load
