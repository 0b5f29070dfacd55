#include "ports/system/tls_context.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <filesystem>
#include <list>
#include <mutex>

#include "ports/system/calls.hpp"
#include "ports/system/new_resource.hpp"
#include "ports/system/openssl.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"

namespace joist {
namespace {

// OTP's choice for TLS 1.2: forward secrecy and authenticated encryption.
constexpr const char* strict_ciphers =
    "ECDHE+AESGCM:ECDHE+CHACHA20:DHE+AESGCM:DHE+CHACHA20:!aNULL:!PSK";
constexpr long most_cached_sessions = 1000;
constexpr std::size_t most_tls_depth = 255;

// It changes when a setting or one of the files does.
std::string fingerprint_of(const TlsSettings& settings) {
    std::string text =
        fmt::format("{} {} {} {} {} {} {}", settings.is_server, settings.verifies,
                    settings.needs_certificate.has_value(), settings.needs_certificate == true,
                    settings.is_lenient, settings.depth, settings.password);
    for (const std::string& file : {settings.authorities, settings.certificate, settings.key}) {
        struct stat facts{};
        stat(file.c_str(), &facts);
        text += fmt::format("{}{} {} {} {} {}.{}", '\0', file, facts.st_dev, facts.st_ino,
                            facts.st_size, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec);
    }
    return text;
}

// Reading the system's certificates takes a tenth of a second, and a session can be resumed only
// in the context that began it. So the latest contexts are kept. They belong to the OS process, as
// OpenSSL's own state does.
class RecentContexts {
public:
    std::shared_ptr<const TlsContext> find(const std::string& fingerprint) {
        const std::lock_guard lock(mutex_);
        const auto found = std::ranges::find(entries_, fingerprint, &Entry::first);
        if (found == entries_.end()) return nullptr;
        entries_.splice(entries_.begin(), entries_, found);
        return found->second;
    }

    void add(const std::string& fingerprint, const std::shared_ptr<const TlsContext>& context) {
        constexpr std::size_t most_kept = 32;
        const std::lock_guard lock(mutex_);
        std::erase_if(entries_, [&](const Entry& entry) { return entry.first == fingerprint; });
        entries_.emplace_front(fingerprint, context);
        if (entries_.size() > most_kept) entries_.pop_back();
    }

private:
    using Entry = std::pair<std::string, std::shared_ptr<const TlsContext>>;

    std::mutex mutex_;
    std::list<Entry> entries_;  // the latest first
};

RecentContexts& recent_contexts() {
    static auto* const recent = new RecentContexts;
    return *recent;
}

struct TlsContextResource final : Resource {
    std::shared_ptr<const TlsContext> context;
};

// An atom is refused, since `undefined` is no name.
std::optional<std::string> option_text(Term value) {
    return value.is_atom() ? std::nullopt : native_text(value);
}

bool read_tls_option(Term name, Term value, TlsSettings& settings) {
    if (name == "verify"_atom) {
        settings.verifies = value != "verify_none"_atom;
        return value == "verify_none"_atom || value == "verify_peer"_atom;
    }
    if (name == "fail_if_no_peer_cert"_atom) {
        settings.needs_certificate = value != "false"_atom;
        return is_boolean(value) && (settings.is_server || value == "false"_atom);
    }
    if (name == "depth"_atom) {
        if (!value.is_size() || value.size_value() > most_tls_depth) return false;
        settings.depth = static_cast<int>(value.size_value());
        return true;
    }
    const std::optional<std::string> text = option_text(value);
    if (name == "server_name_indication"_atom)
        return !settings.is_server &&
               (value == "disable"_atom || (text && is_checkable_host(*text)));
    if (name == "password"_atom) {
        settings.password = text.value_or("");
        return text.has_value();
    }
    std::string* const file = name == "cacertfile"_atom ? &settings.authorities
                              : name == "certfile"_atom ? &settings.certificate
                              : name == "keyfile"_atom  ? &settings.key
                                                        : nullptr;
    if (file == nullptr || !text || text->empty()) return false;
    // A handshake may read a listener's files again, after the working folder has changed.
    std::error_code error;
    *file = std::filesystem::absolute(*text, error).string();
    return !error;
}

// Gives the reason to refuse the options, or none().
Term read_tls_options(Arena& heap, Term options, TlsSettings& settings) {
    // As in OTP, a handshake that asks for verification anew does not inherit a listener's leave
    // to come without a certificate.
    if (property(options, "verify"_atom) == "verify_peer"_atom) settings.needs_certificate.reset();
    Term culprit = options;
    const bool is_read = each_of(options, [&](Term option) {
        culprit = option;
        return option.is_tuple(2) && read_tls_option(option[0], option[1], settings);
    });
    if (!is_read) return heap.tuple({"options"_atom, culprit});
    if (!settings.is_server) return Term::none();
    const auto clash = [&heap](Term verify, Term name, Term value) {
        return heap.tuple(
            {"options"_atom, "incompatible"_atom,
             heap.list({heap.tuple({"verify"_atom, verify}), heap.tuple({name, value})})});
    };
    if (!settings.needs_certificate) settings.needs_certificate = settings.verifies;
    if (settings.verifies && settings.authorities.empty())
        return clash("verify_peer"_atom, "cacerts"_atom, "undefined"_atom);
    if (!settings.verifies && *settings.needs_certificate)
        return clash("verify_none"_atom, "fail_if_no_peer_cert"_atom, "true"_atom);
    return Term::none();
}

// The first argument is `client`, `server`, or a context whose settings the options add to.
Result make_context(Context& context, Args args) {
    const TlsContext* base = TlsContext::in(args[0]);
    if (base == nullptr && args[0] != "client"_atom && args[0] != "server"_atom)
        return context.badarg();
    TlsSettings settings =
        base != nullptr ? base->settings() : TlsSettings{.is_server = args[0] == "server"_atom};
    Arena& heap = context.heap();
    if (const Term refusal = read_tls_options(heap, args[1], settings); refusal.is_value())
        return error_term(heap, refusal);
    TlsContext::Made made = TlsContext::make(heap, settings);
    if (made.context == nullptr) return error_term(heap, made.problem);
    auto resource = std::make_unique<TlsContextResource>();
    resource->context = std::move(made.context);
    // The context is shared, and so is charged to nobody.
    return ok_term(heap, new_resource(context, std::move(resource), sizeof(TlsContextResource)));
}

using enum NativeKind;
constexpr auto tls_natives = std::to_array<Native>({
    {"joist_internal:make_tls_context(Base, Options) -> {ok, Context} | {error, Reason}", effect,
     system_call<make_context>,
     "Reads the certificates and the key that TLS options name. `Base` is `client`, `server`, or "
     "a context that the options add to.",
     natives::work::blocking},
});

}  // namespace

TlsContext::TlsContext(TlsSettings settings)
    : settings_(std::move(settings)), handle_(openssl().SSL_CTX_new(openssl().TLS_method())) {}

TlsContext::~TlsContext() { openssl().SSL_CTX_free(handle_); }

const TlsContext* TlsContext::in(Term term) {
    const auto* resource = Resource::in<TlsContextResource>(term);
    return resource != nullptr ? resource->context.get() : nullptr;
}

TlsContext::Made TlsContext::make(Arena& heap, const TlsSettings& settings) {
    if (const Term problem = load_openssl(heap); problem.is_value()) return {nullptr, problem};
    const std::string fingerprint = fingerprint_of(settings);
    if (auto known = recent_contexts().find(fingerprint)) return {std::move(known)};
    openssl().ERR_clear_error();
    auto context = std::make_shared<TlsContext>(settings);
    const auto why = [&heap] { return foreign_character_list(heap, latest_tls_problem()); };
    if (context->handle_ == nullptr)
        return {nullptr, heap.tuple({"openssl_unavailable"_atom, why()})};
    if (const Term option = context->configure(); option.is_value())
        return {nullptr, heap.tuple({"options"_atom, heap.tuple({option, why()})})};
    recent_contexts().add(fingerprint, context);
    return {std::move(context)};
}

Term TlsContext::configure() {
    const OpenSsl& ssl = openssl();
    ssl.SSL_CTX_ctrl(handle_, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, nullptr);
    ssl.SSL_CTX_ctrl(handle_, SSL_CTRL_MODE,
                     SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                         SSL_MODE_RELEASE_BUFFERS,
                     nullptr);
    ssl.SSL_CTX_set_options(handle_, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION);
    if (!settings_.is_lenient && ssl.SSL_CTX_set_cipher_list(handle_, strict_ciphers) != 1)
        return "ciphers"_atom;
    // A client that closes with TLS 1.3's tickets unread would reset the connection.
    ssl.SSL_CTX_set_num_tickets(handle_, 0);
    // A server that verifies resumes no session without this label. It can be the same for all,
    // since each context has a cache and ticket keys of its own.
    constexpr std::array<unsigned char, 5> label{'j', 'o', 'i', 's', 't'};
    ssl.SSL_CTX_set_session_id_context(handle_, label.data(), label.size());
    ssl.SSL_CTX_ctrl(handle_, SSL_CTRL_SET_SESS_CACHE_SIZE, most_cached_sessions, nullptr);

    if (settings_.verifies) {
        const bool insists = settings_.needs_certificate.value_or(true);
        ssl.SSL_CTX_set_verify(
            handle_, SSL_VERIFY_PEER | (insists ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0), nullptr);
        ssl.SSL_CTX_set_verify_depth(handle_, settings_.depth);
    }
    if (!load_authorities()) return "cacertfile"_atom;
    // A listener may leave its certificate to each handshake.
    if (settings_.certificate.empty()) return Term::none();
    if (ssl.SSL_CTX_use_certificate_chain_file(handle_, settings_.certificate.c_str()) != 1)
        return "certfile"_atom;
    // Without a password of some kind, OpenSSL would ask at the terminal.
    ssl.SSL_CTX_set_default_passwd_cb_userdata(handle_, settings_.password.data());
    const std::string& key = settings_.key.empty() ? settings_.certificate : settings_.key;
    const int status = ssl.SSL_CTX_use_PrivateKey_file(handle_, key.c_str(), SSL_FILETYPE_PEM);
    ssl.SSL_CTX_set_default_passwd_cb_userdata(handle_, nullptr);
    return status == 1 && ssl.SSL_CTX_check_private_key(handle_) == 1 ? Term::none()
                                                                      : "keyfile"_atom;
}

bool TlsContext::load_authorities() {
    const OpenSsl& ssl = openssl();
    if (!settings_.authorities.empty())
        return ssl.SSL_CTX_load_verify_file(handle_, settings_.authorities.c_str()) == 1;
    if (!settings_.verifies || settings_.is_server) return true;
    // OpenSSL's own call for the system's file hides a failure to open it, and a context that
    // trusts nobody would then be kept.
    const char* chosen = secure_getenv(ssl.X509_get_default_cert_file_env());
    const char* file = chosen != nullptr ? chosen : ssl.X509_get_default_cert_file();
    if (ssl.SSL_CTX_load_verify_file(handle_, file) != 1) {
        const unsigned long code = ssl.ERR_peek_error();
        if (ERR_SYSTEM_ERROR(code) && ERR_GET_REASON(code) != ENOENT) return false;
        ssl.ERR_clear_error();
    }
    return ssl.SSL_CTX_set_default_verify_dir(handle_) == 1;
}

std::string latest_tls_problem() {
    const unsigned long code = openssl().ERR_peek_error();
    if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
    const char* text = openssl().ERR_reason_error_string(code);
    return text != nullptr ? text : "unknown";
}

NativeGroup system_groups::tls_context() { return {"TLS", tls_natives}; }

}  // namespace joist
