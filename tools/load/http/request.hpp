// A request as a script describes it, kept for as long as redirects may need it again. One thread
// at a time may use one.
#pragma once

#include "tools/load/http/url.hpp"
#include "tools/load/settings/statuses.hpp"
#include "tools/text/quantities.hpp"
#include "vm/term/arena.hpp"

namespace joist::load {

// Thrown for a value from a script that a native cannot take. The script then raises the error
// {What, Culprit}.
struct ArgumentError {
    Term what;
    Term culprit;
};

// Appends a binary as it is, and an atom, a number or an Erlang string as UTF-8. Throws
// ArgumentError.
void append_text(std::string& out, Term term);

// Whether the text can be a method or the name of a header.
bool is_token(std::string_view text);
// Whether a script may give a header of that name. The client states a body's length itself.
bool is_header_name(std::string_view text);
// False if it could end the header, or is no text.
bool is_header_value(std::string_view text);

struct Request {
    // Reads a map of options, once `method` and `target` are set. Throws ArgumentError.
    void read_options(Term options);
    // Takes the `user:password` of its URL, if that is not empty. They are sent as basic
    // authentication, unless it has an Authorization header.
    void use_credentials(std::string_view credentials);
    // Adds a header, which must be fit to send, unless the options gave one of that name.
    void add_default(std::string_view name, std::string_view value);
    // Whether a server that gets it twice does no more than for once (RFC 9110, 9.2.2).
    bool is_idempotent() const;
    // Whether it is sent with its method and body to where a redirect of that status points.
    bool survives(int status) const;
    // Changes it as a browser would for that status. No credential goes to another endpoint.
    void redirect(int status, bool changes_endpoint);
    void write(std::string& out, std::string_view authority, std::string_view jar) const;
    // Empties it, and keeps only a little of its memory.
    void clear();

    std::string method;
    std::string target;
    std::string headers;  // this and the next hold whole lines
    std::string body_headers;
    std::string host;               // the value of a Host header that the script gave
    std::string url_authorization;  // see use_credentials()
    std::string cookie;
    std::string body;
    std::optional<Duration> timeout;
    std::optional<std::size_t> redirects;
    Statuses expected;  // empty for those of the test
    bool has_body = false;
    bool has_host = false;
    bool has_agent = false;
    bool has_authorization = false;  // among the headers
    bool asks_to_close = false;
    bool is_discarded = false;

private:
    void add_header(Term name, Term value);
    void add_basic_auth(Term credentials);
    void add_checked_header(std::string_view name, std::string_view value);
    void expect(Term statuses);
    void set_multipart(Term parts);
    void set_body(Term kind, Term value);
};

// Empties a buffer. An idle user keeps only small ones.
inline void recycle(std::string& buffer) {
    constexpr std::size_t most_kept_bytes = 512;
    buffer.capacity() > most_kept_bytes ? std::string().swap(buffer) : buffer.clear();
}

}  // namespace joist::load
