#include "asm/lower/calls.hpp"

#include <fmt/core.h>

namespace joist::assembler {
namespace {

// `f(A)`, `m:f(A)`, `F(A)` or `M:F(A)`.
struct Application {
    explicit Application(Line& line) : name(line.parser.function_name()), span(name.span) {
        if (line.reader.accept(":")) module = std::exchange(name, line.parser.function_name());
        span = line.reader.since(span);
        arguments = line.parser.arguments();
    }

    // Empty unless the function is known now.
    std::optional<Signature> signature() const {
        const auto is_atom = [](const Expression& e) {
            return e.is_constant() && e.value.is_atom();
        };
        if (!is_atom(name) || (module && !is_atom(*module))) return std::nullopt;
        return Signature{module ? std::optional(module->value) : std::nullopt, name.value,
                         static_cast<std::uint32_t>(arguments.size()), span};
    }

    std::optional<Expression> module;
    Expression name;
    Span span;
    std::vector<Expression> arguments;
};

// A raw register is copied, since passing an earlier argument may overwrite it.
Operand kept(FunctionBuilder& out, Operand value) {
    if (value.kind != Operand::Kind::x || is_virtual(value)) return value;
    const Operand copy = out.temporary();
    out.emit(Opcode::move, {copy, value});
    return copy;
}

// Constants go last, which leaves the other values more registers to wait in.
void pass_arguments(FunctionBuilder& out, std::vector<Operand> arguments) {
    for (Operand& argument : arguments) argument = kept(out, argument);
    for (const bool registers : {true, false}) {
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            if (arguments[i].is_register() != registers) continue;
            out.emit(Opcode::move, {Operand::x(i), arguments[i]});
        }
    }
}

void emit_call(FunctionBuilder& out, const Application& call, bool is_tail) {
    ValueBuilder values(out);
    const Operand arity = Operand::number(call.arguments.size());
    Opcode opcode = is_tail ? Opcode::tail : Opcode::call;
    std::vector<Operand> operands;
    if (const std::optional<Signature> known = call.signature(); known && !known->module) {
        operands = {out.module().function(*known)};
    } else if (known) {
        opcode = is_tail ? Opcode::tail_import : Opcode::call_import;
        operands = {out.module().import(*known)};
        for (const ActiveExtension& extension : out.module().extensions)
            extension.reader->note_call(*known, call.arguments);
    } else if (call.module) {
        opcode = is_tail ? Opcode::tail_named : Opcode::call_named;
        operands = {kept(out, values.operand(*call.module)), kept(out, values.operand(call.name)),
                    arity};
    } else {
        opcode = is_tail ? Opcode::tail_fun : Opcode::call_fun;
        operands = {kept(out, values.operand(call.name)), arity};
    }
    pass_arguments(out, values.operands(call.arguments));
    out.emit(opcode, std::move(operands));
    out.note_written_arguments();
}

void emit_with_sources(FunctionBuilder& out, Opcode opcode, std::vector<Operand> operands,
                       std::span<const Expression> sources) {
    std::ranges::copy(ValueBuilder(out).operands(sources), std::back_inserter(operands));
    out.emit(opcode, std::move(operands));
}

// Anything but a function of this module, named directly, is started by erlang:spawn/3 or
// erlang:spawn_link/3.
Application as_native_spawn(Constants& constants, const Token& keyword, Application start) {
    const Span span = start.span;
    const auto atom = [&](std::string_view text) {
        return constants.make(constants.atom(text, span), span);
    };
    const auto list = [&](std::vector<Expression> elements) {
        elements.push_back(constants.make(Term::nil(), span));
        return constants.fold(Expression::of(Expression::Kind::list, span, std::move(elements)));
    };
    if (start.module) {
        start.arguments = {*start.module, start.name, list(start.arguments)};
    } else {
        start.arguments = {atom("erlang"), atom("apply"),
                           list({start.name, list(start.arguments)})};
    }
    start.module = atom("erlang");
    start.name = atom(keyword.text);
    return start;
}

}  // namespace

void lower_call(Line& line, std::optional<Operand> destination) {
    FunctionBuilder& out = line.out;
    line.reader.take();
    const Application call(line);
    const std::optional<Signature> known = call.signature();
    if (known && out.module().is_guard(*known)) {
        const Operand otherwise = line.else_label();
        line.reader.expect_end();
        return emit_with_sources(
            out, Opcode::guard,
            {destination ? *destination : out.temporary(), out.module().import(*known), otherwise},
            call.arguments);
    }
    if (line.reader.peek().is("else")) {
        throw SourceError(line.reader.peek().span, "only a guard native can have an `else`",
                          "put the call inside a `try`");
    }
    line.reader.expect_end();
    emit_call(out, call, false);
    if (destination) out.emit(Opcode::move, {*destination, Operand::x(0)});
}

void lower_tail_call(Line& line) {
    line.reader.take();
    const Application call(line);
    line.reader.expect_end();
    emit_call(line.out, call, true);
}

void lower_spawn(Line& line, std::optional<Operand> destination) {
    FunctionBuilder& out = line.out;
    const Token& keyword = line.reader.take();
    const Application start(line);
    line.reader.expect_end();
    const std::optional<Signature> known = start.signature();
    if (known && !known->module) {
        return emit_with_sources(
            out, keyword.is("spawn") ? Opcode::start : Opcode::start_link,
            {destination ? *destination : out.temporary(), out.module().function(*known)},
            start.arguments);
    }
    if (known) out.module().import(*known);
    emit_call(out, as_native_spawn(out.module().constants, keyword, start), false);
    if (destination) out.emit(Opcode::move, {*destination, Operand::x(0)});
}

void lower_closure(Line& line, Operand destination) {
    line.reader.take();
    const Signature function = line.parser.signature();
    if (function.module) {
        throw SourceError(function.span, "only a function of this module can capture values");
    }
    line.reader.expect("with");
    std::vector<Expression> captured{line.parser.value()};
    while (line.reader.accept(",")) captured.push_back(line.parser.value());
    line.reader.expect_end();
    if (captured.size() > function.arity) {
        throw SourceError(
            function.span,
            fmt::format("{} has too few arguments to capture {}", backquoted(function.spelling()),
                        count_of(captured.size(), "value")),
            "the arity counts the captured values too");
    }
    emit_with_sources(line.out, Opcode::closure,
                      {destination, line.out.module().function(function)}, captured);
}

}  // namespace joist::assembler
