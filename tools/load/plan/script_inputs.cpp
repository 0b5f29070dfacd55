#include "tools/load/plan/script_inputs.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "ports/system/descriptor.hpp"
#include "tools/load/http/secrets.hpp"
#include "tools/load/streams/stream_urls.hpp"
#include "tools/text/printable.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/integer.hpp"
#include "vm/term/print.hpp"

namespace joist::load {
namespace {

std::pair<std::string, std::string> split_at_sign(const std::string& text, const char* form,
                                                  const std::string& shown) {
    const std::size_t sign = text.find('=');
    if (sign == 0 || sign == std::string::npos)
        throw std::runtime_error(fmt::format("`{}` is not {}", printable(shown), form));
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

// A default from load_test/0 does not outlast the planning, and so is made again. An Erlang string
// becomes a binary, as the text of a flag does.
Term copy_of_default(Term usual, Arena& arena) {
    if (usual.is_atom()) return usual;
    const std::optional<std::string> text =
        usual.is_number() ? to_string(usual) : native_text(usual);
    if (!text) throw std::runtime_error("a parameter's default is text, a number or an atom");
    return typed_as(usual, *text, arena);
}

BaseUrl parse_base(const std::string& text) {
    const std::optional<Url> url = parse_stream_url(text, has_scheme(text, "ws") ? "ws" : "grpc");
    if (!url || text.find_first_of("?#@") != std::string::npos) {
        throw std::runtime_error(
            fmt::format("`{}` is not a base URL, such as http://127.0.0.1:8080/api, which has no "
                        "query and no password",
                        printable(url_without_secrets(text))));
    }
    return {url->endpoint,
            url->endpoint.url() + url->target.substr(0, url->target.find_last_not_of('/') + 1)};
}

// Two feeders of one length must not be shuffled alike.
std::uint64_t seed_for_feeder(std::uint64_t seed, std::string_view name) {
    for (const char c : name) seed = (seed ^ static_cast<unsigned char>(c)) * 0x100000001b3;
    return seed;
}

Names keys_of(const auto& map) {
    Names names;
    for (const auto& entry : map) names.known.insert(entry.first);
    return names;
}

}  // namespace

bool ScriptInputs::declare(const Declaration& declaration) {
    const std::string& kind = declaration.kind;
    const std::string& name = declaration.name;
    const std::string place = declaration.place + ": error";
    bool is_new = true;
    if (kind == "param") {
        is_new = param_places_.emplace(name, place).second;
        if (const std::optional<Term> usual = declaration.usual) {
            plan_.params[name] =
                is_assembly_ ? *usual
                             : plan_.literals.seal(copy_of_default(*usual, plan_.literals.arena()));
        }
    } else if (kind == "feeder" || kind == "asset") {
        Source source{plan_.folder / declaration.file, place};
        for (const auto& [key, text] : declaration.settings) source.options.set(key, text);
        is_new = (kind == "feeder" ? feeders_ : assets_).emplace(name, source).second;
    } else if (kind == "header") {
        const auto [header, value] = parse_header(name);
        if (!plan_.headers.set(header, value))
            throw std::runtime_error("there are too many headers");
    } else if (kind == "base") {
        base_ = declaration;
    } else {
        return false;
    }
    if (!is_new) throw std::runtime_error(fmt::format("`{}` is declared twice", printable(name)));
    return true;
}

void ScriptInputs::finish(const ScriptNames& names, bool is_complete) {
    set_params(names.params);
    set_files("feeder", flags_.feeders, feeders_, names.feeders, is_complete);
    set_files("asset", flags_.assets, assets_, names.assets, is_complete);
    read_files();
    set_base_and_headers();
}

// Erlang and Elixir need not declare what a flag gives them, as long as they use it.
void ScriptInputs::check_flag(const std::string& kind, const std::string& name, Names declared,
                              const Names& used) const {
    if (declared.allows(name) || (!is_assembly_ && used.allows(name))) return;
    if (is_assembly_) {
        throw std::runtime_error(fmt::format("the script has no `.{} {}`{}", kind, printable(name),
                                             declared.suggestion_for(name)));
    }
    declared.known.insert(used.known.begin(), used.known.end());
    throw std::runtime_error(fmt::format("the script has no {} `{}`{}", kind, printable(name),
                                         declared.suggestion_for(name)));
}

void ScriptInputs::set_params(const Names& used) {
    for (const std::string& text : flags_.params) {
        planner_.with_flag("-e", [&] {
            const auto [name, value] = split_at_sign(text, "KEY=VALUE", first_word_of(text));
            if (name == "base" && base_ && !param_places_.contains(name) &&
                !used.known.contains(name))
                throw std::runtime_error("the base URL is no parameter; give it with --base");
            check_flag("param", name, keys_of(param_places_), used);
            Term& param = plan_.params.try_emplace(name, Term::nil()).first->second;
            param = plan_.literals.seal(typed_as(param, value, plan_.literals.arena()));
        });
    }
    for (const auto& [name, place] : param_places_) {
        if (plan_.params.contains(name)) continue;
        planner_.refuse(place,
                        fmt::format("`{0}` has no default; give it with -e {0}=VALUE", name));
    }
}

void ScriptInputs::set_files(const std::string& kind, const std::vector<std::string>& flags,
                             Sources& sources, const Names& used, bool is_complete) {
    for (const std::string& text : flags) {
        planner_.with_flag("--" + kind, [&] {
            const auto [name, file] = split_at_sign(text, "NAME=FILE", text);
            check_flag(kind, name, keys_of(sources), used);
            sources[name].file = file;
            sources[name].place = "joist: error: --" + kind;
        });
    }
    for (const std::string& name : used.certain) {
        if (!is_complete || sources.contains(name)) continue;
        planner_.refuse("joist: error",
                        fmt::format("the script uses the {} `{}`, and does not declare it{}", kind,
                                    printable(name), keys_of(sources).suggestion_for(name)));
    }
}

void ScriptInputs::read_files() {
    for (const auto& feeder : feeders_) {
        const Source& source = feeder.second;
        planner_.attempt(source.place, [&] {
            const std::string bytes = plan_.read_file(source.file);
            try {
                plan_.feeders.try_emplace(feeder.first, source.file.string(), bytes, source.options,
                                          plan_.shard, seed_for_feeder(plan_.seed, feeder.first));
            } catch (const std::runtime_error& error) {
                throw PlanErrors(error.what() + std::string("\n"));
            }
        });
    }
    for (const auto& asset : assets_) {
        planner_.attempt(asset.second.place, [&] {
            plan_.assets[asset.first] = plan_.literals.seal(
                bits::from_bytes(plan_.literals.arena(), plan_.read_file(asset.second.file)));
        });
    }
}

void ScriptInputs::set_base_and_headers() {
    for (const std::string& line : header_lines(planner_, flags_, std::nullopt)) {
        planner_.with_flag("-H", [&] {
            const auto [name, value] = parse_header(line);
            if (!plan_.headers.set(name, value)) throw std::runtime_error("there are too many");
        });
    }
    if (flags_.base) {
        planner_.with_flag("--base", [this] {
            if (!base_) {
                throw std::runtime_error(param_places_.contains("base")
                                             ? "the script has a parameter instead; use -e base=URL"
                                             : "the script declares no base URL");
            }
            plan_.base = parse_base(*flags_.base);
        });
    } else if (base_) {
        planner_.attempt(base_->place + ": error", [this] {
            if (base_->name.empty())
                throw std::runtime_error("the base URL has no default; give it with --base URL");
            plan_.base = parse_base(base_->name);
        });
    }
}

}  // namespace joist::load
