// Finds the values in a recorded reply that a later request may send back, and says how a script
// gets each from the live reply. Any thread may use these.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/load/import/journey.hpp"

namespace joist::load {

struct ReplyValue {
    enum class Source : std::uint8_t { json, hidden_input, meta, header, cookie, text };

    Source source;
    std::string name;  // of its field, element, header or cookie
    std::string value;
    // A call that gives it from the register `Reply`, or gives `undefined`.
    std::string call;
    bool is_number = false;
};

std::vector<ReplyValue> values_in(const RecordedReply& reply);

// For a value that is only somewhere in the text of a reply, as in a link or a page's script. Its
// call needs `text_between_function` in the script.
std::optional<ReplyValue> find_in_text(const RecordedReply& reply, const std::string& name,
                                       const std::string& value);

constexpr const char* text_between_function = R"(
% The text of a reply from the first `Before` up to the next `After`.
fn text_between(Reply, Before, After)
{ok, #{body := Body}} = Reply else @absent
[_, Rest] = call binary:split(Body, Before) else @absent
[Text, _] = call binary:split(Rest, After) else @absent
ret Text
@absent:
ret undefined
end
)";

}  // namespace joist::load
