// Requests that one user sends at the same time. Each is a step of its own.
#include <utility>
#include <vector>

#include "tools/load/natives/fetching.hpp"
#include "tools/load/natives/natives.hpp"
#include "vm/term/list_building.hpp"

namespace joist::load {
namespace {

constexpr std::size_t most_batched_requests = 1000;

// The entry has the arguments of http:get/2, http:get/3 or http:request/4.
void prepare_entry(Context& context, User& user, Fetch& fetch, Term entry) {
    if (entry.is_tuple(4))
        return prepare_fetch(context, user, fetch, method_in(entry[1]), entry[2], entry[3]);
    if (!entry.is_tuple(2) && !entry.is_tuple(3)) throw ArgumentError{"bad_request"_atom, entry};
    prepare_fetch(context, user, fetch, "GET", entry[1],
                  entry.is_tuple(3) ? entry[2] : Term::nil());
}

Result await_batch(Context& context, Args /*args*/) {
    LoadTest& test = LoadTest::of(context);
    User& user = test.user(context);
    bool is_over = true;
    for (Fetch& fetch : user.batch) {
        if (fetch.step) is_over &= advance_fetch(context, test, user, fetch);
    }
    if (!is_over) return context.resume_when_woken(await_batch, {});
    ListBuilder outcomes(context.heap());
    for (Fetch& fetch : std::exchange(user.batch, {})) outcomes.add(take_outcome(context, fetch));
    close_spare_connections(context.host(), user);
    return outcomes.finish();
}

}  // namespace

// Nothing is sent unless every entry is right.
Result fetch_batch(Context& context, Args args) {
    const std::optional<std::size_t> count = proper_length(args[0]);
    if (!count) return context.badarg();
    if (*count > most_batched_requests)
        throw ArgumentError{"too_many_requests"_atom, Term::from_size(*count)};
    if (*count == 0) return Term::nil();
    LoadTest& test = LoadTest::of(context);
    User& user = test.user(context);
    Host& host = context.host();
    close_spare_connections(host, user);
    std::vector<Fetch> fetches(*count);
    std::vector<std::string> names;
    for (Term rest = args[0]; rest.is_cons(); rest = rest.tail()) {
        prepare_entry(context, user, fetches[names.size()], rest.head());
        names.push_back(name_in(rest.head()[0]));
    }
    std::optional<OpenStep>& first = fetches.front().step;
    first = test.open_step(host, user, names.front(), fetches.front().request.timeout);
    if (!first) return Context::await();
    for (std::size_t index = 1; index < *count; ++index) {
        fetches[index].step = test.open_step_beside(host, user, *first, std::move(names[index]),
                                                    fetches[index].request.timeout);
    }
    user.batch = std::move(fetches);
    for (Fetch& fetch : user.batch) send_fetch(context, test, user, fetch);
    return context.resume(await_batch, {});
}

}  // namespace joist::load
