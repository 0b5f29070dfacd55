// The operating system's sockets.
#pragma once

#include "sched/platform/network.hpp"

namespace joist {

Network& kernel_network();

}  // namespace joist
