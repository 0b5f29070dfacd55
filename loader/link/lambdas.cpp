#include "loader/link/lambdas.hpp"

#include <cstring>
#include <map>

#include "vm/assert.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/hash.hpp"
#include "vm/term/list_building.hpp"

namespace joist {
namespace {

// An assembled module has no MD5, so its versions are told apart by a hash of the same size.
LambdaName::Checksum checksum_of_code(const Image& image) {
    std::array<std::uint64_t, 2> sum{};
    const auto absorb = [&sum](std::uint64_t word) {
        sum = {scramble(sum[1] + word + 1), sum[0] ^ scramble(sum[1] ^ ~word)};
    };
    for (const Image::Import& import : image.imports) {
        for (const std::uint64_t word : {hash(import.module), hash(import.name)}) absorb(word);
        absorb(import.arity);
    }
    for (const Image::Function& function : image.functions) {
        absorb(hash(function.name));
        absorb(function.arity);
        for (const Image::Instruction& instruction : function.code) {
            absorb(static_cast<std::uint64_t>(instruction.opcode));
            for (const isa::Operand& operand : instruction.operands) {
                const bool is_constant = operand.kind == isa::Operand::Kind::constant;
                absorb(static_cast<std::uint64_t>(operand.kind));
                absorb(is_constant ? hash(operand.term()) : operand.value);
            }
        }
    }
    return std::bit_cast<LambdaName::Checksum>(sum);
}

LambdaName::Checksum checksum_of_module(const Image& image) {
    const Term md5 = property(image.erlang.value_or(Term::nil()), "md5"_atom);
    LambdaName::Checksum sum{};
    if (!md5.is_value() || !bits::is_binary(md5) || byte_count(md5) != sum.size())
        return checksum_of_code(image);
    std::memcpy(sum.data(), Bytes(md5).data(), sum.size());
    return sum;
}

// The items {Name, Arity, Index, Uniq} under the key `funs`, by name and arity. They come from a
// file, so any that has another shape is passed over.
std::map<std::pair<std::uint64_t, std::size_t>, Term> table_of_funs(const Image& image) {
    std::map<std::pair<std::uint64_t, std::size_t>, Term> table;
    for (Term rest = property(image.erlang.value_or(Term::nil()), "funs"_atom); rest.is_cons();
         rest = rest.tail()) {
        const Term item = rest.head();
        if (item.is_tuple(4) && item[1].is_size() && item[2].is_size() && item[3].is_small())
            table.try_emplace({item[0].bits(), item[1].size_value()}, item);
    }
    return table;
}

// Which functions a closure can be made of. Besides those that a `closure` instruction names, there
// is the `on_load` function. And the program around the VM may use any function of an assembled
// module that takes at most one argument as an entry point, which it calls through a closure.
std::vector<bool> closure_targets(const Image& image) {
    const Term on_load = property(image.erlang.value_or(Term::nil()), "on_load"_atom);
    std::vector<bool> is_target(image.functions.size());
    for (std::size_t i = 0; i < image.functions.size(); ++i) {
        const Image::Function& function = image.functions[i];
        if (function.name == on_load || (!image.erlang && function.arity <= 1)) is_target[i] = true;
        for (const Image::Instruction& instruction : function.code) {
            if (instruction.opcode != isa::Opcode::closure) continue;
            JOIST_ASSERT(instruction.operands[1].value < is_target.size());
            is_target[instruction.operands[1].value] = true;
        }
    }
    return is_target;
}

std::vector<std::optional<LambdaName>> name_lambdas(const Image& image, bool has_code) {
    const LambdaName::Checksum md5 = checksum_of_module(image);
    const auto table = table_of_funs(image);
    const std::vector<bool> is_target = closure_targets(image);
    std::vector<std::optional<LambdaName>> names(image.functions.size());
    for (std::uint32_t i = 0; i < names.size(); ++i) {
        const Image::Function& function = image.functions[i];
        const auto listed = table.find({function.name.bits(), function.arity});
        const bool may_be_target = !has_code && (!image.erlang || listed != table.end());
        if (!is_target[i] && !may_be_target) continue;
        LambdaName& name = names[i].emplace(LambdaName{image.name, function.arity, i, 0, md5});
        if (listed == table.end()) continue;
        name.index = static_cast<std::uint32_t>(listed->second[2].size_value());
        name.uniq = static_cast<std::int32_t>(listed->second[3].small_value());
    }
    return names;
}

}  // namespace

std::vector<std::optional<LambdaName>> lambda_names(const Image& image) {
    return name_lambdas(image, true);
}

std::vector<std::optional<LambdaName>> lambda_names_of_outline(const Image& image) {
    return name_lambdas(image, false);
}

}  // namespace joist
