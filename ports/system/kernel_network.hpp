// The Network whose sockets are the operating system's. Any thread may use it.
#pragma once

#include "sched/platform/network.hpp"

namespace joist {

Network& kernel_network();

}  // namespace joist
