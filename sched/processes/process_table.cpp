#include "sched/processes/process_table.hpp"

#include "vm/assert.hpp"
#include "vm/term/effort.hpp"

namespace joist {

ProcessTable::ProcessTable(std::size_t limit, std::size_t schedulers, Epochs& epochs)
    : directory_(most_slots / chunk_slots * sizeof(void*), Pages::Size::small),
      epochs_(epochs),
      quota_(limit, schedulers),
      locals_(schedulers) {}

Process* ProcessTable::create(std::size_t scheduler) {
    if (!quota_.take(scheduler)) return nullptr;
    Local& local = locals_[scheduler];
    if (local.free.size == 0) restock(local);
    const std::uint32_t index = local.free.indexes[--local.free.size];
    Slot& home = slot(index);
    JOIST_ASSERT(!Term::from_bits(home.pid.load(std::memory_order_relaxed)).is_pid());
    std::uint64_t generation = Term::from_bits(home.pid.load(std::memory_order_relaxed)).payload();
    if (generation == 0) generation = forgotten_generation_.load(std::memory_order_relaxed);
    const Pid pid(index, static_cast<std::uint32_t>(generation % (1U << Pid::generation_bits)));
    auto* process = new (home.storage.data()) Process(pid);
    home.pid.store(pid.term().bits(), std::memory_order_release);
    return process;
}

void ProcessTable::remove(std::size_t scheduler, const Process& process) {
    const Pid pid = process.pid;
    JOIST_ASSERT(find(pid) == &process);
    slot(pid.index())
        .pid.store(std::uint64_t{pid.generation() + 1} << 8, std::memory_order_release);
    quota_.give_back(scheduler);

    Local& local = locals_[scheduler];
    local.retiring.indexes[local.retiring.size++] = pid.index();
    if (local.retiring.size < batch_slots) return;
    local.retiring.retired_in = epochs_.advance();
    local.retired.push_back(local.retiring);
    local.retiring.size = 0;
    share_reusable(local);
}

// A scheduler keeps a few batches for itself, since their slots may still be in its cache.
void ProcessTable::share_reusable(Local& local) {
    constexpr std::size_t batches_kept = 4;
    if (local.retired.size() < 2 * batches_kept) return;
    const Epochs::Epoch oldest = epochs_.oldest();
    const std::lock_guard lock(mutex_);
    while (local.retired.size() > batches_kept && local.retired.front().retired_in <= oldest) {
        reusable_.push_back(local.retired.front());
        local.retired.pop_front();
    }
}

void ProcessTable::restock(Local& local) {
    if (!local.retired.empty() && local.retired.front().retired_in <= epochs_.oldest()) {
        local.free = local.retired.front();
        local.retired.pop_front();
        return;
    }
    std::unique_lock lock(mutex_);
    if (!reusable_.empty()) {
        local.free = reusable_.back();
        reusable_.pop_back();
        return;
    }
    const std::uint32_t first = slots_made_.load(std::memory_order_relaxed);
    if (first == most_slots) throw std::bad_alloc();
    if (first % chunk_slots == 0) {
        // A program with few processes should not wait for a huge page to be zeroed.
        const Pages::Size size = first == 0 ? Pages::Size::small : Pages::Size::huge;
        std::byte* data = chunks_.emplace_back(chunk_slots * sizeof(Slot), size).data();
        chunk_of(first).store(reinterpret_cast<Slot*>(data), std::memory_order_release);
    }
    slots_made_.store(first + batch_slots, std::memory_order_release);
    lock.unlock();
    for (std::uint32_t i = 0; i < batch_slots; ++i)
        local.free.indexes[i] = first + batch_slots - 1 - i;
    local.free.size = batch_slots;
}

void ProcessTable::give_back_unused() {
    std::unique_lock lock(mutex_);
    const std::vector<Batch> batches = std::exchange(reusable_, {});
    lock.unlock();
    std::vector<bool> is_unused(batches.empty() ? 0 : slots_made());
    std::uint64_t highest = 0;
    for (const Batch& batch : batches) {
        for (const std::uint32_t index : batch.indexes) {
            is_unused[index] = true;
            highest = std::max(highest, Term::from_bits(slot(index).pid.load()).payload());
        }
    }
    for (std::uint32_t first = 0; first < is_unused.size(); ++first) {
        if (!is_unused[first]) continue;
        std::uint32_t end = first + 1;
        while (end < is_unused.size() && is_unused[end] && end % chunk_slots != 0) ++end;
        Pages::discard(reinterpret_cast<std::byte*>(&slot(first)), (end - first) * sizeof(Slot));
        first = end - 1;
    }
    lock.lock();
    forgotten_generation_ = std::max(forgotten_generation_.load(), highest);
    reusable_.insert(reusable_.end(), batches.begin(), batches.end());
}

std::vector<Pid> ProcessTable::pids() const {
    std::vector<Pid> all;
    const std::uint32_t made = slots_made_.load(std::memory_order_acquire);
    constexpr std::size_t steps_per_slot = 8;
    effort::expect(made * steps_per_slot);
    for (std::uint32_t index = 0; index < made; ++index) {
        const Term term = Term::from_bits(slot(index).pid.load(std::memory_order_acquire));
        if (term.is_pid()) all.emplace_back(term);
    }
    return all;
}

}  // namespace joist
