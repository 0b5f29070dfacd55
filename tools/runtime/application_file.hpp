// The .app file of an Erlang application, as far as gathering a bundle needs it. Any thread may
// call this.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace joist {

// Every atom in the file. Among them are the application's modules, and the applications that it
// needs. Text that is not well formed only gives other atoms.
std::vector<std::string> atoms_in_application_file(std::string_view text);

}  // namespace joist
