// The steps that linking a whole module and linking one function at a time have in common. One
// thread at a time may link for a module.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "loader/link/function_linker.hpp"
#include "vm/code/code_table.hpp"

namespace joist {

// Makes all of a module but its code, so its functions have no entries yet. `lambdas` has an item
// for each function.
std::unique_ptr<Module> declare_module(const Image& image, std::shared_ptr<LiteralPool> literals,
                                       std::span<const std::optional<LambdaName>> lambdas,
                                       CodeTable& code);

// Targets with no imports yet.
LinkTargets targets_for(Module& module, const CodeTable& code);

// The export entry of the import, with its native if there is one.
const Export* resolve_import(const Image::Import& import, CodeTable& code);

// Makes an export entry for each `fun M:F/A`. As on BEAM, naming a function makes it one that
// binary_to_term/2 takes for safe.
void declare_external_funs(std::span<const Term> funs, CodeTable& code);

struct WrittenCode {
    std::size_t bytes;
    std::vector<const Word*> entries;  // one for each linker
    std::vector<LocalCall> calls;      // whose targets the caller must fill in
};

// Writes the functions into one new block of the module. Throws LinkError.
WrittenCode write_functions(Module& module, std::span<FunctionLinker> linkers);

// The memory that a module takes with its literals, but without its code.
std::size_t bytes_without_code(const Module& module);

}  // namespace joist
