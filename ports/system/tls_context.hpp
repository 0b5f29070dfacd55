// What one side of TLS connections presents and checks: the options of `ssl`, and the certificates
// that they name. A context never changes, so any thread may use it.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "vm/term/arena.hpp"

struct ssl_ctx_st;

namespace joist {

struct TlsSettings {
    bool is_server = false;
    bool verifies = !is_server;
    // Whether a server refuses a client without a certificate. By default it does if it verifies.
    std::optional<bool> needs_certificate{};
    // For a client that must reach whatever curl reaches. It accepts all of OpenSSL's usual
    // ciphers, and a certificate that has its host only as the common name.
    bool is_lenient = false;
    int depth = 10;  // the most authorities between a peer and the trusted one
    // The files, each empty if there is none. A client without authorities trusts the system's.
    std::string authorities{};
    std::string certificate{};
    std::string key{};
    std::string password{};
};

class TlsContext {
public:
    struct Made {
        std::shared_ptr<const TlsContext> context;
        Term problem = Term::none();  // if there is no context: the reason for an {error, _}
    };

    // It may read files, and so wait.
    static Made make(Arena& heap, const TlsSettings& settings);
    // Null unless the term came from joist_internal:make_tls_context/2.
    static const TlsContext* in(Term term);

    explicit TlsContext(TlsSettings settings);
    TlsContext(const TlsContext&) = delete;
    TlsContext& operator=(const TlsContext&) = delete;
    ~TlsContext();

    const TlsSettings& settings() const { return settings_; }
    ssl_ctx_st* handle() const { return handle_; }

private:
    // Gives the name of the option that is at fault, or none().
    Term configure();
    bool load_authorities();

    TlsSettings settings_;
    ssl_ctx_st* handle_;
};

// The first of the errors that OpenSSL has queued on this thread.
std::string latest_tls_problem();

// Whether a certificate can be checked against the name. OpenSSL takes an empty one to turn the
// check off, one with a leading dot to stand for every host of a domain, and an address with a
// space and anything after it for that address.
inline bool is_checkable_host(std::string_view name) {
    return !name.empty() && !name.starts_with('.') &&
           name.find_first_of(" \t\r\n\v\f") == name.npos;
}

}  // namespace joist
