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
    // Of one Lambda, with the table's own words.
    static constexpr std::size_t bytes_each = sizeof(Lambda) + 4 * sizeof(void*);

    // The caller becomes one of its holders.
    const Lambda& hold(const LambdaName& name);
    // For a closure that a process is about to make. Says too whether the Lambda is new.
    std::pair<const Lambda*, bool> intern(const LambdaName& name);

    // Those that have no holder.
    Set unheld();
    // Frees those of them that still have none. No closure may point to any.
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
