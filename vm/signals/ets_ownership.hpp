// How a table passes from the running process to another.
#pragma once

#include "vm/ets/table.hpp"
#include "vm/native_api/context.hpp"

namespace joist::ets {

// Its name if it has one, and otherwise its reference.
Term identifier_of(Arena& arena, const Table& table);

// False, changing nothing, if `to` has ended.
bool give_away(Context& context, Table& table, Pid to, Term data);

// For a process that is about to end. It may run on a dirty thread.
void delete_heirless_tables(Context& context);

// For a process that is ending: its tables go to their heirs, or are deleted.
void leave_tables(Context& context);

}  // namespace joist::ets
