// The end of a VM: its ports write what they have accepted, however long their readers take.
//
// A scheduler of a VM that has stopped runs the ports that are ready, and then leaves. The last to
// leave has the ports to itself, and sends each the event `wind_up`, on which a driver closes and
// has its descriptors watched by that scheduler. If the time is limited and runs out, it sends
// `give_up`, on which a driver drops what is left and makes sure that the reader sees a failure.
//
// Any thread may set a limit. Losses are noted by the last scheduler, and read once it has stopped.
#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "vm/assert.hpp"
#include "vm/host/worker.hpp"

namespace joist {

class FinalFlush {
public:
    static constexpr Term wind_up = "wind_up"_atom;
    static constexpr Term give_up = "give_up"_atom;

    enum class Loss : std::uint8_t { is_reported, fails_run };

    explicit FinalFlush(std::size_t schedulers) : schedulers_left_(schedulers) {}

    // True for the last scheduler to call it.
    bool leave() {
        JOIST_ASSERT(schedulers_left_ != 0);
        return --schedulers_left_ == 0;
    }

    // Limits the time from `wind_up` to `give_up`. Of several limits the shortest holds.
    void limit_to(Duration limit) {
        Duration known = limit_;
        while (limit < known && !limit_.compare_exchange_weak(known, limit)) {
        }
    }
    std::optional<Duration> limit() const {
        const Duration limit = limit_;
        return limit != Duration::max() ? std::optional(limit) : std::nullopt;
    }
    // The user will wait no longer. The limit lets a reader that is keeping up have the rest.
    void interrupt() {
        is_interrupted_ = true;
        limit_to(std::chrono::milliseconds(250));
    }
    bool is_interrupted() const { return is_interrupted_; }

    void note_time_out() {
        JOIST_ASSERT(schedulers_left_ == 0);
        has_timed_out_ = true;
    }
    bool has_timed_out() const { return has_timed_out_; }

    // Both ends of a connection give it the same name. If both are ports of this VM, then no
    // process is left to read what they have queued, and dropping it is no loss.
    void note_socket(Term port, const std::string& connection) {
        if (connection.empty()) return;
        const auto [other, is_first] = first_ends_.emplace(connection, port.bits());
        if (!is_first) inner_sockets_.insert({other->second, port.bits()});
    }
    bool has_peer_of(Term port) const { return inner_sockets_.contains(port.bits()); }

    void note_loss(std::size_t bytes, const std::string& reader, Loss loss) {
        if (losses_++ == 0) first_reader_ = reader;
        lost_bytes_ += bytes;
        has_failed_ |= loss == Loss::fails_run;
    }
    bool has_losses() const { return losses_ != 0; }
    bool has_failed() const { return has_failed_; }
    std::string describe_losses() const {
        return std::to_string(lost_bytes_) + " bytes could not be delivered to " + first_reader_ +
               (losses_ > 1 ? " and " + std::to_string(losses_ - 1) + " more" : "");
    }

private:
    std::atomic<std::size_t> schedulers_left_;
    std::atomic<Duration> limit_ = Duration::max();
    std::atomic<bool> is_interrupted_ = false;
    std::map<std::string, std::uint64_t> first_ends_;
    std::set<std::uint64_t> inner_sockets_;
    std::size_t losses_ = 0;
    std::size_t lost_bytes_ = 0;
    std::string first_reader_;
    bool has_timed_out_ = false;
    bool has_failed_ = false;
};

}  // namespace joist
