// All that one task tells another is a signal, and all signals to a task go through one queue, so
// that those from one sender arrive in order. A signal belongs to one thread at a time.
#pragma once

#include "vm/heap/copier.hpp"
#include "vm/heap/heap.hpp"

namespace joist {

// The comment beside each kind gives the shape of the term that such a signal carries.
enum class SignalKind : std::uint8_t {
    message,       // any term
    aliased,       // {Reference, Message}, sent to an alias
    table_gift,    // {'ETS-TRANSFER', Table, From, Data}, or [] if there is to be no message
    exit,          // {'EXIT', From, Reason}, from exit/2
    link_exit,     // {'EXIT', From, Reason}, from a linked process that ended
    link,          // From
    unlink,        // {From, Number}
    unlink_ack,    // {From, Number}
    monitor,       // {From, Reference, Name}; the name is [] if the pid was given
    demonitor,     // Reference
    down,          // {'DOWN', Reference, process, Item, Reason}
    timeout,       // the TimerId of a receive
    rpc,           // {From, RpcFunction, Argument, AnswerIfDead}: see rpc_call(). From may be []
    long_rpc,      // as `rpc`, with a LongRpc: see long_rpc_call()
    reply,         // the value that a native awaits
    dirty_call,    // the outcome of a DirtyCall
    port_command,  // a binary
    port_sync,     // {From, Value}: the reply that From awaits, once the port is not busy
    port_call,     // {From, Request, AnswerIfClosed}; From awaits the reply
    port_event,    // a small integer, from the reactor or from the driver to itself
};

// The header of a block that also holds the term.
struct Signal : Fragment {
    // Where the term of a message is: see Mailbox.
    enum class Place : std::uint8_t { own_block, passed, heap, taken };

    SignalKind kind = SignalKind::message;
    Place place = Place::own_block;
    bool peeked = false;
    Term term{};
    SharedHandle* handles = nullptr;

    // Copies the term.
    static Signal* create(BlockCache& blocks, Copier& copier, SignalKind kind, Term term) {
        Signal* signal = try_create(blocks, copier, kind, term);
        return signal != nullptr ? signal : create_measured(blocks, copier, kind, term);
    }
    // Copies the term in one pass, without measuring it. Gives null unless it is about as large as
    // the last one that this copier measured.
    static Signal* try_create(BlockCache& blocks, Copier& copier, SignalKind kind, Term term) {
        if (!term.is_on_heap()) return with_room(blocks, kind, term, 0);
        Signal* signal = with_room(blocks, kind, term, copier.guess());
        if (copier.try_write(signal->term, signal->room(), signal->handles)) return signal;
        signal->free(blocks);
        return nullptr;
    }
    static Signal* create_measured(BlockCache& blocks, Copier& copier, SignalKind kind, Term term) {
        const std::size_t words = copier.measure({&term, 1});
        copier.learn(words);
        Signal* signal = with_room(blocks, kind, term, words);
        signal->handles = copier.write({&signal->term, 1}, signal->room());
        return signal;
    }

    void destroy(BlockCache& blocks) {
        release_handles(handles);
        free(blocks);
    }

    static void destroy_chain(Signal* signal, BlockCache& blocks) {
        while (signal != nullptr) std::exchange(signal, signal->following())->destroy(blocks);
    }

    Signal* following() const { return static_cast<Signal*>(next); }

private:
    static Signal* with_room(BlockCache& blocks, SignalKind kind, Term term, std::size_t words) {
        const std::size_t bytes = sizeof(Signal) + words * sizeof(Term);
        auto* signal = new (blocks.allocate(bytes)) Signal;
        signal->block_words = static_cast<std::uint32_t>(bytes / sizeof(Term));
        signal->kind = kind;
        signal->term = term;
        return signal;
    }
    Term* room() { return reinterpret_cast<Term*>(this + 1); }
};

}  // namespace joist
