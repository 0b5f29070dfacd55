// The operating system's sockets.
#pragma once

#include "sched/network.hpp"

namespace joist {

Network& kernel_network();

}  // namespace joist
