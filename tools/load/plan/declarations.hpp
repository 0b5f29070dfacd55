// What a script declares, in one form for every language. Assembly has directives, which leave an
// attribute in the module. Erlang and Elixir have the function load_test/0, which returns a
// constant. For one thread.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "loader/image.hpp"

namespace joist::load {

struct Declaration {
    std::string kind;  // the name of its directive, without the dot
    // The name of a parameter, a feeder, an asset or a function. For other kinds, all their text.
    std::string name;
    std::string place{};
    std::string file{};
    std::optional<Term> usual{};  // a parameter's default, which is a constant of the module
    std::vector<std::pair<std::string, std::string>> settings{};  // of a scenario or a feeder
};

// Both throw std::runtime_error.
std::vector<Declaration> declarations_in_attribute(Term attribute);
// Empty unless the module exports load_test/0. All get that place.
std::optional<std::vector<Declaration>> declarations_in_function(const Image& module,
                                                                 const std::string& place);

}  // namespace joist::load
