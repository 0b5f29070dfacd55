// The live resources whose references have been turned into bytes or text, so that a reference
// which is read back is whole again. The directory keeps no resource alive: one that has been
// destroyed meanwhile comes back as a plain reference, as on BEAM. Any thread may use it.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "vm/term/identity.hpp"

namespace joist {

// It must be owned by a shared_ptr, since each listed resource keeps it until its own end.
class ResourceDirectory : public std::enable_shared_from_this<ResourceDirectory> {
public:
    // Lists the resource that the term refers to, if it refers to one.
    void list(Term term);
    // For a term that has just been read: the reference with its resource, if that is listed and
    // alive, and otherwise the term as it is.
    Term restore(Arena& arena, Term term);

private:
    friend class Resource;

    void forget(ReferenceId id);

    std::mutex mutex_;
    // A resource is erased before its home is freed, but after its count has fallen to zero.
    std::unordered_map<ReferenceId, SharedBytes*> homes_;
    std::atomic<bool> is_empty_ = true;  // spares most programs the lock
};

}  // namespace joist
