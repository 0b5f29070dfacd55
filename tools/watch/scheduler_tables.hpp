// What --top shows of the migration plan and the timing wheels. Each table has a heading and at
// most `rows` more lines. Any thread may use these.
#pragma once

#include <cstddef>
#include <string>

#include "sched/watching/snapshot.hpp"

namespace joist {

std::string plan_table(const Snapshot& snapshot, std::size_t rows);
std::string wheel_table(const Snapshot& snapshot, std::size_t rows);

}  // namespace joist
