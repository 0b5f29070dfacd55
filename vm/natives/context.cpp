#include "vm/natives/context.hpp"

#include "vm/proc/worker.hpp"
#include "vm/store/stores.hpp"

namespace joist {

const Node& Context::node() const {
    return worker_ != nullptr ? worker_->stores().node : default_node;
}

ResourceDirectory* Context::resources() const {
    return worker_ != nullptr ? worker_->stores().resources.get() : nullptr;
}

}  // namespace joist
