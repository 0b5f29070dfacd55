// The statements that start with a dot, other than those that the expander takes.
#pragma once

#include "asm/lower/module_scope.hpp"

namespace joist::assembler {

// Both throw SourceError. The first is for a directive inside a function.
void lower_inner_directive(ModuleScope& module, const Statement& statement);
void lower_outer_directive(ModuleScope& module, const Statement& statement);

// Every directive, with its dot, and those of the expander too.
std::vector<std::string_view> directive_names(std::span<const LanguageExtension> extensions);

}  // namespace joist::assembler
