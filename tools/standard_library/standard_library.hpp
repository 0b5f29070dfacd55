// The standard library that the program carries: the modules of OTP's stdlib and kernel, as they
// were installed when Joist was built, and the .jasm files of this folder. All of it is constant,
// so any thread may read it.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "tools/builtin_modules/builtin_modules.hpp"
#include "vm/code/library.hpp"

namespace joist {

// The OTP that the modules were taken from. Its root is empty, since it has no folders.
Otp carried_otp();
bool is_carried_otp(std::string_view release, std::string_view erts_version);

// The bytes of the module's .beam file.
std::optional<std::string_view> carried_module(std::string_view name);

// Modules that only newer releases of OTP have. Unlike a built-in module, one of these is used only
// if no other of its name is found.
std::span<const BuiltinModule> library_supplements();

}  // namespace joist
