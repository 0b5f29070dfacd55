#include "tools/cli/command_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "tools/cli/commands.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist::cli {
namespace {

constexpr const char* main_footer = R"(Examples:
  joist run samples/ring.jasm              run a program on all cores
  joist run -S 1 samples/fib.jasm -- 35    on one scheduler, with an argument
  joist run app.beam                       run a module that erlc compiled
  joist load http://127.0.0.1:8080/ -u 50  put a server under load
  joist explore app.beam                   look for races, under many seeds
  joist asm samples/fib.jasm -o fib.jbc    assemble to bytecode
  joist dis fib.jbc                        print bytecode as assembly
  joist check samples/*.jasm               report mistakes, and run nothing

Exit codes: 0 success; 1 a crash or a deadlock; 2 wrong usage or a bad file;
3 an invalid load test; 99 a failed one; 130 interrupted; N for erlang:halt(N).)";

// Removes `--` and what follows it from the words, if their command takes arguments.
Arguments take_arguments(std::vector<std::string>& words) {
    const auto is_taker = [&words](const CommandDefinition* command) {
        return command->takes_arguments && words.front() == command->name;
    };
    const auto dashes = std::ranges::find(words, "--");
    if (dashes == words.end() || std::ranges::none_of(commands, is_taker)) return {};
    Arguments arguments(dashes + 1, words.end());
    words.erase(dashes, words.end());
    return arguments;
}

}  // namespace

int parse_and_run(std::vector<std::string> words) {
    CLI::App app("Joist: a virtual machine for many small processes.", "joist");
    app.footer(main_footer)->require_subcommand(0, 1);
    app.set_version_flag("--version", "joist " JOIST_VERSION);

    const Arguments arguments = take_arguments(words);
    // Adding options takes time at every start, so only the commands that are named get theirs.
    std::vector<std::pair<const CLI::App*, std::unique_ptr<Command>>> named;
    for (const CommandDefinition* command : commands) {
        CLI::App* parser =
            app.add_subcommand(command->name, command->summary)->footer(command->footer);
        if (std::ranges::count(words, command->name) != 0)
            named.emplace_back(parser, command->make(*parser));
    }

    try {
        std::ranges::reverse(words);  // CLI11 takes them from the back
        app.parse(words);
    } catch (const CLI::Success& request_for_help) {
        return app.exit(request_for_help);
    } catch (const CLI::ParseError& error) {
        const std::vector<CLI::App*> chosen = app.get_subcommands();
        report_error(fmt::format("{}\nSee `joist {}--help`.", error.what(),
                                 chosen.empty() ? "" : chosen.front()->get_name() + ' '));
        return exit_code::bad_input;
    }
    for (const auto& [parser, command] : named) {
        if (parser->parsed()) return command->run(arguments);
    }
    std::cerr << app.help();
    return exit_code::bad_input;
}

}  // namespace joist::cli
