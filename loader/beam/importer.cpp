// From a .beam file to an outline, or to a whole image.
#include <fmt/core.h>

#include <algorithm>

#include "loader/beam.hpp"
#include "loader/beam/function_index.hpp"
#include "loader/beam/lowering.hpp"
#include "vm/native_api/registry.hpp"
#include "vm/term/print.hpp"

namespace joist::beam {
namespace {

// This many bytes of code take about a millisecond to lower, verify and link.
constexpr std::size_t long_function_bytes = 4096;

class Importer final : public Outline {
public:
    Importer(const Container& file, AtomTable& atoms, const NativeRegistry& natives)
        : natives_(natives),
          tables_(file, atoms, image_),
          code_(file.require("Code").rest()),
          extents_(index_functions(Chunk("Code", code_), tables_.atoms)),
          module_(tables_, image_) {
        image_.functions.reserve(extents_.size());
        module_.functions.reserve(extents_.size());
        for (const FunctionExtent& extent : extents_) {
            module_.functions.emplace(extent.entry_label, image_.functions.size());
            image_.functions.push_back({extent.name, extent.arity, {}});
        }
        image_.imports = tables_.imports;
        try {
            for (const std::uint32_t label : tables_.exported_labels) {
                image_.exports.push_back(
                    static_cast<std::uint32_t>(module_.function_at(label).value));
            }
            image_.erlang = erlang_facts();
        } catch (const LoweringError& fault) {
            throw FormatError(
                fmt::format("chunk Code is damaged: {}; compile the module again", fault.what()));
        }
    }

    Image& image() override { return image_; }
    void define(std::uint32_t function) override {
        module_.forget_imports();
        lower(function);
    }
    bool is_long(std::uint32_t function) const override {
        return extents_[function].end - extents_[function].begin >= long_function_bytes;
    }
    std::size_t bytes() const override {
        // A function also has a node in a hash table, and some words in the linker.
        constexpr std::size_t bytes_each =
            sizeof(FunctionExtent) + sizeof(Image::Function) + 8 * sizeof(void*);
        return code_.size() + tables_.strings.size() + extents_.size() * bytes_each +
               (tables_.atoms.size() + tables_.literals.size()) * sizeof(Term) +
               tables_.lines.size() * sizeof(Image::Location);
    }

    Image whole() && {
        module_.forget_imports();
        for (std::uint32_t i = 0; i < extents_.size(); ++i) lower(i);
        return std::move(image_);
    }

private:
    // See Image::erlang.
    Term erlang_facts() {
        Arena& arena = image_.literals->arena();
        std::vector<Term> facts{arena.tuple({"attributes"_atom, tables_.attributes}),
                                arena.tuple({"compile"_atom, tables_.compile_info}),
                                arena.tuple({"md5"_atom, tables_.md5})};
        for (const FunctionExtent& extent : extents_) {
            if (extent.is_on_load && !is_native(extent))
                facts.push_back(arena.tuple({"on_load"_atom, extent.name}));
        }
        std::vector<Term> funs;
        for (const FileTables::FunEntry& lambda : tables_.lambdas) {
            const FunctionExtent& function = extents_[module_.function_at(lambda.label).value];
            funs.push_back(arena.tuple({function.name, Term::from_size(function.arity),
                                        Term::from_size(lambda.index), Term::small(lambda.uniq)}));
        }
        if (!funs.empty()) facts.push_back(arena.tuple({"funs"_atom, arena.list(funs)}));
        return image_.literals->seal(arena.list(facts));
    }

    bool is_native(const FunctionExtent& function) const {
        return natives_.find(image_.name, function.name, function.arity) != nullptr;
    }

    void lower(std::uint32_t index) {
        const FunctionExtent& extent = extents_[index];
        const auto refusal = [&](const std::runtime_error& fault) {
            return FormatError(fmt::format("cannot import {}:{}/{}: {}", to_string(image_.name),
                                           to_string(extent.name), extent.arity, fault.what()));
        };
        try {
            image_.functions[index].code =
                is_native(extent) ? call_of_native(extent) : lowered(extent);
        } catch (const LoweringError& fault) {
            throw refusal(fault);
        } catch (const FormatError& fault) {
            throw refusal(fault);
        }
    }

    // In OTP's modules, the function behind a native is only a stub, which local calls must not
    // reach.
    std::vector<Image::Instruction> call_of_native(const FunctionExtent& function) {
        const Operand native = module_.import({image_.name, function.name, function.arity});
        return {{Opcode::tail_import, {native}, {}}};
    }

    std::vector<Image::Instruction> lowered(const FunctionExtent& function) {
        Chunk in("Code", std::string_view(code_).substr(0, function.end));
        in.take(function.begin);
        const Code code(in, tables_, *image_.literals);
        const std::span<const Instruction> all = code.instructions();
        const auto func_info = std::ranges::find(all, Op::func_info, &Instruction::op);
        if (func_info == all.end()) throw LoweringError("it has no head");
        return Lowering(module_, {all.begin(), func_info + 1}, {func_info + 1, all.end()}).run();
    }

    const NativeRegistry& natives_;
    Image image_;
    FileTables tables_;
    std::string code_;
    std::vector<FunctionExtent> extents_;
    ModuleLowering module_;
};

}  // namespace

Image read(std::string_view bytes, AtomTable& atoms, const NativeRegistry& natives) {
    return Importer(Container(bytes), atoms, natives).whole();
}

std::unique_ptr<Outline> read_outline(std::string_view bytes, AtomTable& atoms,
                                      const NativeRegistry& natives) {
    return std::make_unique<Importer>(Container(bytes), atoms, natives);
}

}  // namespace joist::beam
