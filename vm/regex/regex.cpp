#include "vm/regex/regex.hpp"

#include <array>
#include <cstring>

#include "vm/regex/pcre2.hpp"

namespace joist {
namespace {

using Header = std::array<std::uint32_t, 3>;

// None of these lets a pattern or a subject go unchecked.
constexpr std::uint32_t allowed_options =
    PCRE2_UTF | PCRE2_ANCHORED | PCRE2_CASELESS | PCRE2_DOLLAR_ENDONLY | PCRE2_DOTALL |
    PCRE2_EXTENDED | PCRE2_FIRSTLINE | PCRE2_MULTILINE | PCRE2_NO_AUTO_CAPTURE | PCRE2_DUPNAMES |
    PCRE2_UNGREEDY | PCRE2_NO_START_OPTIMIZE | PCRE2_UCP | PCRE2_NEVER_UTF;

template <class Value>
Value fact(const pcre2_code* code, std::uint32_t what) {
    Value value{};
    pcre2_pattern_info(code, what, &value);
    return value;
}

}  // namespace

std::optional<RegexSource> RegexSource::decode(std::string_view bytes) {
    Header header{};
    if (bytes.size() < sizeof header) return std::nullopt;
    std::memcpy(header.data(), bytes.data(), sizeof header);
    if ((header[0] & ~allowed_options) != 0 || header[1] > PCRE2_NEWLINE_NUL ||
        header[2] > PCRE2_BSR_ANYCRLF)
        return std::nullopt;
    return RegexSource{std::string(bytes.substr(sizeof header)), header[0], header[1], header[2]};
}

std::string RegexSource::encoded() const {
    const Header header{options, newline, line_break};
    return std::string(reinterpret_cast<const char*>(header.data()), sizeof header) + pattern;
}

std::variant<std::shared_ptr<const Regex>, Regex::Error> Regex::compile(const RegexSource& source) {
    const std::unique_ptr<pcre2_compile_context, decltype(&pcre2_compile_context_free)> context(
        pcre2_compile_context_create(nullptr), pcre2_compile_context_free);
    if (context == nullptr) throw std::bad_alloc();
    pcre2_set_newline(context.get(), source.newline != 0 ? source.newline : PCRE2_NEWLINE_LF);
    pcre2_set_bsr(context.get(), source.line_break != 0 ? source.line_break : PCRE2_BSR_UNICODE);
    int error = 0;
    PCRE2_SIZE offset = 0;
    if (pcre2_code* code =
            pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source.pattern.data()),
                          source.pattern.size(), source.options, &error, &offset, context.get()))
        return std::make_shared<const Regex>(code);
    std::array<PCRE2_UCHAR, 256> text{};
    pcre2_get_error_message(error, text.data(), text.size());
    return Error{reinterpret_cast<const char*>(text.data()), offset};
}

Regex::Regex(pcre2_code* code) : code_(code) {
    groups = fact<std::uint32_t>(code, PCRE2_INFO_CAPTURECOUNT);
    is_unicode = (fact<std::uint32_t>(code, PCRE2_INFO_ALLOPTIONS) & PCRE2_UTF) != 0;
    const auto newline = fact<std::uint32_t>(code, PCRE2_INFO_NEWLINE);
    takes_crlf = newline == PCRE2_NEWLINE_CRLF || newline == PCRE2_NEWLINE_ANY ||
                 newline == PCRE2_NEWLINE_ANYCRLF;
    // Each entry is a group's number in two bytes, and then its name.
    const auto* entry = fact<PCRE2_SPTR>(code, PCRE2_INFO_NAMETABLE);
    for (auto left = fact<std::uint32_t>(code, PCRE2_INFO_NAMECOUNT); left > 0; --left) {
        names.push_back(
            {reinterpret_cast<const char*>(entry + 2), std::size_t{entry[0]} << 8 | entry[1]});
        entry += fact<std::uint32_t>(code, PCRE2_INFO_NAMEENTRYSIZE);
    }
}

Regex::~Regex() { pcre2_code_free(code_); }

std::variant<std::shared_ptr<const Regex>, Regex::Error> RegexCache::find(
    const RegexSource& source) {
    std::string key = source.encoded();
    std::unique_lock lock(mutex_);
    if (const auto found = entries_.find(key); found != entries_.end()) return found->second;
    lock.unlock();
    auto outcome = Regex::compile(source);
    if (outcome.index() != 0) return outcome;
    lock.lock();
    if (entries_.size() == most_entries || source_bytes_ > most_source_bytes) {
        entries_.clear();
        source_bytes_ = 0;
    }
    source_bytes_ += key.size();
    entries_.emplace(std::move(key), std::get<0>(outcome));
    return outcome;
}

}  // namespace joist
