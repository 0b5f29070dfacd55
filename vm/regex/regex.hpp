// Regular expressions, on PCRE2. Any thread may use these.
//
// A program holds a compiled expression as its source and its options, never as PCRE2's code, which
// would be trusted. The code is found again in a cache.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

struct pcre2_real_code_8;

namespace joist {

struct RegexSource {
    // Empty unless the bytes are what encoded() gave.
    static std::optional<RegexSource> decode(std::string_view bytes);
    std::string encoded() const;

    std::string pattern;
    std::uint32_t options = 0;     // PCRE2's, as the next two are
    std::uint32_t newline = 0;     // zero for a line feed
    std::uint32_t line_break = 0;  // what \R matches; zero for any of Unicode's
};

class Regex {
public:
    struct Error {
        std::string text;
        std::size_t offset;
    };
    struct Name {
        std::string text;
        std::size_t group;
    };

    static std::variant<std::shared_ptr<const Regex>, Error> compile(const RegexSource& source);

    explicit Regex(pcre2_real_code_8* code);
    Regex(const Regex&) = delete;
    Regex& operator=(const Regex&) = delete;
    ~Regex();

    const pcre2_real_code_8* code() const { return code_; }

    std::uint32_t groups = 0;
    bool is_unicode = false;
    bool takes_crlf = false;  // as one line end
    std::vector<Name> names;  // sorted; one may be there for several groups

private:
    pcre2_real_code_8* code_;
};

class RegexCache {
public:
    std::variant<std::shared_ptr<const Regex>, Regex::Error> find(const RegexSource& source);

private:
    // The cache is emptied when it passes either limit.
    static constexpr std::size_t most_entries = 2000;
    static constexpr std::size_t most_source_bytes = std::size_t{4} << 20;

    std::mutex mutex_;
    std::unordered_map<std::string, std::shared_ptr<const Regex>> entries_;
    std::size_t source_bytes_ = 0;
};

}  // namespace joist
