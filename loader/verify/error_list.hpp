// Collects the errors of one run of the verifier, on that run's thread.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "loader/verifier.hpp"

namespace joist::verification {

class ErrorList {
public:
    // The function that later errors belong to; none for the module as a whole.
    void enter(std::optional<std::uint32_t> function) { function_ = function; }

    template <typename... Arguments>
    [[gnu::cold, gnu::noinline]] void add(std::optional<std::uint32_t> instruction,
                                          fmt::format_string<Arguments...> text,
                                          Arguments&&... arguments) {
        if (++count_ > max_verify_errors) return;
        errors_.push_back(
            {fmt::format(text, std::forward<Arguments>(arguments)...), function_, instruction});
    }

    std::size_t count() const { return count_; }

    std::vector<VerifyError> finish() && {
        if (count_ > errors_.size()) {
            errors_.push_back({fmt::format("{} more errors", count_ - errors_.size()), {}, {}});
        }
        return std::move(errors_);
    }

private:
    std::optional<std::uint32_t> function_;
    std::size_t count_ = 0;
    std::vector<VerifyError> errors_;
};

}  // namespace joist::verification
