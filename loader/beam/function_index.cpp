#include "loader/beam/function_index.hpp"

#include <fmt/core.h>

#include <utility>

#include "loader/beam.hpp"
#include "loader/beam/compact.hpp"
#include "loader/beam/opcodes.hpp"
#include "vm/term/limits.hpp"

namespace joist::beam {
namespace {

[[noreturn]] void refuse_opcode(const Chunk& in, Op op) {
    throw FormatError(fmt::format(
        "unknown instruction {} at byte {} of chunk Code: the file is damaged, or from a compiler "
        "that Joist does not know; compile the module again with OTP 25 to 29",
        static_cast<int>(op), in.offset() - 1));
}

// Gives the number of further operands that belong to it, which is zero unless it is a list.
std::size_t skip_extended(Chunk& in, std::uint64_t kind) {
    switch (static_cast<Extended>(kind)) {
    case Extended::list: return in.room_for(read_compact_number(in), 1);
    case Extended::typed: read_compact(in); [[fallthrough]];
    case Extended::float_register:
    case Extended::literal: read_compact(in); return 0;
    case Extended::heap_need:
        for (std::size_t left = 2 * in.room_for(read_compact_number(in), 2); left > 0; --left)
            read_compact(in);
        return 0;
    }
    in.fail("an operand is of an unknown kind");
}

// Nearly every operand takes one byte or two. Those two are told apart without a branch.
void skip_operands(Chunk& in, Op op) {
    constexpr unsigned two_bytes = 8;
    constexpr unsigned more_bytes = 8 | 16;
    std::size_t passed = 0;  // bytes that are yet to be taken
    for (std::size_t left = info(op).operands; left > 0; --left) {
        if (passed < in.rest().size()) [[likely]] {
            const auto first = static_cast<std::uint8_t>(in.rest()[passed]);
            if (static_cast<Tag>(first & 7) != Tag::extended &&
                (first & more_bytes) != more_bytes) {
                passed += 1 + (first & two_bytes) / two_bytes;
                continue;
            }
        }
        in.take(std::exchange(passed, 0));
        const Compact operand = read_compact(in);
        if (operand.tag == Tag::extended) left += skip_extended(in, operand.value);
    }
    in.take(passed);
}

// Reads the operands of `func_info`, and the label after it.
FunctionExtent read_head(Chunk& in, std::span<const Term> atoms, std::size_t begin) {
    const Compact module = read_compact(in);
    const Compact name = read_compact(in);
    const Compact arity = read_compact(in);
    const bool has_label = Op{in.byte()} == Op::label;
    const Compact entry = read_compact(in);
    in.require(module.tag == Tag::atom && name.tag == Tag::atom && name.value != 0 &&
                   name.value < atoms.size() && arity.tag == Tag::number &&
                   arity.value <= max_function_arity && has_label && entry.tag == Tag::number,
               "a function lacks its name, its arity or its entry");
    return {atoms[name.value], static_cast<std::uint32_t>(arity.value), entry.value, begin};
}

}  // namespace

[[gnu::flatten]] std::vector<FunctionExtent> index_functions(Chunk in,
                                                             std::span<const Term> atoms) {
    Chunk header(in.tag(), in.take(in.number()));
    header.require(header.number() == 0, "its instruction set is not the known one");

    std::vector<FunctionExtent> functions;
    // Where a function would begin if `func_info` came next: before the last label, if only lines
    // have followed it, and before any lines in front of that.
    std::size_t head = in.offset();
    std::size_t lines = head;  // where the latest run of lines began
    for (auto op = Op{in.byte()}; op != Op::int_code_end; op = Op{in.byte()}) {
        if (info(op).name.empty()) refuse_opcode(in, op);
        if (op == Op::func_info) {
            if (!functions.empty()) functions.back().end = head;
            functions.push_back(read_head(in, atoms, head));
        } else {
            skip_operands(in, op);
        }
        if (op == Op::on_load && !functions.empty()) functions.back().is_on_load = true;
        if (op == Op::line) continue;
        head = op == Op::label ? lines : in.offset();
        lines = in.offset();
    }
    if (!functions.empty()) functions.back().end = in.offset() - 1;
    return functions;
}

}  // namespace joist::beam
