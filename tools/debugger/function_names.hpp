// The names that the source of one function of assembly gives its registers. Like all of the
// Catalogue, it is for one thread at a time.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "asm/debug_info.hpp"
#include "tools/debugger/lines.hpp"

namespace joist::debugger {

using assembler::NamedRegister;

class FunctionNames {
public:
    // `source` and `facts` must outlast it.
    FunctionNames(const Image::Function& source, const FunctionFacts& facts,
                  assembler::DebugInfo::Function info);

    const Image::Function& source() const { return source_; }
    // The line of its `fn`.
    Image::Location head() const { return info_.head; }
    // False if the source uses only the machine's own registers.
    bool has_any() const { return !info_.registers.instructions.empty(); }

    std::span<const NamedRegister> at(Position position) const;
    // Those of at() whose values may be gone by the next line, or while a call is under way.
    std::span<const NamedRegister> expiring_after(Position position);

private:
    std::vector<NamedRegister> find_expiring(Position position) const;
    bool holds(const std::string& name, std::size_t index) const;

    const Image::Function& source_;
    const FunctionFacts& facts_;
    assembler::DebugInfo::Function info_;
    // The results of find_expiring(), by instruction. The last is for the function's entry.
    std::vector<std::optional<std::vector<NamedRegister>>> expiring_;
};

}  // namespace joist::debugger
