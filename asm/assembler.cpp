#include "asm/assembler.hpp"

#include "asm/allocate/allocator.hpp"
#include "asm/lower/blocks.hpp"
#include "asm/lower/directives.hpp"
#include "asm/lower/function_head.hpp"
#include "asm/syntax/expander.hpp"
#include "vm/assert.hpp"

namespace joist::assembler {
namespace {

class Assembly {
public:
    Assembly(ModuleScope& module, std::span<const Block> blocks) : module_(module) {
        std::vector<std::optional<std::uint32_t>> indexes(blocks.size());
        for (std::size_t i = 0; i < blocks.size(); ++i) {
            if (blocks[i].kind == Block::Kind::function) indexes[i] = declare(*blocks[i].head);
        }
        places_.resize(module.image.functions.size());
        for (std::size_t i = 0; i < blocks.size(); ++i) {
            try {
                if (indexes[i]) define(blocks[i], *indexes[i]);
                if (blocks[i].kind == Block::Kind::directive) {
                    lower_outer_directive(module, *blocks[i].head);
                }
            } catch (const SourceError& mistake) {
                module.reporter.error(mistake);
            }
        }
        for (const ActiveExtension& extension : module.extensions) extension.reader->finish();
    }

    std::optional<VerifiedImage> verified() {
        if (module_.reporter.has_errors()) return std::nullopt;
        if (module_.image.files.empty()) module_.location({});
        auto outcome = verify(module_.image);
        if (auto* image = std::get_if<VerifiedImage>(&outcome)) return std::move(*image);
        for (const VerifyError& error : std::get<std::vector<VerifyError>>(outcome)) {
            const Span span =
                error.function ? places_[*error.function][error.instruction.value_or(0)] : Span{};
            module_.reporter.error({span, error.message});
        }
        return std::nullopt;
    }

private:
    // Gives the index of the function, or nothing after a mistake.
    std::optional<std::uint32_t> declare(const Statement& head) {
        try {
            return module_.declare_function(read_function_head(module_, head));
        } catch (const SourceError& mistake) {
            module_.reporter.error(mistake);
            if (head.tokens.size() > 1) module_.note_damaged_function(head.tokens[1].text);
            return {};
        }
    }

    void define(const Block& function, std::uint32_t index) {
        FunctionBuilder out(module_, index);
        lower_parameters(out, *function.head);
        lower_body(out, function);
        if (function.end == nullptr) return;
        IrFunction ir = std::move(out).finish(function.end->first().span);
        allocate_registers(ir, module_.image, module_.reporter);
        module_.image.functions[index] = std::move(ir.function);
        for (const IrFunction::Origin& origin : ir.origins) {
            places_[index].push_back(origin.statement);
        }
    }

    ModuleScope& module_;
    std::vector<std::vector<Span>> places_;  // of each instruction of each function
};

}  // namespace

Assembled assemble(std::string_view source, const std::filesystem::path& path, AtomTable& atoms,
                   const Environment& environment) {
    Sources sources;
    Reporter reporter(sources);
    Assembled result;
    try {
        const std::vector<Statement> statements =
            read_statements(source, path, environment.read_file,
                            decimal_word_directives_of(environment.extensions), sources, reporter);
        const auto names_module = [](const Statement& s) { return s.first().is(".module"); };
        if (std::ranges::none_of(statements, names_module)) {
            reporter.error({statements.empty() ? Span{} : statements[0].first().span,
                            "the module has no name", "start the file with `.module NAME`"});
        }
        ModuleScope module(atoms, environment, sources, reporter);
        result.image = Assembly(module, parse_blocks(statements, reporter)).verified();
        result.import_uses = std::move(module.import_uses);
    } catch (const FatalError&) {
        result.image.reset();
    }
    JOIST_ASSERT(result.image.has_value() != reporter.has_errors());
    result.diagnostics = reporter.sorted();
    return result;
}

}  // namespace joist::assembler
