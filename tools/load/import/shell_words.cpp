#include "tools/load/import/shell_words.hpp"

#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <stdexcept>
#include <utility>

namespace joist::load {
namespace {

class ShellSplitter {
public:
    ShellSplitter(std::string_view text,
                  const std::function<std::string(const std::string&)>& expand)
        : rest_(text), expand_(expand) {}

    std::vector<ShellCommand> split() {
        while (!rest_.empty()) {
            if (accept("\\\n")) continue;
            if (accept("&&") || accept(";") || accept("\n")) {
                end_command();
            } else if (accept(" ") || accept("\t")) {
                end_word();
            } else if (!word_ && accept("#")) {
                rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
            } else if (accept("|")) {
                end_word();
                is_past_command_ = true;
            } else if (accept(">>") || accept(">&") || accept("&>") || accept(">")) {
                if (word_ == "1" || word_ == "2") word_.reset();
                end_word();
                is_redirection_ = true;
            } else {
                read_part_of_word();
            }
        }
        end_command();
        return std::move(commands_);
    }

private:
    [[noreturn]] void fail(std::string_view why) const {
        throw std::runtime_error(fmt::format("line {}: {}", line_, why));
    }

    bool accept(std::string_view start) {
        if (!rest_.starts_with(start)) return false;
        line_ += static_cast<std::size_t>(std::ranges::count(start, '\n'));
        rest_.remove_prefix(start.size());
        return true;
    }

    char take() {
        if (rest_.empty()) fail("the command ends inside a quote or an escape");
        const char c = rest_.front();
        accept({&c, 1});
        return c;
    }

    void end_word() {
        if (word_ && !std::exchange(is_redirection_, false) && !is_past_command_)
            command_.words.push_back(std::move(*word_));
        word_.reset();
    }

    void end_command() {
        end_word();
        if (!command_.words.empty()) commands_.push_back(std::move(command_));
        command_ = {line_};
        is_past_command_ = is_redirection_ = false;
    }

    void read_part_of_word() {
        std::string& word = word_ ? *word_ : word_.emplace();
        if (rest_.starts_with("^\"") || rest_.starts_with("^\n"))
            fail("this was copied for Windows' cmd; copy it for bash instead");
        if (accept("'")) {
            while (!accept("'")) word += take();
        } else if (accept("$'")) {
            while (!accept("'")) accept("\\") ? read_c_escape(word) : void(word += take());
        } else if (accept("\"")) {
            while (!accept("\"")) read_in_double_quotes(word);
        } else if (accept("\\")) {
            word += take();
        } else if (!is_past_command_ && (rest_.front() == '&' || rest_.front() == '<')) {
            fail(fmt::format("a shell would act on this `{}`; put the word in quotes",
                             rest_.front()));
        } else {
            read_expanded(word);
        }
    }

    void read_in_double_quotes(std::string& word) {
        if (accept("\\\n")) return;
        const bool is_escape = rest_.size() > 1 && rest_[0] == '\\' &&
                               std::string_view("$`\"\\").find(rest_[1]) != std::string_view::npos;
        if (!is_escape) return read_expanded(word);
        take();
        word += take();
    }

    void read_expanded(std::string& word) {
        if (rest_.starts_with('`') || rest_.starts_with("$("))
            fail(
                "a command within the command is not run; write a variable such as $TOKEN instead");
        const char c = take();
        const bool has_brace = c == '$' && accept("{");
        const auto is_of_name = [](unsigned char n) { return std::isalnum(n) != 0 || n == '_'; };
        const std::string name(
            rest_.begin(), c == '$' ? std::ranges::find_if_not(rest_, is_of_name) : rest_.begin());
        accept(name);
        if (has_brace && (name.empty() || !accept("}"))) fail("only ${NAME} can be imported");
        word += name.empty() ? std::string(1, c) : expand_(name);
    }

    std::optional<std::uint32_t> read_number(std::size_t most_digits, int base) {
        const std::string_view digits = rest_.substr(0, most_digits);
        std::uint32_t number = 0;
        const auto [end, error] =
            std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
        if (error != std::errc()) return std::nullopt;
        rest_.remove_prefix(static_cast<std::size_t>(end - digits.data()));
        return number;
    }

    void read_c_escape(std::string& word) {
        if (const auto octal = read_number(3, 8)) return void(word += static_cast<char>(*octal));
        constexpr std::string_view letters = "abefnrtv\\'\"?";
        constexpr std::string_view meanings = "\a\b\x1b\f\n\r\t\v\\'\"?";
        const char kind = take();
        const std::size_t digits = kind == 'x' ? 2 : kind == 'u' ? 4 : kind == 'U' ? 8 : 0;
        const std::optional<std::uint32_t> code = read_number(digits, 16);
        if (!code) {
            const std::size_t known = letters.find(kind);
            word += known != std::string_view::npos ? std::string{meanings[known]}
                                                    : std::string{'\\', kind};
        } else if (kind == 'x') {
            word += static_cast<char>(*code);
        } else {
            try {
                utf8::append(*code, std::back_inserter(word));
            } catch (const utf8::exception&) {
                fail("an escape stands for no character");
            }
        }
    }

    std::string_view rest_;
    const std::function<std::string(const std::string&)>& expand_;
    std::size_t line_ = 1;
    std::optional<std::string> word_;
    ShellCommand command_;
    bool is_past_command_ = false;
    bool is_redirection_ = false;  // the next word says where output goes, and is no argument
    std::vector<ShellCommand> commands_;
};

}  // namespace

std::vector<ShellCommand> split_shell_commands(
    std::string_view text, const std::function<std::string(const std::string&)>& expand) {
    // A line ends the same way however the file was saved.
    std::string plain;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (!text.substr(i).starts_with("\r\n")) plain += text[i];
    }
    return ShellSplitter(plain, expand).split();
}

}  // namespace joist::load
