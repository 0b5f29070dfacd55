// The life of a script's HTTP request. It is written in its user's process, carried by a
// Connection, and judged in that process again, where its cookies are kept and its redirects are
// followed. These run in natives, on the user's scheduler.
#pragma once

#include <string>
#include <string_view>

#include "tools/load/run/load_test.hpp"

namespace joist::load {

// Reads a native's arguments into the fetch, and chooses its connection. Throws ArgumentError.
void prepare_fetch(Context& context, User& user, Fetch& fetch, std::string_view method, Term url,
                   Term options);
// A method as a script gives it: text, or an atom in any case. Throws ArgumentError.
std::string method_in(Term term);

// Sets the fetch's target and connection. False if the text is no URL of HTTP.
bool aim(LoadTest& test, Host& host, User& user, Fetch& fetch, std::string_view url);
// Closes the connections that have been idle longest, if the user has too many. No request of the
// user's may be under way.
void close_spare_connections(Host& host, User& user);

// The fetch's step must be open.
void send_fetch(Context& context, LoadTest& test, User& user, Fetch& fetch);
// Records a request that has ended, and follows its redirect. True once the step has closed.
bool advance_fetch(Context& context, LoadTest& test, User& user, Fetch& fetch);
// Gives {ok, Reply} or {error, Cause} for a fetch whose step has closed, and empties the fetch.
Term take_outcome(Context& context, Fetch& fetch);

// Sends the user's own fetch, whose step is open, and waits for its outcome.
Result fetch_and_wait(Context& context, LoadTest& test, User& user);
// The body of http:batch/1. Throws ArgumentError.
Result fetch_batch(Context& context, Args args);

// The time for a cookie jar. It goes by the monotonic clock, so that a step of the wall clock
// expires no cookie.
CookieJar::Time cookie_time(Host& host);

}  // namespace joist::load
