// What a load test does when one of its processes ends: it fails the steps that were open, records
// a crash, and gives a user a new process.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "sched/watching/reports.hpp"
#include "tools/load/http/secrets.hpp"
#include "tools/load/run/load_test.hpp"
#include "tools/load/run/user_streams.hpp"
#include "vm/term/print.hpp"

namespace joist::load {
namespace {

constexpr std::size_t most_reason_bytes = 500;

// As describe_entry(), but for the secrets that the arguments may hold.
std::string entry_without_secrets(Term entry) {
    constexpr std::size_t most_argument_bytes = 200;
    if (!entry.is_tuple(4) || !entry[0].is_atom() || !entry[1].is_atom())
        return term_without_secrets(entry, most_argument_bytes);
    if (entry[2].is_small()) return describe_entry(entry);
    std::vector<std::string> arguments;
    for (Term rest = entry[2]; rest.is_cons() && arguments.size() < max_function_arity;
         rest = rest.tail())
        arguments.push_back(term_without_secrets(rest.head(), most_argument_bytes));
    const std::string place = place_of_entry(entry);
    return fmt::format("{}:{}({}){}", to_string(entry[0]), to_string(entry[1]),
                       fmt::join(arguments, ", "), place.empty() ? "" : " (" + place + ')');
}

}  // namespace

// The port may still be using the exchange, so the user gives up both.
void LoadTest::abandon_fetch(Host& host, User& user, Fetch& fetch) {
    if (!fetch.step) return;
    close_step(host, user, *fetch.step, {.error = "abandoned"}, host.now());
    if (std::erase(user.connections, fetch.connection) != 0) fetch.connection.close(host);
    fetch = {};
}

// True if a step had run out of time, which is then why the process was killed.
bool LoadTest::abandon_steps(Host& host, User& user) {
    const Instant now = host.now();
    abandon_fetch(host, user, user.fetch);
    for (Fetch& fetch : std::exchange(user.batch, {})) abandon_fetch(host, user, fetch);
    if (user.streams != nullptr) abandon_streams(*this, host, user);
    const bool is_late =
        !user.steps.empty() && !user.steps.back().is_group && now >= user.steps.back().deadline;
    // The innermost goes first, so that each group knows of the failure inside it.
    while (!user.steps.empty()) {
        const OpenStep step = std::move(user.steps.back());
        user.steps.pop_back();
        close_step(host, user, step, {.error = is_late ? timeout_cause : "abandoned"}, now);
    }
    record_last_step(host, user);
    return is_late;
}

// A user goes on with its next iteration, in a new process.
void LoadTest::end_process(Host& host, Process& process, const ExitCause& cause) {
    std::shared_ptr<User> user = user_in(process);
    const bool is_main = process.pid == runtime_.main();
    const bool has_timed_out =
        user != nullptr && abandon_steps(host, *user) && cause.reason == "killed"_atom;
    const bool takes_turns = user != nullptr && user->takes_turns;
    const bool is_abnormal =
        cause.reason != "normal"_atom && (is_main || (takes_turns && !has_timed_out));
    if (cause.kind == ExitCause::Kind::error || is_abnormal) add_crash(host, user.get(), cause);
    if (user == nullptr) return;
    process.attachments().user_data = nullptr;
    if (!takes_turns) {
        for (Connection& connection : user->connections) connection.close(host);
        return;
    }
    // The server is to blame for a timeout, so it fails the test and does not make it invalid.
    if (has_timed_out && user->scenario != nullptr) ++record(host)->finished[user->scenario->label];
    if (cause.kind == ExitCause::Kind::error || cause.reason != "normal"_atom)
        user->scenario = nullptr;
    // What the user's set-up opened has closed with the process.
    user->setup_value.reset();
    launch(host, std::move(user));
}

void LoadTest::add_crash(Host& host, const User* user, const ExitCause& cause) {
    std::string place;
    std::vector<Term> entries;
    for (Term rest = cause.trace; rest.is_cons(); rest = rest.tail()) {
        const Term entry = rest.head();
        if (entry.is_tuple(4) && entry[0] == "joist_load"_atom) continue;
        if (place.empty()) place = place_of_entry(entry);
        entries.push_back(entry);
    }
    if (place.empty())
        place = user != nullptr && user->scenario != nullptr ? user->scenario->name : "the script";
    show(host, [&] {
        std::string text =
            fmt::format("* crashed: {}\n", to_string(cause.reason, most_reason_bytes));
        for (const Term entry : entries)
            text += fmt::format("*     in {}\n", describe_entry(entry));
        return text + '\n';
    });
    const Recording metrics = record(host);
    Crash& crash = metrics->crashes[place];
    if (crash.count++ != 0) return;
    crash.reason = term_without_secrets(cause.reason, most_reason_bytes);
    if (cause.kind == ExitCause::Kind::signal) crash.reason += ", by an exit signal";
    for (const Term entry : entries) crash.stack.push_back(entry_without_secrets(entry));
}

}  // namespace joist::load
