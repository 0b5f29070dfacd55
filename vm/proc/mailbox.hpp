// The messages that a process has accepted and not yet taken, and how far the current receive has
// looked. Only the scheduler that is running the process may touch it.
//
// A message stays in its own block, where it costs the collector nothing, until it is taken: then
// the block joins the heap. But registers may still point into a message that was looked at and
// passed over, so the next collection moves such a message's term to the heap, and from then on it
// is a root.
//
// No message can hold a reference that is younger than itself. A long mailbox therefore notes where
// it ended when its process made each of its latest references, and a receive that needs one of
// them starts there.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "vm/assert.hpp"
#include "vm/heap/active_heap.hpp"
#include "vm/proc/signal.hpp"
#include "vm/term/identity.hpp"

namespace joist {

class Mailbox {
public:
    Mailbox() = default;
    Mailbox(const Mailbox&) = delete;
    Mailbox& operator=(const Mailbox&) = delete;

    std::size_t size() const { return size_; }
    const Signal* oldest() const { return static_cast<const Signal*>(first_); }

    void append(Signal* first, Signal* last, std::size_t count) {
        JOIST_ASSERT(count != 0 && last->next == nullptr && *end_ == nullptr);
        *end_ = first;
        end_ = &last->next;
        size_ += static_cast<std::uint32_t>(count);
    }

    // The message that the receive has come to, or null.
    const Signal* peek() {
        Signal* message = current();
        if (message != nullptr) message->peeked = true;
        return message;
    }

    // Whether a receive has passed over some messages, and has yet to look at others.
    bool is_being_searched() const { return cursor_ != &first_ && *cursor_ != nullptr; }

    // Leaves the current message where it is, and moves on to the next.
    void pass(ActiveHeap& heap) {
        Signal* message = current();
        if (message == nullptr) return;
        expose(heap);
        cursor_ = &message->next;
    }

    // Marks where the mailbox ends as the process makes that reference.
    void note_new_reference(ReferenceId id) {
        if (size_ < least_marked_size) return;
        if (marks_ == nullptr) marks_ = std::make_unique<Marks>();
        std::shift_right(marks_->begin(), marks_->end(), 1);
        marks_->front() = {id, end_};
    }
    // The process no longer waits for that reference, so its mark is the next to be replaced.
    void note_spent_reference(ReferenceId id) {
        if (marks_ == nullptr) return;
        Mark* mark = std::ranges::find(*marks_, id, &Mark::id);
        if (mark != marks_->end()) std::rotate(mark, mark + 1, marks_->end());
    }
    // Moves past the messages that came before that reference was made.
    void pass_older(ReferenceId id) { cursor_ = first_that_may_hold(id); }

    // Removes the current message and rewinds.
    void take(ActiveHeap& heap, BlockCache& blocks) {
        if (current() != nullptr) remove(cursor_, heap, blocks);
        cursor_ = &first_;
    }

    // Removes the oldest message that `is_wanted`, if there is one. Only a message that holds the
    // reference `id` may be wanted.
    void remove_first(ReferenceId id, auto is_wanted, ActiveHeap& heap, BlockCache& blocks) {
        for (Fragment** link = first_that_may_hold(id); *link != nullptr; link = &(*link)->next) {
            if (!is_wanted(static_cast<Signal*>(*link)->term)) continue;
            if (cursor_ == &(*link)->next) cursor_ = link;
            return remove(link, heap, blocks);
        }
    }

    // Ends a receive that took nothing.
    void rewind(ActiveHeap& heap) {
        expose(heap);
        cursor_ = &first_;
    }

    // Before a collection: counts the messages passed over since the last one as young, and adds
    // their terms to `roots`.
    void include_passed(ActiveHeap& heap, std::vector<Term*>& roots) {
        expose(heap);
        for (; passed_ != nullptr; passed_ = passed_->earlier) {
            Signal* message = passed_->message;
            if (message->place != Signal::Place::passed) continue;
            message->place = Signal::Place::heap;
            ++on_heap_;
            heap.include(message->block_words, std::exchange(message->handles, nullptr));
            roots.push_back(&message->term);
        }
    }

    // The most messages that trace() looks at.
    std::size_t trace_steps() const { return on_heap_ != 0 ? size_ : 0; }

    // Gives the tracer each message whose term is on the heap, as the roots of a major collection.
    void trace(auto& tracer) {
        auto* message = static_cast<Signal*>(first_);
        for (std::uint32_t left = on_heap_; left != 0; message = message->following()) {
            if (message->place != Signal::Place::heap) continue;
            tracer.root(message->term);
            --left;
        }
    }

    // Takes the whole chain of messages from a process that has ended.
    Signal* give_up() { return static_cast<Signal*>(std::exchange(first_, nullptr)); }
    void release(BlockCache& blocks) {
        Signal::destroy_chain(give_up(), blocks);
        marks_.reset();
    }

private:
    // Lies in the nursery, which lasts until the collection that reads it.
    struct Passed {
        Signal* message;
        Passed* earlier;
    };

    struct Mark {
        ReferenceId id = ReferenceId::none;
        Fragment** link = nullptr;
    };
    using Marks = std::array<Mark, 8>;
    // Fewer messages than this are as quick to look at as to skip.
    static constexpr std::size_t least_marked_size = 8;

    Fragment** first_that_may_hold(ReferenceId id) {
        if (marks_ == nullptr) return &first_;
        const Mark* mark = std::ranges::find(*marks_, id, &Mark::id);
        return mark != marks_->end() && mark->link != nullptr ? mark->link : &first_;
    }

    [[gnu::noinline]] void move_marks(Fragment** from, Fragment** to) {
        for (Mark& mark : *marks_) mark.link = mark.link == from ? to : mark.link;
        if (size_ == 0) marks_.reset();
    }

    Signal* current() const { return static_cast<Signal*>(*cursor_); }

    // Notes that registers may point into the current message.
    void expose(ActiveHeap& heap) {
        Signal* message = current();
        if (message == nullptr || message->place != Signal::Place::own_block) return;
        if (!message->peeked || !message->term.is_on_heap()) return;
        message->place = Signal::Place::passed;
        passed_ = new (heap.allocate(sizeof(Passed) / sizeof(Term))) Passed{message, passed_};
    }

    void remove(Fragment** link, ActiveHeap& heap, BlockCache& blocks) {
        auto* message = static_cast<Signal*>(*link);
        JOIST_ASSERT(size_ != 0 && message->place != Signal::Place::taken);
        *link = message->next;
        if (message->next == nullptr) end_ = link;
        --size_;
        JOIST_ASSERT((size_ == 0) == (first_ == nullptr));
        if (marks_ != nullptr) [[unlikely]]
            move_marks(&message->next, link);
        if (message->place == Signal::Place::heap) {
            JOIST_ASSERT(on_heap_ != 0);
            --on_heap_;
        } else if (message->term.is_on_heap()) {
            message->place = Signal::Place::taken;
            heap.adopt(message, message->handles);
            return;
        }
        message->free(blocks);
    }

    Fragment* first_ = nullptr;
    Fragment** end_ = &first_;
    Fragment** cursor_ = &first_;
    Passed* passed_ = nullptr;
    std::unique_ptr<Marks> marks_;
    std::uint32_t size_ = 0;
    std::uint32_t on_heap_ = 0;
};

}  // namespace joist
