// What a debugger needs to know of a module's source, which its image does not hold. Any thread may
// ask for it.
#pragma once

#include "asm/allocate/register_names.hpp"
#include "asm/assembler.hpp"

namespace joist::assembler {

struct DebugInfo {
    struct Function {
        Image::Location head;  // the line of its `fn`
        // Empty if the function names only the machine's own registers.
        RegisterNames registers;
    };

    std::vector<Function> functions;  // as in the image
};

// As assemble(), and gives the same image. `info` means nothing if there is an error.
Assembled assemble_for_debugging(std::string_view source, const std::filesystem::path& path,
                                 AtomTable& atoms, const Environment& environment, DebugInfo& info);

}  // namespace joist::assembler
