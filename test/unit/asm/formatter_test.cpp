// The formatter settles spacing, does so at once, and never changes what a program assembles to.
#include "asm/formatter.hpp"

#include <random>

#include "asm/syntax/lexer.hpp"
#include "loader/jbc.hpp"
#include "test/support/catch.hpp"
#include "tools/load/extension.hpp"
#include "tools/runtime/image_reader.hpp"
#include "tools/text/files.hpp"

namespace joist::assembler {
namespace {

namespace fs = std::filesystem;

const Environment& full_environment() {
    static const ImageReader reader({load::extension()});
    static const Environment environment =
        reader.assembler_environment([](Term, Term, std::uint32_t) { return true; });
    return environment;
}

std::optional<std::string> formatted(std::string_view source) {
    return format(source, "m.jasm", full_environment().extensions).text;
}

template <class Visit>
void for_each_statement(std::string_view source, Visit visit) {
    Sources sources;
    Reporter reporter(sources);
    std::size_t count = 0;
    const std::uint32_t index = sources.add("m.jasm", source);
    const DecimalWordDirectives words = decimal_word_directives_of(full_environment().extensions);
    for (const Statement& statement : lex(sources, index, words, reporter, count)) visit(statement);
}

std::vector<std::string> tokens_in(std::string_view source) {
    std::vector<std::string> tokens;
    for_each_statement(source, [&](const Statement& statement) {
        for (const Token& token : statement.tokens) tokens.emplace_back(token.text);
        tokens.emplace_back("\n");
    });
    return tokens;
}

// The same program on the same lines, with other space before its tokens. Directives are left
// alone, since a load test keeps the columns of its own.
std::string untidied(const std::string& source, std::mt19937& random) {
    constexpr std::array<std::string_view, 4> spaces{"", " ", "   ", "\t"};
    std::string text;
    std::size_t copied = 0;
    for_each_statement(source, [&](const Statement& statement) {
        if (statement.first().kind == Token::Kind::directive) return;
        bool is_in_format = false;
        bool follows_bracket = false;
        for (const Token& token : statement.tokens) {
            const std::string gap = source.substr(copied, token.span.offset - copied);
            const bool is_needless = follows_bracket && gap.find('\n') == std::string::npos;
            if (is_in_format || !is_needless) text += gap;
            if (!is_in_format) text += spaces[random() % spaces.size()];
            text += token.text;
            copied = token.span.offset + token.span.size;
            if (token.kind == Token::Kind::format_open) is_in_format = true;
            if (token.kind == Token::Kind::format_close) is_in_format = false;
            follows_bracket = token.is(",") || token.is("}") || token.is("]") || token.is(")");
        }
    });
    return text + source.substr(copied);
}

// Nothing for a file that is only there to be included.
std::optional<std::string> bytecode_of(std::string_view source, const fs::path& path) {
    AtomTable atoms;
    const Assembled assembled = assemble(source, path, atoms, full_environment());
    if (!assembled.image) return std::nullopt;
    return jbc::write(assembled.image->image());
}

TEST_CASE("the standard spacing") {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"{ ok,A }=call  m : f ( B,[ 1,- 2|C ] )else @l",
         "{ok, A} = call m:f(B, [1, -2 | C]) else @l"},
        {"A=M #{ k=>1 ,j:=B>=2 }", "A = M#{k => 1, j := B >= 2}"},
        {"A=<< B : 8 / little - unit : 2 , \"a  b\" >>", "A = <<B:8/little-unit:2, \"a  b\">>"},
        {"error : { ^ A,# {} }when not is_atom (A)->ret  1",
         "error:{^A, #{}} when not is_atom(A) -> ret 1"},
        {"@l :A=tuple()% note", "@l: A = tuple () % note"},
        {"A=self ( )", "A = self()"},
        {"ret  f\"{ A }  {B}\"   % kept", "ret f\"{ A }  {B}\"   % kept"},
        {"ret [$ ,$,]", "ret [$ , $,]"},
        {".export  f / 1,g/2", ".export f/1, g/2"},
        {".threshold   p99.9<5ms", ".threshold p99.9<5ms"},
        {".threshold error_rate < 1%", ".threshold error_rate < 1%"},
    };
    for (const auto& [untidy, tidy] : cases) CHECK(formatted(untidy) == tidy + '\n');
}

TEST_CASE("blocks and the statements of clauses are indented") {
    const std::string tidy = R"(#!/usr/bin/env joist
fn f(A)
    while A
        if A
            for B in A
                if B goto @l
            end
            % Of the first branch.
        else if B
            receive
                while -> @l
                {1} ->
                    ret 1
                else -> if A
                    ret 2
                end
            end
        else
@l:
        end
    end
end
)";
    std::string flat;
    for (const char c : tidy) {
        if (c != ' ' || !flat.ends_with('\n')) flat += c;
    }
    flat.insert(flat.find('%'), " ");
    CHECK(formatted(flat) == tidy);
}

TEST_CASE("a long text moves as a whole, and keeps its own spaces and empty lines") {
    CHECK(formatted("fn f(A)\r\nret f\"\"\"\r\n\t a  {A} \r\n\r\n\r\n\t% b\r\n\t\"\"\"\r\nend") ==
          "fn f(A)\n    ret f\"\"\"\n         a  {A} \n\n\n        % b\n        \"\"\"\nend\n");
}

TEST_CASE(
    "formatting the repository's programs, however they are spaced, changes no byte of code") {
    std::vector<fs::path> files;
    for (const char* folder : {"samples", "test", "tools"}) {
        for (const auto& entry :
             fs::recursive_directory_iterator(fs::path(JOIST_SOURCE_DIR) / folder)) {
            if (entry.path().extension() == ".jasm") files.push_back(entry.path());
        }
    }
    std::ranges::sort(files);
    std::mt19937 random(1);
    std::size_t programs = 0;
    for (const fs::path& file : files) {
        INFO(file);
        // untidied() needs the plain line endings that formatting gives.
        const std::string source = formatted(read_file(file)).value();
        const std::string tidy = formatted(untidied(source, random)).value();
        CHECK((formatted(tidy) == tidy));
        const std::optional<std::string> code = bytecode_of(read_file(file), file);
        CHECK((bytecode_of(tidy, file) == code));
        programs += code ? 1 : 0;
    }
    CHECK(programs > 100);
}

TEST_CASE("tokens in any order stay the same tokens") {
    constexpr auto words = std::to_array<std::string_view>(
        {"=",   "=<",  "<",     ">",       ":",       ":=",      "/",  "-",    "+",
         "!",   "#",   "^",     "|",       ",",       "->",      "==", "=>",   "1",
         "1e",  "$a",  "f",     "c",       "A",       "?B",      "@l", "\"\"", "f\"{A}\"",
         "( )", "{ }", "<< >>", "<< = >>", "<< - >>", "<< < >>", "if", "end",  "\n"});
    std::mt19937 random(2);
    for (int round = 0; round < 2000; ++round) {
        std::string source;
        for (int i = 0; i < 8; ++i) source.append(" ").append(words[random() % words.size()]);
        INFO(source);
        const std::string tidy = formatted(source).value();
        REQUIRE(tokens_in(tidy) == tokens_in(source));
        REQUIRE(formatted(tidy) == tidy);
    }
}

}  // namespace
}  // namespace joist::assembler
