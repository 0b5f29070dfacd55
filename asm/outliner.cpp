#include "asm/outliner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "asm/allocate/allocator.hpp"
#include "asm/lower/blocks.hpp"
#include "asm/lower/directives.hpp"
#include "asm/lower/function_head.hpp"
#include "asm/syntax/expander.hpp"

namespace joist::assembler {
namespace {

// This many statements take about a millisecond to assemble, verify and link.
constexpr std::ptrdiff_t long_function_statements = 150;

class SourceOutline final : public Outline {
public:
    SourceOutline(std::string_view source, const std::filesystem::path& path, AtomTable& atoms,
                  std::span<const KnownFunction> natives)
        : environment_{natives, {}, [](Term, Term, std::uint32_t) { return true; }},
          module_(atoms, environment_, sources_, reporter_) {
        run_or_throw([&] {
            statements_ = read_statements(source, path, {}, {}, sources_, reporter_);
            blocks_ = parse_blocks(statements_, reporter_);
            for (const Block& block : blocks_) {
                if (block.kind != Block::Kind::function) continue;
                module_.declare_function(read_function_head(module_, *block.head));
                functions_.push_back(&block);
            }
            for (const Block& block : blocks_) {
                if (block.kind == Block::Kind::directive)
                    lower_outer_directive(module_, *block.head);
            }
            module_.location({});  // which lists the file
        });
    }

    Image& image() override { return module_.image; }

    void define(std::uint32_t function) override {
        run_or_throw([&] {
            const Block& block = *functions_[function];
            FunctionBuilder out(module_, function, nullptr);
            lower_parameters(out, *block.head);
            lower_body(out, block);
            IrFunction ir = std::move(out).finish(*block.end);
            allocate_registers(ir, module_.image, reporter_);
            module_.image.functions[function].code = std::move(ir.function.code);
        });
    }

    bool is_long(std::uint32_t function) const override {
        return functions_[function]->end - functions_[function]->head >= long_function_statements;
    }

    std::size_t bytes() const override {
        std::size_t total = sources_.source(0).text.size();
        for (const Statement& statement : statements_)
            total += sizeof(Statement) + sizeof(Block) + statement.tokens.size() * sizeof(Token);
        return total;
    }

private:
    // The reporter keeps its errors, so after one no further function can be defined.
    void run_or_throw(auto work) {
        try {
            work();
        } catch (const SourceError& mistake) {
            reporter_.error(mistake);
        } catch (const FatalError&) {
            // The reporter has the reason.
            JOIST_ASSERT(reporter_.has_errors());
        }
        if (!reporter_.has_errors()) return;
        const std::vector<Diagnostic> found = reporter_.sorted();
        const Diagnostic& first = *std::ranges::find(found, Severity::error, &Diagnostic::severity);
        throw std::runtime_error(fmt::format("line {}: {}", first.place.line, first.message));
    }

    Environment environment_;
    Sources sources_;
    Reporter reporter_{sources_};
    ModuleScope module_;
    std::vector<Statement> statements_;
    std::vector<Block> blocks_;
    std::vector<const Block*> functions_;
};

}  // namespace

std::unique_ptr<Outline> outline(std::string_view source, const std::filesystem::path& path,
                                 AtomTable& atoms, std::span<const KnownFunction> natives) {
    return std::make_unique<SourceOutline>(source, path, atoms, natives);
}

}  // namespace joist::assembler
