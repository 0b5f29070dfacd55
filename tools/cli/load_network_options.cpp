#include "tools/cli/load_network_options.hpp"

namespace joist::cli {

void add_network_options(CLI::App& app, load::Flags& flags) {
    constexpr const char* group = "Connections";
    const auto add = [&app](const char* name, auto& value, const char* type, const char* help) {
        return app.add_option(name, value, help)
            ->allow_extra_args(false)
            ->type_name(type)
            ->group(group);
    };
    load::NetworkFlags& network = flags.network;
    add("--http", network.http, "1.1|2", "By default TLS negotiates it, and clear text is 1.1");
    add("--basic-auth", flags.basic_auth, "USER:PASSWORD", "Send these as basic authentication");
    add("--cacert", network.ca_file, "FILE", "Trust these certificates, not the system's");
    app.add_flag("-k,--insecure", network.is_insecure, "Trust any certificate")->group(group);
    CLI::Option* certificate =
        add("--cert", network.certificate_file, "FILE", "Present this client certificate, in PEM");
    add("--key", network.key_file, "FILE", "Its key, if that is not in the same file")
        ->needs(certificate);
    add("--key-password", network.key_password, "TEXT", "For a key that is encrypted")
        ->needs(certificate);
    // CLI11 would take an empty value to mean that the option is absent.
    CLI::Option* proxy =
        app.add_option_function<std::string>(
               "--proxy", [&network](const std::string& url) { network.proxy = url; },
               "An HTTP proxy, instead of $http_proxy and $https_proxy; '' for none")
            ->type_name("URL")
            ->group(group);
    CLI::Option* no_proxy =
        app.add_option_function<std::string>(
               "--no-proxy", [&network](const std::string& list) { network.no_proxy = list; },
               "The hosts to reach directly, instead of $no_proxy")
            ->type_name("LIST")
            ->group(group);
    CLI::Option* resolve = add("--resolve", network.fixed_hosts, "HOST:PORT:ADDRESS",
                               "Use this address, and not a lookup; repeatable");
    add("--unix-socket", network.unix_socket, "PATH", "Make every connection to this socket")
        ->excludes(proxy, no_proxy, resolve);
}

}  // namespace joist::cli
