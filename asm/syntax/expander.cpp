#include "asm/syntax/expander.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "asm/source/limits.hpp"
#include "asm/syntax/lexer.hpp"
#include "asm/syntax/quoted_text.hpp"
#include "asm/syntax/token_reader.hpp"

namespace joist::assembler {
namespace {

using Arguments = std::vector<std::vector<Token>>;

struct Macro {
    std::map<std::string_view, std::size_t> parameters;  // the position of each
    std::vector<Statement> body;
    bool is_damaged = false;
    bool is_expanding = false;
};

Arguments read_arguments(TokenReader& reader) {
    Arguments arguments;
    reader.expect("(");
    reader.list_until(")", [&] {
        std::vector<Token>& argument = arguments.emplace_back();
        std::size_t depth = 0;
        while (!reader.at_end()) {
            if (depth == 0 && (reader.peek().is(",") || reader.peek().closes())) break;
            if (reader.peek().opens()) ++depth;
            if (reader.peek().closes()) --depth;
            argument.push_back(reader.take());
        }
        if (argument.empty()) throw reader.unexpected("an argument");
    });
    reader.expect_end();
    return arguments;
}

// NOLINTBEGIN(misc-no-recursion): no deeper than max_expansion_depth
class Expander {
public:
    Expander(const FileReader& read_file, const DecimalWordDirectives& decimal_words,
             Sources& sources, Reporter& reporter)
        : read_file_(read_file),
          decimal_words_(decimal_words),
          sources_(sources),
          reporter_(reporter) {}

    void expand_file(const std::filesystem::path& path, std::string_view bytes) {
        source_bytes_ += bytes.size();
        if (source_bytes_ > max_source_bytes) {
            reporter_.fatal_error(
                {{sources_.add(path, ""), 0, 0, 0},
                 fmt::format("the source is larger than {} MiB, with its includes",
                             max_source_bytes >> 20)});
        }
        std::vector<Statement> statements =
            lex(sources_, sources_.add(path, bytes), decimal_words_, reporter_, source_tokens_);
        files_read_.insert(path.lexically_normal());
        open_files_.push_back(path.lexically_normal());
        for (std::size_t i = 0; i < statements.size(); ++i) {
            if (statements[i].first().is(".macro")) {
                i += define_macro(std::span(statements).subspan(i));
            } else {
                add(std::move(statements[i]));
            }
        }
        open_files_.pop_back();
    }

    std::vector<Statement> take_result() { return std::move(result_); }

private:
    void add(Statement statement) {
        const std::vector<Token>& tokens = statement.tokens;
        const std::size_t after_arrow = find_outside_brackets(tokens, "->") + 1;
        const bool is_clause = after_arrow <= tokens.size();
        try {
            if (after_arrow < tokens.size() && tokens[after_arrow].kind != Token::Kind::label &&
                statement.first().kind != Token::Kind::directive) {
                split_clause(statement, after_arrow);
                return;
            }
            if (statement.first().is(".include")) {
                include(statement);
                return;
            }
            const bool is_pattern = is_clause || (tokens.size() > 1 && tokens[1].is("="));
            if (statement.first().kind == Token::Kind::defined_name && !is_pattern) {
                use_macro(statement);
                return;
            }
            if (statement.first().is(".endmacro")) {
                throw SourceError(statement.first().span, "this `.endmacro` has no `.macro`");
            }
        } catch (const SourceError& mistake) {
            reporter_.error(mistake);
            statement.is_damaged = true;
        }
        result_.push_back(std::move(statement));
    }

    // What follows the `->` becomes a statement of its own, so that it may use a macro.
    void split_clause(const Statement& clause, std::size_t after_arrow) {
        Statement rest = clause.part(after_arrow, clause.tokens.size());
        const Token& first = rest.first();
        if (first.kind == Token::Kind::directive || first.is("end") || first.is("catch") ||
            first.is("else") || first.is("fn") ||
            find_outside_brackets(rest.tokens, "->") != rest.tokens.size()) {
            throw TokenReader(rest).unexpected("a label or one statement after `->`");
        }
        result_.push_back(clause.part(0, after_arrow));
        add(std::move(rest));
    }

    void check_depth(Span span) {
        if (open_files_.size() + macro_depth_ <= max_expansion_depth) return;
        reporter_.fatal_error(
            {span, fmt::format("includes and macros nest more than {} deep", max_expansion_depth)});
    }

    void include(const Statement& statement) {
        TokenReader reader(statement);
        reader.take();
        const Token& name = reader.expect(Token::Kind::text, "a file name in double quotes");
        reader.expect_end();
        const std::filesystem::path path =
            sources_.source(name.span.source).path.parent_path() / token_text(name);
        if (std::ranges::find(open_files_, path.lexically_normal()) != open_files_.end()) {
            throw SourceError(name.span,
                              fmt::format("{} includes itself", backquoted(path.string())));
        }
        if (files_read_.contains(path.lexically_normal())) return;
        check_depth(name.span);
        expand_file(path, contents(path, name.span));
    }

    // Without the file, every use of what it defines would be one more error.
    std::string contents(const std::filesystem::path& path, Span span) {
        try {
            if (!read_file_) throw std::runtime_error("there are no files here");
            return read_file_(path);
        } catch (const std::runtime_error& error) {
            reporter_.fatal_error({span, fmt::format("cannot include {}: {}",
                                                     backquoted(path.string()), error.what())});
        }
    }

    // Gives the number of statements after the first that belong to the definition.
    std::size_t define_macro(std::span<Statement> statements) {
        const auto end =
            std::find_if(statements.begin() + 1, statements.end(), [](const Statement& statement) {
                return statement.first().is(".endmacro") || statement.first().is(".macro");
            });
        if (end == statements.end() || end->first().is(".macro")) {
            reporter_.fatal_error({statements[0].first().span, "this `.macro` has no `.endmacro`"});
        }
        Macro macro;
        macro.body.assign(statements.begin() + 1, end);
        try {
            read_parameters(statements[0], macro);
            TokenReader closing(*end);
            closing.take();
            closing.expect_end();
        } catch (const SourceError& mistake) {
            reporter_.error(mistake);
            macro.is_damaged = true;
        }
        if (statements[0].tokens.size() > 1) {
            const Token& name = statements[0].tokens[1];
            if (!macros_.emplace(name.text, std::move(macro)).second) {
                reporter_.error({name.span, fmt::format("the macro {} is defined twice",
                                                        backquoted(name.text))});
            }
        }
        return static_cast<std::size_t>(end - statements.begin());
    }

    static void read_parameters(const Statement& header, Macro& macro) {
        TokenReader reader(header);
        reader.take();
        if (reader.peek().kind != Token::Kind::name && reader.peek().kind != Token::Kind::word) {
            throw reader.unexpected("the name of the macro");
        }
        reader.take();
        reader.expect("(");
        reader.list_until(")", [&] {
            const Token& parameter =
                reader.peek().kind == Token::Kind::label
                    ? reader.take()
                    : reader.expect(Token::Kind::name, "a parameter: `Name` or `@name`");
            if (!macro.parameters.emplace(parameter.text, macro.parameters.size()).second) {
                throw SourceError(parameter.span, fmt::format("the parameter {} is named twice",
                                                              backquoted(parameter.text)));
            }
        });
        reader.expect_end();
    }

    Macro& find_macro(const Token& name) {
        const auto found = macros_.find(name.text.substr(1));
        if (found != macros_.end()) return found->second;
        std::vector<std::string> known;
        known.reserve(macros_.size());
        for (const auto& [spelling, macro] : macros_) known.emplace_back(spelling);
        throw SourceError(name.span,
                          fmt::format("no macro {} is defined above", backquoted(name.text)),
                          did_you_mean(name.text.substr(1), known, "?"));
    }

    void use_macro(const Statement& statement) {
        TokenReader reader(statement);
        const Token& name = reader.take();
        Macro& macro = find_macro(name);
        if (macro.is_damaged) throw SourceError::consequence();
        const Arguments arguments = read_arguments(reader);
        if (arguments.size() != macro.parameters.size()) {
            throw SourceError(name.span, fmt::format("{} takes {}, not {}", backquoted(name.text),
                                                     count_of(macro.parameters.size(), "argument"),
                                                     arguments.size()));
        }
        if (macro.is_expanding) {
            throw SourceError(name.span,
                              fmt::format("the macro {} uses itself", backquoted(name.text)));
        }
        check_depth(name.span);
        const std::uint32_t expansion = sources_.add_expansion({name.text, name.span});
        macro.is_expanding = true;
        ++macro_depth_;
        for (const Statement& line : macro.body) add(substitute(line, macro, arguments, expansion));
        --macro_depth_;
        macro.is_expanding = false;
    }

    Statement substitute(const Statement& line, const Macro& macro, const Arguments& arguments,
                         std::uint32_t expansion) {
        Statement result{{}, line.is_damaged};
        for (Token token : line.tokens) {
            token.span.expansion = expansion;
            std::span<const Token> replacement(&token, 1);
            if (token.kind == Token::Kind::name || token.kind == Token::Kind::label) {
                const auto found = macro.parameters.find(token.text);
                if (found != macro.parameters.end()) replacement = arguments[found->second];
            }
            macro_tokens_ += replacement.size();
            if (macro_tokens_ > max_macro_tokens) {
                reporter_.fatal_error(
                    {sources_.outermost(token.span),
                     fmt::format("macros expand to more than {} tokens", max_macro_tokens)});
            }
            result.tokens.insert(result.tokens.end(), replacement.begin(), replacement.end());
        }
        return result;
    }

    const FileReader& read_file_;
    const DecimalWordDirectives& decimal_words_;
    Sources& sources_;
    Reporter& reporter_;
    std::vector<Statement> result_;
    std::map<std::string_view, Macro> macros_;
    std::set<std::filesystem::path> files_read_;
    std::vector<std::filesystem::path> open_files_;
    std::size_t macro_depth_ = 0;
    std::size_t source_bytes_ = 0;
    std::size_t source_tokens_ = 0;
    std::size_t macro_tokens_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::vector<Statement> read_statements(std::string_view source, const std::filesystem::path& path,
                                       const FileReader& read_file,
                                       const DecimalWordDirectives& decimal_words, Sources& sources,
                                       Reporter& reporter) {
    Expander expander(read_file, decimal_words, sources, reporter);
    expander.expand_file(path, source);
    return expander.take_result();
}

}  // namespace joist::assembler
