// The natives and the documented functions of the built-in modules, as docs/natives.md lists them.
// Any thread may use this.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "vm/native_api/signature.hpp"

namespace joist {

struct FunctionRow {
    Signature signature;
    std::string_view subject;  // empty unless the module has headings of its own
    std::string kind;
    std::string description;  // in Markdown
};

// In the order of the page.
std::vector<FunctionRow> function_rows();

}  // namespace joist
