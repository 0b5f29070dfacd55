// A file descriptor that closes itself, and what goes with calling the system. One thread at a time
// may use each.
#pragma once

#include <cerrno>
#include <optional>
#include <string>
#include <utility>

#include "sched/platform/reactor.hpp"

namespace joist {

class Descriptor {
public:
    Descriptor() = default;
    // A negative number stands for none.
    explicit Descriptor(int number) : number_(number) {}
    // For a socket, which is closed through `network`: the kernel's, or a simulated one.
    Descriptor(int number, Network& network) : number_(number), network_(&network) {}
    Descriptor(Descriptor&& other) noexcept { *this = std::move(other); }
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        std::swap(watcher_, other.watcher_);
        std::swap(network_, other.network_);
        return *this;
    }
    ~Descriptor() { close(); }

    bool is_open() const { return number_ >= 0; }
    int number() const { return number_; }
    // Calls a member of its network on the socket.
    template <class Outcome, class... Parameters>
    Outcome call(Outcome (Network::*member)(int, Parameters...),
                 std::type_identity_t<Parameters>... arguments) const {
        if (is_open()) return (network_->*member)(number_, arguments...);
        errno = EBADF;
        return -1;
    }
    // Gives errno, or 0.
    int close();

    // Has `reactor` tell `port` when it is ready, in place of any reactor that watched it before.
    // Gives errno, or 0.
    int watch(Reactor& reactor, Term port);
    // If another reactor watches it, hands it over to this one.
    void follow(Reactor& reactor, Term port) {
        if (watcher_ != nullptr && watcher_ != &reactor) watch(reactor, port);
    }
    bool is_watched_by(const Reactor& reactor) const { return watcher_ == &reactor; }

private:
    int number_ = -1;
    Reactor* watcher_ = nullptr;
    Network* network_ = nullptr;
};

// Erlang's name for an errno, such as `enoent`.
Term posix_name(AtomTable& atoms, int error);

inline Term error_term(Arena& arena, Term reason) { return arena.tuple({"error"_atom, reason}); }
inline Term ok_term(Arena& arena, Term value) { return arena.tuple({"ok"_atom, value}); }

// Adds the bytes of iodata to `out`. False if the term is not iodata, and `out` may then have
// grown.
bool append_iodata(std::string& out, Term iodata);
// How many bytes append_iodata() would add, or nothing if the term is not iodata.
std::optional<std::size_t> iodata_bytes(Term iodata);

// A file name, an argument or a host: a binary as it is, or an atom or a deep list of characters,
// atoms and binaries as UTF-8. Empty if it is none of those, or holds a zero.
std::optional<std::string> native_text(Term term);

}  // namespace joist
