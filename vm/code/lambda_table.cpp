#include "vm/code/lambda_table.hpp"

#include "vm/term/hash.hpp"

namespace joist {

std::size_t LambdaTable::Hash::operator()(const LambdaName& name) const {
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(name.md5);
    std::uint64_t mixed = name.module.bits();
    for (const std::uint64_t word :
         {halves[0], halves[1], std::uint64_t{name.index} << 32 | name.arity,
          static_cast<std::uint64_t>(name.uniq)}) {
        mixed = scramble(mixed) ^ word;
    }
    return scramble(mixed);
}

std::pair<const Lambda*, bool> LambdaTable::intern_locked(const LambdaName& name) {
    if (const auto found = lambdas_.find(name); found != lambdas_.end()) return {&*found, false};
    const Lambda& made = *lambdas_.emplace(name).first;
    count_.store(lambdas_.size(), std::memory_order_relaxed);
    return {&made, true};
}

const Lambda& LambdaTable::hold(const LambdaName& name) {
    const std::lock_guard lock(mutex_);
    const Lambda& lambda = *intern_locked(name).first;
    ++lambda.holders;
    return lambda;
}

std::pair<const Lambda*, bool> LambdaTable::intern(const LambdaName& name) {
    const std::lock_guard lock(mutex_);
    return intern_locked(name);
}

LambdaTable::Set LambdaTable::unheld() {
    const std::lock_guard lock(mutex_);
    Set found;
    for (const Lambda& lambda : lambdas_) {
        if (lambda.holders == 0) found.insert(&lambda);
    }
    return found;
}

void LambdaTable::erase(const Set& unused) {
    const std::lock_guard lock(mutex_);
    for (const Lambda* lambda : unused) {
        if (lambda->holders == 0) lambdas_.erase(lambdas_.find(*lambda));
    }
    count_.store(lambdas_.size(), std::memory_order_relaxed);
}

}  // namespace joist
