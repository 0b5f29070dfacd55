// Spells untrusted text and names as assembly, so that they stay data. For one thread.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace joist::load {

// Text that is put together as the script runs.
struct TextPiece {
    std::string text;
    bool is_register = false;
};

using Interpolation = std::vector<TextPiece>;

// A binary with exactly those bytes.
std::string quote_for_script(std::string_view bytes);
// A term for the pieces as one binary. If some bytes are not UTF-8, it is a list of binaries.
std::string quote_for_script(const Interpolation& pieces);

// Joins terms between brackets, with a line for each if they would not fit on one.
std::string bracketed(std::string_view open, const std::vector<std::string>& terms,
                      std::string_view close);

// Lower-case letters, digits and underscores, from the words of the hint. It starts with a letter.
std::string plain_name(std::string_view hint);

// Gives out plain names, each only once. No two of them have the same register_for().
class UniqueNames {
public:
    std::string take(std::string_view hint);

private:
    std::set<std::string> registers_;
    std::map<std::string, std::size_t> last_numbers_;  // by the name that they were added to
};

// `csrf_token` gives `CsrfToken`.
std::string register_for(std::string_view name);

}  // namespace joist::load
