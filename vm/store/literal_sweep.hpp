// Frees retired literals, purged code, and Lambdas that no closure points to. One thread does a
// sweep, while no other runs a process or a port.
//
// It is shown every process, signal and table, and notes each word that points into a retired
// area. Nothing else can hold such a word, since a StoredTerm has its own copy of every literal.
// An area that no word points into is freed. If only a small part of one is in use, that part is
// copied to a new retired area and the words are changed to point there, so that a process which
// keeps one field of each version of a large term does not keep every version. An area is *pinned*,
// and left as it is, if a stack returns to its code or a native may point into it.
//
// The sweep never writes to an area, and no program can tell that it has happened.
#pragma once

#include "vm/code/code_table.hpp"
#include "vm/heap/address_map.hpp"
#include "vm/proc/process.hpp"
#include "vm/store/shared_state.hpp"

namespace joist {

class LiteralSweep {
public:
    // Any member may throw std::bad_alloc. A sweep that is not finished frees nothing.
    LiteralSweep(CodeTable& code, SharedState& shared);
    LiteralSweep(const LiteralSweep&) = delete;
    LiteralSweep& operator=(const LiteralSweep&) = delete;
    // The destructor does the freeing, which is slow, so other threads may be running again by
    // then.
    ~LiteralSweep();

    // It must be parked, and not frozen for a dirty thread.
    void visit(Process& process);
    void visit(const Signal& signal);
    // Visits the ETS tables, and then decides the fate of each area.
    void finish(Copier& copier);

private:
    struct Use {
        std::vector<Term*> slots;  // the words that point into the area
        bool is_pinned = false;
    };
    struct Range {
        std::uintptr_t start;
        std::uintptr_t end;
        std::size_t area;
    };
    // The key of an ordered table, which its index has a copy of.
    struct IndexedKey {
        ets::Index* index;
        const ets::Object* object;
    };

    void find_ranges();
    // Null unless the address is in a retired area.
    Use* use_of(std::uintptr_t address);
    void pin(const void* address);
    void note_slot(Term& slot);
    void note_box(Term box);
    bool may_matter(std::span<const Term> words);
    void pin_all_in(std::span<const Term> words);
    void trace(Term& root);
    void trace_stack(Process& process);
    void visit_tables();
    // Empty if so much of the area is in use that it had better stay.
    std::optional<LiteralArea> evacuate(Copier& copier, std::size_t area);

    CodeTable& code_;
    SharedState& shared_;
    LambdaTable::Set unused_lambdas_;  // until a closure is found to point to one
    std::vector<LiteralArea> areas_;
    std::vector<Use> uses_;      // by area
    std::vector<Range> ranges_;  // in order of address
    std::vector<IndexedKey> indexed_keys_;
    std::vector<LiteralArea> dead_;

    // Of the process or signal that is being visited.
    AddressMap<bool> seen_;
    std::span<const Term> skipped_;
    std::vector<Term> pending_;
};

}  // namespace joist
