#include "tools/debugger/line_editor.hpp"

#include <dlfcn.h>
#include <histedit.h>

#include <algorithm>
#include <clocale>
#include <string_view>

#include "tools/debugger/interrupts.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist::debugger {
namespace {

struct Libedit {
    // Says whether it has all the functions. The library stays open.
    bool load() {
        // Debian has the first name, and most other systems the second.
        void* library = dlopen("libedit.so.2", RTLD_LAZY | RTLD_LOCAL);
        if (library == nullptr) library = dlopen("libedit.so.0", RTLD_LAZY | RTLD_LOCAL);
        const auto find = [library]<class Pointer>(Pointer& function, const char* name) {
            function = reinterpret_cast<Pointer>(dlsym(library, name));
            return function != nullptr;
        };
        return library != nullptr && find(init, "el_init") && find(end, "el_end") &&
               find(set, "el_set") && find(set_wide, "el_wset") && find(gets, "el_gets") &&
               find(source, "el_source") && find(line, "el_line") && find(insert, "el_insertstr") &&
               find(init_history, "history_init") && find(end_history, "history_end") &&
               find(use_history, "history");
    }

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
    LibeditEditor(const Libedit& libedit, EditLine* state, std::string prompt,
                  std::vector<std::string> words)
        : libedit_(libedit),
          state_(state),
          history_(libedit.init_history()),
          prompt_(std::move(prompt)),
          words_(std::move(words)) {
        constexpr int lines_remembered = 1000;
        only_editor = this;
        HistEvent ignored{};
        libedit_.use_history(history_, &ignored, H_SETSIZE, lines_remembered);
        libedit_.use_history(history_, &ignored, H_SETUNIQUE, 1);
        libedit_.set(state_, EL_HIST, libedit_.use_history, history_);
        libedit_.set(state_, EL_PROMPT, give_prompt);
        libedit_.set(state_, EL_EDITOR, "emacs");
        libedit_.set(state_, EL_SIGNAL, 1);
        libedit_.set_wide(state_, EL_ADDFN, L"complete", L"Completes a command", complete);
        libedit_.set(state_, EL_BIND, "^I", "complete", nullptr);
        libedit_.set(state_, EL_BIND, "^R", "em-inc-search-prev", nullptr);
        libedit_.set(state_, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
        libedit_.source(state_, nullptr);
    }
    LibeditEditor(const LibeditEditor&) = delete;
    LibeditEditor& operator=(const LibeditEditor&) = delete;
    ~LibeditEditor() override {
        libedit_.end(state_);
        libedit_.end_history(history_);
        only_editor = nullptr;
    }

    std::optional<std::string> read() override {
        const UsersLocale locale;
        const char* typed = nullptr;
        do {
            interrupts::clear();
            int length = 0;
            typed = libedit_.gets(state_, &length);
            if (typed == nullptr) write_output("\n");
        } while (typed == nullptr && interrupts::is_pending());
        if (typed == nullptr) return std::nullopt;
        std::string line = typed;
        if (line.ends_with('\n')) line.pop_back();
        HistEvent ignored{};
        if (!line.empty()) libedit_.use_history(history_, &ignored, H_ENTER, line.c_str());
        return line;
    }

private:
    static char* give_prompt(EditLine* /*state*/) { return only_editor->prompt_.data(); }

    // Adds what all the words that start as the line does have in common.
    static unsigned char complete(EditLine* state, int /*key*/) {
        const Libedit& libedit = only_editor->libedit_;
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

    const Libedit libedit_;
    EditLine* state_;
    History* history_;
    std::string prompt_;
    const std::vector<std::string> words_;
};

}  // namespace

std::unique_ptr<LineEditor> open_line_editor(std::FILE* input, std::string prompt,
                                             std::vector<std::string> words) {
    Libedit libedit;
    if (!libedit.load()) return nullptr;
    const UsersLocale locale;
    EditLine* state = libedit.init("joist", input, stdout, stderr);
    if (state == nullptr) return nullptr;
    return std::make_unique<LibeditEditor>(libedit, state, std::move(prompt), std::move(words));
}

}  // namespace joist::debugger
