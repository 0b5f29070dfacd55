#include "tools/reference/language_words.hpp"

#include <algorithm>
#include <array>

#include "asm/lower/directives.hpp"
#include "asm/lower/instruction_form.hpp"
#include "asm/source/characters.hpp"
#include "vm/term/type_test.hpp"

namespace joist {

// docs/assembly.md, docs/library.md and the pages on load tests. joist_embed_file() defines this.
std::string_view language_pages();

namespace {

using WordKind = LanguageWord::Kind;

struct Keyword {
    std::string_view spelling;
    WordKind kind;
    // How the rows of tables, or the paragraphs, that explain it begin.
    std::array<std::string_view, 2> passages;
};

constexpr auto keywords = std::to_array<Keyword>({
    {"fn", WordKind::statement, {"| `fn name(A"}},
    {"end", WordKind::statement, {"`end` closes the innermost block"}},
    {"call", WordKind::statement, {"| `D = call f(A)`"}},
    {"tail", WordKind::statement, {"| `tail f(A)`"}},
    {"ret", WordKind::statement, {"| `ret A`"}},
    {"spawn", WordKind::statement, {"| `D = spawn f(A)`"}},
    {"spawn_link", WordKind::statement, {"| `D = spawn f(A)`"}},
    {"send", WordKind::statement, {"| `send To"}},
    {"raise", WordKind::statement, {"| `raise error"}},
    {"goto", WordKind::statement, {"| `goto @label`"}},
    {"if", WordKind::statement, {"| `if TEST"}},
    {"else", WordKind::statement, {"| `PATTERN = ... else", "| `if TEST, TEST` "}},
    {"match", WordKind::statement, {"| `match TERM"}},
    {"while", WordKind::statement, {"| `while TEST"}},
    {"for", WordKind::statement, {"| `for PATTERN", "`for` treats its list"}},
    {"receive", WordKind::statement, {"| `receive`"}},
    {"after", WordKind::statement, {"| `receive`"}},
    {"switch", WordKind::statement, {"| `switch TERM`"}},
    {"try", WordKind::statement, {"| `try`"}},
    {"catch", WordKind::statement, {"| `try`"}},
    {"param", WordKind::statement, {"| `.param "}},
    {"in", WordKind::connective, {"| `for PATTERN"}},
    {"when", WordKind::connective, {"Three statements end in a list of clauses"}},
    {"with", WordKind::connective, {"| `D = fun f/3 with"}},
    {"fun", WordKind::term, {"| `fun f/1`", "| `D = fun f/3 with"}},
    {"not", WordKind::term, {"A register or a constant may stand for a test"}},
    {"self", WordKind::term, {"| `self()`"}},
});

constexpr std::string_view passage_on_type_tests = "A test is `A < B`";

// A row of a table, or a paragraph.
struct Passage {
    std::string_view text;
    std::string_view table_head;  // empty for a paragraph
};

std::vector<Passage> passages_of(std::string_view pages) {
    std::vector<Passage> passages;
    const auto take_until = [](std::string_view& text, std::string_view end) {
        const std::string_view taken = text.substr(0, text.find(end));
        text.remove_prefix(std::min(taken.size() + end.size(), text.size()));
        return taken;
    };
    while (!pages.empty()) {
        std::string_view block = take_until(pages, "\n\n");
        if (!block.starts_with('|')) {
            passages.push_back({block, {}});
            continue;
        }
        const std::string_view head = take_until(block, "\n");
        while (!block.empty()) passages.push_back({take_until(block, "\n"), head});
    }
    return passages;
}

// Of a line such as `| one | two \| three |`.
std::vector<std::string> cells_of(std::string_view row) {
    std::vector<std::string> cells(1);
    for (std::size_t i = 2; i + 2 < row.size(); ++i) {
        if (row.substr(i, 3) == " | ") {
            cells.emplace_back();
            i += 2;
        } else if (row.substr(i, 2) != "\\|") {
            cells.back() += row[i];
        }
    }
    return cells;
}

// The first cell of a row is a form. If more than one follows, each gets the title of its column.
Explanation explanation_from(const Passage& passage) {
    if (passage.table_head.empty()) return {{}, without_links(passage.text)};
    const std::vector<std::string> titles = cells_of(passage.table_head);
    std::vector<std::string> cells = cells_of(passage.text);
    std::erase(cells[0], '`');
    std::string prose;
    for (std::size_t i = 1; i < std::min(cells.size(), titles.size()); ++i) {
        std::string sentence = (cells.size() > 2 ? titles[i] + ": " : "") + cells[i] + '.';
        if (assembler::is_lower(sentence[0])) sentence[0] += 'A' - 'a';
        prose += (i == 1 ? "" : "\n\n") + sentence;
    }
    return {cells[0], without_links(prose)};
}

std::vector<Explanation> explanations_starting(std::span<const Passage> passages,
                                               std::span<const std::string_view> starts) {
    std::vector<Explanation> found;
    for (const Passage& passage : passages) {
        for (const std::string_view start : starts) {
            if (!start.empty() && passage.text.starts_with(start))
                found.push_back(explanation_from(passage));
        }
    }
    return found;
}

// The rows whose form has the directive. One that only lists several is the last resort.
std::vector<Explanation> explanations_of_directive(std::span<const Passage> passages,
                                                   std::string_view directive) {
    constexpr std::ptrdiff_t quotes_of_two_forms = 4;
    const std::string quoted = '`' + std::string(directive);
    std::vector<Explanation> own;
    std::vector<Explanation> lists;
    for (const Passage& passage : passages) {
        if (!passage.text.starts_with("| `.")) continue;
        const std::string form = cells_of(passage.text)[0];
        const std::size_t at = form.find(quoted);
        if (at == std::string::npos || assembler::is_name_character(form[at + quoted.size()]))
            continue;
        (std::ranges::count(form, '`') > quotes_of_two_forms ? lists : own)
            .push_back(explanation_from(passage));
    }
    return own.empty() ? lists : own;
}

}  // namespace

std::vector<LanguageWord> language_words(std::span<const assembler::LanguageExtension> extensions) {
    const std::vector<Passage> passages = passages_of(language_pages());
    std::vector<LanguageWord> words;
    for (const Keyword& keyword : keywords) {
        words.push_back(
            {keyword.spelling, keyword.kind, explanations_starting(passages, keyword.passages)});
    }
    const std::vector<Explanation> on_tests =
        explanations_starting(passages, {&passage_on_type_tests, 1});
    for (const std::string_view test : type_test_names)
        words.push_back({test, WordKind::type_test, on_tests});
    for (const isa::InstructionInfo& info : isa::instructions) {
        if (std::ranges::count(keywords, info.name, &Keyword::spelling) != 0) continue;
        const Explanation meaning{assembler::instruction_form(info), without_links(info.meaning)};
        words.push_back({info.name, WordKind::instruction, {meaning}});
    }
    for (const std::string_view name : assembler::directive_names(extensions))
        words.push_back({name, WordKind::directive, explanations_of_directive(passages, name)});
    return words;
}

std::vector<std::string> library_modules() {
    std::vector<std::string> modules;
    for (const Passage& passage : passages_of(language_pages())) {
        if (passage.table_head != "| for | modules |") continue;
        bool is_in_code = false;
        for (const char c : passage.text) {
            if (c == '`') is_in_code = !is_in_code;
            if (c == '`' && is_in_code) modules.emplace_back();
            if (c != '`' && is_in_code) modules.back() += c;
        }
    }
    return modules;
}

std::string without_links(std::string_view markdown) {
    std::string plain;
    bool is_in_code = false;
    std::size_t opening = std::string::npos;  // of the latest `[`, in `plain`
    for (std::size_t i = 0; i < markdown.size(); ++i) {
        const char c = markdown[i];
        if (c == '`') is_in_code = !is_in_code;
        if (!is_in_code && c == '[') opening = plain.size();
        if (is_in_code || opening == std::string::npos || markdown.substr(i, 2) != "](") {
            plain += c;
            continue;
        }
        plain.erase(opening, 1);
        opening = std::string::npos;
        i = std::min(markdown.find(')', i), markdown.size());
    }
    return plain;
}

}  // namespace joist
