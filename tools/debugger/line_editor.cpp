#include "tools/debugger/line_editor.hpp"

#include <histedit.h>

#include <algorithm>
#include <clocale>
#include <string_view>

#include "ports/system/shared_library.hpp"
#include "tools/debugger/interrupts.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist::debugger {
namespace {

struct Libedit {
    decltype(&el_init) init = nullptr;
    decltype(&el_end) end = nullptr;
    decltype(&el_set) set = nullptr;
    decltype(&el_wset) set_wide = nullptr;
    decltype(&el_gets) gets = nullptr;
    decltype(&el_source) source = nullptr;
    decltype(&el_line) line = nullptr;
    decltype(&el_insertstr) insert = nullptr;
    decltype(&history_init) init_history = nullptr;
    decltype(&history_end) end_history = nullptr;
    decltype(&history) use_history = nullptr;
};

constinit SharedLibrary libedit_library;
constinit Libedit libedit;

void find_libedit_functions(SharedLibrary::Symbols& symbols) {
    symbols.find(libedit.init, "el_init");
    symbols.find(libedit.end, "el_end");
    symbols.find(libedit.set, "el_set");
    symbols.find(libedit.set_wide, "el_wset");
    symbols.find(libedit.gets, "el_gets");
    symbols.find(libedit.source, "el_source");
    symbols.find(libedit.line, "el_line");
    symbols.find(libedit.insert, "el_insertstr");
    symbols.find(libedit.init_history, "history_init");
    symbols.find(libedit.end_history, "history_end");
    symbols.find(libedit.use_history, "history");
}

// Debian has the first name, and most other systems the second.
bool open_libedit() {
    for (const char* file : {"libedit.so.2", "libedit.so.0"})
        libedit_library.open(file, find_libedit_functions);
    return libedit_library.is_open();
}

// libedit decodes keys by the locale. Only this thread is given the user's, and only while libedit
// runs, so that nothing which the program does depends on it.
class UsersLocale {
public:
    UsersLocale()
        : own_(newlocale(LC_CTYPE_MASK, "", nullptr)),
          before_(own_ != nullptr ? uselocale(own_) : nullptr) {}
    UsersLocale(const UsersLocale&) = delete;
    UsersLocale& operator=(const UsersLocale&) = delete;
    ~UsersLocale() {
        if (own_ == nullptr) return;
        uselocale(before_);
        freelocale(own_);
    }

private:
    locale_t own_;
    locale_t before_;
};

class LibeditEditor;
// libedit's callbacks are given no pointer of ours. There is one terminal, and so one editor.
LibeditEditor* only_editor = nullptr;

class LibeditEditor final : public LineEditor {
public:
    LibeditEditor(EditLine* state, std::string prompt, std::vector<std::string> words)
        : state_(state),
          history_(libedit.init_history()),
          prompt_(std::move(prompt)),
          words_(std::move(words)) {
        constexpr int lines_remembered = 1000;
        only_editor = this;
        HistEvent ignored{};
        libedit.use_history(history_, &ignored, H_SETSIZE, lines_remembered);
        libedit.use_history(history_, &ignored, H_SETUNIQUE, 1);
        libedit.set(state_, EL_HIST, libedit.use_history, history_);
        libedit.set(state_, EL_PROMPT, give_prompt);
        libedit.set(state_, EL_EDITOR, "emacs");
        libedit.set(state_, EL_SIGNAL, 1);
        libedit.set_wide(state_, EL_ADDFN, L"complete", L"Completes a command", complete);
        libedit.set(state_, EL_BIND, "^I", "complete", nullptr);
        libedit.set(state_, EL_BIND, "^R", "em-inc-search-prev", nullptr);
        libedit.set(state_, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
        libedit.source(state_, nullptr);
    }
    LibeditEditor(const LibeditEditor&) = delete;
    LibeditEditor& operator=(const LibeditEditor&) = delete;
    ~LibeditEditor() override {
        libedit.end(state_);
        libedit.end_history(history_);
        only_editor = nullptr;
    }

    std::optional<std::string> read() override {
        const UsersLocale locale;
        const char* typed = nullptr;
        do {
            interrupts::clear();
            int length = 0;
            typed = libedit.gets(state_, &length);
            if (typed == nullptr) write_output("\n");
        } while (typed == nullptr && interrupts::is_pending());
        if (typed == nullptr) return std::nullopt;
        std::string line = typed;
        if (line.ends_with('\n')) line.pop_back();
        HistEvent ignored{};
        if (!line.empty()) libedit.use_history(history_, &ignored, H_ENTER, line.c_str());
        return line;
    }

private:
    static char* give_prompt(EditLine* /*state*/) { return only_editor->prompt_.data(); }

    // Adds what all the words that start as the line does have in common.
    static unsigned char complete(EditLine* state, int /*key*/) {
        const LineInfo& line = *libedit.line(state);
        const std::string_view typed(line.buffer, line.cursor);
        std::optional<std::string> common;
        for (const std::string& word : only_editor->words_) {
            if (!word.starts_with(typed)) continue;
            const std::string whole = word + ' ';
            if (!common) common = whole;
            common->erase(std::ranges::mismatch(*common, whole).in1, common->end());
        }
        if (!common || common->size() == typed.size()) return CC_REFRESH_BEEP;
        libedit.insert(state, common->substr(typed.size()).c_str());
        return CC_REFRESH;
    }

    EditLine* state_;
    History* history_;
    std::string prompt_;
    const std::vector<std::string> words_;
};

}  // namespace

std::unique_ptr<LineEditor> open_line_editor(std::FILE* input, std::string prompt,
                                             std::vector<std::string> words) {
    if (!open_libedit()) return nullptr;
    const UsersLocale locale;
    EditLine* state = libedit.init("joist", input, stdout, stderr);
    if (state == nullptr) return nullptr;
    return std::make_unique<LibeditEditor>(state, std::move(prompt), std::move(words));
}

}  // namespace joist::debugger
