#include "asm/lower/directives.hpp"

#include <fmt/core.h>

#include "asm/syntax/quoted_text.hpp"

namespace joist::assembler {
namespace {

struct DirectiveInput {
    ModuleScope& module;
    TokenReader& reader;
    TermParser parser;
};

void name_module(DirectiveInput& in) {
    const Span span = in.reader.peek().span;
    const Term name = in.parser.atom("the name of the module");
    if (!in.module.image.name.is_nil()) throw SourceError(span, "the module has a name already");
    in.module.image.name = name;
}

void export_functions(DirectiveInput& in) {
    do {
        const Signature function = in.parser.signature();
        try {
            in.module.export_function(function);
        } catch (const SourceError& mistake) {
            in.module.reporter.error(mistake);
        }
    } while (in.reader.accept(","));
}

void import_functions(DirectiveInput& in) {
    do {
        const Signature function = in.parser.signature();
        if (!function.module)
            throw SourceError(function.span, "an import names its module: `m:f/1`");
        in.module.declare_import(function);
    } while (in.reader.accept(","));
}

void define_constant(DirectiveInput& in) {
    const Token& name = in.reader.peek().kind == Token::Kind::word
                            ? in.reader.take()
                            : in.reader.expect(Token::Kind::name, "the name of the constant");
    std::optional<Expression> value;
    try {
        in.reader.expect("=");
        value = in.parser.constant();
    } catch (const SourceError&) {
        in.module.constants.define(name, std::nullopt);
        throw;
    }
    in.module.constants.define(name, std::move(value));
}

void set_file(DirectiveInput& in) {
    in.module.use_file(token_text(in.reader.expect(Token::Kind::text, "a file name in quotes")));
}

void set_line(DirectiveInput& in) {
    in.module.use_line(static_cast<std::uint32_t>(in.parser.number("a line", UINT32_MAX)));
}

void mark_as_erlang(DirectiveInput& in) { in.module.image.erlang = in.parser.constant().value; }

void mark_as_load_test(DirectiveInput& in) {
    in.module.image.load_test = in.parser.constant().value;
}

template <void (LoadTest::*read)(TokenReader&)>
void of_load_test(DirectiveInput& in) {
    (in.module.load_test.*read)(in.reader);
}

struct Directive {
    std::string_view name;
    void (*read)(DirectiveInput&);
    bool may_be_inner = false;
};

constexpr auto directives = std::to_array<Directive>({
    {".module", name_module},
    {".export", export_functions},
    {".import", import_functions},
    {".const", define_constant, true},
    {".file", set_file, true},
    {".line", set_line, true},
    {".erlang", mark_as_erlang},
    {".load_test", mark_as_load_test},
    {".param", of_load_test<&LoadTest::read_param>},
    {".feeder", of_load_test<&LoadTest::read_feeder>},
    {".setup", of_load_test<&LoadTest::read_setup>},
    {".scenario", of_load_test<&LoadTest::read_scenario>},
    {".threshold", of_load_test<&LoadTest::read_threshold>},
    {".expect", of_load_test<&LoadTest::read_expect>},
});

void lower_directive(ModuleScope& module, const Statement& statement, bool is_inner) {
    TokenReader reader(statement);
    const Token& name = reader.take();
    const auto* directive = std::ranges::find(directives, name.text, &Directive::name);
    if (directive == directives.end()) {
        std::vector<std::string> known{".include", ".macro", ".endmacro"};
        for (const Directive& other : directives) known.emplace_back(other.name);
        throw SourceError(name.span, fmt::format("unknown directive {}", backquoted(name.text)),
                          did_you_mean(name.text, known));
    }
    if (is_inner && !directive->may_be_inner) {
        throw SourceError(name.span,
                          fmt::format("{} belongs outside any function", backquoted(name.text)));
    }
    DirectiveInput reading{module, reader, {reader, module.terms}};
    directive->read(reading);
    reader.expect_end();
}

}  // namespace

void lower_inner_directive(ModuleScope& module, const Statement& statement) {
    lower_directive(module, statement, true);
}

void lower_outer_directive(ModuleScope& module, const Statement& statement) {
    lower_directive(module, statement, false);
}

}  // namespace joist::assembler
