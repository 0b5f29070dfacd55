// From a whole .beam file to an image.
#include <fmt/core.h>

#include "loader/beam.hpp"
#include "loader/beam/lowering.hpp"
#include "vm/native_api/registry.hpp"
#include "vm/term/print.hpp"

namespace joist::beam {
namespace {

// A function is a label and a line, `func_info`, the label of its entry, and then its code.
struct Extent {
    std::size_t head;
    std::size_t body;
};

std::vector<Extent> declare_functions(std::span<const Instruction> code, ModuleLowering& module) {
    std::vector<Extent> extents;
    for (std::size_t i = 0; i < code.size(); ++i) {
        if (code[i].op != Op::func_info) continue;
        const std::span<const Arg> args = code[i].args;
        if (args[1].kind != Arg::Kind::constant || !args[1].term().is_atom() ||
            args[2].value > max_function_arity || i + 1 == code.size() ||
            code[i + 1].op != Op::label) {
            throw LoweringError("a function lacks its name, its arity or its entry");
        }
        const std::size_t earliest = extents.empty() ? 0 : extents.back().body + 1;
        std::size_t head = i;
        while (head > earliest && code[head - 1].op == Op::line) --head;
        if (head > earliest && code[head - 1].op == Op::label) --head;
        while (head > earliest && code[head - 1].op == Op::line) --head;
        extents.push_back({head, i + 1});
        module.functions.emplace(code[i + 1][0].value, module.image.functions.size());
        module.image.functions.push_back(
            {args[1].term(), static_cast<std::uint32_t>(args[2].value), {}});
    }
    return extents;
}

// In OTP's modules, the function behind a native is only a stub, which local calls must not reach.
bool yields_to_native(Image::Function& function, ModuleLowering& module,
                      const NativeRegistry& natives) {
    const Term name = module.image.name;
    if (natives.find(name, function.name, function.arity) == nullptr) {
        return false;
    }
    function.code = {
        {Opcode::tail_import, {module.import({name, function.name, function.arity})}, {}}};
    return true;
}

void lower_module(const FileTables& tables, std::span<const Instruction> code,
                  const NativeRegistry& natives, Image& image) {
    ModuleLowering module(tables, image);
    const std::vector<Extent> extents = declare_functions(code, module);
    Arena& arena = image.literals->arena();
    std::vector<Term> facts{arena.tuple({"attributes"_atom, tables.attributes}),
                            arena.tuple({"compile"_atom, tables.compile_info}),
                            arena.tuple({"md5"_atom, tables.md5})};
    for (std::size_t i = 0; i < extents.size(); ++i) {
        Image::Function& function = image.functions[i];
        if (yields_to_native(function, module, natives)) continue;
        const auto [head, entry] = extents[i];
        const std::size_t end = i + 1 < extents.size() ? extents[i + 1].head : code.size();
        const std::span<const Instruction> body = code.subspan(entry, end - entry);
        if (std::ranges::count(body, Op::on_load, &Instruction::op) != 0) {
            facts.push_back(arena.tuple({"on_load"_atom, function.name}));
        }
        try {
            function.code = Lowering(module, code.subspan(head, entry - head), body).run();
        } catch (const LoweringError& fault) {
            throw FormatError(fmt::format("cannot import {}:{}/{}: {}", to_string(image.name),
                                          to_string(function.name), function.arity, fault.what()));
        }
    }
    for (const std::uint32_t label : tables.exported_labels) {
        image.exports.push_back(static_cast<std::uint32_t>(module.function_at(label).value));
    }
    std::vector<Term> funs;
    for (const FileTables::FunEntry& lambda : tables.lambdas) {
        const Image::Function& function = image.functions[module.function_at(lambda.label).value];
        funs.push_back(arena.tuple({function.name, Term::from_size(function.arity),
                                    Term::from_size(lambda.index), Term::small(lambda.uniq)}));
    }
    if (!funs.empty()) facts.push_back(arena.tuple({"funs"_atom, arena.list(funs)}));
    image.erlang = image.literals->seal(arena.list(facts));
}

}  // namespace

Image read(std::string_view bytes, AtomTable& atoms, const NativeRegistry& natives) {
    const Container file(bytes);
    Image image;
    const FileTables tables(file, atoms, image);
    const Code code(file.require("Code"), tables, *image.literals);
    try {
        lower_module(tables, code.instructions(), natives, image);
    } catch (const LoweringError& fault) {
        throw FormatError(
            fmt::format("chunk Code is damaged: {}; compile the module again", fault.what()));
    }
    return image;
}

}  // namespace joist::beam
