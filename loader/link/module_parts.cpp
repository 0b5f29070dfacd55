#include "loader/link/module_parts.hpp"

#include <utf8.h>

#include <limits>

#include "loader/linker.hpp"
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

}  // namespace

std::unique_ptr<Module> declare_module(const Image& image, std::shared_ptr<LiteralPool> literals,
                                       std::span<const std::optional<LambdaName>> lambdas,
                                       CodeTable& code) {
    JOIST_ASSERT(lambdas.size() == image.functions.size());
    auto module = std::make_unique<Module>();
    module->name = image.name;
    module->exports = image.exports;
    module->erlang = image.erlang;
    module->attributes = image.attributes;
    module->literals = std::move(literals);
    for (const std::string& file : image.files)
        module->files.push_back(character_list(*module->literals, file));
    declare_external_funs(module->literals->external_funs(), code);

    const Term on_load = property(image.erlang.value_or(Term::nil()), "on_load"_atom);
    module->functions = std::vector<Function>(image.functions.size());
    for (std::uint32_t i = 0; i < image.functions.size(); ++i) {
        Function& function = module->functions[i];
        const FunctionName name{image.name, image.functions[i].name, image.functions[i].arity, i};
        static_cast<FunctionName&>(function) = name;
        function.owner = module.get();
        function.lasting_name = &code.lasting_name(name);
        if (lambdas[i]) function.lambda = &code.lambdas().hold(*lambdas[i]);
        if (function.name == on_load && function.arity == 0) module->on_load = &function;
    }
    return module;
}

LinkTargets targets_for(Module& module, const CodeTable& code) {
    return {module,
            {},
            std::vector(module.functions.size(), Term::none()),
            code.is_for_simulation(),
            code.debug_hooks().instrumenter};
}

const Export* resolve_import(const Image::Import& import, CodeTable& code) {
    const Export& entry = code.entry(import.module, import.name, import.arity);
    if (entry.native.load(std::memory_order_relaxed) != nullptr) return &entry;
    if (const Native* native = code.natives().find(import.module, import.name, import.arity)) {
        entry.native.store(native, std::memory_order_relaxed);
    }
    return &entry;
}

void declare_external_funs(std::span<const Term> funs, CodeTable& code) {
    for (const Term fun : funs)
        code.entry(fun[0], fun[1], static_cast<std::uint32_t>(fun_arity(fun)));
}

WrittenCode write_functions(Module& module, std::span<FunctionLinker> linkers) {
    Emitter measure;
    for (FunctionLinker& linker : linkers) linker.emit(measure);
    const std::size_t bytes = measure.code_bytes() + measure.data_bytes();
    if (bytes > std::numeric_limits<std::int32_t>::max()) {
        throw LinkError("the module's code would take more than 2 GiB");
    }
    CodeBlock block{std::make_unique_for_overwrite<std::byte[]>(bytes), bytes};
    Emitter out(block.storage.get(), measure.code_bytes());
    std::vector<const Word*> entries;
    entries.reserve(linkers.size());
    for (FunctionLinker& linker : linkers) {
        linker.emit(out);
        entries.push_back(std::bit_cast<const Word*>(out.code_address(linker.entry())));
    }
    // The storage was sized, and every label resolved, by the first pass.
    JOIST_ASSERT(out.code_bytes() == measure.code_bytes() &&
                 out.data_bytes() == measure.data_bytes());
    module.add_code(std::move(block));
    return {bytes, std::move(entries), out.take_local_calls()};
}

std::size_t bytes_without_code(const Module& module) {
    return sizeof(Module) + module.functions.size() * sizeof(Function) + module.literals->bytes();
}

}  // namespace joist
