#include "ports/system/tls.hpp"

#include <arpa/inet.h>
#include <openssl/x509v3.h>

#include <utility>

#include "ports/system/openssl.hpp"
#include "vm/term/atom.hpp"
#include "vm/term/bytes.hpp"

namespace joist {
namespace {

class Session final : public TlsSession {
public:
    Session(const TlsContext& context, int socket, std::optional<std::string> host_name,
            std::string_view read_ahead)
        : ssl_(openssl().SSL_new(context.handle())), socket_(socket) {
        if (ssl_ == nullptr || openssl().SSL_set_fd(ssl_.get(), socket) != 1)
            throw std::bad_alloc();
        if (!read_ahead.empty()) read_first(read_ahead);
        if (context.settings().is_server) {
            openssl().SSL_set_accept_state(ssl_.get());
            return;
        }
        openssl().SSL_set_connect_state(ssl_.get());
        if (host_name) has_bad_name_ = !expect_host(std::move(*host_name), context.settings());
    }

    void offer_protocols(std::string_view list) override {
        if (openssl().SSL_set_alpn_protos(ssl_.get(),
                                          reinterpret_cast<const unsigned char*>(list.data()),
                                          static_cast<unsigned>(list.size())) != 0)
            throw std::bad_alloc();
    }

    std::string_view chosen_protocol() const override {
        const unsigned char* name = nullptr;
        unsigned size = 0;
        openssl().SSL_get0_alpn_selected(ssl_.get(), &name, &size);
        return {reinterpret_cast<const char*>(name), size};
    }

    void buffer_reads() override { openssl().SSL_set_read_ahead(ssl_.get(), 1); }

    // The buffer has room for the largest record. If less than that has come since it was last
    // empty, then no read from the socket was cut short for lack of room.
    bool is_drained() override {
        if (openssl().SSL_has_pending(ssl_.get()) != 0) return false;
        const std::uint64_t total = openssl().BIO_number_read(openssl().SSL_get_rbio(ssl_.get()));
        return total - std::exchange(read_when_empty_, total) < SSL3_RT_MAX_PLAIN_LENGTH;
    }

    int handshake() override {
        if (has_bad_name_) return EINVAL;
        const Transfer outcome = attempt([this](std::size_t* done) {
            *done = 1;
            return openssl().SSL_do_handshake(ssl_.get());
        });
        return outcome.bytes == 0 && outcome.error == 0 ? EPIPE : outcome.error;
    }

    Transfer read(std::span<char> room) override {
        return attempt([&](std::size_t* done) {
            return openssl().SSL_read_ex(ssl_.get(), room.data(), room.size(), done);
        });
    }

    Transfer write(std::string_view bytes) override {
        const Transfer outcome = attempt([&](std::size_t* done) {
            return openssl().SSL_write_ex(ssl_.get(), bytes.data(), bytes.size(), done);
        });
        return outcome.bytes == 0 && outcome.error == 0 ? Transfer{0, EPIPE} : outcome;
    }

    bool send_close_notify() override {
        if (has_said_goodbye_) return true;
        // It gives 0 until the peer has answered, which nothing here waits for.
        const Transfer outcome = attempt(
            [this](std::size_t*) { return openssl().SSL_shutdown(ssl_.get()) >= 0 ? 1 : -1; });
        return has_said_goodbye_ = outcome.error != EAGAIN;
    }

    Term failure(Arena& arena) const override {
        const long verdict = openssl().SSL_get_verify_result(ssl_.get());
        const bool is_of_certificate = reason_ == SSL_R_CERTIFICATE_VERIFY_FAILED;
        const std::string text =
            is_of_certificate ? openssl().X509_verify_cert_error_string(verdict) : problem_;
        return arena.tuple(
            {"tls_alert"_atom, arena.tuple({alert_name(is_of_certificate ? verdict : X509_V_OK),
                                            foreign_character_list(arena, text)})});
    }

private:
    void read_first(std::string_view bytes) {
        BIO* memory = openssl().BIO_new(openssl().BIO_s_mem());
        if (memory == nullptr) throw std::bad_alloc();
        openssl().SSL_set0_rbio(ssl_.get(), memory);
        std::size_t written = 0;
        if (openssl().BIO_write_ex(memory, bytes.data(), bytes.size(), &written) != 1)
            throw std::bad_alloc();
        reads_from_memory_ = true;
    }

    bool expect_host(std::string name, const TlsSettings& settings) {
        if (name.ends_with('.')) name.pop_back();
        openssl().SSL_set_hostflags(
            ssl_.get(), X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS |
                            (settings.is_lenient ? 0U : X509_CHECK_FLAG_NEVER_CHECK_SUBJECT));
        if (!is_checkable_host(name) || openssl().SSL_set1_host(ssl_.get(), name.c_str()) != 1)
            return false;
        in6_addr ignored{};
        const bool is_address = inet_pton(AF_INET, name.c_str(), &ignored) == 1 ||
                                inet_pton(AF_INET6, name.c_str(), &ignored) == 1;
        return is_address || openssl().SSL_ctrl(ssl_.get(), SSL_CTRL_SET_TLSEXT_HOSTNAME,
                                                TLSEXT_NAMETYPE_host_name, name.data()) == 1;
    }

    // OpenSSL keeps its errors by thread, and the port may be on another by the time that it asks.
    Transfer attempt(auto operation) {
        openssl().ERR_clear_error();
        errno = 0;
        std::size_t done = 0;
        const int status = operation(&done);
        if (status == 1) return {done};
        const int system_error = errno;
        switch (openssl().SSL_get_error(ssl_.get(), status)) {
        case SSL_ERROR_WANT_READ:
            if (!std::exchange(reads_from_memory_, false)) return {0, EAGAIN};
            if (openssl().SSL_set_rfd(ssl_.get(), socket_) != 1) return {0, ENOMEM};
            return attempt(operation);
        case SSL_ERROR_WANT_WRITE: return {0, EAGAIN};
        case SSL_ERROR_ZERO_RETURN: return {};
        case SSL_ERROR_SYSCALL: return {0, system_error};
        default: break;
        }
        reason_ = ERR_GET_REASON(openssl().ERR_peek_error());
        problem_ = latest_tls_problem();
        return {0, EPROTO};
    }

    Term alert_name(long verdict) const {
        switch (verdict) {
        case X509_V_OK: break;
        case X509_V_ERR_CERT_NOT_YET_VALID:
        case X509_V_ERR_CERT_HAS_EXPIRED: return "certificate_expired"_atom;
        case X509_V_ERR_INVALID_PURPOSE: return "unsupported_certificate"_atom;
        case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
        case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
        case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN: return "unknown_ca"_atom;
        default: return "bad_certificate"_atom;
        }
        switch (reason_) {
        case SSL_R_TLSV1_ALERT_UNKNOWN_CA: return "unknown_ca"_atom;
        case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE: return "bad_certificate"_atom;
        case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED: return "certificate_expired"_atom;
        case SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE:
        case SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED: return "certificate_required"_atom;
        case SSL_R_TLSV1_ALERT_NO_APPLICATION_PROTOCOL: return "no_application_protocol"_atom;
        default: return "handshake_failure"_atom;
        }
    }

    OpenSslPointer<SSL, &OpenSsl::SSL_free> ssl_;
    int socket_;
    int reason_ = 0;
    std::string problem_;
    std::uint64_t read_when_empty_ = 0;  // bytes from the socket, in all
    bool reads_from_memory_ = false;     // until what was read ahead is used up
    bool has_bad_name_ = false;
    bool has_said_goodbye_ = false;
};

}  // namespace

std::unique_ptr<TlsSession> TlsSession::start(const TlsContext& context, int socket,
                                              std::optional<std::string> host_name,
                                              std::string_view read_ahead) {
    return std::make_unique<Session>(context, socket, std::move(host_name), read_ahead);
}

}  // namespace joist
