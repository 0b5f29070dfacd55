// Emits the instructions that build a term.
#pragma once

#include "asm/lower/function_builder.hpp"

namespace joist::assembler {

// The names that a pattern has bound so far. They are held in temporaries until it has matched.
class Bindings {
public:
    struct Binding {
        Span span;
        Operand value;
    };

    const Operand* find(const Expression& name) const {
        const auto found = by_name_.find({name.name, name.span.expansion});
        return found != by_name_.end() ? &found->second.value : nullptr;
    }
    void add(const Expression& name, Operand value) {
        by_name_.try_emplace({name.name, name.span.expansion}, Binding{name.span, value});
    }
    void assign(FunctionBuilder& out) const {
        for (const auto& [key, binding] : by_name_) {
            out.emit(Opcode::move, {out.written(key.first, binding.span), binding.value});
        }
    }

private:
    std::map<std::pair<std::string_view, std::uint32_t>, Binding> by_name_;
};

class ValueBuilder {
public:
    // A name in `bindings` stands for what it is bound to.
    explicit ValueBuilder(FunctionBuilder& out, const Bindings* bindings = nullptr)
        : out_(out), bindings_(bindings) {}

    FunctionBuilder& builder() const { return out_; }

    // A constant, or a register that holds the value.
    Operand operand(const Expression& value);
    std::vector<Operand> operands(std::span<const Expression> values);
    // The destination is written last, when all that the value needs has been read.
    void build(Operand destination, const Expression& value);

private:
    void emit(Opcode opcode, std::vector<Operand> first, std::span<const Expression> rest);
    void list(Operand destination, const Expression& value);
    void map(Operand destination, const Expression& value);
    void bits(Operand destination, const Expression& value);

    FunctionBuilder& out_;
    const Bindings* bindings_;
};

}  // namespace joist::assembler
