// OpenSSL, loaded when it is first needed. Linking it would add a third to the time that every
// program takes to start. Any thread may use this.
#pragma once

#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>

#include <memory>

#include "vm/term/arena.hpp"

namespace joist {

// clang-format off
#define JOIST_OPENSSL_FUNCTIONS(X) \
    X(TLS_method) X(SSL_CTX_new) X(SSL_CTX_free) X(SSL_CTX_ctrl) X(SSL_CTX_set_options) \
    X(SSL_CTX_set_verify) X(SSL_CTX_set_verify_depth) X(SSL_CTX_set_default_verify_dir) \
    X(SSL_CTX_load_verify_file) X(SSL_CTX_set_cipher_list) X(SSL_CTX_set_session_id_context) \
    X(SSL_CTX_use_certificate_chain_file) X(SSL_CTX_use_PrivateKey_file) \
    X(SSL_CTX_check_private_key) X(SSL_CTX_set_default_passwd_cb_userdata) \
    X(SSL_CTX_set_num_tickets) X(SSL_new) X(SSL_free) X(SSL_ctrl) X(SSL_set_fd) X(SSL_set_rfd) \
    X(SSL_set0_rbio) X(SSL_set1_host) X(SSL_set_hostflags) X(SSL_set_accept_state) \
    X(SSL_set_connect_state) X(SSL_do_handshake) X(SSL_read_ex) X(SSL_write_ex) X(SSL_shutdown) \
    X(SSL_set_alpn_protos) X(SSL_get0_alpn_selected) X(SSL_set_read_ahead) X(SSL_has_pending) \
    X(SSL_get_rbio) X(BIO_number_read) \
    X(SSL_get_error) X(SSL_get_verify_result) X(BIO_new) X(BIO_s_mem) X(BIO_write_ex) \
    X(ERR_clear_error) X(ERR_peek_error) X(ERR_reason_error_string) \
    X(X509_verify_cert_error_string) X(X509_get_default_cert_file) \
    X(X509_get_default_cert_file_env) X(EVP_Q_digest) X(EVP_Q_mac) X(EVP_get_digestbyname) \
    X(EVP_MD_CTX_new) X(EVP_MD_CTX_free) X(EVP_MD_CTX_copy_ex) X(EVP_DigestInit_ex) \
    X(EVP_DigestUpdate) X(EVP_DigestFinal_ex) X(EVP_MAC_fetch) X(EVP_MAC_free) \
    X(EVP_MAC_CTX_new) X(EVP_MAC_CTX_dup) X(EVP_MAC_CTX_free) X(EVP_MAC_init) X(EVP_MAC_update) \
    X(EVP_MAC_final) X(CRYPTO_memcmp) X(RAND_bytes)
// clang-format on

struct OpenSsl {
#define JOIST_MEMBER(name) decltype(&::name) name;
    JOIST_OPENSSL_FUNCTIONS(JOIST_MEMBER)
#undef JOIST_MEMBER
};

// Gives none() once the library and all those functions are there, and otherwise the reason
// {openssl_unavailable, Text}. A failure may pass, so the next call tries again.
Term load_openssl(Arena& heap);

// Only after load_openssl() has succeeded.
const OpenSsl& openssl();

// Owns an object of OpenSSL's, which the member `release` of OpenSsl frees.
template <auto release>
struct OpenSslDeleter {
    void operator()(auto* object) const { (openssl().*release)(object); }
};
template <class Object, auto release>
using OpenSslPointer = std::unique_ptr<Object, OpenSslDeleter<release>>;

}  // namespace joist
