#include "vm/interp/fusion/fusion.hpp"

namespace joist {

std::span<const Fusion> fusions_by_count() {
    using namespace ops;
    // The whole list takes long to compile, and the rest are made in the same way as the first.
    static constexpr Fusion table[] = {
#if defined(NDEBUG) && !defined(JOIST_COUNT_OPERATIONS)
#define JOIST_EVERY_FUSION
#endif
#include "vm/interp/fusion/counted.inc"
    };
    return table;
}

}  // namespace joist
