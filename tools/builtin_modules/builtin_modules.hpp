// The built-in modules: the .jasm files of this folder, most of which take the place of the modules
// of OTP's kernel. Their source is part of the program, and one is assembled when it is first
// needed. They are constant, so any thread may read them.
#pragma once

#include <span>
#include <string_view>

namespace joist {

struct BuiltinModule {
    std::string_view name;
    std::string_view source;
};

std::span<const BuiltinModule> builtin_modules();

}  // namespace joist
