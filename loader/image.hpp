// A module as data: what the assembler and the .jbc reader produce, and the verifier checks. Its
// atoms belong to the AtomTable that it was made with. One thread at a time may use an image.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "vm/isa/instructions.hpp"
#include "vm/isa/operand.hpp"
#include "vm/term/literal_pool.hpp"

namespace joist {

struct Image {
    struct Location {
        std::uint32_t file = 0;  // an index into `files`
        std::uint32_t line = 0;  // from 1; 0 if unknown

        bool operator==(const Location&) const = default;
    };

    struct Instruction {
        isa::Opcode opcode;
        std::vector<isa::Operand> operands;
        Location location;
    };

    // It has as many Y slots as its code names; there are no instructions for frames.
    struct Function {
        Term name;
        std::uint32_t arity = 0;
        std::vector<Instruction> code;
    };

    struct Import {
        Term module;
        Term name;
        std::uint32_t arity = 0;

        bool operator==(const Import&) const = default;
    };

    Term name = Term::nil();
    std::vector<Function> functions;
    std::vector<Import> imports;
    std::vector<std::uint32_t> exports;  // indexes into `functions`
    std::vector<std::string> files;      // at least one; UTF-8
    // For a module that was compiled from Erlang, a list of {Key, Value}: `attributes`, `compile`
    // and `md5` for module_info/1, `funs` with a {Name, Arity, Index, Uniq} for each fun, and
    // `on_load` with the name of that function if it has one.
    std::optional<Term> erlang;
    // Constants that a tool has attached to the module, by name. They pass unread through the .jbc
    // file and the linker, and mean something only to that tool. Each name is_attribute_name().
    std::map<std::string, Term, std::less<>> attributes;
    // Holds every constant that is not immediate. No constant holds a pid, a port, a reference, a
    // closure or a cursor.
    std::unique_ptr<LiteralPool> literals = std::make_unique<LiteralPool>();
};

// In a .jbc file, the name of an attribute is the tag of an optional section: four printable ASCII
// characters, of which the first is a lower-case letter. `erlg` is the section of Image::erlang.
constexpr bool is_attribute_name(std::string_view name) {
    return name.size() == 4 && name[0] >= 'a' && name[0] <= 'z' && name != "erlg" &&
           std::ranges::all_of(name, [](char c) { return c > ' ' && c <= '~'; });
}

}  // namespace joist
