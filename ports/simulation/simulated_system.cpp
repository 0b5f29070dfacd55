#include "ports/simulation/simulated_system.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "ports/drivers/drivers.hpp"
#include "ports/system/calls.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"

namespace joist {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view host_name = "simulated";

Result refusal(Context& context, const std::string& what) {
    context.worker().shared().hooks.refuse(what);
    return system_failure(context, ENOTSUP);
}

std::string subject_of(Args args) { return native_text(args[0]).value_or("a file"); }

Result change_files(Context& context, Args args) {
    return refusal(context, fmt::format("a change to files: {} of {}", context.native().name,
                                        subject_of(args)));
}

// A file is input, as an argument is, unless it is different each time that it is read.
Result read_file(Context& context, Args args, NativeBody real_call) {
    std::error_code ignored;
    const std::string path = fs::weakly_canonical(subject_of(args), ignored).string();
    if (fs::is_other(path, ignored) || path.starts_with("/proc/") || path.starts_with("/sys/"))
        return refusal(context,
                       fmt::format("reading {}, which is no plain file", subject_of(args)));
    return real_call(context, args);
}

Result open_file(Context& context, Args args, NativeBody real_call) {
    const bool only_reads = each_of(args[1], [](Term mode) {
        return mode != "write"_atom && mode != "append"_atom && mode != "exclusive"_atom;
    });
    return only_reads ? read_file(context, args, real_call)
                      : refusal(context, "writing to the file " + subject_of(args));
}

// In whole blocks, since a pipe would make the pieces depend on timing.
Result read_input(Context& context, bool has_input) {
    if (has_input) return read_bytes(context, STDIN_FILENO, std::size_t{64} << 10, false);
    return refusal(context, "standard input, which could serve only one of many runs");
}

Result look_up(Context& context, Args args, NativeBody real_call) {
    const std::string name = subject_of(args);
    in6_addr ignored{};
    if (inet_pton(args[1] == "inet6"_atom ? AF_INET6 : AF_INET, name.c_str(), &ignored) == 1)
        return real_call(context, args);
    if (name != "localhost" && name != host_name)
        return refusal(context, "the outside host " + name);
    const auto own = Address::from_terms("loopback"_atom, Term::small(0),
                                         args[1] == "inet6"_atom ? AF_INET6 : AF_INET);
    return ok_term(context.heap(), context.heap().list({own->ip(context.heap())}));
}

// Takes the place of every native that calls the operating system. One that is not known to be
// harmless is refused.
template <bool has_input>
Result simulate_system_call(Context& context, Args args, NativeBody real_call) {
    constexpr auto harmless =
        std::to_array<std::string_view>({"list_dir", "list_dir_all", "read_link", "read_link_all",
                                         "get_cwd", "file_facts", "use_own_file"});
    const std::string_view name = context.native().name;
    if (context.native().module == "crypto" || std::ranges::count(harmless, name) != 0)
        return real_call(context, args);
    if (name == "read_file") return read_file(context, args, real_call);
    if (name == "open_own_file") return open_file(context, args, real_call);
    if (name == "read_input") return read_input(context, has_input);
    if (name == "look_up_host") return look_up(context, args, real_call);
    if (name == "gethostname") return ok_term(context.heap(), byte_list(context.heap(), host_name));
    if (name == "make_tls_context") return refusal(context, "TLS");
    return change_files(context, args);
}

}  // namespace

void connect_to_simulation(Runtime& runtime, SimulatedOs& os, bool has_input) {
    SharedState& shared = runtime.shared();
    shared.hooks.refuse = os.network.refuse = [&runtime](std::string_view what) {
        runtime.stop(
            {Outcome::Kind::refused, 0, fmt::format("joist: error: cannot simulate {}\n", what)});
    };
    connect_to_system(runtime);
    runtime.make_port = [real = runtime.make_port, &shared](Term driver, Pid owner) {
        // These reach the outside only through the Network, which is simulated.
        if (driver == "tcp"_atom || driver == "listener"_atom || driver == "udp"_atom)
            return real(driver, owner);
        if (driver == "program"_atom) {
            shared.hooks.refuse("a child program");
        } else if (real(driver, owner) != nullptr) {
            shared.hooks.refuse(fmt::format("the driver {}", atom_text(driver)));
        }
        return std::unique_ptr<Port>();
    };
    shared.hooks.run_system_call =
        has_input ? simulate_system_call<true> : simulate_system_call<false>;
    shared.hooks.draw = [&chance = os.world.chance] { return chance.below(UINT64_MAX); };
    shared.os.pid = 1;
}

}  // namespace joist
