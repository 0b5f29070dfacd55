// Starting a process.
#pragma once

#include <optional>
#include <span>

#include "vm/host/host.hpp"
#include "vm/native_api/context.hpp"

namespace joist {

// What starting a process costs its parent, by the time that it takes.
constexpr std::size_t spawn_reductions = 10;

// Makes a process that will call `entry` with copies of `arguments`, and leaves it to the caller to
// launch. Null at the process limit.
Process* prepare_process(Host& host, const Word* entry, std::span<const Term> arguments);

// A process that has been made for the running one, and must now be launched. Until this is
// destroyed the parent can be neither abandoned nor killed for memory, so no spawn is left half
// done.
class [[nodiscard]] PreparedChild {
public:
    // There is no child.
    PreparedChild() = default;
    PreparedChild(const effort::Commit& commit, Process& child) : commit_(commit), child_(&child) {}

    explicit operator bool() const { return child_ != nullptr; }
    Process& operator*() const { return *child_; }
    Process* operator->() const { return child_; }

private:
    std::optional<effort::Commit> commit_;
    Process* child_ = nullptr;
};

// As prepare_process(), for code that has had no effect yet. It may abandon that code: see
// effort::copy_or_abandon().
PreparedChild prepare_child(Context& context, const Word* entry, std::span<const Term> arguments);

// Links a prepared process to the running one.
void link_child(Process& parent, Process& child);

}  // namespace joist
