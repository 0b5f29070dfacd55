#include "vm/interp/spawn.hpp"

#include "vm/interp/stubs.hpp"

namespace joist {

Process* prepare_process(Host& host, const Word* entry, std::span<const Term> arguments) {
    Process* process = host.create_process();
    if (process == nullptr) return nullptr;
    process->resume_at = entry;
    process->saved_x = static_cast<std::uint16_t>(arguments.size());
    Term* stack = process->stack.start(host.blocks(), 1 + arguments.size());
    stack[0] = FrameWalk::return_address(stubs::end_of_process());
    const std::span saved(stack + 1, arguments.size());
    copy_words(arguments.data(), arguments.size(), saved.data());

    if (const std::size_t words = host.copier().measure(saved); words != 0) {
        OldSpace* old = OldSpace::create(host.blocks(), words);
        old->handles = host.copier().write(saved, old->data());
        old->used = static_cast<std::uint32_t>(words);
        process->heap.old = old;
    }
    return process;
}

void link_child(Process& parent, Process& child) {
    parent.ties().links.try_emplace(child.pid);
    child.ties().links.try_emplace(parent.pid);
}

}  // namespace joist
