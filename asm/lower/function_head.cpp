#include "asm/lower/function_head.hpp"

#include <fmt/core.h>

#include <set>

#include "asm/lower/line.hpp"
#include "asm/lower/patterns.hpp"
#include "asm/lower/recovery.hpp"

namespace joist::assembler {
namespace {

void skip_parameter(TokenReader& reader) {
    if (reader.peek().is(",") || reader.peek().closes()) {
        throw reader.unexpected("a parameter, such as `Count`");
    }
    for (std::size_t depth = 0; !reader.at_end(); reader.take()) {
        if (depth == 0 && (reader.peek().is(",") || reader.peek().closes())) return;
        if (reader.peek().opens()) ++depth;
        if (reader.peek().closes()) --depth;
    }
}

// Whether any arguments would match: each parameter is `_`, or a name that no other one is.
bool always_match(std::span<const Expression> parameters) {
    std::set<std::pair<std::string_view, std::uint32_t>> names;
    return std::ranges::all_of(parameters, [&names](const Expression& parameter) {
        return parameter.kind == Expression::Kind::ignored ||
               (parameter.kind == Expression::Kind::name &&
                names.emplace(parameter.name, parameter.span.expansion).second);
    });
}

void name_arguments(FunctionBuilder& out, std::span<const Expression> parameters) {
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const Expression& parameter = parameters[i];
        if (parameter.kind == Expression::Kind::ignored) continue;
        const Operand named =
            out.written({parameter.name, parameter.span, Mention::Use::parameter});
        if (named == Operand::x(i)) continue;
        if (!is_virtual(named)) {
            throw SourceError(parameter.span,
                              fmt::format("{} is a raw register, and this argument is in `X{}`",
                                          backquoted(parameter.name), i),
                              "give the parameter another name");
        }
        out.take_argument(named, i);
    }
}

void match_arguments(FunctionBuilder& out, std::span<const Expression> parameters) {
    std::vector<Operand> arguments;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        out.take_argument(arguments.emplace_back(out.temporary()), i);
    }
    const Operand mismatch = out.new_label();
    out.out_of_line([&] {
        out.place(mismatch);
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            out.emit(Opcode::move, {Operand::x(i), arguments[i]});
        }
        out.emit(Opcode::no_clause, {});
    });
    Bindings bindings(Mention::Use::parameter);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (parameters[i].kind == Expression::Kind::name &&
            bindings.find(parameters[i]) == nullptr) {
            bindings.add(parameters[i], arguments[i]);
        } else {
            match_pattern(out, parameters[i], arguments[i], mismatch, bindings);
        }
    }
    bindings.assign(out);
}

}  // namespace

Signature read_function_head(ModuleScope& module, const Statement& head) {
    TokenReader reader(head);
    TermParser parser(reader, module.terms);
    reader.take();
    Signature function;
    if (reader.peek(1).is("/")) {
        function = parser.signature();
    } else {
        function.span = reader.peek().span;
        function.name = parser.atom("the name of the function");
        reader.expect("(");
        reader.list_until(")", [&] {
            skip_parameter(reader);
            ++function.arity;
        });
        if (function.arity > max_function_arity) {
            throw SourceError(function.span, "a function takes at most " +
                                                 count_of(max_function_arity, "argument"));
        }
    }
    if (reader.peek().is("when")) {
        throw reader.unexpected("the end of the line", "test the arguments with `if` or `switch`");
    }
    reader.expect_end();
    return function;
}

void lower_parameters(FunctionBuilder& out, const Statement& head) {
    guarded(out, head, [&] {
        Line line(out, head);
        line.reader.take();
        line.reader.take();
        if (!line.reader.accept("(")) return;
        std::vector<Expression> parameters;
        line.reader.list_until(")", [&] { parameters.push_back(line.parser.pattern()); });
        if (always_match(parameters)) return name_arguments(out, parameters);
        match_arguments(out, parameters);
    });
}

}  // namespace joist::assembler
