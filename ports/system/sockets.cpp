#include "ports/system/sockets.hpp"

#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cstring>

#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"

namespace joist {
namespace {

constexpr std::int64_t most_active_count = 32767;

constexpr bool is_count(Term term) { return term.is_size() && term.size_value() <= INT32_MAX; }

struct OwnOption {
    Term name;
    Term SocketOptions::* member;
    bool (*accepts)(Term);
    bool suits_datagrams = false;
};

constexpr auto own_options = std::to_array<OwnOption>({
    {"mode"_atom, &SocketOptions::mode,
     [](Term mode) { return mode == "list"_atom || mode == "binary"_atom; }, true},
    {"packet"_atom, &SocketOptions::packet,
     [](Term name) { return packet::type_named(name).has_value(); }},
    {"packet_size"_atom, &SocketOptions::packet_size, is_count},
    {"buffer"_atom, &SocketOptions::buffer, is_count, true},
    {"line_delimiter"_atom, &SocketOptions::line_delimiter, is_byte},
    {"exit_on_close"_atom, &SocketOptions::exit_on_close, is_boolean},
    {"show_econnreset"_atom, &SocketOptions::show_econnreset, is_boolean},
    {"send_timeout"_atom, &SocketOptions::send_timeout,
     [](Term time) { return time == "infinity"_atom || is_count(time); }},
    {"send_timeout_close"_atom, &SocketOptions::send_timeout_close, is_boolean},
    {"high_watermark"_atom, &SocketOptions::high_watermark, is_count},
    {"low_watermark"_atom, &SocketOptions::low_watermark, is_count},
    {"delay_send"_atom, &SocketOptions::delay_send, is_boolean},
});

struct KernelOption {
    Term name;
    int level;
    int number;
    bool is_flag;
};

constexpr auto kernel_options = std::to_array<KernelOption>({
    {"nodelay"_atom, IPPROTO_TCP, TCP_NODELAY, true},
    {"keepalive"_atom, SOL_SOCKET, SO_KEEPALIVE, true},
    {"reuseaddr"_atom, SOL_SOCKET, SO_REUSEADDR, true},
    {"reuseport"_atom, SOL_SOCKET, SO_REUSEPORT, true},
    {"broadcast"_atom, SOL_SOCKET, SO_BROADCAST, true},
    {"dontroute"_atom, SOL_SOCKET, SO_DONTROUTE, true},
    {"ipv6_v6only"_atom, IPPROTO_IPV6, IPV6_V6ONLY, true},
    {"recbuf"_atom, SOL_SOCKET, SO_RCVBUF, false},
    {"sndbuf"_atom, SOL_SOCKET, SO_SNDBUF, false},
    {"priority"_atom, SOL_SOCKET, SO_PRIORITY, false},
    {"tos"_atom, IPPROTO_IP, IP_TOS, false},
    {"ttl"_atom, IPPROTO_IP, IP_TTL, false},
});

// Null unless the term sets one of those.
const KernelOption* kernel_option_in(Term option) {
    if (!option.is_tuple(2)) return nullptr;
    const auto* found = std::ranges::find(kernel_options, option[0], &KernelOption::name);
    return found != kernel_options.end() ? found : nullptr;
}

Term get_kernel_option(const Descriptor& socket, Term name) {
    int setting = 0;
    socklen_t size = sizeof setting;
    const auto* option = std::ranges::find(kernel_options, name, &KernelOption::name);
    if (option == kernel_options.end() ||
        socket.call(&Network::get_option, option->level, option->number, &setting, &size) != 0)
        return Term::none();
    return option->is_flag ? make_boolean(setting != 0) : Term::small(setting);
}

Term larger_count(Term a, Term b) { return a.size_value() > b.size_value() ? a : b; }

}  // namespace

std::optional<Address> Address::from_terms(Term ip, Term port, int family) {
    if (!port.is_size() || port.size_value() > UINT16_MAX) return std::nullopt;
    if (ip.is_tuple()) family = ip.arity() == 4 ? AF_INET : AF_INET6;
    const bool is_short = family == AF_INET;
    std::array<std::uint8_t, 16> bytes{};
    if (ip == "loopback"_atom) {
        bytes[0] = is_short ? 127 : 0;
        bytes[is_short ? 3 : 15] = 1;
    } else if (ip.is_tuple(4) || ip.is_tuple(8)) {
        for (std::size_t i = 0; i < ip.arity(); ++i) {
            if (!ip[i].is_size() || ip[i].size_value() > (is_short ? UINT8_MAX : UINT16_MAX))
                return std::nullopt;
            if (!is_short) bytes[2 * i] = static_cast<std::uint8_t>(ip[i].size_value() >> 8);
            bytes[is_short ? i : 2 * i + 1] = static_cast<std::uint8_t>(ip[i].size_value());
        }
    } else if (ip != "any"_atom) {
        return std::nullopt;
    }
    Address address;
    address.storage_.sin6_family = static_cast<sa_family_t>(family);
    address.storage_.sin6_port = htons(static_cast<std::uint16_t>(port.size_value()));
    address.size = is_short ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
    if (is_short)
        std::memcpy(&reinterpret_cast<sockaddr_in*>(address.data())->sin_addr, bytes.data(), 4);
    if (!is_short) std::memcpy(&address.storage_.sin6_addr, bytes.data(), bytes.size());
    return address;
}

Term Address::ip(Arena& arena) const {
    const bool is_short = family() == AF_INET;
    const auto* bytes = is_short ? reinterpret_cast<const std::uint8_t*>(
                                       &reinterpret_cast<const sockaddr_in*>(data())->sin_addr)
                                 : storage_.sin6_addr.s6_addr;
    const Term tuple = arena.box(Box::tuple, is_short ? 4 : 8);
    for (std::size_t i = 0; i < tuple.arity(); ++i)
        tuple.fields()[i] = Term::small(is_short ? bytes[i] : bytes[2 * i] << 8 | bytes[2 * i + 1]);
    return tuple;
}

bool ActiveMode::set(Term mode, bool& ran_out) {
    if (mode.is_small() && std::abs(mode.small_value()) <= most_active_count + 1) {
        const std::int64_t count =
            mode.small_value() + (mode_.is_small() ? mode_.small_value() : 0);
        if (count > most_active_count) return false;
        ran_out = count <= 0;
        mode_ = ran_out ? "false"_atom : Term::small(count);
        return true;
    }
    if (!is_boolean(mode) && mode != "once"_atom) return false;
    mode_ = mode;
    return true;
}

bool ActiveMode::use_one() {
    bool ran_out = false;
    if (mode_ == "once"_atom) mode_ = "false"_atom;
    if (mode_.is_small()) set(Term::small(-1), ran_out);
    return ran_out;
}

// Of an option of the kernel's, it only checks the value.
bool SocketOptions::take(Term option) {
    if (option == "list"_atom || option == "binary"_atom) return (mode = option).is_value();
    if (!option.is_tuple(2)) return false;
    const Term name = option[0];
    const Term value = option[1];
    if (name == "active"_atom) return active.set(value, has_run_out);
    if (const KernelOption* of_kernel = kernel_option_in(option)) {
        if (!(of_kernel->is_flag ? is_boolean(value) : is_count(value))) return false;
        if (name == "recbuf"_atom && !is_buffer_chosen) buffer = larger_count(buffer, value);
        return true;
    }
    if (name == "linger"_atom) {
        if (!is_for_stream || !value.is_tuple(2) || !is_boolean(value[0]) || !is_count(value[1]))
            return false;
        lingers = value[0];
        linger_seconds = value[1];
        return true;
    }
    const auto* own = std::ranges::find(own_options, name, &OwnOption::name);
    if (own == own_options.end() || !(is_for_stream || own->suits_datagrams) ||
        !own->accepts(value))
        return false;
    this->*own->member = value == "raw"_atom ? Term::small(0) : value;
    if (name == "buffer"_atom) {
        buffer = larger_count(value, Term::small(1));
        is_buffer_chosen = true;
    }
    // A watermark takes the other along, if they would cross.
    if (low_watermark.size_value() > high_watermark.size_value())
        low_watermark = high_watermark = value;
    return true;
}

int SocketOptions::set(const Descriptor& socket, std::span<const Term> options) {
    SocketOptions changed = *this;
    if (!std::ranges::all_of(options, [&changed](Term option) { return changed.take(option); }))
        return EINVAL;
    for (const Term option : options) {
        const KernelOption* of_kernel = kernel_option_in(option);
        if (of_kernel == nullptr) continue;
        const int setting = static_cast<int>(of_kernel->is_flag ? option[1] == "true"_atom
                                                                : option[1].small_value());
        if (socket.call(&Network::set_option, of_kernel->level, of_kernel->number, &setting,
                        sizeof setting) != 0)
            return errno == EBADF ? EINVAL : errno;
    }
    *this = changed;
    return 0;
}

int SocketOptions::change(const Descriptor& socket, Term list) {
    // A server sets {active, once} for each packet, and that needs no memory.
    if (list.is_cons() && list.tail().is_nil()) return set(socket, std::array{list.head()});
    std::vector<Term> options;
    if (!each_of(list, [&options](Term option) { return options.emplace_back(option).is_value(); }))
        return EINVAL;
    std::ranges::reverse(options);
    return set(socket, options);
}

Term SocketOptions::get(Arena& arena, const Descriptor& socket, Term names) const {
    ListBuilder pairs(arena);
    const bool is_done = each_of(names, [&](Term name) {
        const auto* own = std::ranges::find(own_options, name, &OwnOption::name);
        const Term value = name == "active"_atom      ? active.get()
                           : name == "linger"_atom    ? arena.tuple({lingers, linger_seconds})
                           : own != own_options.end() ? this->*own->member
                                                      : get_kernel_option(socket, name);
        if (value.is_value()) pairs.add(arena.tuple({name, value}));
        return value.is_value();
    });
    return is_done ? pairs.finish() : Term::none();
}

int open_socket(Descriptor& socket, SocketSpec& opening, Term list, SocketOptions& options) {
    std::vector<Term> others;
    Term ip = Term::none();
    int family = opening.family;
    const bool is_list = each_of(list, [&](Term option) {
        const Term name = option.is_tuple(2) ? option[0] : Term::nil();
        if (option == "inet"_atom || option == "inet6"_atom) {
            const int named = option == "inet"_atom ? AF_INET : AF_INET6;
            if (family != AF_UNSPEC && family != named) return false;
            family = named;
        } else if (name == "ip"_atom || name == "ifaddr"_atom) {
            ip = option[1];
        } else if (name == "port"_atom) {
            opening.port = option[1];
        } else if (name == "backlog"_atom && opening.backlog && is_count(option[1])) {
            opening.backlog = static_cast<int>(option[1].small_value());
        } else {
            others.push_back(option);
        }
        return true;
    });
    const std::optional<Address> own = Address::from_terms(
        ip.is_value() ? ip : "any"_atom, opening.port.is_value() ? opening.port : Term::small(0),
        family == AF_UNSPEC ? AF_INET : family);
    if (!is_list || !own || (family != AF_UNSPEC && own->family() != family)) return EINVAL;
    options.is_for_stream = opening.type == SOCK_STREAM;
    socket = Descriptor(opening.network.open(own->family(), opening.type), opening.network);
    if (!socket.is_open()) return errno;
    if (const int error = options.set(socket, others)) return error;
    const bool binds = ip.is_value() || opening.port.is_value();
    return !binds || socket.call(&Network::bind, own->data(), own->size) == 0 ? 0 : errno;
}

Term socket_request(Arena& arena, AtomTable& atoms, const Descriptor& socket,
                    SocketOptions& options, Term name, std::span<const Term> arguments) {
    const auto failure = [&](int error) {
        return error_term(arena, posix_name(atoms, error == EBADF ? ENOTCONN : error));
    };
    if (name == "sockname"_atom || name == "peername"_atom) {
        Address address;
        if (socket.call(&Network::get_name, name == "peername"_atom, address.data(),
                        &address.size) != 0)
            return failure(errno);
        return ok_term(arena, arena.tuple({address.ip(arena), address.port()}));
    }
    if (name == "setopts"_atom && arguments.size() == 1) {
        const int error = options.change(socket, arguments[0]);
        return error == 0 ? "ok"_atom : failure(error);
    }
    if (name != "getopts"_atom || arguments.size() != 1) return Term::none();
    const Term pairs = options.get(arena, socket, arguments[0]);
    return pairs.is_value() ? ok_term(arena, pairs) : failure(EINVAL);
}

}  // namespace joist
