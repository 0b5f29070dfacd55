#include "asm/lower/directives.hpp"

#include <fmt/core.h>

#include "asm/syntax/quoted_text.hpp"
#include "vm/assert.hpp"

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

void read_attribute_value(DirectiveInput& in, std::string_view name) {
    in.module.image.attributes.insert_or_assign(std::string(name), in.parser.constant().value);
}

void set_attribute(DirectiveInput& in) {
    const Span span = in.reader.peek().span;
    const std::string_view name = atom_text(in.parser.atom("the name of the attribute"));
    if (!is_attribute_name(name)) {
        throw SourceError(
            span, fmt::format("{} cannot name an attribute", backquoted(name)),
            "a name has four ASCII characters, starts in lower case, and is not `erlg`");
    }
    read_attribute_value(in, name);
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
    {".attribute", set_attribute},
});

// Null if the directive belongs to no extension.
const ActiveExtension* extension_with(const ModuleScope& module, std::string_view directive) {
    for (const ActiveExtension& extension : module.extensions) {
        const LanguageExtension& definition = *extension.definition;
        if (directive == definition.attribute_directive ||
            std::ranges::count(definition.directives, directive) != 0) {
            return &extension;
        }
    }
    return nullptr;
}

SourceError unknown_directive(const ModuleScope& module, const Token& name) {
    std::vector<LanguageExtension> extensions;
    for (const ActiveExtension& active : module.extensions)
        extensions.push_back(*active.definition);
    const std::vector<std::string_view> names = directive_names(extensions);
    const std::vector<std::string> known(names.begin(), names.end());
    return {name.span, fmt::format("unknown directive {}", backquoted(name.text)),
            did_you_mean(name.text, known)};
}

void lower_directive(ModuleScope& module, const Statement& statement, bool is_inner) {
    TokenReader reader(statement);
    const Token& name = reader.take();
    const auto* built_in = std::ranges::find(directives, name.text, &Directive::name);
    const bool is_built_in = built_in != directives.end();
    const ActiveExtension* extension = extension_with(module, name.text);
    JOIST_ASSERT(!is_built_in || extension == nullptr);
    if (!is_built_in && extension == nullptr) throw unknown_directive(module, name);
    if (is_inner && !(is_built_in && built_in->may_be_inner)) {
        throw SourceError(name.span,
                          fmt::format("{} belongs outside any function", backquoted(name.text)));
    }
    DirectiveInput in{module, reader, {reader, module.terms}};
    if (extension == nullptr) {
        built_in->read(in);
    } else if (name.text == extension->definition->attribute_directive) {
        read_attribute_value(in, extension->definition->attribute);
    } else {
        extension->reader->read_directive(name.text, reader);
    }
    reader.expect_end();
}

}  // namespace

void lower_inner_directive(ModuleScope& module, const Statement& statement) {
    lower_directive(module, statement, true);
}

void lower_outer_directive(ModuleScope& module, const Statement& statement) {
    lower_directive(module, statement, false);
}

std::vector<std::string_view> directive_names(std::span<const LanguageExtension> extensions) {
    std::vector<std::string_view> names{".include", ".macro", ".endmacro"};
    for (const Directive& directive : directives) names.push_back(directive.name);
    for (const LanguageExtension& extension : extensions) {
        if (!extension.attribute_directive.empty()) names.push_back(extension.attribute_directive);
        names.insert(names.end(), extension.directives.begin(), extension.directives.end());
    }
    return names;
}

}  // namespace joist::assembler
