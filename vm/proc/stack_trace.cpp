#include "vm/proc/stack_trace.hpp"

#include "vm/code/module.hpp"
#include "vm/proc/process.hpp"
#include "vm/term/atom.hpp"

namespace joist {
namespace {

// Raising stays cheap under a deep recursion, at the price of not seeing what started it.
constexpr std::size_t most_frames_examined = 4096;

Term entry_for(Arena& arena, const CodeSite& site) {
    const Function& function = *site.function;
    Term location = Term::nil();
    if (site.line != 0) {
        location = arena.list({arena.tuple({"file"_atom, function.owner->files[site.file]}),
                               arena.tuple({"line"_atom, Term::from_size(site.line)})});
    }
    return arena.tuple({function.module, function.name, Term::from_size(function.arity), location});
}

bool is_entry(Term entry) {
    if (!entry.is_tuple() || entry.arity() < 2) return false;
    if (entry[0].is_fun()) return entry.arity() == 2 || (entry.arity() == 3 && entry[2].is_list());
    if (!entry[0].is_atom() || !entry[1].is_atom()) return false;
    return entry.arity() == 3 || (entry.arity() == 4 && entry[3].is_list());
}

}  // namespace

Term make_stack_trace(Arena& arena, const CodeSite* site, Term* fp, std::size_t depth) {
    std::array<Term, max_stack_trace_depth> entries;
    std::size_t count = 0;
    if (site != nullptr && depth != 0) entries[count++] = entry_for(arena, *site);
    const CodeSite* last = nullptr;
    FrameWalk walk(fp);
    for (std::size_t seen = 0; count < depth && seen < most_frames_examined && walk.pop(); ++seen) {
        if (&walk.site() == last) continue;
        last = &walk.site();
        entries[count++] = entry_for(arena, *last);
    }
    return arena.list(std::span(entries).first(count));
}

const FunctionName* current_function(const Process& process) {
    // A simulation clears this as the process runs, so one that has been frozen may have none.
    const Word* const place = process.resume_at;
    if (place != nullptr && !is_stub(place)) return place[-1].function;
    FrameWalk walk(process.parked_fp());
    return walk.pop() ? walk.site().function->lasting_name : nullptr;
}

bool is_stack_trace(Term term) {
    for (; term.is_cons(); term = term.tail()) {
        if (!is_entry(term.head())) return false;
    }
    return term.is_nil();
}

}  // namespace joist
