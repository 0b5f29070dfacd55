// Finds what is valid in a module, but probably a mistake. docs/assembly.md lists the warnings. It
// belongs to the thread that assembles the module.
#pragma once

#include <span>
#include <vector>

#include "asm/allocate/ir_function.hpp"
#include "asm/lint/notes.hpp"
#include "asm/source/reporter.hpp"

namespace joist::assembler {

class ModuleLinter {
public:
    // Functions are added in the order of their indexes, as they are before registers are
    // allocated. `named` holds the index of each function that this one names.
    void add_function(Span head, IrFunction ir, FunctionNotes notes,
                      std::vector<std::uint32_t> named);
    // For the functions that a directive names, such as `.export`.
    void add_roots(std::span<const std::uint32_t> functions);

    // The module must have assembled to this image without an error. May throw FatalError.
    void report(const Image& image, Reporter& reporter) const;

private:
    struct Function {
        Span head;
        IrFunction ir;
        FunctionNotes notes;
        std::vector<std::uint32_t> named;
    };

    void report_unused_functions(Reporter& reporter) const;

    std::vector<Function> functions_;
    std::vector<std::uint32_t> roots_;
};

}  // namespace joist::assembler
