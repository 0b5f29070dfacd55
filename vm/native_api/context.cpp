#include "vm/native_api/context.hpp"

#include "vm/host/worker.hpp"
#include "vm/store/shared_state.hpp"

namespace joist {

const Node& RestartableContext::node() const {
    return worker_ != nullptr ? worker_->shared().node : default_node;
}

ResourceDirectory* Context::resources() const {
    return worker_ != nullptr ? worker_->shared().resources.get() : nullptr;
}

}  // namespace joist
