#include "vm/signals/spawn.hpp"

namespace joist {
namespace {

// `words` is what the host's copier has just measured for the arguments.
Process* create_with_arguments(const effort::Commit& /*commit*/, Host& host, const Word* entry,
                               std::span<const Term> arguments, std::size_t words) {
    Process* process = host.processes().create_process();
    if (process == nullptr) {
        host.copier().forget();
        return nullptr;
    }
    process->resume_at = entry;
    process->saved_x = static_cast<std::uint16_t>(arguments.size());
    Term* stack = process->stack.start(host.blocks(), 1 + arguments.size());
    stack[0] = FrameWalk::return_address(host.code().stubs().end_of_process);
    const std::span saved(stack + 1, arguments.size());
    copy_words(arguments.data(), arguments.size(), saved.data());

    if (words != 0) {
        OldSpace* old = OldSpace::create(host.blocks(), words);
        old->handles = host.copier().write(saved, old->data());
        old->fill_to(host.blocks(), words);
        process->heap.old = old;
    }
    return process;
}

}  // namespace

Process* prepare_process(Host& host, const Word* entry, std::span<const Term> arguments) {
    const std::size_t words = host.copier().measure(arguments);
    return create_with_arguments(effort::Commit(), host, entry, arguments, words);
}

PreparedChild prepare_child(Context& context, const Word* entry, std::span<const Term> arguments) {
    Host& host = context.host();
    if (ProcessExtension* extension = context.process().extension_if_any();
        extension != nullptr && extension->accounting.is_refused_a_spawn) {
        extension->accounting.is_refused_a_spawn = false;
        return {};
    }
    if (context.prepared_signal == nullptr) [[likely]] {
        const std::size_t words = effort::copy_or_abandon(
            context, [&] { return host.copier().measure(arguments); },
            [&] { return context.heap().tuple(arguments); });
        const effort::Commit commit;
        Process* process = create_with_arguments(commit, host, entry, arguments, words);
        if (process == nullptr) return {};
        context.charge(process->heap.old_words() / copied_words_per_step);
        return {commit, *process};
    }
    const effort::Commit commit;
    Process* process = prepare_process(host, entry, std::vector(arguments.size(), Term::nil()));
    if (process == nullptr) return {};
    Signal* prepared_signal = std::exchange(context.prepared_signal, nullptr);
    std::ranges::copy(prepared_signal->term.fields(), process->stack.base() + 1);
    process->heap.start_with(host.blocks(), prepared_signal, prepared_signal->handles);
    return {commit, *process};
}

void link_child(Process& parent, Process& child) {
    parent.links().peers.try_emplace(child.pid);
    child.links().peers.try_emplace(parent.pid);
}

}  // namespace joist
