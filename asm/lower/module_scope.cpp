#include "asm/lower/module_scope.hpp"
#include "vm/assert.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8.h>

#include <algorithm>

namespace joist::assembler {

ModuleScope::ModuleScope(AtomTable& atoms, const Environment& environment,
                         const Sources& source_texts, Reporter& error_reporter)
    : sources(source_texts),
      reporter(error_reporter),
      constants(atoms, *image.literals),
      terms{constants, reporter,
            [this](const Signature& function) {
                check_exists(function);
                external_funs.push_back(function);
            }},

      environment_(environment) {
    for (std::span rest = environment.natives; !rest.empty();) {
        native_runs_.emplace_back(rest.begin(),
                                  std::ranges::is_sorted_until(rest, {}, key_of_native));
        rest = rest.subspan(native_runs_.back().size());
    }
    for (const LanguageExtension& extension : environment.extensions) {
        JOIST_ASSERT(is_attribute_name(extension.attribute));
        extensions.push_back({&extension, extension.make_reader(*this)});
    }
}

ModuleScope::Key ModuleScope::key_of(const Signature& function) {
    return {function.module ? atom_text(*function.module) : "", atom_text(function.name),
            function.arity};
}

ModuleScope::Key ModuleScope::key_of_native(const KnownFunction& native) {
    return {native.module, native.name, native.arity};
}

const KnownFunction* ModuleScope::find_native(const Key& key) const {
    for (const std::span<const KnownFunction> run : native_runs_) {
        const auto found = std::ranges::lower_bound(run, key, {}, key_of_native);
        if (found != run.end() && key_of_native(*found) == key) return &*found;
    }
    return nullptr;
}

bool ModuleScope::has_natives(std::string_view module) const {
    return std::ranges::any_of(native_runs_, [module](std::span<const KnownFunction> run) {
        const auto found = std::ranges::lower_bound(run, Key{module, "", 0}, {}, key_of_native);
        return found != run.end() && found->module == module;
    });
}

std::uint32_t ModuleScope::declare_function(const Signature& function) {
    const auto index = static_cast<std::uint32_t>(image.functions.size());
    if (!functions_.emplace(key_of(function), index).second) {
        reporter.error(
            {function.span,
             fmt::format("the function {} is defined twice", backquoted(function.spelling())),
             "a function has one head; choose between patterns with `switch`"});
    }
    image.functions.push_back({function.name, function.arity, {}});
    return index;
}

isa::Operand ModuleScope::function(const Signature& wanted) {
    if (const auto found = functions_.find(key_of(wanted)); found != functions_.end()) {
        named_.push_back(found->second);
        return isa::Operand::function(found->second);
    }
    const std::string_view name = atom_text(wanted.name);
    if (damaged_functions_.contains(name)) throw SourceError::consequence();
    std::vector<std::string> names;
    std::vector<std::string> other_arities;
    for (const Image::Function& function : image.functions) {
        names.emplace_back(atom_text(function.name));
        if (function.name != wanted.name) continue;
        other_arities.push_back(
            backquoted(Signature{{}, function.name, function.arity, {}}.spelling()));
    }
    std::string hint = did_you_mean(name, names);
    if (find_native({"erlang", name, wanted.arity}) != nullptr) {
        hint = fmt::format("did you mean `erlang:{}`?", name);
    }
    if (!other_arities.empty())
        hint = fmt::format("there is {}", fmt::join(other_arities, " and "));
    throw SourceError(wanted.span,
                      fmt::format("the function {} is not defined", backquoted(wanted.spelling())),
                      hint);
}

void ModuleScope::export_function(const Signature& wanted) {
    if (wanted.module) throw SourceError(wanted.span, "an export does not name a module");
    try {
        const auto index = static_cast<std::uint32_t>(function(wanted).value);
        if (exported_.insert(index).second) image.exports.push_back(index);
    } catch (SourceError& mistake) {
        if (!mistake.message.empty()) {
            mistake.message =
                fmt::format("{} is exported, but not defined", backquoted(wanted.spelling()));
        }
        throw;
    }
}

std::string ModuleScope::suggest_native(const Signature& function) const {
    const auto [module, name, arity] = key_of(function);
    std::vector<std::string> names;
    std::vector<std::string> other_arities;
    for (const KnownFunction& native : environment_.natives) {
        if (native.module != module) continue;
        names.push_back(native.name);
        if (native.name != name) continue;
        other_arities.push_back(fmt::format("`{}:{}/{}`", module, name, native.arity));
    }
    if (other_arities.empty()) return did_you_mean(name, names, fmt::format("{}:", module));
    return fmt::format("there is {}", fmt::join(other_arities, " and "));
}

void ModuleScope::check_exists(const Signature& function) const {
    const Key key = key_of(function);
    if (function.module == image.name || imports_.contains(key) || find_native(key) != nullptr ||
        !has_natives(std::get<0>(key))) {
        return;
    }
    const auto& is_exported = environment_.is_exported;
    if (is_exported && is_exported(*function.module, function.name, function.arity)) return;
    throw SourceError(function.span,
                      fmt::format("unknown native {}", backquoted(function.spelling())),
                      suggest_native(function));
}

std::uint32_t ModuleScope::add_import(const Signature& function) {
    const auto [entry, is_new] = imports_.emplace(key_of(function), image.imports.size());
    if (is_new) {
        image.imports.push_back({*function.module, function.name, function.arity});
        if (const KnownFunction* native = find_native(entry->first);
            native == nullptr || native->is_optional) {
            import_uses.push_back({entry->second, sources.place(function.span)});
        }
    }
    return entry->second;
}

void ModuleScope::declare_import(const Signature& function) { add_import(function); }

isa::Operand ModuleScope::import(const Signature& function) {
    check_exists(function);
    return isa::Operand::import(add_import(function));
}

bool ModuleScope::is_guard(const Signature& function) const {
    const KnownFunction* native = find_native(key_of(function));
    return native != nullptr && native->is_guard;
}

std::uint32_t ModuleScope::file_index(const std::string& name) {
    const auto [entry, is_new] = files_.emplace(name, image.files.size());
    if (is_new) image.files.push_back(utf8::replace_invalid(name));
    return entry->second;
}

void ModuleScope::use_file(const std::string& name) { stated_location_ = {file_index(name), 0}; }

void ModuleScope::use_line(std::uint32_t line) { stated_location_ = {location({}).file, line}; }

Image::Location ModuleScope::location(Span span) {
    if (stated_location_) return *stated_location_;
    const Span use = sources.outermost(span);
    return {file_index(sources.source(use.source).path.filename().string()), sources.line(use)};
}

}  // namespace joist::assembler
