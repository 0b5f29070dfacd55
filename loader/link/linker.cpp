#include "loader/linker.hpp"

#include <utf8.h>

#include <limits>

#include "loader/link/function_linker.hpp"
#include "loader/link/lambdas.hpp"
#include "vm/assert.hpp"
#include "vm/native_api/registry.hpp"
#include "vm/term/list_building.hpp"

namespace joist {
namespace {

Term character_list(LiteralPool& pool, const std::string& text) {
    std::vector<Term> characters;
    for (const char32_t c : utf8::utf8to32(text)) characters.push_back(Term::from_size(c));
    return pool.seal(pool.arena().list(characters));
}

const Export* resolve(const Image::Import& import, CodeTable& code) {
    const Export& entry = code.entry(import.module, import.name, import.arity);
    if (const Native* native = code.natives().find(import.module, import.name, import.arity)) {
        entry.native.store(native, std::memory_order_relaxed);
    }
    return &entry;
}

}  // namespace

std::unique_ptr<Module> link(VerifiedImage verified, CodeTable& code) {
    const Image& image = verified.image();
    auto module = std::make_unique<Module>();
    module->name = image.name;
    module->exports = image.exports;
    module->literals = verified.take_literals();
    for (const std::string& file : image.files) {
        module->files.push_back(character_list(*module->literals, file));
    }
    module->functions.reserve(image.functions.size());
    for (const std::optional<LambdaName>& lambda : lambda_names(image)) {
        const auto index = static_cast<std::uint32_t>(module->functions.size());
        const FunctionName name{image.name, image.functions[index].name,
                                image.functions[index].arity, index};
        module->functions.push_back({name, module.get(), nullptr, &code.lasting_name(name),
                                     lambda ? &code.lambdas().hold(*lambda) : nullptr});
    }
    // As on BEAM, naming a function makes it one that binary_to_term/2 takes for safe.
    for (const Term fun : module->literals->external_funs())
        code.entry(fun[0], fun[1], static_cast<std::uint32_t>(fun_arity(fun)));

    module->erlang = image.erlang;
    module->attributes = image.attributes;
    const Term on_load = property(image.erlang.value_or(Term::nil()), "on_load"_atom);
    for (const Function& function : module->functions) {
        if (function.name == on_load && function.arity == 0) module->on_load = &function;
    }

    LinkTargets targets{
        *module, {}, std::vector(image.functions.size(), Term::none()), code.is_for_simulation()};
    targets.instrumenter = code.debug_hooks().instrumenter;
    for (const Image::Import& import : image.imports)
        targets.imports.push_back(resolve(import, code));

    std::vector<FunctionLinker> linkers;
    linkers.reserve(image.functions.size());
    Emitter measure;
    for (std::size_t i = 0; i < image.functions.size(); ++i) {
        linkers.emplace_back(targets, i, image.functions[i], verified.facts(i)).emit(measure);
    }

    const std::size_t bytes = measure.code_bytes() + measure.data_bytes();
    if (bytes > std::numeric_limits<std::int32_t>::max()) {
        throw LinkError("the module's code would take more than 2 GiB");
    }
    module->storage = std::make_unique_for_overwrite<std::byte[]>(bytes);
    module->storage_bytes = bytes;
    Emitter out(module->storage.get(), measure.code_bytes());
    for (std::size_t i = 0; i < linkers.size(); ++i) {
        module->functions[i].entry =
            std::bit_cast<const Word*>(out.code_address(linkers[i].entry()));
    }
    for (FunctionLinker& linker : linkers) linker.emit(out);
    // The storage was sized, and every label resolved, by the first pass.
    JOIST_ASSERT(out.code_bytes() == measure.code_bytes() &&
                 out.data_bytes() == measure.data_bytes());
    return module;
}

}  // namespace joist
