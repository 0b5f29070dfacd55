#include "vm/signals/spawn.hpp"

namespace joist {

Process* prepare_process(Host& host, const Word* entry, std::span<const Term> arguments) {
    const std::size_t words = host.copier().measure(arguments);
    effort::commit();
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

Process* prepare_child(Context& context, const Word* entry, std::span<const Term> arguments) {
    Host& host = context.host();
    if (ProcessExtension* extension = context.process().extension_if_any();
        extension != nullptr && extension->accounting.is_refused_a_spawn) {
        extension->accounting.is_refused_a_spawn = false;
        return nullptr;
    }
    if (context.prepared_signal == nullptr) [[likely]] {
        try {
            const effort::Repeatable repeatable(&context);
            Process* process = prepare_process(host, entry, arguments);
            if (process != nullptr)
                context.charge(process->heap.old_words() / copied_words_per_step);
            return process;
        } catch (const effort::TooLong&) {
            throw CopyTooLong{SignalKind::message, context.heap().tuple(arguments)};
        }
    }
    Process* process = prepare_process(host, entry, std::vector(arguments.size(), Term::nil()));
    if (process == nullptr) return nullptr;
    Signal* prepared_signal = std::exchange(context.prepared_signal, nullptr);
    std::ranges::copy(prepared_signal->term.fields(), process->stack.base() + 1);
    process->heap.start_with(host.blocks(), prepared_signal, prepared_signal->handles);
    return process;
}

void link_child(Process& parent, Process& child) {
    parent.links().peers.try_emplace(child.pid);
    child.links().peers.try_emplace(parent.pid);
}

}  // namespace joist
