// The tables that one scheduler has used lately, so that finding one again writes to no memory that
// other schedulers read. Only that scheduler may touch it.
#pragma once

#include <array>
#include <memory>

namespace joist::ets {

class Table;

// By the hash of a name or an id. An entry is only a guess, to be checked against the table. One
// that is deleted stays here, empty, until another takes its place.
using TableCache = std::array<std::shared_ptr<Table>, 64>;

}  // namespace joist::ets
