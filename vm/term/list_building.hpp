// Measuring a list, and building one from its first element on. For the thread that owns the arena.
#pragma once

#include <cstddef>
#include <optional>

#include "vm/term/arena.hpp"
#include "vm/term/effort.hpp"

namespace joist {

// Empty unless the term is a proper list.
inline std::optional<std::size_t> proper_length(Term list) {
    std::size_t length = 0;
    for (; list.is_cons(); list = list.tail()) {
        if (++length == long_work) [[unlikely]]
            effort::announce();
    }
    if (!list.is_nil()) return std::nullopt;
    return length;
}

// The Value of the first {Key, Value} in any term that is a list, or none(). The key is immediate.
inline Term property(Term list, Term key) {
    for (; list.is_cons(); list = list.tail()) {
        if (list.head().is_tuple(2) && list.head()[0] == key) return list.head()[1];
    }
    return Term::none();
}

// Whether the term is a proper list, and `accepts` each element in turn.
bool each_of(Term list, auto accepts) {
    for (; list.is_cons(); list = list.tail()) {
        if (!accepts(list.head())) return false;
    }
    return list.is_nil();
}

// The list of element(0) to element(length - 1), with its cells side by side in that order.
template <typename Element>
Term make_list(Arena& arena, std::size_t length, Element element, Term tail = Term::nil()) {
    if (length == 0) return tail;
    Term* const cells = arena.allocate(2 * length);
    for (std::size_t i = 0; i < length; ++i) {
        cells[2 * i] = element(i);
        cells[2 * i + 1] = Term::cons_at(cells + 2 * i + 2);
    }
    cells[2 * length - 1] = tail;
    return Term::cons_at(cells);
}

// Writes to the tail of its last cell, so it must be finished before any collection.
class ListBuilder {
public:
    explicit ListBuilder(Arena& arena) : arena_(arena) {}
    ListBuilder(const ListBuilder&) = delete;
    ListBuilder& operator=(const ListBuilder&) = delete;

    void add(Term element) {
        Term* const cell = arena_.allocate(2);
        cell[0] = element;
        *end_ = Term::cons_at(cell);
        end_ = cell + 1;
    }

    Term finish(Term tail = Term::nil()) {
        *end_ = tail;
        return first_;
    }

private:
    Arena& arena_;
    Term first_ = Term::nil();
    Term* end_ = &first_;
};

}  // namespace joist
