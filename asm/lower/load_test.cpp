#include "asm/lower/load_test.hpp"

#include <fmt/core.h>

#include "asm/lower/module_scope.hpp"
#include "asm/syntax/quoted_text.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/print.hpp"

namespace joist::assembler {

void LoadTest::declare(Term kind, Term name, Term value, Span span) {
    const Place place = module_.sources.place(module_.sources.outermost(span));
    const std::string where =
        fmt::format("{}:{}:{}", std::filesystem::path(place.file).filename().string(), place.line,
                    place.column);
    declarations_.push_back(module_.constants.arena().tuple(
        {kind, name, value, module_.constants.binary(where, span).value}));
}

Term LoadTest::read_new_name(TokenReader& reader, Term kind) {
    const Span span = reader.peek().span;
    const Term name = TermParser(reader, module_.terms).atom("a name");
    if (!names_.emplace(atom_text(kind), atom_text(name)).second)
        throw SourceError(span, fmt::format("{} is declared twice", backquoted(atom_text(name))));
    return name;
}

void LoadTest::read_param(TokenReader& reader) {
    const Span span = reader.peek().span;
    const Term name = read_new_name(reader, "param"_atom);
    const Term usual =
        reader.accept("=")
            ? module_.constants.arena().list({TermParser(reader, module_.terms).constant().value})
            : Term::nil();
    declare("param"_atom, name, usual, span);
}

void LoadTest::read_feeder(TokenReader& reader) {
    const Term name = read_new_name(reader, "feeder"_atom);
    reader.expect("=");
    const Token& file = reader.expect(Token::Kind::text, "a file name in quotes");
    declare("feeder"_atom, name, module_.constants.binary(token_text(file), file.span).value,
            file.span);
}

Term LoadTest::read_function(TokenReader& reader, std::uint32_t most_arity) {
    const Signature function = TermParser(reader, module_.terms).signature();
    if (function.module) throw SourceError(function.span, "this must be a function of this module");
    module_.function(function);
    if (function.arity > most_arity) {
        throw SourceError(function.span,
                          most_arity == 0
                              ? "a set-up takes no arguments"
                              : "a scenario takes nothing, or what the set-up returned");
    }
    const std::string text = fmt::format("{}/{}", atom_text(function.name), function.arity);
    return module_.constants.binary(text, function.span).value;
}

void LoadTest::read_setup(TokenReader& reader) {
    const Span span = reader.peek().span;
    if (!names_.emplace("setup", "").second) throw SourceError(span, "there is a set-up already");
    declare("setup"_atom, read_function(reader, 0), Term::nil(), span);
}

// Up to a comma, as it is written.
std::string LoadTest::read_text(TokenReader& reader, std::string_view unit_of_constants) {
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

void LoadTest::read_scenario(TokenReader& reader) {
    const Span span = reader.peek().span;
    const Term function = read_function(reader, 1);
    Arena& arena = module_.constants.arena();
    std::vector<std::pair<std::string, std::string>> settings;
    std::vector<Term> pairs;
    while (reader.accept(",")) {
        const Token& key = reader.expect(Token::Kind::word, "a setting, such as `users 10`");
        const bool is_time =
            key.is("duration") || key.is("think") || key.is("timeout") || key.is("grace");
        settings.emplace_back(key.text, read_text(reader, is_time ? "ms" : ""));
        const std::string fault =
            environment_.judge_settings ? environment_.judge_settings(settings) : "";
        if (!fault.empty()) {
            module_.reporter.error(
                {reader.since(key.span), fmt::format("{}: {}", key.text, fault)});
            settings.pop_back();
            continue;
        }
        pairs.push_back(
            arena.tuple({module_.constants.atom(key.text, key.span),
                         module_.constants.binary(settings.back().second, span).value}));
    }
    declare("scenario"_atom, function, arena.list(pairs), span);
}

void LoadTest::read_threshold(TokenReader& reader) {
    const Span first = reader.peek().span;
    if (reader.at_end()) throw reader.unexpected("a rule, such as `p99 < 250ms`");
    const std::string rule = read_text(reader, "");
    const Span span = rule.empty() ? first : reader.since(first);
    const std::string fault =
        environment_.judge_threshold ? environment_.judge_threshold(rule) : "";
    if (!fault.empty()) throw SourceError(span, fault);
    declare("threshold"_atom, module_.constants.binary(rule, span).value, Term::nil(), span);
}

void LoadTest::read_expect(TokenReader& reader) {
    const Span first = reader.peek().span;
    if (reader.at_end()) throw reader.unexpected("statuses, such as `200-299, 401`");
    if (!names_.emplace("expect", "").second)
        throw SourceError(first, "there is an `.expect` already");
    std::string list = read_text(reader, "");
    while (reader.accept(",")) list += ',' + read_text(reader, "");
    const Span span = reader.since(first);
    const std::string fault = environment_.judge_statuses ? environment_.judge_statuses(list) : "";
    if (!fault.empty()) throw SourceError(span, fault);
    declare("expect"_atom, module_.constants.binary(list, span).value, Term::nil(), span);
}

// A module without declarations may be a library for one that has them.
void LoadTest::finish() {
    if (declarations_.empty()) return;
    for (const auto& [kind, name, span] : uses_) {
        if (names_.contains({atom_text(kind), atom_text(name)})) continue;
        std::vector<std::string> others;
        for (const auto& [other_kind, other] : names_) {
            if (other_kind == atom_text(kind)) others.emplace_back(other);
        }
        module_.reporter.error(
            {span, fmt::format("there is no `.{} {}`", atom_text(kind), to_string(name)),
             did_you_mean(atom_text(name), others)});
    }
    module_.image.load_test =
        module_.image.literals->seal(module_.constants.arena().list(declarations_));
}

}  // namespace joist::assembler
