#include "ports/system/tls.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <filesystem>
#include <map>
#include <mutex>

#include "ports/system/calls.hpp"
#include "ports/system/openssl.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"

namespace joist {
namespace {

const OpenSsl& api() { return *openssl(); }

struct TlsSettings {
    bool is_server;
    bool verifies = !is_server;
    bool needs_certificate = true;
    std::string authorities{};
    std::string certificate{};
    std::string key{};
    std::string password{};

    // It changes when one of the files does.
    std::string fingerprint() const {
        std::string text =
            fmt::format("{} {} {} {}", is_server, verifies, needs_certificate, password);
        for (const std::string& file : {authorities, certificate, key}) {
            std::error_code ignored;
            text += fmt::format(
                "{}{} {}", '\0', file,
                std::filesystem::last_write_time(file, ignored).time_since_epoch().count());
        }
        return text;
    }
};

// Reading the system's certificates takes a tenth of a second, so each context is made once and
// kept. They never change, and so belong to the OS process, as OpenSSL's own state does.
struct Contexts {
    std::mutex mutex;
    std::map<std::string, std::size_t> numbers;
    std::vector<std::pair<SSL_CTX*, bool>> made;  // and whether it is a server's
};

Contexts& contexts() {
    static auto* const all = new Contexts;
    return *all;
}

std::string latest_problem() {
    const unsigned long code = api().ERR_peek_error();
    if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
    const char* text = api().ERR_reason_error_string(code);
    return text != nullptr ? text : "unknown";
}

// Gives the name of the option that is at fault, or none().
Term configure(SSL_CTX* context, TlsSettings& settings) {
    const OpenSsl& ssl = api();
    ssl.SSL_CTX_ctrl(context, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, nullptr);
    ssl.SSL_CTX_ctrl(context, SSL_CTRL_MODE,
                     SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                         SSL_MODE_RELEASE_BUFFERS,
                     nullptr);
    ssl.SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION);
    // A client that closes with tickets unread would reset the connection.
    ssl.SSL_CTX_set_num_tickets(context, 0);
    if (settings.verifies) {
        ssl.SSL_CTX_set_verify(
            context,
            SSL_VERIFY_PEER | (settings.needs_certificate ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0),
            nullptr);
        const int status =
            settings.authorities.empty()
                ? ssl.SSL_CTX_set_default_verify_paths(context)
                : ssl.SSL_CTX_load_verify_file(context, settings.authorities.c_str());
        if (status != 1) return "cacertfile"_atom;
    }
    if (settings.certificate.empty() && !settings.is_server) return Term::none();
    if (ssl.SSL_CTX_use_certificate_chain_file(context, settings.certificate.c_str()) != 1)
        return "certfile"_atom;
    // Without a password of some kind, OpenSSL would ask at the terminal.
    ssl.SSL_CTX_set_default_passwd_cb_userdata(context, settings.password.data());
    const std::string& key = settings.key.empty() ? settings.certificate : settings.key;
    const int status = ssl.SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM);
    ssl.SSL_CTX_set_default_passwd_cb_userdata(context, nullptr);
    return status == 1 ? Term::none() : "keyfile"_atom;
}

bool read_setting(Term option, TlsSettings& settings) {
    if (!option.is_tuple(2)) return false;
    const Term name = option[0];
    if (name == "verify"_atom) {
        settings.verifies = option[1] != "verify_none"_atom;
        return option[1] == "verify_none"_atom || option[1] == "verify_peer"_atom;
    }
    if (name == "fail_if_no_peer_cert"_atom) {
        settings.needs_certificate = option[1] != "false"_atom;
        return is_boolean(option[1]);
    }
    std::string* const field = name == "cacertfile"_atom ? &settings.authorities
                               : name == "certfile"_atom ? &settings.certificate
                               : name == "keyfile"_atom  ? &settings.key
                               : name == "password"_atom ? &settings.password
                                                         : nullptr;
    const std::optional<std::string> text = native_text(option[1]);
    if (field != nullptr && text) *field = *text;
    return field != nullptr && text;
}

}  // namespace

Term make_tls_context(Arena& heap, Term role, Term options) {
    const auto refuse = [&heap](Term what) {
        return error_term(heap, heap.tuple({"options"_atom, what}));
    };
    if (!openssl())
        return error_term(heap, heap.tuple({"not_installed"_atom, byte_list(heap, "libssl.so.3")}));
    TlsSettings settings{.is_server = role == "server"_atom};
    Term culprit = options;
    if (!each_of(options, [&](Term option) { return read_setting(culprit = option, settings); }))
        return refuse(culprit);

    const std::string fingerprint = settings.fingerprint();
    Contexts& all = contexts();
    std::unique_lock lock(all.mutex);
    if (!all.numbers.contains(fingerprint)) {
        lock.unlock();
        api().ERR_clear_error();
        SSL_CTX* made = api().SSL_CTX_new(api().TLS_method());
        if (made == nullptr) throw std::bad_alloc();
        if (const Term option = configure(made, settings); option.is_value()) {
            const Term problem = foreign_character_list(heap, latest_problem());
            api().SSL_CTX_free(made);
            return refuse(heap.tuple({option, problem}));
        }
        lock.lock();
        all.numbers[fingerprint] = all.made.size();
        all.made.emplace_back(made, settings.is_server);
    }
    return ok_term(heap, Term::from_size(all.numbers[fingerprint]));
}

namespace {

Result make_context(Context& context, Args args) {
    return make_tls_context(context.heap(), args[0], args[1]);
}

class Session final : public TlsSession {
public:
    Session(SSL_CTX* context, bool is_server, int socket, const std::string& host_name)
        : ssl_(api().SSL_new(context)) {
        if (ssl_ == nullptr) throw std::bad_alloc();
        api().SSL_set_fd(ssl_, socket);
        (is_server ? api().SSL_set_accept_state : api().SSL_set_connect_state)(ssl_);
        if (is_server || host_name.empty()) return;
        has_bad_name_ = api().SSL_set1_host(ssl_, host_name.c_str()) != 1;
        in6_addr ignored{};
        if (inet_pton(AF_INET, host_name.c_str(), &ignored) == 1 ||
            inet_pton(AF_INET6, host_name.c_str(), &ignored) == 1)
            return;
        api().SSL_ctrl(ssl_, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
                       const_cast<char*>(host_name.c_str()));
    }
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session() override { api().SSL_free(ssl_); }

    int shake_hands() override {
        if (has_bad_name_) return EINVAL;
        const Transfer outcome = attempt([this](std::size_t* done) {
            *done = 1;
            return api().SSL_do_handshake(ssl_);
        });
        return outcome.bytes == 0 && outcome.error == 0 ? EPIPE : outcome.error;
    }

    Transfer read(std::span<char> room) override {
        return attempt([&](std::size_t* done) {
            return api().SSL_read_ex(ssl_, room.data(), room.size(), done);
        });
    }

    Transfer write(std::string_view bytes) override {
        const Transfer outcome = attempt([&](std::size_t* done) {
            return api().SSL_write_ex(ssl_, bytes.data(), bytes.size(), done);
        });
        return outcome.bytes == 0 && outcome.error == 0 ? Transfer{0, EPIPE} : outcome;
    }

    void say_goodbye() override {
        if (!std::exchange(has_said_goodbye_, true)) api().SSL_shutdown(ssl_);
    }

    Term failure(Arena& arena) const override {
        const long verdict = api().SSL_get_verify_result(ssl_);
        const bool is_of_certificate = reason_ == SSL_R_CERTIFICATE_VERIFY_FAILED;
        const std::string text =
            is_of_certificate ? api().X509_verify_cert_error_string(verdict) : problem_;
        return arena.tuple(
            {"tls_alert"_atom, arena.tuple({alert_name(is_of_certificate ? verdict : X509_V_OK),
                                            foreign_character_list(arena, text)})});
    }

private:
    // OpenSSL keeps its errors by thread, and the port may be on another by the time that it asks.
    Transfer attempt(auto operation) {
        api().ERR_clear_error();
        errno = 0;
        std::size_t done = 0;
        const int status = operation(&done);
        if (status == 1) return {done};
        const int system_error = errno;
        switch (api().SSL_get_error(ssl_, status)) {
        case SSL_ERROR_WANT_READ:
        case SSL_ERROR_WANT_WRITE: return {0, EAGAIN};
        case SSL_ERROR_ZERO_RETURN: return {};
        case SSL_ERROR_SYSCALL: return {0, system_error};
        default: break;
        }
        reason_ = ERR_GET_REASON(api().ERR_peek_error());
        problem_ = latest_problem();
        return {0, EPROTO};
    }

    Term alert_name(long verdict) const {
        switch (verdict) {
        case X509_V_OK: break;
        case X509_V_ERR_CERT_HAS_EXPIRED: return "certificate_expired"_atom;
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
        default: return "handshake_failure"_atom;
        }
    }

    SSL* ssl_;
    int reason_ = 0;
    std::string problem_;
    bool has_bad_name_ = false;
    bool has_said_goodbye_ = false;
};

constexpr auto tls_table =
    std::to_array<std::pair<std::string_view, NativeBody>>({{"make_tls_context", make_context}});

}  // namespace

std::unique_ptr<TlsSession> TlsSession::start(Term context, int socket,
                                              const std::string& host_name) {
    Contexts& all = contexts();
    const std::lock_guard lock(all.mutex);
    if (!context.is_size() || context.size_value() >= all.made.size()) return nullptr;
    const auto [made, is_server] = all.made[context.size_value()];
    return std::make_unique<Session>(made, is_server, socket, host_name);
}

SystemCalls tls_calls() { return tls_table; }

}  // namespace joist
