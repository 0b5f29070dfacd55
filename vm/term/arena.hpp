// Where terms are built: a bump allocator that never moves anything, so code that builds terms has
// no roots to protect. On a process's heap, any allocation may throw: see ActiveHeap. One thread at
// a time may use an arena.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "vm/assert.hpp"
#include "vm/term/shared_bytes.hpp"
#include "vm/term/term.hpp"

namespace joist {

class Arena {
public:
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;

    // The words are not initialised, and need not be: only reachable terms are ever read.
    Term* allocate(std::size_t words) {
        if (words > static_cast<std::size_t>(limit_ - top_)) [[unlikely]] {
            refill(words);
            JOIST_ASSERT(words <= static_cast<std::size_t>(limit_ - top_));
        }
        Term* start = top_;
        top_ += words;
        return start;
    }

    // Call this before a buffer for a result grows to that size. It throws if the arena could not
    // then hold the result.
    virtual void foresee(std::size_t /*bytes*/) {}

    // Gives back the words from `end` on, which must lie in the latest allocation.
    void give_back(Term* end) {
        JOIST_ASSERT(end <= top_);
        top_ = end;
    }

    // A box with its header written and its fields left to the caller.
    Term box(Box kind, std::size_t size) {
        Term* words = allocate(size + 1);
        words[0] = Term::header(kind, size);
        return Term::box_at(words);
    }

    Term cons(Term head, Term tail) {
        Term* cell = allocate(2);
        cell[0] = head;
        cell[1] = tail;
        return Term::cons_at(cell);
    }

    Term tuple(std::span<const Term> elements) {
        const Term result = box(Box::tuple, elements.size());
        Term* field = result.words() + 1;
        for (const Term element : elements) *field++ = element;
        return result;
    }
    Term tuple(std::initializer_list<Term> elements) {
        return tuple(std::span(elements.begin(), elements.size()));
    }

    Term list(std::span<const Term> elements, Term tail = Term::nil()) {
        for (std::size_t i = elements.size(); i > 0; --i) tail = cons(elements[i - 1], tail);
        return tail;
    }
    Term list(std::initializer_list<Term> elements) {
        return list(std::span(elements.begin(), elements.size()));
    }

    // `value` must be finite.
    Term flonum(double value) {
        const Term result = box(Box::flonum, 1);
        result.fields()[0] = Term::from_bits(std::bit_cast<std::uint64_t>(value));
        return result;
    }

    // A shared_handle box for new bytes, which are not initialised.
    Term new_shared(std::size_t capacity, std::size_t used_bits) {
        give_back(allocate(SharedHandle::words));  // so that hold() cannot throw
        return hold(create_shared(capacity, used_bits));
    }

    // A shared_handle box, which takes over one of the caller's counts on `bytes`.
    Term hold(SharedBytes* bytes) {
        const Term result = box(Box::shared_handle, SharedHandle::words - 1);
        SharedHandle::of(result)->bytes = bytes;
        track(SharedHandle::of(result));
        return result;
    }

    // Makes this arena responsible for a handle that lies in it.
    void track(SharedHandle* handle) {
        handle->next = handles_;
        handles_ = handle;
        note_shared(handle->bytes->capacity);
    }
    // Tells the arena that its handles now keep that many more bytes alive.
    virtual void note_shared(std::size_t /*bytes*/) {}

protected:
    Arena() = default;
    ~Arena() = default;

    // Points top_ and limit_ at room for at least `words`.
    virtual void refill(std::size_t words) = 0;
    virtual SharedBytes* create_shared(std::size_t capacity, std::size_t used_bits) {
        return SharedBytes::create(capacity, used_bits);
    }

    Term* top_ = nullptr;
    Term* limit_ = nullptr;
    SharedHandle* handles_ = nullptr;
};

// An arena that belongs to no process: its terms last until it is destroyed.
class LooseArena final : public Arena {
public:
    LooseArena() = default;
    ~LooseArena() { release_handles(handles_); }

private:
    void refill(std::size_t words) override;

    std::vector<std::unique_ptr<Term[]>> chunks_;
};

}  // namespace joist
