// The pass over a function, and its operands.
#include "loader/beam/lowering.hpp"

#include <fmt/core.h>

#include "vm/term/bits.hpp"

namespace joist::beam {
namespace {

using Kind = Arg::Kind;

constexpr std::uint64_t beam_x_registers = 1024;

// The X registers that an instruction reads without naming them.
std::uint64_t implied_registers(const Instruction& in) {
    switch (in.op) {
    case Op::call:
    case Op::call_last:
    case Op::call_only:
    case Op::call_ext:
    case Op::call_ext_last:
    case Op::call_ext_only:
    case Op::call_fun:
    case Op::apply:
    case Op::apply_last: return in[0].value + 2;
    case Op::call_fun2: return in[1].value;
    default: return 0;
    }
}

}  // namespace

Operand ModuleLowering::import(const Image::Import& function) {
    const auto [entry, is_new] = imports_.try_emplace(
        {function.module.bits(), function.name.bits(), function.arity}, image.imports.size());
    if (is_new) image.imports.push_back(function);
    return Operand::import(entry->second);
}

void ModuleLowering::forget_imports() {
    imports_.clear();
    image.imports.clear();
}

Operand ModuleLowering::function_at(std::uint64_t label) const {
    const auto found = functions.find(label);
    if (found == functions.end())
        throw LoweringError(fmt::format("no function starts at label {}", label));
    return Operand::function(found->second);
}

Lowering::Lowering(ModuleLowering& module, std::span<const Instruction> head,
                   std::span<const Instruction> body)
    : module_(module), head_(head), body_(body) {
    constexpr std::uint64_t exception_registers = 3;
    out_.reserve(body.size());
    first_scratch_ = std::max(head.back()[2].value, exception_registers);
    for (In in : body) {
        first_scratch_ = std::max(first_scratch_, implied_registers(in));
        for (const Arg& arg : in.args) {
            if (arg.kind == Kind::x) first_scratch_ = std::max(first_scratch_, arg.value + 1);
        }
        traces_hold_class_ |= in.op == Op::raise;
    }
    if (first_scratch_ > beam_x_registers + 2) throw LoweringError("a register does not exist");
}

// The compiler puts nothing after a call that it knows will not return, even where a handler or the
// end of the function comes next. Those places get an instruction that raises.
std::vector<Image::Instruction> Lowering::run() && {
    out_.out_of_line([this] {
        for (In in : head_) lower_marker(in);
        emit(Opcode::no_clause, {});
    });
    for (; at_ < body_.size(); ++at_) {
        In in = body_[at_];
        if (in.op == Op::label && ahead(Op::try_case) != nullptr) raise_badarg();
        try {
            if (lower_marker(in) || lower_data(in) || lower_test(in) || lower_call(in) ||
                lower_frame(in) || lower_guard(in) || lower_map(in) || lower_exception(in) ||
                lower_receive(in) || lower_matching(in) || lower_building(in) || lower_float(in)) {
                continue;
            }
            throw LoweringError("it is out of place");
        } catch (const LoweringError& fault) {
            throw LoweringError(
                fmt::format("instruction `{}`: {}", info(in.op).name, fault.what()));
        }
    }

    raise_badarg();
    return std::move(out_).finish();
}

bool Lowering::lower_marker(In in) {
    if (in.op == Op::label) out_.add_label(Operand::label(number(in[0])));
    if (in.op == Op::line) {
        const std::vector<Image::Location>& lines = module_.tables.lines;
        location_ = number(in[0]) < lines.size() ? lines[in[0].value] : Image::Location{};
    }
    return is_marker(in.op);
}

// Joist knows which slots are live and finds room on the heap as it goes, so only the size of the
// frame matters.
bool Lowering::lower_frame(In in) {
    switch (in.op) {
    case Op::allocate:
    case Op::allocate_heap:
    case Op::allocate_zero:
    case Op::allocate_heap_zero: out_.set_frame(number(in[0])); return true;
    case Op::deallocate: out_.set_frame(0); return true;
    case Op::trim: out_.trim_frame(number(in[0])); return true;
    case Op::init:
    case Op::init_yregs:
    case Op::test_heap: return true;
    default: return false;
    }
}

Operand Lowering::value(const Arg& arg) const {
    switch (arg.kind) {
    case Kind::constant: return constant(arg.term());
    case Kind::x: return Operand::x(arg.value);
    case Kind::y: return Operand::y(arg.value);
    case Kind::float_register: return scratch(scratch_registers + arg.value);
    default: throw LoweringError("an operand is neither a register nor a constant");
    }
}

std::uint64_t Lowering::number(const Arg& arg) {
    if (arg.kind != Kind::number) throw LoweringError("an operand is not a number");
    return arg.value;
}

Operand Lowering::label(const Arg& arg) {
    if (arg.kind != Kind::label) throw LoweringError("an operand is not a label");
    return Operand::label(arg.value);
}

Operand Lowering::else_label(const Arg& arg) {
    return label(arg).value == 0 ? Operand{} : label(arg);
}

Operand Lowering::required_label(const Arg& arg) {
    return arg.kind == Kind::label && arg.value != 0 ? label(arg) : label_of_badarg();
}

Operand Lowering::label_of_badarg() {
    const Operand made = new_label();
    out_.out_of_line([&] {
        out_.add_label(made);
        raise_badarg();
    });
    return made;
}

Operand Lowering::literal(Term term) const {
    if (!term.is_value()) throw LoweringError("a constant is too large");
    return constant(module_.image.literals->seal(term));
}

Operand Lowering::string(const Arg& offset, std::uint64_t bits) const {
    const std::string_view strings = module_.tables.strings;
    if (number(offset) > strings.size() || bits > 8 * (strings.size() - offset.value)) {
        throw LoweringError("a string lies outside its table");
    }
    const auto* data = reinterpret_cast<const std::uint8_t*>(strings.data());
    return literal(
        bits::from_view(module_.image.literals->arena(), {data + offset.value, 0, bits}));
}

// The flags are a bit set in older instructions, and a list of atoms in newer ones.
Operand Lowering::layout(SegmentType type, const Arg& flags, std::uint64_t unit) {
    const auto has = [&flags](std::uint64_t bit, Term name) {
        if (flags.kind != Kind::constant) return (number(flags) & bit) != 0;
        Term rest = flags.term();
        while (rest.is_cons() && rest.head() != name) rest = rest.tail();
        return rest.is_cons();
    };
    if (unit > Segment::max_unit) throw LoweringError("a unit is too large");
    Segment segment{.type = type,
                    .unit = static_cast<std::uint16_t>(std::max<std::uint64_t>(unit, 1))};
    if (type != SegmentType::bits && type != SegmentType::utf8) {
        if (has(2, "little"_atom)) segment.endian = Endian::little;
        if (has(16, "native"_atom)) segment.endian = Endian::native;
    }
    segment.is_signed = type == SegmentType::integer && has(4, "signed"_atom);
    return Operand::number(segment.pack());
}

std::span<const Arg> Lowering::groups(In in, std::size_t size) {
    if (in[info(in.op).operands - 1].kind != Kind::list || in.list().size() % size != 0) {
        throw LoweringError("its list of operands is missing or of the wrong length");
    }
    return in.list();
}

}  // namespace joist::beam
