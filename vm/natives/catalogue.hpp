// Every native. Each file of natives ends with a table of its own, which is named here.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "vm/natives/native.hpp"

namespace joist {

// Sorted by module, name and arity.
const std::vector<const Native*>& all_natives();

// Null if there is no such native.
const Native* find_native(std::string_view module, std::string_view name, std::size_t arity);

namespace natives {

using Table = std::span<const Native>;

}  // namespace natives

}  // namespace joist
