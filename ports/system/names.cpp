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

constexpr auto name_table = std::to_array<std::pair<std::string_view, NativeBody>>(
    {{"look_up_host", look_up}, {"gethostname", own_name}});

}  // namespace

SystemCalls name_calls() { return name_table; }

}  // namespace joist
