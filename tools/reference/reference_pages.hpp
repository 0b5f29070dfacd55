// The pages of docs/ that are made from the VM's own tables. A test checks that they are current.
#pragma once

#include <string>

namespace joist {

// docs/instructions.md
std::string instruction_reference();
// docs/natives.md
std::string native_reference();

}  // namespace joist
