#include "asm/assembler.hpp"

#include <fmt/core.h>

#include "asm/allocate/allocator.hpp"
#include "asm/debug_info.hpp"
#include "asm/lint/module_linter.hpp"
#include "asm/lower/blocks.hpp"
#include "asm/lower/directives.hpp"
#include "asm/lower/function_head.hpp"
#include "asm/syntax/expander.hpp"
#include "vm/assert.hpp"

namespace joist::assembler {
namespace {

// The verifier says `X1 may be read before it is set` also to one who took `X1` for a plain name.
std::string hint_for_verifier(std::string_view message) {
    const std::size_t space = message.find(" may be read");
    if (!message.starts_with('X') || space == std::string_view::npos) return {};
    return fmt::format(
        "`X{0}` is one of the machine's own registers, which do not last across a call; "
        "an ordinary name, such as `X_{0}`, does",
        message.substr(1, space - 1));
}

class Assembly {
public:
    // `linter` and `info` may be null.
    Assembly(ModuleScope& module, std::span<const Block> blocks, ModuleLinter* linter,
             DebugInfo* info)
        : module_(module), linter_(linter), info_(info) {
        std::vector<std::optional<std::uint32_t>> indexes(blocks.size());
        for (std::size_t i = 0; i < blocks.size(); ++i) {
            if (blocks[i].kind == Block::Kind::function) indexes[i] = declare(*blocks[i].head);
        }
        places_.resize(module.image.functions.size());
        if (info != nullptr) info->functions.resize(places_.size());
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
        note_roots();
    }

    std::optional<VerifiedImage> verified() {
        if (module_.reporter.has_errors()) return std::nullopt;
        if (module_.image.files.empty()) module_.location({});
        auto outcome = verify(module_.image);
        if (auto* image = std::get_if<VerifiedImage>(&outcome)) return std::move(*image);
        for (const VerifyError& error : std::get<std::vector<VerifyError>>(outcome)) {
            const Span span =
                error.function ? places_[*error.function][error.instruction.value_or(0)] : Span{};
            module_.reporter.error({span, error.message, hint_for_verifier(error.message)});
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

    // Between two functions, only directives can have named any.
    void note_roots() {
        const std::vector<std::uint32_t> named = module_.take_named_functions();
        if (linter_ != nullptr) linter_->add_roots(named);
    }

    void define(const Block& function, std::uint32_t index) {
        note_roots();
        FunctionNotes notes;
        FunctionBuilder out(module_, index, linter_ != nullptr ? &notes : nullptr);
        lower_parameters(out, *function.head);
        if (info_ != nullptr)
            info_->functions[index].head = module_.location(function.head->span());
        lower_body(out, function);
        if (function.end == nullptr) return;
        IrFunction ir = std::move(out).finish(*function.end);
        if (linter_ != nullptr) {
            linter_->add_function(function.head->tokens[1].span, ir, std::move(notes),
                                  module_.take_named_functions());
        }
        allocate_registers(ir, module_.image, module_.reporter,
                           info_ != nullptr ? &info_->functions[index].registers : nullptr);
        module_.image.functions[index] = std::move(ir.function);
        for (const IrFunction::Origin& origin : ir.origins) {
            places_[index].push_back(origin.statement);
        }
    }

    ModuleScope& module_;
    ModuleLinter* linter_;
    DebugInfo* info_;
    std::vector<std::vector<Span>> places_;  // of each instruction of each function
};

Assembled assemble_into(Sources& sources, std::string_view source,
                        const std::filesystem::path& path, AtomTable& atoms,
                        const Environment& environment, ModuleLinter* linter,
                        DebugInfo* info = nullptr) {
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
        result.image =
            Assembly(module, parse_blocks(statements, reporter), linter, info).verified();
        result.import_uses = std::move(module.import_uses);
        if (linter != nullptr) {
            for (const Signature& fun : module.external_funs)
                result.fun_uses.push_back(
                    {*fun.module, fun.name, fun.arity, sources.place(fun.span)});
        }
    } catch (const FatalError&) {
        result.image.reset();
    }
    JOIST_ASSERT(result.image.has_value() != reporter.has_errors());
    result.diagnostics = reporter.sorted();
    return result;
}

}  // namespace

Assembled assemble(std::string_view source, const std::filesystem::path& path, AtomTable& atoms,
                   const Environment& environment) {
    Sources sources;
    return assemble_into(sources, source, path, atoms, environment, nullptr);
}

Assembled assemble_for_debugging(std::string_view source, const std::filesystem::path& path,
                                 AtomTable& atoms, const Environment& environment,
                                 DebugInfo& info) {
    Sources sources;
    return assemble_into(sources, source, path, atoms, environment, nullptr, &info);
}

Linted lint(std::string_view source, const std::filesystem::path& path, AtomTable& atoms,
            const Environment& environment) {
    Sources sources;
    ModuleLinter linter;
    Linted result{assemble_into(sources, source, path, atoms, environment, &linter), {}};
    if (!result.assembled.image) return result;
    Reporter reporter(sources);
    try {
        linter.report(result.assembled.image->image(), reporter);
        result.warnings = reporter.sorted();
    } catch (const FatalError&) {
        // A function at the very limit of its size is valid, but cannot be analysed.
        result.warnings.clear();
    }
    return result;
}

}  // namespace joist::assembler
