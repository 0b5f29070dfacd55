#include "tools/stand_ins.hpp"

#include <algorithm>
#include <array>

namespace joist {
namespace {

constexpr auto all = std::to_array<StandIn>({
#include <stand_in_sources.inc>
});

}  // namespace

std::span<const StandIn> stand_ins() { return all; }

const StandIn* find_stand_in(std::string_view module) {
    const auto* found = std::ranges::find(all, module, &StandIn::module);
    return found != all.end() ? found : nullptr;
}

}  // namespace joist
