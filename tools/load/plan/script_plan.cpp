// A test of a script: what its directives declare, and the flags that change it.
#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "asm/source/diagnostic.hpp"
#include "tools/load/plan/planner.hpp"
#include "tools/load/settings/directives.hpp"
#include "tools/text/files.hpp"
#include "tools/text/printable.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/integer.hpp"
#include "vm/term/print.hpp"

namespace joist::load {
namespace {

namespace fs = std::filesystem;

// A declaration may come from a .jbc file, so nothing about it is taken for granted.
std::string text_in(Term term) {
    const std::optional<std::string> text =
        term.is_atom() ? std::string(atom_text(term)) : text_of_binary(term);
    if (!text) throw std::runtime_error("the declaration is damaged");
    return *text;
}

std::pair<std::string, std::string> split(const std::string& text, const char* form) {
    const std::size_t sign = text.find('=');
    if (sign == 0 || sign == std::string::npos)
        throw std::runtime_error(fmt::format("`{}` is not {}", printable(text), form));
    return {text.substr(0, sign), text.substr(sign + 1)};
}

// A value takes the type of the default.
Term typed_as(Term usual, const std::string& text, Arena& arena) {
    if (usual.is_integer()) {
        if (const Term whole = integer::parse(arena, text); whole.is_value()) return whole;
        if (text.ends_with('s') || text.ends_with('m') || text.ends_with('h'))
            return Term::small(
                std::chrono::round<std::chrono::milliseconds>(parse_duration(text)).count());
    } else if (usual.is_float()) {
        double value = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
        if (error == std::errc() && end == text.data() + text.size() && std::isfinite(value))
            return arena.flonum(value);
    } else if (!is_boolean(usual)) {
        return bits::from_bytes(arena, text);
    } else if (text == "true" || text == "false") {
        return make_boolean(text == "true");
    }
    throw std::runtime_error(fmt::format("`{}` is not of the same kind as the default, {}",
                                         printable(text), to_string(usual)));
}

class ScriptPlanner {
public:
    ScriptPlanner(LoadPlan& plan, const Flags& flags, const Module& script, fs::path file,
                  const std::function<const Module*(std::string_view)>& find_module)
        : planner_(plan, flags),
          plan_(plan),
          flags_(flags),
          script_(script),
          file_(std::move(file)),
          find_module_(find_module) {}

    void run() {
        plan_.setup = sealed(arena().tuple({"value"_atom, "undefined"_atom}));
        plan_.needs_elixir = atom_text(script_.name).starts_with("Elixir.");
        if (const auto found = script_.attributes.find(attribute_name);
            found != script_.attributes.end()) {
            for (Term rest = found->second; rest.is_cons(); rest = rest.tail())
                declare(rest.head());
        }
        planner_.attempt("joist: error", [this] {
            if (flags_.method || flags_.body || flags_.body_file || !flags_.headers.empty())
                throw std::runtime_error("-X, -H and --body are for a URL; a script has its own");
            if (flags_.basic_auth) throw std::runtime_error("--basic-auth is for a URL");
        });
        set_params();
        read_feeders();
        if (flags_.setup) planner_.with_flag("--setup", [this] { set_up_with(*flags_.setup); });
        if (!flags_.scenarios.empty()) choose_scenarios();
        for (Group& group : groups_)
            planner_.add_workload(group.scenarios, group.settings, group.place);
        planner_.finish();
        if (!groups_.empty()) return;
        throw PlanErrors(fmt::format(
            "joist: error: {} has no scenario; {}\n", file_.string(),
            script_.erlang ? "name a function with --scenario module:function"
                           : "declare one, as in `.scenario visit/0, users 10, duration 30s`"));
    }

private:
    struct Group {
        std::vector<Scenario> scenarios;
        Settings settings;
        std::string place;
    };
    struct Source {
        fs::path file;
        std::string place;
    };

    Arena& arena() { return plan_.literals.arena(); }
    Term sealed(Term term) { return plan_.literals.seal(term); }

    void declare(Term declaration) {
        planner_.attempt(file_.string() + ": error", [&] {
            if (!declaration.is_tuple(4)) throw std::runtime_error("a declaration is damaged");
            const std::string place = printable(text_in(declaration[3])) + ": error";
            const Term kind = declaration[0];
            const Term value = declaration[2];
            const std::string name = text_in(declaration[1]);
            planner_.attempt(place, [&] {
                if (kind == "param"_atom && value.is_cons()) plan_.params[name] = value.head();
                if (kind == "param"_atom) param_places_[name] = place;
                if (kind == "feeder"_atom)
                    feeders_[name] = {file_.parent_path() / text_in(value), place};
                if (kind == "threshold"_atom) plan_.thresholds.push_back(Threshold::parse(name));
                if (kind == "expect"_atom) plan_.expected = Statuses::parse(name);
                if (kind == "setup"_atom) set_up_with(name, &script_);
                if (kind == "scenario"_atom) add_scenario(name, value, place);
            });
        });
    }

    void add_scenario(const std::string& name, Term pairs, const std::string& place) {
        Settings settings;
        for (; pairs.is_cons() && pairs.head().is_tuple(2); pairs = pairs.tail())
            settings.set(text_in(pairs.head()[0]), text_in(pairs.head()[1]));
        const Scenario scenario{name, fun_named(name, &script_, 1), settings.weight.value_or(1)};
        if (groups_.empty() || !settings.has_only_weight())
            groups_.push_back({{}, settings, place});
        groups_.back().scenarios.push_back(scenario);
    }

    // Without `module`, the name may start with one.
    Term fun_named(std::string name, const Module* module, std::uint32_t most_arity) {
        if (const std::size_t colon = name.find(':'); module == nullptr && colon != name.npos) {
            module = find_module_(name.substr(0, colon));
            if (module == nullptr)
                throw std::runtime_error("there is no module " + printable(name.substr(0, colon)));
            name.erase(0, colon + 1);
        }
        if (module == nullptr) module = &script_;
        plan_.needs_elixir |= atom_text(module->name).starts_with("Elixir.");
        std::vector<std::string> others;
        for (const Function& function : module->functions) {
            const bool is_hidden =
                module->erlang && std::ranges::count(module->exports, function.index) == 0;
            if (function.arity > most_arity || is_hidden) continue;
            if (const std::string_view own = atom_text(function.name);
                own != name && fmt::format("{}/{}", own, function.arity) != name) {
                others.emplace_back(own);
                continue;
            }
            return sealed(module->erlang ? make_external_fun(arena(), module->name, function.name,
                                                             function.arity)
                                         : make_closure(arena(), function, {}));
        }
        const std::optional<std::string> nearest = assembler::nearest(name, others);
        throw std::runtime_error(
            fmt::format("{} {} no function {} of {}{}", to_string(module->name),
                        module->erlang ? "exports" : "has", printable(name),
                        most_arity == 0 ? "no arguments" : "one argument or none",
                        nearest ? fmt::format("; did you mean {}?", *nearest) : ""));
    }

    void set_up_with(const std::string& name, const Module* module = nullptr) {
        plan_.setup = sealed(arena().tuple({"call"_atom, fun_named(name, module, 0)}));
    }

    // They make one load, with the settings of the first of them that the script declares.
    void choose_scenarios() {
        std::optional<Settings> settings;
        std::vector<Scenario> chosen;
        for (const std::string& text : flags_.scenarios) {
            planner_.with_flag("--scenario", [&] {
                const std::size_t sign = text.find('=');
                Scenario scenario{text.substr(0, sign),
                                  fun_named(text.substr(0, sign), nullptr, 1)};
                if (sign != text.npos)
                    scenario.weight = parse_count(text.substr(sign + 1), 1, 1'000'000);
                chosen.push_back(scenario);
                for (const Group& group : groups_) {
                    for (const Scenario& declared : group.scenarios) {
                        if (!settings && is_same_function(declared.fun, scenario.fun))
                            settings = group.settings;
                    }
                }
            });
        }
        groups_ = {{chosen, settings.value_or(Settings()), "joist: error"}};
    }

    static bool is_same_function(Term a, Term b) {
        return a.is(Box::closure) && b.is(Box::closure) && a[0] == b[0];
    }

    // A module that was compiled from Erlang declares none, and so takes any.
    void set_params() {
        for (const std::string& text : flags_.params) {
            planner_.with_flag("-e", [&] {
                const auto [name, value] = split(text, "KEY=VALUE");
                if (!script_.erlang && !param_places_.contains(name)) {
                    throw std::runtime_error(fmt::format("the script has no `.param {}`{}",
                                                         printable(name),
                                                         suggestion(name, param_places_)));
                }
                Term& param = plan_.params.try_emplace(name, Term::nil()).first->second;
                param = sealed(typed_as(param, value, arena()));
            });
        }
        for (const auto& [name, place] : param_places_) {
            if (plan_.params.contains(name)) continue;
            planner_.attempt(place, [&key = name] {
                throw std::runtime_error(
                    fmt::format("`{0}` has no default; give it with -e {0}=VALUE", key));
            });
        }
    }

    void read_feeders() {
        for (const std::string& text : flags_.feeders) {
            planner_.with_flag("--feeder", [&] {
                const auto [name, file] = split(text, "NAME=FILE");
                if (!script_.erlang && !feeders_.contains(name)) {
                    throw std::runtime_error(fmt::format("the script has no `.feeder {}`{}",
                                                         printable(name),
                                                         suggestion(name, feeders_)));
                }
                feeders_[name] = {file, "joist: error: --feeder"};
            });
        }
        for (const auto& feeder : feeders_) {
            const fs::path& file = plan_.feeder_files.emplace_back(feeder.second.file);
            planner_.attempt(feeder.second.place, [&] {
                const std::string bytes = read_file(file);
                try {
                    plan_.feeders.try_emplace(feeder.first, file.string(), bytes, plan_.shard);
                } catch (const std::runtime_error& error) {
                    throw PlanErrors(error.what() + std::string("\n"));
                }
            });
        }
    }

    static std::string suggestion(const std::string& name, const auto& known) {
        std::vector<std::string> names;
        for (const auto& entry : known) names.push_back(entry.first);
        const std::optional<std::string> nearest = assembler::nearest(name, names);
        return nearest ? fmt::format("; did you mean {}?", *nearest) : "";
    }

    Planner planner_;
    LoadPlan& plan_;
    const Flags& flags_;
    const Module& script_;
    fs::path file_;
    const std::function<const Module*(std::string_view)>& find_module_;
    std::vector<Group> groups_;
    std::map<std::string, std::string> param_places_;
    std::map<std::string, Source> feeders_;
};

}  // namespace

void plan_script(LoadPlan& plan, const Flags& flags, const Module& script, const fs::path& file,
                 const std::function<const Module*(std::string_view)>& find_module) {
    ScriptPlanner(plan, flags, script, file, find_module).run();
}

}  // namespace joist::load
