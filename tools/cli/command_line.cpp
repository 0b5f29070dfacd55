#include "tools/cli/command_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <iostream>

#include "asm/source/diagnostic.hpp"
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
  joist test                               run the tests in this folder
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
    if (dashes == words.end() || std::ranges::none_of(all_commands(), is_taker)) return {};
    Arguments arguments(dashes + 1, words.end());
    words.erase(dashes, words.end());
    return arguments;
}

bool starts_with_shebang(const std::filesystem::path& file) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored)) return false;
    std::ifstream input(file);
    return input.get() == '#' && input.get() == '!';
}

// Rewrites `joist help [COMMAND]`, and `joist SCRIPT ARG...`, which is how the system starts a file
// whose first line is `#!/usr/bin/env joist`. Refuses any other first word that is no command.
void resolve_first_word(std::vector<std::string>& words) {
    const bool asks_for_help = !words.empty() && words.front() == "help";
    if (asks_for_help) {
        std::erase(words, "help");
        words.emplace_back("--help");
    }
    if (words.empty() || words.front().starts_with('-')) return;
    const std::string first = words.front();
    std::vector<std::string> names;
    for (const CommandDefinition* command : all_commands()) names.emplace_back(command->name);
    if (std::ranges::count(names, first) != 0) return;
    if (!asks_for_help && starts_with_shebang(first)) {
        words.insert(words.begin() + 1, "--");
        words.insert(words.begin(), "run");
        return;
    }
    std::string hint = "See `joist --help`.";
    if (const std::optional<std::string> meant = assembler::nearest(first, names)) {
        hint = fmt::format("Did you mean `joist {}`?", *meant);
    } else if (std::filesystem::path(first).has_extension()) {
        hint = fmt::format("To run that file: `joist run {}`.", first);
    }
    throw std::runtime_error(fmt::format("there is no command `{}`\n{}", first, hint));
}

// An unset shell variable leaves `--otp ""` or `--otp=`. For the second, CLI11 would take the next
// word as the folder.
void refuse_empty_otp(const std::vector<std::string>& words) {
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (words[i] == "--otp=" || (i > 0 && words[i].empty() && words[i - 1] == "--otp")) {
            throw std::runtime_error(
                "--otp is empty: give it the root folder of an Erlang/OTP, or leave it out");
        }
    }
}

std::string explain(const CLI::ParseError& error, const CLI::App& app) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    if (chosen.empty()) return fmt::format("{}\nSee `joist --help`.", error.what());
    const std::string& name = chosen.front()->get_name();
    const bool may_lack_dashes =
        error.get_exit_code() == static_cast<int>(CLI::ExitCodes::ExtrasError) &&
        std::ranges::any_of(all_commands(), [&name](const CommandDefinition* command) {
            return command->takes_arguments && name == command->name;
        });
    return fmt::format("{}\n{}See `joist {} --help`.", error.what(),
                       may_lack_dashes ? "Arguments for the program go after `--`. " : "", name);
}

}  // namespace

int parse_and_run(std::vector<std::string> words) {
    CLI::App app("Joist: a virtual machine for many small processes.", "joist");
    app.footer(main_footer)->require_subcommand(0, 1);
    app.set_version_flag("--version", "joist " JOIST_VERSION);

    resolve_first_word(words);
    const Arguments arguments = take_arguments(words);
    refuse_empty_otp(words);
    // Adding options takes time at every start, so only the commands that are named get theirs.
    std::vector<std::pair<const CLI::App*, std::unique_ptr<Command>>> named;
    for (const CommandDefinition* command : all_commands()) {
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
        report_error(explain(error, app));
        return exit_code::bad_input;
    }
    for (const auto& [parser, command] : named) {
        if (parser->parsed()) return command->run(arguments);
    }
    std::cerr << app.help();
    return exit_code::bad_input;
}

}  // namespace joist::cli
