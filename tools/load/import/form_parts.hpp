// Reads a recorded body of type multipart/form-data. Any thread may use these.
#pragma once

#include <string_view>
#include <vector>

#include "tools/load/import/journey.hpp"

namespace joist::load {

// `type` is the Content-Type, which has the boundary. Gives no parts if the body is not whole.
std::vector<FormPart> read_form_parts(std::string_view type, std::string_view body);

// A browser records no content for an uploaded file, or records it spoilt. This has such a part
// come from a file of its name.
void name_missing_files(std::vector<FormPart>& parts);

}  // namespace joist::load
