// The body of a form with files, as multipart/form-data (RFC 7578). Any thread may use these.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace joist::load {

// It is long, random and new each time, so no content needs to be searched for it.
std::string new_boundary();

struct PartHead {
    std::string name{};
    std::optional<std::string> filename{};
    // It must be fit for a header. If it is empty, a file's type is told from its name.
    std::string type{};
};

// The part's content is to be appended next. Parts follow each other from the start of `body`.
void begin_part(std::string& body, std::string_view boundary, const PartHead& head);
void end_parts(std::string& body, std::string_view boundary);

}  // namespace joist::load
