#include "vm/heap/block_depot.hpp"

#include "vm/assert.hpp"

#include <algorithm>

namespace joist {
namespace {

// `visit` may change the block's link.
void each_block_in(const std::vector<FreeBlock*>& batches, auto visit) {
    for (FreeBlock* block : batches) {
        while (block != nullptr) visit(std::exchange(block, block->next));
    }
}

}  // namespace

BlockDepot::BlockDepot() {
    for (auto& ledger : ledgers_) ledger.reset(new ByteLedger);
}

std::size_t BlockDepot::shared_bytes() const {
    std::size_t bytes = 0;
    for (const auto& ledger : ledgers_) bytes += ledger->total();
    return bytes;
}

std::span<std::byte> BlockDepot::next_span(std::span<std::byte> rest) {
    if (rest.data() != nullptr)
        Span::around(rest.data() - 1)->cut_bytes = span_bytes - sizeof(Span) - rest.size();
    std::unique_lock lock(mutex_);
    if (unused_spans_.empty()) {
        // A small program should not wait for a huge page to be zeroed.
        const Pages::Size size = slabs_.empty() ? Pages::Size::small : Pages::Size::huge;
        std::byte* slab = slabs_.emplace_back(Pages::huge_page_bytes, size).data();
        for (std::size_t end = Pages::huge_page_bytes; end != 0; end -= span_bytes)
            unused_spans_.push_back(Span::around(slab + end - span_bytes));
    }
    Span* unused = unused_spans_.back();
    unused_spans_.pop_back();
    lock.unlock();
    return {reinterpret_cast<std::byte*>(new (unused) Span + 1), span_bytes - sizeof(Span)};
}

void BlockDepot::put_batch(std::size_t index, FreeBlock* batch) {
    const std::lock_guard lock(mutex_);
    batches_[index].push_back(batch);
    has_batch_[index].store(true, std::memory_order_relaxed);
}

FreeBlock* BlockDepot::take_batch(std::size_t index) {
    if (!has_batch_[index].load(std::memory_order_relaxed)) return nullptr;
    const std::lock_guard lock(mutex_);
    std::vector<FreeBlock*>& batches = batches_[index];
    if (batches.empty()) return nullptr;
    FreeBlock* batch = batches.back();
    batches.pop_back();
    has_batch_[index].store(!batches.empty(), std::memory_order_relaxed);
    return batch;
}

void BlockDepot::sweep() {
    const std::lock_guard one_at_a_time(sweeper_);
    Batches taken;
    {
        const std::lock_guard lock(mutex_);
        taken.swap(batches_);
        for (std::atomic<bool>& has_batch : has_batch_) has_batch = false;
    }
    std::vector<Span*> spans;
    for (std::size_t index = 0; index < taken.size(); ++index) {
        each_block_in(taken[index], [&](const FreeBlock* block) {
            Span* span = Span::around(block);
            if (span->swept_bytes == 0) spans.push_back(span);
            span->swept_bytes += size_class::bytes(index);
        });
    }
    // From here on, a span has `swept_bytes` only if it is wholly free.
    std::erase_if(spans, [](Span* span) {
        JOIST_ASSERT(span->swept_bytes <= span_bytes - sizeof(Span));
        if (span->swept_bytes != span->cut_bytes) span->swept_bytes = 0;
        return span->swept_bytes == 0;
    });
    for (std::size_t index = 0; index < taken.size(); ++index) {
        FreeBlock* batch = nullptr;
        std::size_t count = 0;
        each_block_in(taken[index], [&](FreeBlock* block) {
            if (Span::around(block)->swept_bytes != 0) return;
            block->next = std::exchange(batch, block);
            if (++count % batch_blocks == 0) put_batch(index, std::exchange(batch, nullptr));
        });
        if (batch != nullptr) put_batch(index, batch);
    }
    give_back(std::move(spans));
}

// The spans that were unused already are given back again, since a huge page is resident whole.
void BlockDepot::give_back(std::vector<Span*> spans) {
    {
        const std::lock_guard lock(mutex_);
        spans.insert(spans.end(), unused_spans_.begin(), unused_spans_.end());
        unused_spans_.clear();
    }
    std::ranges::sort(spans);
    const auto address_of = [&spans](std::size_t i) {
        return reinterpret_cast<std::byte*>(spans[i]);
    };
    for (std::size_t first = 0, next = 1; first < spans.size(); ++next) {
        if (next < spans.size() && address_of(next) == address_of(next - 1) + span_bytes) continue;
        Pages::discard(address_of(first), (next - first) * span_bytes);
        first = next;
    }
    const std::lock_guard lock(mutex_);
    unused_spans_.insert(unused_spans_.begin(), spans.rbegin(), spans.rend());
}

}  // namespace joist
