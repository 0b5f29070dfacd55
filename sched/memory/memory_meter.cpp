#include "sched/memory/memory_meter.hpp"

#include <thread>

#include "sched/state/scheduler_state.hpp"
#include "vm/assert.hpp"

namespace joist {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
// More than any machine has, and small enough that sums of such sizes do not overflow.
constexpr std::size_t no_limit = std::size_t{1} << 60;
// What the VM itself keeps resident, whatever the program: caches, tables and threads' stacks.
constexpr std::size_t uncharged_resident_bytes = 8 * mebibyte;
// A VM that has never used this much has nothing worth giving back.
constexpr std::size_t large_vm_bytes = 32 * mebibyte;
// No thread makes pages resident faster than this.
constexpr std::size_t most_bytes_per_microsecond = 8000;
constexpr std::chrono::microseconds least_reading_interval{100};
constexpr std::chrono::microseconds most_reading_interval{100'000};

// Room for a nursery or two, and for a request that a collection will soon make up for.
std::size_t ceiling_over(std::size_t limit) {
    return limit + std::min(limit / 8, 10 * mebibyte + limit / 64);
}

}  // namespace

MemoryMeter::MemoryMeter(RuntimeState& runtime, std::size_t limit)
    : runtime_(runtime),
      limit_(std::min(limit, no_limit)),
      ceiling_(ceiling_over(limit_)),
      permanent_bound_(no_limit) {}

void MemoryMeter::observe(SystemMemory& system) {
    system_ = &system;
    next_reading_ = runtime_.now() + least_reading_interval;
    review();
}

std::size_t MemoryMeter::process_bytes() {
    std::int64_t block_bytes = dirty_block_bytes;
    for (SchedulerState* each : runtime_.scheduler_states())
        block_bytes += each->host.blocks().balance();
    return runtime_.processes().count() * ProcessTable::slot_bytes() +
           static_cast<std::size_t>(std::max<std::int64_t>(block_bytes, 0));
}

// Both the shared bytes and the literals include the large binaries of persistent terms. Only the
// larger of the two is counted, so that none is counted twice.
std::size_t MemoryMeter::counted_bytes() {
    const SharedState& shared = runtime_.shared();
    const std::size_t literals = shared.persistent_terms.bytes() + shared.retired_literals.bytes();
    return process_bytes() + shared.tables.bytes() + bytes_of_names_and_code() +
           std::max(runtime_.depot().shared_bytes(), literals);
}

std::size_t MemoryMeter::permanent_bytes() {
    return runtime_.shared().persistent_terms.bytes() + bytes_of_names_and_code();
}

std::size_t MemoryMeter::bytes_of_names_and_code() {
    return runtime_.shared().os.added_environment_bytes +
           (system_ != nullptr ? runtime_.atoms().bytes() + runtime_.code().bytes() : 0);
}

void MemoryMeter::read_resident() {
    if (system_ == nullptr) return;
    const std::size_t resident = system_->resident_bytes();
    resident_.store(resident, std::memory_order_relaxed);
    // Each scheduler has a dirty thread beside it.
    const std::size_t pace = most_bytes_per_microsecond * 2 * runtime_.scheduler_states().size();
    const std::chrono::microseconds safe((limit_ - std::min(limit_, resident)) / pace);
    next_reading_.store(
        runtime_.now() + std::clamp(safe, least_reading_interval, most_reading_interval),
        std::memory_order_relaxed);
}

std::size_t MemoryMeter::charged_resident() {
    if (system_ != nullptr && runtime_.now() >= next_reading_.load(std::memory_order_relaxed))
        read_resident();
    const std::size_t resident = resident_.load(std::memory_order_relaxed);
    return resident - std::min(resident, uncharged_resident_bytes);
}

std::size_t MemoryMeter::total() { return std::max(counted_bytes(), charged_resident()); }

std::size_t MemoryMeter::fresh_total() {
    read_resident();
    return total();
}

void MemoryMeter::note_total(std::size_t bytes) {
    if (bytes < large_vm_bytes || system_ == nullptr) return;
    if (!is_large_.load(std::memory_order_relaxed)) is_large_ = true;
    system_->note_activity();
}

std::size_t MemoryMeter::review() {
    const std::size_t bytes = total();
    note_total(bytes);
    bound_permanent(bytes);
    if (bytes < limit_ / 2) return bytes;
    // A dirty thread may be about to use what it has reserved, while the rest goes on growing.
    const std::lock_guard lock(mutex_);
    return bytes + reserved_ > ceiling_ ? bytes + reserved_ : bytes;
}

void MemoryMeter::bound_permanent(std::size_t bytes) {
    const std::size_t nearly_full = limit_ - limit_ / 8;
    if (bytes >= nearly_full && permanent_bound_ != no_limit) return;
    const std::size_t room = nearly_full - std::min(bytes, nearly_full) + limit_ / 32;
    // Every scheduler reads the bound, so it is not written for each small change.
    const std::size_t bound = permanent_bytes() + room;
    const auto [less, more] = std::minmax({bound, permanent_bound_.load()});
    if (more - less < limit_ / 128) return;
    permanent_bound_ = bound;
    if (system_ != nullptr) runtime_.atoms().limit_bytes(runtime_.atoms().bytes() + room);
}

bool MemoryMeter::admits_permanent(std::size_t additions) {
    constexpr std::size_t few_additions = 32;
    const std::size_t leeway = additions <= few_additions ? limit_ / 32 : 0;
    if (permanent_bytes() < permanent_bound_ + leeway) return true;
    review();
    return permanent_bytes() < permanent_bound_ + leeway;
}

void MemoryMeter::give_back() {
    if (system_ == nullptr) return;
    runtime_.depot().sweep();
    runtime_.processes().give_back_unused();
    for (SchedulerState* each : runtime_.scheduler_states()) each->timers.shrink();
    system_->trim();
    read_resident();
}

bool MemoryMeter::reserve(Pid pid, std::size_t bytes, Purpose purpose) {
    const std::size_t most = purpose == Purpose::patient_request ? limit_ : ceiling_;
    const std::size_t counted = counted_bytes();
    note_total(counted + bytes);
    if (counted + bytes > most) return false;
    const auto try_reserve = [&] {
        const std::size_t resident = charged_resident();
        const std::lock_guard lock(mutex_);
        Claim& claim = claims_[pid];
        const std::size_t for_others = reserved_ - claim.reserved;
        if (resident + for_others + bytes > most) return false;
        reserved_ = for_others + bytes;
        claim.reserved = bytes;
        claim.is_collecting = purpose == Purpose::collection;
        if (!claim.is_collecting) claim.taken += bytes;
        return true;
    };
    if (try_reserve()) return true;
    read_resident();
    if (try_reserve()) return true;
    // The resident size includes pages that the allocator has freed, so give those back and retry.
    give_back();
    return try_reserve();
}

MemoryMeter::Claim* MemoryMeter::end_reservation(Pid pid) {
    const auto found = claims_.find(pid);
    if (found == claims_.end()) return nullptr;
    Claim& claim = found->second;
    JOIST_ASSERT(claim.reserved <= reserved_);
    reserved_ -= std::exchange(claim.reserved, 0);
    claim.is_collecting = false;
    released_.notify_all();
    return &claim;
}

void MemoryMeter::release(Pid pid) {
    const std::lock_guard lock(mutex_);
    end_reservation(pid);
}

void MemoryMeter::settle(Pid pid) {
    const std::lock_guard lock(mutex_);
    Claim* claim = end_reservation(pid);
    if (claim == nullptr) return;
    claim->taken = 0;
    if (claim->wait == Wait::none) claims_.erase(pid);
}

void MemoryMeter::await_collections() {
    std::unique_lock lock(mutex_);
    released_.wait(lock, [this] {
        return std::ranges::none_of(claims_,
                                    [](const auto& entry) { return entry.second.is_collecting; });
    });
}

void MemoryMeter::begin_wait(Pid pid, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    Claim& claim = claims_[pid];
    claim.wanted = bytes;
    JOIST_ASSERT(claim.reserved <= reserved_);
    reserved_ -= std::exchange(claim.reserved, 0);
    if (std::exchange(claim.wait, Wait::pending) == Wait::none) ++waiters_;
}

MemoryBudget::Wait MemoryMeter::poll_wait(Pid pid) {
    if (!has_waiters()) return Wait::none;
    const std::lock_guard lock(mutex_);
    const auto found = claims_.find(pid);
    if (found == claims_.end() || found->second.wait == Wait::none) return Wait::none;
    if (found->second.wait == Wait::pending) return Wait::pending;
    found->second.wait = Wait::none;
    JOIST_ASSERT(waiters_ != 0);
    --waiters_;
    return Wait::over;
}

// A simulation has one thread, which cannot wait for itself.
void MemoryMeter::await_room(Pid pid, std::size_t bytes) {
    if (system_ == nullptr) return;
    begin_wait(pid, bytes);
    while (poll_wait(pid) == Wait::pending && !runtime_.is_stopping()) {
        runtime_.wake_scheduler(0);
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

std::map<Pid, MemoryMeter::Claim> MemoryMeter::claims() {
    const std::lock_guard lock(mutex_);
    return claims_;
}

// A process may have been killed as it waited.
void MemoryMeter::end_waits(const std::function<bool(Pid)>& is_over) {
    const std::lock_guard lock(mutex_);
    for (auto& [pid, claim] : claims_) {
        if (claim.wait == Wait::none || !is_over(pid)) continue;
        claim.wait = Wait::over;
        claim.wanted = 0;
    }
    waiters_ -= std::erase_if(claims_, [this](const auto& entry) {
        return entry.second.wait == Wait::over && runtime_.processes().find(entry.first) == nullptr;
    });
}

}  // namespace joist
