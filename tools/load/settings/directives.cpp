#include "tools/load/settings/directives.hpp"

#include <fmt/core.h>

#include <set>

#include "asm/lower/line.hpp"
#include "asm/lower/module_scope.hpp"
#include "tools/load/settings/feeder_options.hpp"
#include "tools/load/settings/settings.hpp"
#include "tools/load/settings/statuses.hpp"
#include "tools/load/settings/threshold.hpp"
#include "vm/assert.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/print.hpp"

namespace joist::load {
namespace {

using assembler::backquoted;
using assembler::Signature;
using assembler::SourceError;
using assembler::Span;
using assembler::TermParser;
using assembler::Token;
using assembler::TokenReader;

// The message of the error that `parse` throws, if it throws one.
std::optional<std::string> error_from(const std::function<void()>& parse) {
    try {
        parse();
    } catch (const std::runtime_error& error) {
        return error.what();
    }
    return std::nullopt;
}

class DirectiveReader final : public assembler::ExtensionReader {
public:
    explicit DirectiveReader(assembler::ModuleScope& module) : module_(module) {}

    void read_directive(std::string_view directive, TokenReader& reader) override;
    bool lower_assignment(assembler::Line& line, isa::Operand destination) override;
    void note_call(const Signature& function,
                   std::span<const assembler::Expression> arguments) override;
    void finish() override;

    void read_param(TokenReader& reader);
    void read_feeder(TokenReader& reader);
    void read_asset(TokenReader& reader);
    void read_proto(TokenReader& reader);
    void read_base(TokenReader& reader);
    void read_header(TokenReader& reader);
    void read_setup(TokenReader& reader) { read_hook(reader, "setup"_atom, 0); }
    void read_user_setup(TokenReader& reader) { read_hook(reader, "user_setup"_atom, 1); }
    void read_teardown(TokenReader& reader) { read_hook(reader, "teardown"_atom, 1); }
    void read_scenario(TokenReader& reader);
    void read_threshold(TokenReader& reader);
    void read_expect(TokenReader& reader);

private:
    // A place where the code names a `param`, a `feeder` or an `asset`, which may be declared
    // further down.
    struct Use {
        Term kind;
        Term name;
        Span span;
    };

    Term read_new_name(TokenReader& reader, Term kind);
    Term read_function(TokenReader& reader, std::uint32_t most_arity);
    void read_hook(TokenReader& reader, Term kind, std::uint32_t most_arity);
    void claim_only(Term kind, Span span);
    Term read_binary(TokenReader& reader, std::string_view wanted);
    std::vector<Term> read_feeder_options(TokenReader& reader);
    std::string read_text(TokenReader& reader, std::string_view unit_of_constants);
    void declare(Term kind, Term name, Term value, Span span);

    assembler::ModuleScope& module_;
    std::vector<Term> declarations_;
    std::set<std::pair<std::string_view, std::string_view>> names_;  // the kind and name of each
    std::vector<Use> uses_;
};

struct ScriptDirective {
    std::string_view name;
    void (DirectiveReader::*read)(TokenReader&);
};

constexpr auto script_directives = std::to_array<ScriptDirective>({
    {".param", &DirectiveReader::read_param},
    {".feeder", &DirectiveReader::read_feeder},
    {".asset", &DirectiveReader::read_asset},
    {".proto", &DirectiveReader::read_proto},
    {".base", &DirectiveReader::read_base},
    {".header", &DirectiveReader::read_header},
    {".setup", &DirectiveReader::read_setup},
    {".user_setup", &DirectiveReader::read_user_setup},
    {".teardown", &DirectiveReader::read_teardown},
    {".scenario", &DirectiveReader::read_scenario},
    {".threshold", &DirectiveReader::read_threshold},
    {".expect", &DirectiveReader::read_expect},
});

void DirectiveReader::read_directive(std::string_view directive, TokenReader& reader) {
    const auto* found = std::ranges::find(script_directives, directive, &ScriptDirective::name);
    JOIST_ASSERT(found != script_directives.end());
    (this->*found->read)(reader);
}

// `D = param name` is a call of load:param/1.
bool DirectiveReader::lower_assignment(assembler::Line& line, isa::Operand destination) {
    if (!line.reader.peek().is("param") || !line.reader.peek(1).is_atom()) return false;
    line.reader.take();
    const Span span = line.reader.peek().span;
    const Term name = line.parser.atom("the name of a `.param`");
    line.reader.expect_end();
    uses_.push_back({"param"_atom, name, span});
    line.out.emit(isa::Opcode::move, {isa::Operand::x(0), isa::Operand::constant(name)});
    line.out.emit(isa::Opcode::call_import, {module_.import({"load"_atom, "param"_atom, 1, span})});
    line.out.emit(isa::Opcode::move, {destination, isa::Operand::x(0)});
    return true;
}

// `load:next(name)` needs a `.feeder` of that name, and `load:asset(name)` an `.asset`.
void DirectiveReader::note_call(const Signature& function,
                                std::span<const assembler::Expression> arguments) {
    if (function.module != "load"_atom || function.arity != 1 ||
        (function.name != "next"_atom && function.name != "asset"_atom))
        return;
    const Term kind = function.name == "next"_atom ? "feeder"_atom : "asset"_atom;
    const assembler::Expression& name = arguments[0];
    if (name.is_constant() && name.value.is_atom()) uses_.push_back({kind, name.value, name.span});
}

void DirectiveReader::declare(Term kind, Term name, Term value, Span span) {
    const assembler::Place place = module_.sources.place(module_.sources.outermost(span));
    const std::string where =
        fmt::format("{}:{}:{}", std::filesystem::path(place.file).filename().string(), place.line,
                    place.column);
    declarations_.push_back(module_.constants.arena().tuple(
        {kind, name, value, module_.constants.binary(where, span).value}));
}

Term DirectiveReader::read_new_name(TokenReader& reader, Term kind) {
    const Span span = reader.peek().span;
    const Term name = TermParser(reader, module_.terms).atom("a name");
    if (!names_.emplace(atom_text(kind), atom_text(name)).second)
        throw SourceError(span, fmt::format("{} is declared twice", backquoted(atom_text(name))));
    return name;
}

void DirectiveReader::read_param(TokenReader& reader) {
    const Span span = reader.peek().span;
    const Term name = read_new_name(reader, "param"_atom);
    const Term usual =
        reader.accept("=")
            ? module_.constants.arena().list({TermParser(reader, module_.terms).constant().value})
            : Term::nil();
    declare("param"_atom, name, usual, span);
}

Term DirectiveReader::read_binary(TokenReader& reader, std::string_view wanted) {
    const SourceError mistake = reader.unexpected(wanted);
    if (reader.at_end()) throw SourceError(mistake);
    const Term value = TermParser(reader, module_.terms).constant().value;
    if (!bits::is_binary(value)) throw SourceError(mistake);
    return value;
}

// Gives pairs of a key and a text, for FeederOptions::set().
std::vector<Term> DirectiveReader::read_feeder_options(TokenReader& reader) {
    std::vector<Term> pairs;
    while (reader.accept(",")) {
        const Token& key = reader.expect(Token::Kind::word, "`random`, `once` or `columns`");
        if (const auto fault = error_from([&key] { FeederOptions().set(key.text, "true"); }))
            throw SourceError(key.span, *fault);
        const auto add = [&](Term text) {
            pairs.push_back(module_.constants.arena().tuple(
                {module_.constants.atom(key.text, key.span), text}));
        };
        if (!key.is("columns")) {
            add("true"_atom);
            continue;
        }
        reader.expect("[");
        do {
            add(reader.peek().is_atom() ? TermParser(reader, module_.terms).atom("a name")
                                        : read_binary(reader, "the name of a column"));
        } while (reader.accept(","));
        reader.expect("]");
    }
    return pairs;
}

void DirectiveReader::read_feeder(TokenReader& reader) {
    const Term name = read_new_name(reader, "feeder"_atom);
    reader.expect("=");
    const Span span = reader.peek().span;
    const Term file = read_binary(reader, "a file name in quotes");
    const std::vector<Term> options = read_feeder_options(reader);
    Arena& arena = module_.constants.arena();
    declare("feeder"_atom, name, options.empty() ? file : arena.tuple({file, arena.list(options)}),
            span);
}

void DirectiveReader::read_asset(TokenReader& reader) {
    const Term name = read_new_name(reader, "asset"_atom);
    reader.expect("=");
    const Span span = reader.peek().span;
    declare("asset"_atom, name, read_binary(reader, "a file name in quotes"), span);
}

void DirectiveReader::read_proto(TokenReader& reader) {
    const Span span = reader.peek().span;
    declare("proto"_atom, read_binary(reader, "a file name in quotes"), Term::nil(), span);
}

void DirectiveReader::claim_only(Term kind, Span span) {
    if (!names_.emplace(atom_text(kind), "").second)
        throw SourceError(span, fmt::format("a script may have only one `.{}`", atom_text(kind)));
}

void DirectiveReader::read_base(TokenReader& reader) {
    const Span span = reader.peek().span;
    claim_only("base"_atom, span);
    declare("base"_atom,
            reader.at_end() ? module_.constants.binary("", span).value
                            : read_binary(reader, "a URL in quotes"),
            Term::nil(), span);
}

void DirectiveReader::read_header(TokenReader& reader) {
    const Span span = reader.peek().span;
    declare("header"_atom, read_binary(reader, "a header in quotes, such as \"Accept: text/html\""),
            Term::nil(), span);
}

Term DirectiveReader::read_function(TokenReader& reader, std::uint32_t most_arity) {
    const Signature function = TermParser(reader, module_.terms).signature();
    if (function.module) throw SourceError(function.span, "this must be a function of this module");
    module_.function(function);
    if (function.arity > most_arity) {
        throw SourceError(function.span, most_arity == 0
                                             ? "a set-up takes no arguments"
                                             : "it takes nothing, or what the set-up returned");
    }
    const std::string text = fmt::format("{}/{}", atom_text(function.name), function.arity);
    return module_.constants.binary(text, function.span).value;
}

// Reads a function that runs before or after the scenarios.
void DirectiveReader::read_hook(TokenReader& reader, Term kind, std::uint32_t most_arity) {
    const Span span = reader.peek().span;
    claim_only(kind, span);
    declare(kind, read_function(reader, most_arity), Term::nil(), span);
}

// The text up to the next comma, as it is written. A named constant is replaced by its value, with
// the unit after it unless the value is a binary.
std::string DirectiveReader::read_text(TokenReader& reader, std::string_view unit_of_constants) {
    std::string text;
    for (const char* last_end = nullptr; !reader.at_end() && !reader.peek().is(",");) {
        const Token& token = reader.take();
        if (!text.empty() && token.text.data() != last_end) text += ' ';
        last_end = token.text.data() + token.text.size();
        // A line of source always ends in a line feed, so there is a character to look at.
        if (token.kind == Token::Kind::number && *last_end == '%') {
            throw SourceError(token.span, "`%` starts a comment", "write one per cent as 0.01");
        }
        if (token.kind != Token::Kind::defined_name) {
            text += token.text;
            continue;
        }
        const Term value = module_.constants.named(token).value;
        text +=
            text_of_binary(value).value_or(to_string(value, 100) + std::string(unit_of_constants));
    }
    return text;
}

void DirectiveReader::read_scenario(TokenReader& reader) {
    const Span span = reader.peek().span;
    const Term function = read_function(reader, 1);
    Arena& arena = module_.constants.arena();
    std::vector<std::pair<std::string, std::string>> settings;
    std::vector<Term> pairs;
    while (reader.accept(",")) {
        const Token& key = reader.expect(Token::Kind::word, "a setting, such as `users 10`");
        const bool is_time = key.is("duration") || key.is("think") || key.is("pace") ||
                             key.is("timeout") || key.is("grace");
        settings.emplace_back(key.text, read_text(reader, is_time ? "ms" : ""));
        const std::optional<std::string> fault = error_from([&settings] {
            Settings parsed;
            for (const auto& [name, text] : settings) parsed.set(name, text);
        });
        if (fault) {
            module_.reporter.error(
                {reader.since(key.span), fmt::format("{}: {}", key.text, *fault)});
            settings.pop_back();
            continue;
        }
        pairs.push_back(
            arena.tuple({module_.constants.atom(key.text, key.span),
                         module_.constants.binary(settings.back().second, span).value}));
    }
    declare("scenario"_atom, function, arena.list(pairs), span);
}

void DirectiveReader::read_threshold(TokenReader& reader) {
    const Span first = reader.peek().span;
    if (reader.at_end()) throw reader.unexpected("a rule, such as `p99 < 250ms`");
    std::string rule = read_text(reader, "");
    if (reader.accept(",")) rule += ", " + read_text(reader, "ms");
    const Span span = rule.empty() ? first : reader.since(first);
    if (const auto fault = error_from([&rule] { Threshold::parse(rule); }))
        throw SourceError(span, *fault);
    declare("threshold"_atom, module_.constants.binary(rule, span).value, Term::nil(), span);
}

void DirectiveReader::read_expect(TokenReader& reader) {
    const Span first = reader.peek().span;
    if (reader.at_end()) throw reader.unexpected("statuses, such as `200-299, 401`");
    claim_only("expect"_atom, first);
    std::string list = read_text(reader, "");
    while (reader.accept(",")) list += ',' + read_text(reader, "");
    const Span span = reader.since(first);
    if (const auto fault = error_from([&list] { Statuses::parse(list); }))
        throw SourceError(span, *fault);
    declare("expect"_atom, module_.constants.binary(list, span).value, Term::nil(), span);
}

// Reports the uses that have no declaration. A module with no declarations at all is not checked,
// since it may be a library for a script that has them.
void DirectiveReader::finish() {
    if (declarations_.empty()) return;
    for (const auto& [kind, name, span] : uses_) {
        if (names_.contains({atom_text(kind), atom_text(name)})) continue;
        std::vector<std::string> others;
        for (const auto& [other_kind, other] : names_) {
            if (other_kind == atom_text(kind)) others.emplace_back(other);
        }
        module_.reporter.error(
            {span, fmt::format("there is no `.{} {}`", atom_text(kind), to_string(name)),
             assembler::did_you_mean(atom_text(name), others)});
    }
    module_.image.attributes.insert_or_assign(
        std::string(attribute_name),
        module_.image.literals->seal(module_.constants.arena().list(declarations_)));
}

}  // namespace

assembler::LanguageExtension script_language() {
    assembler::LanguageExtension extension;
    for (const ScriptDirective& directive : script_directives)
        extension.directives.push_back(directive.name);
    extension.decimal_word_directives = {".threshold"};  // for a percentile, such as p99.9
    extension.attribute = attribute_name;
    extension.attribute_directive = ".load_test";
    extension.make_reader = [](assembler::ModuleScope& module) {
        return std::make_unique<DirectiveReader>(module);
    };
    return extension;
}

}  // namespace joist::load
