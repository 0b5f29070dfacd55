// The instruction set: one table, from which the assembler, the disassembler, the verifier, the
// file format and the reference page all work. Opcode numbers are kept in users' files, so a number
// never changes its meaning.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace joist::isa {

constexpr std::size_t x_registers = 2048;  // twice BEAM's, so that lowering has spare ones
constexpr std::size_t y_slots = 4096;

// What an operand is for. Each is one letter of a signature.
enum class Role : char {
    destination = 'd',    // a register, written only if the instruction goes on to the next one
    source = 's',         // a register or a constant
    exchanged = 'r',      // a register, read and written
    constant = 'c',       // a constant
    label = 'l',          // a place in the same function
    optional_else = 'e',  // a label to go to instead of raising, or absent
    required_else = 'E',  // a label to go to on failure
    number = 'n',         // a count or an index, up to max_tuple_arity
    type_test = 't',      // a TypeTest
    segment = 'b',        // a packed Segment
    function = 'f',       // a function of this module
    import = 'i',         // a function of another module, or a native
};

enum Effect : std::uint8_t {
    no_effect = 0,
    allocates = 1 << 0,
    raises = 1 << 1,     // may raise, unless it has an else label
    reduction = 1 << 2,  // costs a reduction, as every jump backwards also does
    // Reads its arguments from X0 upwards; afterwards X0 is the result and no other X is set.
    calls = 1 << 3,
    ends_flow = 1 << 4,  // never goes on to the next instruction
};

constexpr int call_effects = allocates | raises | reduction | calls;

// X(number, C++ name, assembly name, operands, repeated operands, effects, meaning)
// clang-format off
#define JOIST_INSTRUCTIONS(X) \
    X(1, move, "move", "ds", "", no_effect, "Copies the source.") \
    X(2, swap, "swap", "rr", "", no_effect, "Exchanges two registers.") \
    X(3, add, "add", "dsse", "", allocates | raises, "Erlang's `+`.") \
    X(4, sub, "sub", "dsse", "", allocates | raises, "Erlang's `-`.") \
    X(5, mul, "mul", "dsse", "", allocates | raises, "Erlang's `*`.") \
    X(6, fdiv, "fdiv", "dsse", "", allocates | raises, "Erlang's `/`: the result is a float.") \
    X(7, div, "div", "dsse", "", allocates | raises, "Integer division, rounding towards zero.") \
    X(8, rem, "rem", "dsse", "", allocates | raises, "The remainder of `div`.") \
    X(9, band, "band", "dsse", "", allocates | raises, "Bitwise and.") \
    X(10, bor, "bor", "dsse", "", allocates | raises, "Bitwise or.") \
    X(11, bxor, "bxor", "dsse", "", allocates | raises, "Bitwise exclusive or.") \
    X(12, bsl, "bsl", "dsse", "", allocates | raises, "Shifts left.") \
    X(13, bsr, "bsr", "dsse", "", allocates | raises, "Shifts right, keeping the sign.") \
    X(14, neg, "neg", "dse", "", allocates | raises, "Negates a number.") \
    X(15, bnot, "bnot", "dse", "", allocates | raises, "Inverts every bit of an integer.") \
    X(16, jump, "jump", "l", "", ends_flow, "Goes to the label.") \
    X(17, if_lt, "if_lt", "ssl", "", no_effect, "Goes to the label if `<` holds.") \
    X(18, if_ge, "if_ge", "ssl", "", no_effect, "Goes to the label if `>=` holds.") \
    X(19, if_eq, "if_eq", "ssl", "", no_effect, "Goes to the label if `==` holds.") \
    X(20, if_ne, "if_ne", "ssl", "", no_effect, "Goes to the label if `/=` holds.") \
    X(21, if_same, "if_same", "ssl", "", no_effect, "Goes to the label if `=:=` holds.") \
    X(22, if_not_same, "if_not_same", "ssl", "", no_effect, "Goes to the label if `=/=` holds.") \
    X(23, if_type, "if_type", "tsl", "", no_effect, "Goes to the label if the type test holds.") \
    X(24, test_type, "test_type", "tsE", "", no_effect, "Fails unless the type test holds.") \
    X(25, test_tuple, "test_tuple", "snE", "", no_effect, "Fails unless the source is a tuple of that size.") \
    X(26, test_fun, "test_fun", "ssE", "", no_effect, "Fails unless the first source is a fun whose arity is the second.") \
    X(27, switch_value, "switch_value", "sE", "cl", ends_flow, "Goes to the label of the first constant that is `=:=` the source.") \
    X(28, switch_arity, "switch_arity", "sE", "nl", ends_flow, "Goes to the label of the first number that is the size of the source, a tuple.") \
    X(29, cons, "cons", "dss", "", allocates, "Makes a list cell from a head and a tail.") \
    X(30, uncons, "uncons", "ddse", "", raises, "Gives the head, then the tail, of a list cell; else `badarg`.") \
    X(31, tuple, "tuple", "d", "s", allocates, "Makes a tuple.") \
    X(32, field, "field", "dsne", "", raises, "Gives the element of a tuple at an index that counts from 0; else `badarg`.") \
    X(33, with_fields, "with_fields", "dse", "ns", allocates | raises, "Copies a tuple, with new values at indexes that count from 0; else `badarg`.") \
    X(34, map_get, "map_get", "dsse", "", raises, "Gives the value in a map of a key; else `{badmap, Map}` or `{badkey, Key}`.") \
    X(35, map_put, "map_put", "dse", "ss", allocates | raises, "Copies a map, with each key given its value; else `{badmap, Map}`.") \
    X(36, map_update, "map_update", "dse", "ss", allocates | raises, "As `map_put`, for keys that the map has; else `{badkey, Key}`.") \
    X(37, bits, "bits", "de", "ssb", allocates | raises, "Makes a bitstring from segments, each a value, a size and a layout; else `badarg`.") \
    X(38, format, "format", "d", "s", allocates | raises, "Makes a binary from binaries as they are and other terms as they print.") \
    X(39, bits_open, "bits_open", "dsE", "", allocates, "Gives a cursor at the start of a bitstring. A cursor is given back as it is.") \
    X(40, bits_read, "bits_read", "dssbE", "", allocates, "Reads a segment of a size and a layout at a cursor, and moves past it.") \
    X(41, bits_skip, "bits_skip", "ssbE", "", no_effect, "As `bits_read`, without making the value.") \
    X(42, bits_test, "bits_test", "snnE", "", no_effect, "Fails unless the bits left at a cursor are the first number plus a multiple of the second.") \
    X(43, bits_rest, "bits_rest", "ds", "", allocates | raises, "Gives the bits left at a cursor, which stays where it is.") \
    X(44, bits_tell, "bits_tell", "ds", "", raises, "Gives the position of a cursor, for `bits_seek`.") \
    X(45, bits_seek, "bits_seek", "ss", "", raises, "Moves a cursor to a position.") \
    X(46, closure, "closure", "df", "s", allocates, "Makes a fun whose captured values are the function's last arguments.") \
    X(47, call, "call", "f", "", call_effects, "Calls a function of this module.") \
    X(48, call_import, "call_import", "i", "", call_effects, "Calls a native, or a function of another module.") \
    X(49, call_fun, "call_fun", "sn", "", call_effects, "Calls a fun with that many arguments.") \
    X(50, call_named, "call_named", "ssn", "", call_effects, "Calls the function of that module, name and arity.") \
    X(51, tail, "tail", "f", "", call_effects | ends_flow, "As `call`, returning to this function's caller.") \
    X(52, tail_import, "tail_import", "i", "", call_effects | ends_flow, "As `call_import`, returning to this function's caller.") \
    X(53, tail_fun, "tail_fun", "sn", "", call_effects | ends_flow, "As `call_fun`, returning to this function's caller.") \
    X(54, tail_named, "tail_named", "ssn", "", call_effects | ends_flow, "As `call_named`, returning to this function's caller.") \
    X(55, ret, "ret", "s", "", ends_flow, "Returns the source.") \
    X(56, guard, "guard", "die", "s", allocates | raises, "Applies a guard native to the sources. Unlike a call, it keeps the X registers.") \
    X(57, try_begin, "try_begin", "l", "", no_effect, "Until the matching `try_end`, an exception goes to the label, where a `caught` must stand.") \
    X(58, try_end, "try_end", "", "", no_effect, "Ends the innermost `try_begin`.") \
    X(59, caught, "caught", "ddd", "", allocates | reduction, "Gives the class, reason and stack trace of the exception. No other X register is set.") \
    X(60, raise, "raise", "ss", "", raises | ends_flow, "Raises an exception of a class (`error`, `exit` or `throw`) and a reason.") \
    X(61, reraise, "reraise", "sss", "", raises | ends_flow, "As `raise`, with a given stack trace.") \
    X(62, no_clause, "no_clause", "", "", raises | ends_flow, "Raises `function_clause`, reading the function's arguments from X0 upwards.") \
    X(63, self, "self", "d", "", no_effect, "Gives the pid of the running process.") \
    X(64, send, "send", "ss", "", raises, "Sends the second source to the first, a pid or a registered name.") \
    X(65, start, "start", "df", "s", raises, "Starts a process that calls the function with the sources, and gives its pid.") \
    X(66, start_link, "start_link", "df", "s", raises, "As `start`, and links to the new process.") \
    X(67, peek, "peek", "dE", "", no_effect, "Gives the next message that this receive has not passed over. Fails if there is none.") \
    X(68, take, "take", "", "", no_effect, "Removes the message that `peek` gave, and ends the receive.") \
    X(69, pass, "pass", "l", "", ends_flow, "Leaves the message that `peek` gave in the mailbox, and goes to the label.") \
    X(70, wait, "wait", "l", "", reduction | ends_flow, "Waits for another message, then goes to the label.") \
    X(71, wait_for, "wait_for", "sl", "", reduction | raises, "As `wait`, but ends the receive and goes on once that many milliseconds (or `infinity`) have passed since it first waited.") \
    X(72, bits_match, "bits_match", "ssE", "", no_effect, "Moves a cursor past the bits of the second source, or fails if others come next.") \
    X(73, pass_older, "pass_older", "s", "", no_effect, "Begins a receive that can only match a message which holds the source. If that is a reference that this process made, it may pass over the messages from before then.")
// clang-format on

enum class Opcode : std::uint8_t {
#define JOIST_OPCODE(number, identifier, ...) identifier = (number),
    JOIST_INSTRUCTIONS(JOIST_OPCODE)
#undef JOIST_OPCODE
};

struct InstructionInfo {
    Opcode opcode;
    std::string_view name;
    std::string_view operands;  // a Role a letter: destinations first, an else label last
    std::string_view repeated;  // a group that follows them any number of times
    int effects;
    std::string_view meaning;

    constexpr bool has(Effect effect) const { return (effects & effect) != 0; }

    constexpr bool has_else() const { return operands.ends_with('e') || operands.ends_with('E'); }
    constexpr std::size_t destinations() const {
        std::size_t count = 0;
        while (count < operands.size() && operands[count] == 'd') ++count;
        return count;
    }

    constexpr bool accepts_count(std::size_t count) const {
        if (repeated.empty() || count < operands.size()) return count == operands.size();
        return (count - operands.size()) % repeated.size() == 0;
    }

    constexpr Role role(std::size_t position) const {
        return static_cast<Role>(position < operands.size()
                                     ? operands[position]
                                     : repeated[(position - operands.size()) % repeated.size()]);
    }
};

inline constexpr std::array instructions{
#define JOIST_INFO(number, identifier, ...) InstructionInfo{Opcode::identifier, __VA_ARGS__},
    JOIST_INSTRUCTIONS(JOIST_INFO)
#undef JOIST_INFO
};

constexpr bool is_opcode(std::uint64_t number) {
    return number >= 1 && number <= instructions.size();
}

constexpr const InstructionInfo& info(Opcode opcode) {
    return instructions[static_cast<std::size_t>(opcode) - 1];
}

// The branch that is taken exactly when this one is not.
constexpr std::optional<Opcode> opposite(Opcode opcode) {
    switch (opcode) {
    case Opcode::if_lt: return Opcode::if_ge;
    case Opcode::if_ge: return Opcode::if_lt;
    case Opcode::if_eq: return Opcode::if_ne;
    case Opcode::if_ne: return Opcode::if_eq;
    case Opcode::if_same: return Opcode::if_not_same;
    case Opcode::if_not_same: return Opcode::if_same;
    case Opcode::if_type: return Opcode::test_type;
    case Opcode::test_type: return Opcode::if_type;
    default: return std::nullopt;
    }
}

static_assert(
    [] {
        for (const InstructionInfo& entry : instructions) {
            if (&info(entry.opcode) != &entry) return false;
        }
        return true;
    }(),
    "opcodes are numbered from 1, in order");

}  // namespace joist::isa
