#include "asm/outliner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <string>

#include "asm/allocate/allocator.hpp"
#include "asm/lower/blocks.hpp"
#include "asm/lower/directives.hpp"
#include "asm/lower/function_head.hpp"
#include "asm/source/characters.hpp"
#include "asm/syntax/expander.hpp"

namespace joist::assembler {
namespace {

// This much source takes about a millisecond to assemble, verify and link.
constexpr std::size_t long_function_bytes = 4096;

// Whether the text of a function can be read without the rest of its file. It cannot if it uses a
// macro, or has a long text in which a line might look like its end. In Joist's modules the name of
// a macro starts in lower case. That of a constant does not, and the module's scope still knows it.
bool stands_alone(std::string_view function) {
    for (std::size_t at = function.find('?'); at != std::string_view::npos;
         at = function.find('?', at + 1)) {
        if (is_lower(function[at + 1])) return false;
    }
    return function.find(R"(""")") == std::string_view::npos;
}

// A source with the bodies of most functions left out, so that they need not even be lexed. Each
// line keeps its number.
struct Skeleton {
    explicit Skeleton(std::string_view source) {
        constexpr std::string_view last_line = "\nend\n";
        bool is_in_macro = false;
        for (std::uint32_t line = 1; !source.empty();) {
            std::string_view part =
                source.substr(0, std::min(source.find('\n'), source.size()) + 1);
            is_in_macro = part.starts_with(".macro") || (is_in_macro && !part.starts_with(".end"));
            const std::string_view head = part;
            if (!is_in_macro && head.starts_with("fn ") && head.ends_with(")\n")) {
                const std::size_t end = source.find(last_line);
                if (end != std::string_view::npos) part = source.substr(0, end + last_line.size());
            }
            const auto lines = static_cast<std::uint32_t>(std::ranges::count(part, '\n'));
            if (part.size() != head.size() && stands_alone(part)) {
                left_out.emplace(line, part);
                text.append(head).append(last_line.substr(1)).append(lines - 2, '\n');
            } else {
                text += part.starts_with('%') ? "\n" : part;
            }
            source.remove_prefix(part.size());
            line += lines;
        }
    }

    std::string text;
    std::map<std::uint32_t, std::string_view> left_out;  // whole functions, by their first lines
};

class SourceOutline final : public Outline {
public:
    SourceOutline(std::string_view source, const std::filesystem::path& path, AtomTable& atoms,
                  std::span<const KnownFunction> natives)
        : environment_{natives, {}, [](Term, Term, std::uint32_t) { return true; }},
          module_(atoms, environment_, sources_, reporter_) {
        const Skeleton skeleton(source);
        run_or_throw(0, [&] {
            statements_ = read_statements(skeleton.text, path, {}, {}, sources_, reporter_);
            blocks_ = parse_blocks(statements_, reporter_);
            for (const Block& block : blocks_) {
                if (block.kind != Block::Kind::function) continue;
                module_.declare_function(read_function_head(module_, *block.head));
                const std::uint32_t line = sources_.line(block.head->first().span);
                const auto found = skeleton.left_out.find(line);
                functions_.push_back(found == skeleton.left_out.end()
                                         ? Definition{&block, {}, 0}
                                         : Definition{&block, found->second, line - 1});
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
        const Definition& definition = functions_[function];
        run_or_throw(definition.lines_before, [&] {
            if (definition.text.empty()) return lower(function, *definition.block);
            const std::vector<Statement> statements = read_statements(
                definition.text, sources_.source(0).path, {}, {}, sources_, reporter_);
            const std::vector<Block> blocks = parse_blocks(statements, reporter_);
            if (!reporter_.has_errors()) lower(function, blocks.front());
        });
        for (Image::Instruction& instruction : module_.image.functions[function].code) {
            if (instruction.location.line != 0)
                instruction.location.line += definition.lines_before;
        }
    }

    bool is_long(std::uint32_t function) const override {
        return functions_[function].text.size() >= long_function_bytes;
    }

    std::size_t bytes() const override {
        std::size_t total = sources_.source(0).text.size();
        for (const Statement& statement : statements_)
            total += sizeof(Statement) + sizeof(Block) + statement.tokens.size() * sizeof(Token);
        return total;
    }

private:
    struct Definition {
        const Block* block;
        // If its body was left out of the skeleton: all its text, and how many lines come before
        // it.
        std::string_view text;
        std::uint32_t lines_before;
    };

    void lower(std::uint32_t function, const Block& block) {
        FunctionBuilder out(module_, function, nullptr);
        lower_parameters(out, *block.head);
        lower_body(out, block);
        IrFunction ir = std::move(out).finish(*block.end);
        allocate_registers(ir, module_.image, reporter_);
        module_.image.functions[function].code = std::move(ir.function.code);
    }

    // The reporter keeps its errors, so after one no further function can be defined.
    void run_or_throw(std::uint32_t lines_before, auto work) {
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
        throw std::runtime_error(
            fmt::format("line {}: {}", lines_before + first.place.line, first.message));
    }

    Environment environment_;
    Sources sources_;
    Reporter reporter_{sources_};
    ModuleScope module_;
    std::vector<Statement> statements_;
    std::vector<Block> blocks_;
    std::vector<Definition> functions_;
};

}  // namespace

std::unique_ptr<Outline> outline(std::string_view source, const std::filesystem::path& path,
                                 AtomTable& atoms, std::span<const KnownFunction> natives) {
    return std::make_unique<SourceOutline>(source, path, atoms, natives);
}

}  // namespace joist::assembler
