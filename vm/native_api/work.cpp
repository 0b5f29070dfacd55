#include "vm/native_api/work.hpp"

#include "vm/term/bits.hpp"
#include "vm/term/map.hpp"
#include "vm/term/work_stack.hpp"

namespace joist::natives::work {

std::size_t top_size(Term term) {
    std::size_t size = 0;
    for (; term.is_cons() && size < long_work; term = term.tail()) ++size;
    if (size != 0 || !term.is_box()) return size;
    if (term.is_bitstring()) return bits::view(term).size / 8;
    if (term.is_map()) return map::size(term);
    return term.arity() * (term.is_big() ? sizeof(Term) : 1);
}

// Bytes are handled a word at a time.
std::size_t whole_size(Term term) {
    std::size_t size = 0;
    WorkStack<Term> pending;
    for (; size < long_work; term = pending.pop()) {
        for (; term.is_cons() && size < long_work; term = term.tail(), ++size) {
            if (term.head().is_pointer()) pending.push(term.head());
        }
        if (term.is_bitstring()) {
            size += 1 + top_size(term) / sizeof(Term);
        } else if (term.is_box() && (size += term.arity()) < long_work &&
                   holds_terms(term.kind())) {
            for (const Term field : term.fields()) {
                if (field.is_pointer()) pending.push(field);
            }
        }
        if (pending.empty()) break;
    }
    return size;
}

}  // namespace joist::natives::work
