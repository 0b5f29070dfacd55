// Emits the instructions that build a term.
#pragma once

#include "asm/lower/function_builder.hpp"

namespace joist::assembler {

// The names that a pattern has bound so far. They are held in temporaries until it has matched.
class Bindings {
public:
    explicit Bindings(Mention::Use use = Mention::Use::bound) : use_(use) {}

    // Null if the name is not bound. Otherwise the pattern counts as having read it.
    const Operand* find(const Expression& name) {
        const auto found = by_name_.find(key_of(name));
        if (found == by_name_.end()) return nullptr;
        found->second.mention.is_read_by_pattern = true;
        return &found->second.value;
    }
    void add(const Expression& name, Operand value) {
        by_name_.try_emplace(key_of(name), Binding{{name.name, name.span, use_}, value});
    }
    // Tells the linter that this name, which is bound, stands where a message has its tag.
    void note_tag(const Expression& name) {
        by_name_.at(key_of(name)).mention.use = Mention::Use::received_tag;
    }
    void assign(FunctionBuilder& out) const {
        for (const auto& [key, binding] : by_name_) {
            out.emit(Opcode::move, {out.written(binding.mention), binding.value});
        }
    }

private:
    using Key = std::pair<std::string_view, std::uint32_t>;

    struct Binding {
        Mention mention;
        Operand value;
    };

    static Key key_of(const Expression& name) { return {name.name, name.span.expansion}; }

    Mention::Use use_;
    std::map<Key, Binding> by_name_;
};

class ValueBuilder {
public:
    // A name in `bindings` stands for what it is bound to.
    explicit ValueBuilder(FunctionBuilder& out, Bindings* bindings = nullptr)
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
    Bindings* bindings_;
};

}  // namespace joist::assembler
