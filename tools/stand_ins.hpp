// The modules in tools/kernel, which take the place of OTP's kernel. Their source is built into the
// program, and is assembled when one is first called.
#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace joist {

struct StandIn {
    std::string_view module;
    std::string_view source;
};

std::span<const StandIn> stand_ins();

// Null if there is none.
const StandIn* find_stand_in(std::string_view module);

}  // namespace joist
