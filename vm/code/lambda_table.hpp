// The Lambdas of a VM: those of its modules, and those of the funs that it has decoded or whose
// code it has purged. Any thread may use it.
#pragma once

#include <mutex>
#include <unordered_set>

#include "vm/term/lambda.hpp"

namespace joist {

class LambdaTable {
public:
    using Set = std::unordered_set<const Lambda*>;
    // The memory that one Lambda takes, with the table's overhead for it.
    static constexpr std::size_t bytes_each = sizeof(Lambda) + 4 * sizeof(void*);

    // Finds or makes the Lambda, and counts the caller, a module, as one of its holders. A Lambda
    // is not freed while it has a holder.
    const Lambda& hold(const LambdaName& name);
    // Finds or makes the Lambda for a closure that a process is about to make, without holding it.
    // The second result says whether it is new.
    std::pair<const Lambda*, bool> intern(const LambdaName& name);

    // The Lambdas that have no holder.
    Set unheld();
    // Frees the Lambdas in the set that still have no holder. The caller must know that no closure
    // points to any of them.
    void erase(const Set& unused);

    std::size_t bytes() const { return count_.load(std::memory_order_relaxed) * bytes_each; }

private:
    struct Hash {
        using is_transparent = void;
        std::size_t operator()(const LambdaName& name) const;
    };

    std::pair<const Lambda*, bool> intern_locked(const LambdaName& name);

    std::mutex mutex_;
    std::unordered_set<Lambda, Hash, std::equal_to<>> lambdas_;
    std::atomic<std::size_t> count_ = 0;
};

}  // namespace joist
