#include "tools/watch/signal_watch.hpp"

#include <csignal>
#include <cstdlib>
#include <utility>

#include "tools/runtime/exit_code.hpp"
#include "tools/text/standard_streams.hpp"
#include "tools/watch/tables.hpp"
#include "vm/native_api/context.hpp"

namespace joist {
namespace {

// Output that nobody is reading, or a long native, must not make Ctrl-C seem to do nothing.
constexpr timespec time_to_flush{1, 0};

sigset_t set_of(std::initializer_list<int> signals) {
    sigset_t set;
    sigemptyset(&set);
    for (const int signal : signals) sigaddset(&set, signal);
    return set;
}

// What os:set_signal/2 has chosen. `unset` is what Joist does by itself.
enum class Disposition : std::uint8_t { unset, system_default, ignore, handle };

struct NamedSignal {
    int number;
    Term name;
};
constexpr auto settable_signals = std::to_array<NamedSignal>({
    {SIGHUP, "sighup"_atom},
    {SIGQUIT, "sigquit"_atom},
    {SIGABRT, "sigabrt"_atom},
    {SIGALRM, "sigalrm"_atom},
    {SIGTERM, "sigterm"_atom},
    {SIGUSR1, "sigusr1"_atom},
    {SIGUSR2, "sigusr2"_atom},
    {SIGCHLD, "sigchld"_atom},
    {SIGTSTP, "sigtstp"_atom},
    {SIGCONT, "sigcont"_atom},
    {SIGWINCH, "sigwinch"_atom},
});

// By signal number. They belong to the OS process, as signals do.
std::array<std::atomic<Disposition>, NSIG> dispositions{};
std::mutex dispositions_mutex;
Runtime* watched_vm = nullptr;

Result set_signal(Context& context, Args args) {
    const auto* signal = std::ranges::find(settable_signals, args[0], &NamedSignal::name);
    const bool is_stop = args[0] == "sigstop"_atom;
    if (signal == settable_signals.end() && !is_stop) return context.badarg();
    Disposition chosen = Disposition::system_default;
    if (args[1] == "handle"_atom) {
        chosen = Disposition::handle;
    } else if (args[1] == "ignore"_atom) {
        chosen = Disposition::ignore;
    } else if (args[1] != "default"_atom) {
        return context.badarg("badopt"_atom);
    }
    // No program can catch or ignore SIGSTOP.
    if (is_stop)
        return chosen == Disposition::system_default ? "ok"_atom : context.error("notsup"_atom);
    // It may have been inherited as ignored, as under nohup.
    if (chosen == Disposition::system_default)
        static_cast<void>(std::signal(signal->number, SIG_DFL));
    const std::lock_guard lock(dispositions_mutex);
    dispositions[static_cast<std::size_t>(signal->number)] = chosen;
    watched_vm->awaits_os_signals = std::ranges::any_of(
        dispositions, [](const auto& disposition) { return disposition == Disposition::handle; });
    return "ok"_atom;
}

// Lets the signal do what it would have done had it not been blocked.
void pass_to_system(int signal) {
    const sigset_t only = set_of({signal});
    pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
    static_cast<void>(std::raise(signal));
    pthread_sigmask(SIG_BLOCK, &only, nullptr);
}

}  // namespace

SignalWatch::SignalWatch(Runtime& runtime) : SignalWatch(runtime, Stops::on_interrupt, {}) {}

SignalWatch::SignalWatch(Runtime& runtime, Stops stops, Hooks hooks)
    : runtime_(runtime),
      stops_(stops),
      hooks_(std::move(hooks)),
      watched_(set_of({SIGINT, SIGTERM, SIGUSR1})) {
    if (stops == Stops::on_interrupt) {
        for (const NamedSignal& signal : settable_signals) sigaddset(&watched_, signal.number);
        watched_vm = &runtime;
        runtime.shared().hooks.set_os_signal = set_signal;
    }
    pthread_sigmask(SIG_BLOCK, &watched_, nullptr);
    thread_ = std::thread(&SignalWatch::watch, this);
}

SignalWatch::~SignalWatch() {
    is_over_ = true;
    pthread_kill(thread_.native_handle(), SIGINT);
    thread_.join();
    // The last reports may wait for a reader, and a hangup must still end that.
    const sigset_t fatal = set_of({SIGHUP, SIGQUIT});
    if (dispositions[SIGHUP] == Disposition::unset && dispositions[SIGQUIT] == Disposition::unset)
        pthread_sigmask(SIG_UNBLOCK, &fatal, nullptr);
}

void SignalWatch::watch() {
    int received = 0;
    while (sigwait(&watched_, &received) == 0 &&
           (respond_to(received) || (!is_over_ && hooks_.winds_down && hooks_.winds_down()))) {
    }
    if (is_over_) return;
    runtime_.stop({Outcome::Kind::interrupted});
    const sigset_t interrupt = set_of({SIGINT});
    sigtimedwait(&interrupt, nullptr, &time_to_flush);
    if (is_over_) return;
    if (hooks_.before_forced_exit) hooks_.before_forced_exit();
    std::quick_exit(exit_code::interrupted);
}

bool SignalWatch::respond_to(int signal) {
    if (signal == SIGINT) return false;
    Disposition disposition = dispositions[static_cast<std::size_t>(signal)];
    if (disposition == Disposition::unset && signal == SIGUSR1) {
        if (unanswered_++ == 0) reporter_ = std::jthread(&SignalWatch::report, this);
        return true;
    }
    if (disposition == Disposition::unset && signal == SIGTERM) {
        // A VM that has stopped runs no program, but may be waiting for a reader of its output.
        if (stops_ == Stops::on_terminate_too || runtime_.is_stopping()) return false;
        disposition = Disposition::handle;
    }
    if (disposition == Disposition::handle) {
        runtime_.pass_on_os_signal(
            std::ranges::find(settable_signals, signal, &NamedSignal::number)->name);
    } else if (disposition != Disposition::ignore) {
        pass_to_system(signal);
    }
    return true;
}

// One report answers every signal that came before it began. Later ones get another.
void SignalWatch::report() {
    for (unsigned asked = unanswered_; asked != 0; asked = unanswered_ -= asked) {
        write_error(process_report(runtime_));
    }
}

}  // namespace joist
