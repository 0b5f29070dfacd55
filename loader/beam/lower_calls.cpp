// Calls, closures, and the built-in functions that BEAM applies without a call.
#include <algorithm>

#include "loader/beam/lowering.hpp"

namespace joist::beam {
namespace {

struct Operator {
    Term name;
    std::size_t arity;
    Opcode opcode;
};

constexpr auto operators = std::to_array<Operator>({
    {"+"_atom, 2, Opcode::add},
    {"-"_atom, 2, Opcode::sub},
    {"*"_atom, 2, Opcode::mul},
    {"/"_atom, 2, Opcode::fdiv},
    {"div"_atom, 2, Opcode::div},
    {"rem"_atom, 2, Opcode::rem},
    {"band"_atom, 2, Opcode::band},
    {"bor"_atom, 2, Opcode::bor},
    {"bxor"_atom, 2, Opcode::bxor},
    {"bsl"_atom, 2, Opcode::bsl},
    {"bsr"_atom, 2, Opcode::bsr},
    {"-"_atom, 1, Opcode::neg},
    {"bnot"_atom, 1, Opcode::bnot},
});

template <class Entry>
const Entry& entry_of(const std::vector<Entry>& table, std::uint64_t index) {
    if (index >= table.size()) throw LoweringError("an import or a fun does not exist");
    return table[index];
}

}  // namespace

// The code that follows stays, though only a label can lead to it.
bool Lowering::returns_next() {
    return ahead(Op::return_x0) != nullptr ||
           (ahead(Op::deallocate) != nullptr && ahead(Op::return_x0, 2) != nullptr);
}

bool Lowering::lower_call(In in) {
    const auto call_fun = [this](Operand fun, std::uint64_t arity) {
        emit(returns_next() ? Opcode::tail_fun : Opcode::call_fun, {fun, Operand::number(arity)});
    };
    switch (in.op) {
    case Op::return_x0: emit(Opcode::ret, {Operand::x(0)}); break;
    case Op::call: emit(Opcode::call, {module_.function_at(label(in[1]).value)}); break;
    case Op::call_last:
    case Op::call_only: emit(Opcode::tail, {module_.function_at(label(in[1]).value)}); break;
    case Op::call_ext:
    case Op::call_ext_last:
    case Op::call_ext_only:
        call_import(entry_of(module_.tables.imports, number(in[1])), in.op != Op::call_ext);
        break;
    case Op::call_fun: call_fun(Operand::x(number(in[0])), in[0].value); break;
    case Op::call_fun2: call_fun(value(in[2]), number(in[1])); break;
    case Op::apply:
    case Op::apply_last: {
        const std::uint64_t arity = number(in[0]);
        emit(in.op == Op::apply ? Opcode::call_named : Opcode::tail_named,
             {Operand::x(arity), Operand::x(arity + 1), Operand::number(arity)});
        break;
    }
    case Op::make_fun2:
    case Op::make_fun3: {
        const FileTables::FunEntry& lambda = entry_of(module_.tables.lambdas, number(in[0]));
        std::vector<Operand> operands{Operand::x(0), module_.function_at(lambda.label)};
        if (in.op == Op::make_fun3) {
            operands[0] = value(in[1]);
            for (const Arg& captured : groups(in, 1)) operands.push_back(value(captured));
        } else {
            if (lambda.captured > max_function_arity)
                throw LoweringError("a fun captures too much");
            for (std::size_t i = 0; i < lambda.captured; ++i) operands.push_back(Operand::x(i));
        }
        emit(Opcode::closure, std::move(operands));
        break;
    }
    default: return false;
    }
    return true;
}

// The compiler knows that the functions which raise do not return, and puts no code after them.
void Lowering::call_import(const Image::Import& target, bool is_tail) {
    const bool is_built_in = target.module == "erlang"_atom;
    if (is_built_in && target.arity == 1 && is_exception_kind(target.name)) {
        return emit(Opcode::raise, {constant(target.name), Operand::x(0)});
    }
    emit(is_tail ? Opcode::tail_import : Opcode::call_import, {module_.import(target)});
    if (is_built_in && target.name == "error"_atom && target.arity <= 3) {
        emit(Opcode::raise, {constant("error"_atom), Operand::x(0)});
    }
}

bool Lowering::lower_guard(In in) {
    constexpr Arg no_label{Arg::Kind::label, 0};
    std::size_t import = 1;
    switch (in.op) {
    case Op::bif0: import = 0; break;
    case Op::bif1:
    case Op::bif2:
    case Op::bif3: break;
    case Op::gc_bif1:
    case Op::gc_bif2:
    case Op::gc_bif3: import = 2; break;
    default: return false;
    }
    const std::span<const Arg> args = in.args.subspan(import + 1);
    apply_guard(entry_of(module_.tables.imports, number(in[import])), args.first(args.size() - 1),
                import == 0 ? no_label : in[0], args.back());
    return true;
}

void Lowering::apply_guard(const Image::Import& target, std::span<const Arg> args, Arg fail,
                           Arg to) {
    const auto is = [&](Term name, std::size_t arity) {
        return target == Image::Import{"erlang"_atom, name, static_cast<std::uint32_t>(arity)} &&
               args.size() == arity;
    };
    std::vector<Operand> sources;
    for (const Arg& arg : args) sources.push_back(value(arg));
    for (const Operator& op : operators) {
        if (!is(op.name, op.arity)) continue;
        sources.insert(sources.begin(), value(to));
        sources.push_back(else_label(fail));
        return emit(op.opcode, std::move(sources));
    }
    if (is("self"_atom, 0)) return emit(Opcode::self, {value(to)});

    const auto general = [&](Operand destination) {
        std::vector<Operand> operands{destination, module_.import(target), else_label(fail)};
        operands.insert(operands.end(), sources.begin(), sources.end());
        emit(Opcode::guard, std::move(operands));
    };
    // Where there is no label to fail to, the native is left to raise in its own name.
    const auto otherwise = [&] {
        if (fail.value != 0) return label(fail);
        const Operand failed = new_label();
        out_.out_of_line([&] {
            out_.add_label(failed);
            general(scratch());
            raise_badarg();
        });
        return failed;
    };
    const Term index =
        is("element"_atom, 2) && args[0].kind == Arg::Kind::constant ? args[0].term() : Term::nil();
    if (index.is_size() && index.size_value() - 1 < max_tuple_arity) {
        emit(Opcode::field,
             {value(to), sources[1], Operand::number(index.size_value() - 1), otherwise()});
    } else if (is("hd"_atom, 1)) {
        emit(Opcode::uncons, {value(to), scratch(), sources[0], otherwise()});
    } else if (is("tl"_atom, 1)) {
        emit(Opcode::uncons, {scratch(), value(to), sources[0], otherwise()});
    } else if (is("map_get"_atom, 2)) {
        emit(Opcode::map_get, {value(to), sources[1], sources[0], otherwise()});
    } else {
        general(value(to));
    }
}

}  // namespace joist::beam
