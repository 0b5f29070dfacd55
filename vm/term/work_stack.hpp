// The explicit stack of a walk over terms. Shallow terms fit its inline storage, so they cost no
// allocation; deep ones spill to the free store. A stack is local to one call.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <type_traits>

namespace joist {

template <typename Item, std::size_t InlineSize = 32>
class WorkStack {
    static_assert(std::is_trivial_v<Item>, "the storage is left uninitialised");

public:
    // Not defaulted, so that value-initialisation does not clear the storage.
    WorkStack() {}  // NOLINT(modernize-use-equals-default)
    WorkStack(const WorkStack&) = delete;
    WorkStack& operator=(const WorkStack&) = delete;
    ~WorkStack() = default;

    bool empty() const { return top_ == bottom_; }
    // Valid until the next push.
    Item& top() { return top_[-1]; }
    Item pop() { return *--top_; }

    void push(Item item) {
        if (top_ == limit_) [[unlikely]] {
            grow();
        }
        *top_++ = item;
    }

private:
    [[gnu::noinline]] void grow() {
        const auto size = static_cast<std::size_t>(top_ - bottom_);
        auto larger = std::make_unique_for_overwrite<Item[]>(2 * size);
        std::copy(bottom_, top_, larger.get());
        spilled_ = std::move(larger);
        bottom_ = spilled_.get();
        top_ = bottom_ + size;
        limit_ = top_ + size;
    }

    std::array<Item, InlineSize> inline_;
    std::unique_ptr<Item[]> spilled_;
    Item* bottom_ = inline_.data();
    Item* top_ = bottom_;
    Item* limit_ = bottom_ + InlineSize;
};

}  // namespace joist
