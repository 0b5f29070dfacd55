#include "tools/load/plan/script_names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "asm/source/diagnostic.hpp"
#include "loader/bundle.hpp"
#include "tools/load/http/request.hpp"
#include "tools/load/http/secrets.hpp"
#include "tools/load/plan/script_code.hpp"
#include "tools/load/plan/value_tracer.hpp"
#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

constexpr auto naming_parameters = std::to_array<std::pair<std::string_view, Names ScriptNames::*>>(
    {{"Step", &ScriptNames::steps},
     {"Check", &ScriptNames::checks},
     {"Counter", &ScriptNames::counters},
     {"Timer", &ScriptNames::timers},
     {"Param", &ScriptNames::params},
     {"Feeder", &ScriptNames::feeders},
     {"Asset", &ScriptNames::assets}});

std::vector<std::string_view> parameters_of(const Native& native) {
    std::string_view rest = native.signature();
    rest = rest.substr(0, rest.find(')')).substr(rest.find('(') + 1);
    std::vector<std::string_view> parameters;
    while (!rest.empty()) {
        parameters.push_back(rest.substr(0, rest.find(',')));
        rest.remove_prefix(std::min(parameters.back().size() + 2, rest.size()));
    }
    return parameters;
}

// As the natives read a name. They refuse what is not text.
void add_name(Names& names, Term constant) try {
    std::string name;
    append_text(name, constant);
    names.known.insert(name.find('/') != name.npos ? url_without_secrets(name) : name);
} catch (const ArgumentError&) {
    return;
}

class NameFinder {
public:
    NameFinder(const ScriptCode& code, const std::set<std::string_view>& entries)
        : code_(code), entries_(entries) {
        for (const Extension& extension : code.extensions()) {
            for (const Native* native : extension.natives) {
                if (native->module == "joist_internal") continue;
                natives_.push_back(native);
                native_modules_.emplace(native->module);
            }
            for (const BuiltinModule& module : extension.modules)
                other_modules_.emplace(module.name);
        }
    }

    ScriptNames run() {
        const auto& modules = code_.modules();
        for (std::size_t i = 0; i < code_.called_count(); ++i) search(modules[i].image());
        // What the other modules may use is allowed, but nothing in them is a mistake of this test.
        for (const auto& [parameter, kind] : naming_parameters)
            (names_.*kind).certain = (names_.*kind).known;
        const std::size_t missing_count = names_.missing_natives.size();
        for (std::size_t i = code_.called_count(); i < modules.size(); ++i)
            search(modules[i].image());
        names_.missing_natives.resize(missing_count);
        return std::move(names_);
    }

private:
    void allow_any_name() {
        for (const auto& [parameter, kind] : naming_parameters) (names_.*kind).is_open = true;
    }

    void search(const Image& image) {
        // With the name of a module as a value, the script may call anything in it.
        for (const std::string& atom : jbc::atoms_in_constants(image)) {
            if (native_modules_.contains(atom) || other_modules_.contains(atom)) allow_any_name();
        }
        std::set<std::uint32_t> own_entries;
        for (std::uint32_t i = 0; i < image.functions.size(); ++i) {
            if (entries_.contains(atom_text(image.functions[i].name))) own_entries.insert(i);
        }
        const ValueTracer tracer(image, own_entries);
        for (ValueTracer::Site site{0, 0}; site.function < image.functions.size();
             ++site.function) {
            site.instruction = 0;
            for (const Image::Instruction& instruction : image.functions[site.function].code) {
                if (instruction.opcode == isa::Opcode::call_import ||
                    instruction.opcode == isa::Opcode::tail_import)
                    note_call(image.imports[instruction.operands[0].value], tracer, site);
                ++site.instruction;
            }
        }
    }

    void note_call(const Image::Import& function, const ValueTracer& tracer,
                   ValueTracer::Site site) {
        const std::string_view module = atom_text(function.module);
        const std::string_view name = atom_text(function.name);
        for (const Native* native : natives_) {
            if (native->module == module && native->name == name && native->arity == function.arity)
                return note_arguments(*native, tracer, site);
        }
        if (other_modules_.contains(module)) {
            allow_any_name();
        } else if (native_modules_.contains(module) && code_.find(function.module) == nullptr) {
            names_.missing_natives.push_back(fmt::format("{}:{}/{}", module, name, function.arity));
        }
    }

    void note_arguments(const Native& native, const ValueTracer& tracer, ValueTracer::Site site) {
        const std::vector<std::string_view> parameters = parameters_of(native);
        if (native.module == "grpc") names_.steps.known.emplace("reflection");
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            if (parameters[i] == "Requests") note_batch(tracer.values_at(site, isa::Operand::x(i)));
            for (const auto& [parameter, kind] : naming_parameters) {
                if (parameter != parameters[i]) continue;
                const auto values = tracer.values_at(site, isa::Operand::x(i));
                (names_.*kind).is_open |= !values;
                for (const Term value : values.value_or(std::vector<Term>()))
                    add_name(names_.*kind, value);
            }
        }
    }

    // Each entry of such a list starts with the name of its step.
    void note_batch(const std::optional<std::vector<Term>>& lists) {
        names_.steps.is_open |= !lists;
        for (Term list : lists.value_or(std::vector<Term>())) {
            for (; list.is_cons(); list = list.tail()) {
                const Term entry = list.head();
                if (entry.is_tuple() && entry.arity() != 0) add_name(names_.steps, entry[0]);
            }
        }
    }

    const ScriptCode& code_;
    const std::set<std::string_view>& entries_;
    std::vector<const Native*> natives_;
    std::set<std::string, std::less<>> native_modules_;
    std::set<std::string, std::less<>> other_modules_;  // an extension's, in assembly
    ScriptNames names_;
};

}  // namespace

std::string Names::suggestion_for(const std::string& name) const {
    const std::optional<std::string> nearest =
        assembler::nearest(name, std::vector(known.begin(), known.end()));
    return nearest ? fmt::format("; did you mean {}?", printable(*nearest)) : "";
}

void ScriptNames::check(const Threshold& threshold) const {
    using Metric = Threshold::Metric;
    constexpr std::size_t most_listed = 10;
    const bool is_of_checks = threshold.metric == Metric::check_rate;
    const bool is_count = threshold.metric == Metric::count || threshold.metric == Metric::rate;
    Names possible = is_of_checks ? checks : steps;
    const auto add = [&possible](const Names& more) {
        possible.known.insert(more.known.begin(), more.known.end());
        possible.is_open |= more.is_open;
    };
    if (is_count || threshold.is_of_time()) add(timers);
    if (is_count) add(counters);
    if (threshold.subject.empty()) {
        if (!is_of_checks || checks.is_open || !checks.known.empty()) return;
        throw std::runtime_error(fmt::format("`{}` cannot be met, since the test has no check",
                                             printable(threshold.rule)));
    }
    if (possible.allows(threshold.subject)) return;
    std::string hint = possible.suggestion_for(threshold.subject);
    if (hint.empty() && !possible.known.empty() && possible.known.size() <= most_listed)
        hint = printable(fmt::format("; it has {}", fmt::join(possible.known, ", ")));
    throw std::runtime_error(fmt::format("the test has no {} `{}`{}",
                                         is_of_checks             ? "check"
                                         : is_count               ? "step, counter or timer"
                                         : threshold.is_of_time() ? "step or timer"
                                                                  : "step",
                                         printable(threshold.subject), hint));
}

ScriptNames find_names(const ScriptCode& code, const std::set<std::string_view>& entries) {
    return NameFinder(code, entries).run();
}

}  // namespace joist::load
