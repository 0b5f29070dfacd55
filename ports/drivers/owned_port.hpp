// The port model: an owner, links and monitors, requests and their answers. Every driver but the
// console builds on it. Its members are for the scheduler that is running the port, while it is.
#pragma once

#include <map>
#include <set>

#include "ports/system/descriptor.hpp"
#include "sched/ports/port.hpp"
#include "vm/assert.hpp"
#include "vm/heap/stored_term.hpp"

namespace joist {

class OwnedPort : public Port {
public:
    explicit OwnedPort(Pid owner) : owner_(owner), links_{owner} {}

    std::size_t run(const Signal* signals, PortHost& host) final;
    std::optional<Pid> holder() const final { return owner_; }
    std::size_t held_bytes() const override;

protected:
    // A process that waits for an answer, perhaps only until a timer fires.
    struct Caller {
        Pid pid = Pid::nobody();
        Term if_closed = Term::nil();  // an immediate, or a literal
        TimerId timer = TimerId::none;

        bool is_waiting() const { return pid != Pid::nobody(); }
    };

    // A request is an atom, or a tuple that starts with one. Gives the answer, or none() to give it
    // later. The caller is nobody for the data of a {Pid, {command, Data}} message.
    virtual Term call(Caller caller, Term name, std::span<const Term> arguments) = 0;
    virtual void become_ready(unsigned /*readiness*/) {}
    virtual void time_out(TimerId /*timer*/) {}
    // After each run of signals, unless the port is finished.
    virtual void proceed() {}
    // It has been closed. It must answer whoever is waiting, and set `is_finished`, now or later.
    virtual void shut() { is_finished = true; }
    // The answer to the request that has just closed it, or none() to give that later.
    virtual Term answer_closer(Caller /*caller*/) { return "ok"_atom; }
    // The VM has stopped: the driver is to close and write what is left, or else to drop it. See
    // These two are called as the VM stops: see sched/ports/final_flush.hpp.
    virtual void wind_up() {}
    virtual void give_up() {}
    // Whether the end of the VM must wait for it.
    virtual bool is_flushing() const { return unwritten_bytes() != 0; }
    // These three are for port_info/1.
    virtual std::string name() const = 0;
    virtual Term os_pid() const { return "undefined"_atom; }
    virtual std::size_t unwritten_bytes() const { return 0; }

    PortHost& port_host() const {
        JOIST_ASSERT(arena_ != nullptr);
        return *port_host_;
    }
    Host& host() const { return port_host().host(); }
    // What is built here lasts for one run.
    Arena& arena() const {
        JOIST_ASSERT(arena_ != nullptr);
        return *arena_;
    }
    Pid owner() const { return owner_; }

    void tell_owner(std::initializer_list<Term> elements);
    // Also stops the caller's timer, and leaves it as one that is not waiting.
    void answer(Caller& caller, Term value);
    // `timeout` is `infinity` or milliseconds. False if it is neither.
    bool set_timer(Caller& caller, Term timeout);
    TimerId start_timer(Duration delay);
    // Has proceed() called again, after other tasks have had a turn.
    void run_again() { port_host_->notify(*this, Term::small(0)); }
    void unlink_owner();
    void close(Term reason = "normal"_atom);
    // Tells no link or monitor. False if it was closed already.
    bool close_quietly();

    // Whether the VM can spare the memory to flatten the iodata that many times.
    bool has_room_for(Term iodata, std::size_t copies) const;

    Term posix(int error) const { return posix_name(host().atoms(), error); }
    Term failure(int error) const { return error_term(arena(), posix(error)); }
    // A list, or a binary.
    Term data_term(std::string_view bytes, bool is_binary) const;

    std::size_t bytes_in = 0;
    std::size_t bytes_out = 0;

private:
    void accept(const Signal& signal);
    void accept_message(Term message);
    void accept_when_closed(const Signal& signal);
    Term dispatch(Caller caller, Term request);
    Term describe() const;
    bool signal(Pid to, SignalKind kind, Term term) const {
        return host().deliver(to, host().make_signal(kind, term));
    }
    void tell_watcher(Pid watcher, ReferenceId monitor, Term reason) const;

    Pid owner_;
    StoredTerm kept_;  // by the request {keep, Term}, for the request `kept`
    std::set<Pid> links_;
    std::map<ReferenceId, Pid> watchers_;
    PortHost* port_host_ = nullptr;
    Arena* arena_ = nullptr;  // null between two runs
};

}  // namespace joist
