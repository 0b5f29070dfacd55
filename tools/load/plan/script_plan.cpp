// A test of a script: what it declares, and the flags that change it.
#include <fmt/format.h>

#include <set>

#include "asm/source/diagnostic.hpp"
#include "tools/load/plan/script_code.hpp"
#include "tools/load/plan/script_inputs.hpp"
#include "tools/load/plan/stream_plan.hpp"
#include "tools/load/settings/directives.hpp"
#include "tools/text/printable.hpp"
#include "vm/term/print.hpp"

namespace joist::load {
namespace {

namespace fs = std::filesystem;

class ScriptPlanner {
public:
    ScriptPlanner(LoadPlan& plan, const Flags& flags, const Script& script)
        : planner_(plan, flags),
          inputs_(planner_, plan, flags, !script.module.erlang),
          plan_(plan),
          flags_(flags),
          script_(script) {}

    void run() {
        plan_.folder = script_.file.parent_path();
        plan_.setup = sealed(arena().tuple({"value"_atom, "undefined"_atom}));
        plan_.needs_elixir = atom_text(script_.module.name).starts_with("Elixir.");
        std::optional<std::vector<Declaration>> declarations;
        planner_.attempt(script_.file.string() + ": error",
                         [&] { declarations = read_declarations(); });
        if (!declarations) planner_.throw_any_errors();
        for (const Declaration& declaration : declarations.value_or(std::vector<Declaration>()))
            planner_.attempt(declaration.place + ": error", [&] { declare(declaration); });
        apply_flags();
        plan_protos(planner_, plan_, protos_);
        check_code(declarations.has_value());
        for (Group& group : groups_)
            planner_.add_workload(group.scenarios, group.settings, group.place);
        planner_.finish();
        if (!groups_.empty()) return;
        throw PlanErrors(fmt::format(
            "joist: error: {} has no scenario; {}\n", script_.file.string(),
            script_.module.erlang
                ? "export load_test/0 to declare one, or name a function with --scenario"
                : "declare one, as in `.scenario visit/0, users 10, duration 30s`"));
    }

private:
    struct Group {
        std::vector<Scenario> scenarios;
        Settings settings;
        std::string place;
    };

    Arena& arena() { return plan_.literals.arena(); }
    Term sealed(Term term) { return plan_.literals.seal(term); }

    std::optional<std::vector<Declaration>> read_declarations() const {
        const Module& module = script_.module;
        if (const auto found = module.attributes.find(attribute_name);
            found != module.attributes.end())
            return declarations_in_attribute(found->second);
        const Image* image = script_.code.find(module.name);
        if (image == nullptr || !module.erlang) return std::nullopt;
        return declarations_in_function(*image, script_.file.string());
    }

    void declare(const Declaration& declaration) {
        const std::string& kind = declaration.kind;
        if (inputs_.declare(declaration)) return;
        if (kind == "threshold") {
            planner_.add_threshold(declaration.name, declaration.place + ": error");
        } else if (kind == "expect") {
            plan_.expected = Statuses::parse(declaration.name);
        } else if (kind == "proto") {
            protos_.push_back({plan_.folder / declaration.name, declaration.place + ": error"});
        } else if (kind == "scenario") {
            add_scenario(declaration);
        } else {
            set_function(kind, declaration.name, &script_.module);
        }
    }

    void set_function(const std::string& kind, const std::string& name, const Module* module) {
        if (kind == "setup") {
            plan_.setup = sealed(arena().tuple({"call"_atom, fun_named(name, module, 0)}));
        } else if (kind == "user_setup") {
            plan_.user_setup = fun_named(name, module, 1);
        } else if (kind == "teardown") {
            plan_.teardown = fun_named(name, module, 1);
        } else {
            throw std::runtime_error(
                fmt::format("this Joist does not know `.{}`", printable(kind)));
        }
    }

    void apply_flags() {
        if (flags_.method || flags_.body || flags_.body_file)
            planner_.refuse("joist: error", "-X and --body are for a URL; a script has its own");
        const auto choose = [this](const char* flag, const char* kind, const auto& name) {
            if (name) planner_.with_flag(flag, [&] { set_function(kind, *name, nullptr); });
        };
        choose("--setup", "setup", flags_.setup);
        choose("--user-setup", "user_setup", flags_.user_setup);
        choose("--teardown", "teardown", flags_.teardown);
        for (const std::string& path : flags_.protos)
            protos_.push_back({path, "joist: error: --proto"});
        if (!flags_.scenarios.empty()) choose_scenarios();
    }

    void check_code(bool has_declarations) {
        ScriptNames names = find_names(script_.code, entries_);
        if (plan_.user_setup) names.steps.known.emplace(user_setup_step);
        for (const std::string& function :
             std::set(names.missing_natives.begin(), names.missing_natives.end())) {
            planner_.refuse(script_.file.string() + ": error",
                            fmt::format("there is no function {}", printable(function)));
        }
        // The assembler has checked the names of a script in assembly.
        inputs_.finish(names, has_declarations && script_.module.erlang);
        planner_.set_names(std::move(names));
    }

    void add_scenario(const Declaration& declaration) {
        Settings settings;
        for (const auto& [key, text] : declaration.settings) {
            try {
                settings.set(key, text);
            } catch (const std::runtime_error& error) {
                throw std::runtime_error(fmt::format("{}: {}: {}", printable(declaration.name),
                                                     printable(key), error.what()));
            }
        }
        const Scenario scenario{declaration.name, fun_named(declaration.name, &script_.module, 1),
                                settings.weight.value_or(1)};
        if (groups_.empty() || !settings.has_only_weight())
            groups_.push_back({{}, settings, declaration.place + ": error"});
        groups_.back().scenarios.push_back(scenario);
    }

    // Without `module`, the name may start with one.
    Term fun_named(std::string name, const Module* module, std::uint32_t most_arity) {
        if (const std::size_t colon = name.find(':'); module == nullptr && colon != name.npos) {
            module = script_.find_module(name.substr(0, colon));
            if (module == nullptr)
                throw std::runtime_error("there is no module " + printable(name.substr(0, colon)));
            name.erase(0, colon + 1);
        }
        if (module == nullptr) module = &script_.module;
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
            entries_.insert(atom_text(function.name));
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

    // An external fun holds its module, its name and its arity.
    static bool is_same_function(Term a, Term b) {
        return a.kind() == b.kind() && a[0] == b[0] &&
               (a.is(Box::closure) || (a[1] == b[1] && a[2] == b[2]));
    }

    Planner planner_;
    ScriptInputs inputs_;
    LoadPlan& plan_;
    const Flags& flags_;
    const Script& script_;
    std::vector<Group> groups_;
    std::vector<ProtoSource> protos_;
    std::set<std::string_view> entries_;  // the names of the functions that the test calls
};

}  // namespace

std::vector<std::string> modules_named_by(const Flags& flags) {
    std::vector<std::string> functions = flags.scenarios;
    for (const auto& function : {flags.setup, flags.user_setup, flags.teardown})
        functions.push_back(function.value_or(""));
    std::vector<std::string> modules;
    for (const std::string& function : functions) {
        if (const std::size_t colon = function.find(':'); colon != std::string::npos)
            modules.push_back(function.substr(0, colon));
    }
    return modules;
}

void plan_script(LoadPlan& plan, const Flags& flags, const Script& script) {
    ScriptPlanner(plan, flags, script).run();
}

}  // namespace joist::load
