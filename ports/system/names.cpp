// The names of hosts.
#include <netdb.h>
#include <unistd.h>

#include <climits>

#include "ports/system/calls.hpp"
#include "ports/system/resolver.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"

namespace joist {
namespace {

Result look_up(Context& context, Args args) {
    const std::optional<std::string> name = native_text(args[0]);
    if (!name || (args[1] != "inet"_atom && args[1] != "inet6"_atom))
        return system_failure(context, EINVAL);
    const auto [status, addresses] = resolve(*name, args[1] == "inet"_atom ? AF_INET : AF_INET6, 0);
    if (status != 0)
        return status == EAI_SYSTEM && errno != 0 ? system_failure(context)
                                                  : error_term(context.heap(), "nxdomain"_atom);
    ListBuilder found(context.heap());
    for (const Address& address : addresses) found.add(address.ip(context.heap()));
    return ok_term(context.heap(), found.finish());
}

// Without its domain, as Erlang has it.
Result own_name(Context& context, Args /*args*/) {
    std::array<char, HOST_NAME_MAX + 1> name{};
    gethostname(name.data(), name.size() - 1);
    const std::string whole = name.data();
    return ok_term(context.heap(),
                   foreign_character_list(context.heap(), whole.substr(0, whole.find('.'))));
}

using enum NativeKind;
constexpr auto name_natives = std::to_array<Native>({
    {"joist_internal:look_up_host(Name, Family) -> {ok, Addresses} | {error, Reason}", effect,
     system_call<look_up>,
     "Asks the system's resolver for the `inet` or `inet6` addresses of a host.",
     natives::work::blocking},
    {"inet:gethostname() -> {ok, Name}", effect, system_call<own_name>,
     "Returns the machine's host name, without its domain."},
});

}  // namespace

NativeGroup system_groups::names() { return {"Host names", name_natives}; }

}  // namespace joist
