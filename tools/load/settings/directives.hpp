// What load tests add to the assembly language: the directives that declare a test, and the
// statement `D = param name`. Any thread may use this.
#pragma once

#include <string_view>

#include "asm/lower/extension.hpp"

namespace joist::load {

// A module that has this attribute is a load test. Its value is a list of declarations, each
// {Kind, Name, Value, Place}: see docs/file-format.md.
constexpr std::string_view attribute_name = "load";

// It checks the declarations as far as that can be done without the flags, and sets the attribute.
assembler::LanguageExtension script_language();

}  // namespace joist::load
