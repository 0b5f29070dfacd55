#include "vm/interp/fusion/fusion.hpp"

#ifdef JOIST_COUNT_OPERATIONS
#undef JOIST_EVERY_FUSION
#endif

namespace joist {

std::span<const Fusion> fusions_by_count() {
    using namespace ops;
    static constexpr Fusion table[] = {
#include "vm/interp/fusion/counted.inc"
    };
    return table;
}

}  // namespace joist
