#include "loader/linker.hpp"

#include "loader/link/lambdas.hpp"
#include "loader/link/module_parts.hpp"

namespace joist {

std::unique_ptr<Module> link(VerifiedImage verified, CodeTable& code) {
    const Image& image = verified.image();
    std::unique_ptr<Module> module =
        declare_module(image, verified.take_literals(), lambda_names(image), code);
    LinkTargets targets = targets_for(*module, code);
    for (const Image::Import& import : image.imports)
        targets.imports.push_back(resolve_import(import, code));

    std::vector<FunctionLinker> linkers;
    linkers.reserve(image.functions.size());
    for (std::size_t i = 0; i < image.functions.size(); ++i)
        linkers.emplace_back(targets, i, image.functions[i], verified.facts(i));
    const WrittenCode written = write_functions(*module, linkers);
    for (std::size_t i = 0; i < linkers.size(); ++i)
        module->functions[i].entry.store(written.entries[i], std::memory_order_relaxed);
    for (const LocalCall& call : written.calls) *call.target = written.entries[call.callee->index];
    module->count_bytes(bytes_without_code(*module) + written.bytes);
    return module;
}

}  // namespace joist
