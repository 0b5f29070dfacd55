#include "vm/regex/options.hpp"

#include "vm/regex/pcre2.hpp"
#include "vm/term/list_building.hpp"

namespace joist {
namespace {

struct Flag {
    Term name;
    std::uint32_t value;
};

constexpr auto compile_flags =
    std::to_array<Flag>({{"unicode"_atom, PCRE2_UTF},
                         {"caseless"_atom, PCRE2_CASELESS},
                         {"dollar_endonly"_atom, PCRE2_DOLLAR_ENDONLY},
                         {"dotall"_atom, PCRE2_DOTALL},
                         {"extended"_atom, PCRE2_EXTENDED},
                         {"firstline"_atom, PCRE2_FIRSTLINE},
                         {"multiline"_atom, PCRE2_MULTILINE},
                         {"no_auto_capture"_atom, PCRE2_NO_AUTO_CAPTURE},
                         {"dupnames"_atom, PCRE2_DUPNAMES},
                         {"ungreedy"_atom, PCRE2_UNGREEDY},
                         {"no_start_optimize"_atom, PCRE2_NO_START_OPTIMIZE},
                         {"ucp"_atom, PCRE2_UCP},
                         {"never_utf"_atom, PCRE2_NEVER_UTF},
                         {"export"_atom, 0}});
constexpr auto run_flags = std::to_array<Flag>({{"notbol"_atom, PCRE2_NOTBOL},
                                                {"noteol"_atom, PCRE2_NOTEOL},
                                                {"notempty"_atom, PCRE2_NOTEMPTY},
                                                {"notempty_atstart"_atom, PCRE2_NOTEMPTY_ATSTART},
                                                {"global"_atom, 0},
                                                {"report_errors"_atom, 0}});
constexpr auto newlines = std::to_array<Flag>({{"cr"_atom, PCRE2_NEWLINE_CR},
                                               {"lf"_atom, PCRE2_NEWLINE_LF},
                                               {"crlf"_atom, PCRE2_NEWLINE_CRLF},
                                               {"anycrlf"_atom, PCRE2_NEWLINE_ANYCRLF},
                                               {"any"_atom, PCRE2_NEWLINE_ANY},
                                               {"nul"_atom, PCRE2_NEWLINE_NUL}});

std::optional<std::uint32_t> value_of(std::span<const Flag> flags, Term name) {
    const auto found = std::ranges::find(flags, name, &Flag::name);
    return found != flags.end() ? std::optional(found->value) : std::nullopt;
}

}  // namespace

bool RegexOptions::read(Term list) {
    return each_of(list, [this](Term option) {
        return option.is_tuple() ? read_tuple(option) : read_flag(option);
    });
}

bool RegexOptions::read_flag(Term name) {
    if (const std::optional<std::uint32_t> flag = value_of(compile_flags, name)) {
        source.options |= *flag;
        has_compile_options = true;
    } else if (const std::optional<std::uint32_t> run_flag = value_of(run_flags, name)) {
        match_flags |= *run_flag;
        is_global |= name == "global"_atom;
        reports_errors |= name == "report_errors"_atom;
        has_run_options = true;
    } else if (name == "anchored"_atom) {
        source.options |= PCRE2_ANCHORED;
        match_flags |= PCRE2_ANCHORED;
    } else if (name == "bsr_anycrlf"_atom || name == "bsr_unicode"_atom) {
        source.line_break = name == "bsr_anycrlf"_atom ? PCRE2_BSR_ANYCRLF : PCRE2_BSR_UNICODE;
    } else {
        return false;
    }
    return true;
}

bool RegexOptions::read_tuple(Term option) {
    if (option.arity() < 2) return false;
    const Term name = option[0];
    const Term value = option[1];
    if (name == "newline"_atom && option.arity() == 2)
        return (source.newline = value_of(newlines, value).value_or(0)) != 0;
    has_run_options = true;
    if (name == "capture"_atom && option.arity() <= 3) {
        captured = value;
        capture_type = option.arity() == 3 ? option[2] : "index"_atom;
        return capture_type == "index"_atom || capture_type == "list"_atom ||
               capture_type == "binary"_atom;
    }
    if (option.arity() != 2 || !value.is_size() || value.size_value() > INT32_MAX) return false;
    if (name == "offset"_atom) offset = value.size_value();
    if (name == "match_limit"_atom) match_limit = value.size_value();
    if (name == "match_limit_recursion"_atom) depth_limit = value.size_value();
    return name == "offset"_atom || name == "match_limit"_atom ||
           name == "match_limit_recursion"_atom;
}

}  // namespace joist
