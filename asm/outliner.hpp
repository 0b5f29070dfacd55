// Assembles a module one function at a time. Any thread may call this.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

#include "asm/lower/environment.hpp"
#include "loader/outline.hpp"
#include "vm/term/atom_table.hpp"

namespace joist::assembler {

// Reads the directives and the heads of the functions. It is for the modules inside Joist, whose
// mistakes the tests find. The source may use no extension, no `.include`, and no directive within
// a function, and any import is taken to exist. Throws std::runtime_error with the first mistake.
// The outline refers to `source`, `atoms` and `natives`.
std::unique_ptr<Outline> outline(std::string_view source, const std::filesystem::path& path,
                                 AtomTable& atoms, std::span<const KnownFunction> natives);

}  // namespace joist::assembler
