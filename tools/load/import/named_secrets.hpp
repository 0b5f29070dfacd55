// Finds the secrets in text of no known form, by what stands before them: `<password>`, `password=`
// or `"password": "`. Any thread may use this.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace joist::load {

struct NamedSecret {
    std::string name;
    std::size_t start;  // of its value
    std::size_t end;
};

enum class TextKind : std::uint8_t {
    document,  // a body or a field of a form, where `password: word` gives a password
    value,     // may be prose or GraphQL, so after a colon only what is in quotes counts
};

// They are in the order of the text, and do not overlap.
std::vector<NamedSecret> find_named_secrets(std::string_view text, TextKind kind);

}  // namespace joist::load
