// `joist explore`.
#include <algorithm>
#include <array>

#include "tools/cli/commands.hpp"
#include "tools/cli/exploration.hpp"
#include "tools/cli/options.hpp"

namespace joist::cli {
namespace {

constexpr const char* explore_footer =
    R"(A run fails if the main process crashes, if all processes deadlock, or past --max-steps (1000000).
Odd seeds have the strategy random, and even ones pct, unless one is named.

Examples:
  joist explore samples/races/lost_update.jasm
  joist explore --runs 100000 --resets 1% app.beam -- first second)";

class ExploreCommand final : public Command {
public:
    explicit ExploreCommand(CLI::App& app) : app_(app) {
        request_.run.add_to(app);
        add_number(app, "--runs", request_.runs, SIZE_MAX / 2,
                   "How many seeds to try, from --seed or 1")
            ->capture_default_str();
        add_number(app, "-j,--jobs", request_.jobs, RuntimeOptions::most_schedulers,
                   "Runs at once; by default, one per usable CPU");
        request_.simulation.setup.options.fails_on_crash = true;
        request_.simulation.add_to(app);
    }

    int run(const Arguments& arguments) override {
        request_.run.complete(Vm::usual_simulated_schedulers);
        request_.run.check_simulable();
        request_.arguments = arguments;
        request_.replayed_words = replayed_words();
        return explore(request_);
    }

private:
    // The options that were given, but for those that a replay has its own values for.
    std::vector<std::string> replayed_words() const {
        constexpr std::array own{"--runs",     "--jobs",      "--seed",
                                 "--strategy", "--max-steps", "--on-crash"};
        std::vector<std::string> words;
        for (const CLI::Option* option : app_.get_options()) {
            if (std::ranges::count(own, option->get_name()) != 0) continue;
            for (const std::string& value : option->results()) {
                if (!option->get_positional()) words.push_back(option->get_name());
                if (option->get_expected() != 0) words.push_back(value);
            }
        }
        return words;
    }

    const CLI::App& app_;
    ExplorationRequest request_;
};

}  // namespace

const CommandDefinition explore_command{
    .name = "explore",
    .summary = "Simulate a program under many seeds, until one fails",
    .footer = explore_footer,
    .make = make_command<ExploreCommand>,
    .takes_arguments = true};

}  // namespace joist::cli
