// OpenSSL, loaded when it is first needed. Linking it would add a third to the time that every
// program takes to start. Any thread may use this.
#pragma once

#include <dlfcn.h>
#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>

#include <optional>

namespace joist {

// clang-format off
#define JOIST_OPENSSL_FUNCTIONS(X) \
    X(TLS_method) X(SSL_CTX_new) X(SSL_CTX_free) X(SSL_CTX_ctrl) X(SSL_CTX_set_options) \
    X(SSL_CTX_set_verify) X(SSL_CTX_set_default_verify_paths) X(SSL_CTX_load_verify_file) \
    X(SSL_CTX_use_certificate_chain_file) X(SSL_CTX_use_PrivateKey_file) \
    X(SSL_CTX_set_default_passwd_cb_userdata) X(SSL_CTX_set_num_tickets) X(SSL_new) X(SSL_free) \
    X(SSL_ctrl) X(SSL_set_fd) X(SSL_set1_host) X(SSL_set_accept_state) X(SSL_set_connect_state) \
    X(SSL_do_handshake) X(SSL_read_ex) X(SSL_write_ex) X(SSL_shutdown) X(SSL_get_error) \
    X(SSL_get_verify_result) X(ERR_clear_error) X(ERR_peek_error) X(ERR_reason_error_string) \
    X(X509_verify_cert_error_string) X(EVP_Q_digest) X(EVP_Q_mac) X(CRYPTO_memcmp) X(RAND_bytes)
// clang-format on

struct OpenSsl {
#define JOIST_MEMBER(name) decltype(&::name) name;
    JOIST_OPENSSL_FUNCTIONS(JOIST_MEMBER)
#undef JOIST_MEMBER
};

// Empty if the library is not installed.
inline const std::optional<OpenSsl>& openssl() {
    static const std::optional<OpenSsl> functions = []() -> std::optional<OpenSsl> {
        void* library = dlopen("libssl.so.3", RTLD_LAZY | RTLD_LOCAL);
        if (library == nullptr) return std::nullopt;
#define JOIST_LOOK_UP(name) reinterpret_cast<decltype(&::name)>(dlsym(library, #name)),
        return OpenSsl{JOIST_OPENSSL_FUNCTIONS(JOIST_LOOK_UP)};
#undef JOIST_LOOK_UP
    }();
    return functions;
}

}  // namespace joist
