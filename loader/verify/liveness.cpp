#include "loader/verify/liveness.hpp"

#include <algorithm>
#include <bit>

#include "loader/verify/operands.hpp"
#include "vm/assert.hpp"

namespace joist::verification {
namespace {

using Edge = FlowGraph::Edge;
using EdgeKind = FlowGraph::EdgeKind;

constexpr std::size_t word_bits = 64;
constexpr std::uint64_t all_bits = ~std::uint64_t{0};

constexpr std::uint64_t mask_of(std::size_t bit) { return std::uint64_t{1} << bit % word_bits; }

// One word of the set of the first `count` registers.
constexpr std::uint64_t first_registers(std::size_t count, std::size_t word) {
    if (word == count / word_bits) return mask_of(count) - 1;
    return word < count / word_bits ? all_bits : 0;
}

bool destroys_x(isa::Opcode opcode) {
    return isa::info(opcode).has(isa::calls) || opcode == isa::Opcode::caught;
}

}  // namespace

[[gnu::flatten]] void Liveness::check(const Image::Function& function, FunctionFacts& facts) {
    JOIST_ASSERT(facts.instructions.size() == function.code.size() && facts.x_count != 0);
    function_ = &function;
    x_words_ = facts.x_words();
    words_ = x_words_ + facts.y_words();
    facts.live_words.assign(function.code.size() * words_, 0);
    written_.assign(facts.live_words.size() + words_, 0);
    for (const std::uint32_t index : graph_.postorder()) {
        add_reads(index, row(facts.live_words, index));
        add_writes(index, row(written_, index));
    }
    if (!find_live(facts.live_words) || !is_unset_live(facts.live_words)) return;

    // The function is refused. A forward analysis tells which instructions are to blame.
    std::vector<std::uint64_t> unset(facts.live_words.size());
    if (find_unset(unset)) report_unset_reads(unset);
}

Liveness::Row Liveness::row(std::vector<std::uint64_t>& rows, std::uint32_t index) const {
    return Row(rows).subspan(index * words_, words_);
}

void Liveness::add(Row set, const isa::Operand& operand) const {
    const std::size_t first_word = operand.kind == isa::Operand::Kind::y ? x_words_ : 0;
    set[first_word + operand.value / word_bits] |= mask_of(operand.value);
}

void Liveness::add_reads(std::uint32_t index, Row set) const {
    const Image::Instruction& instruction = function_->code[index];
    const std::size_t first = isa::info(instruction.opcode).destinations();
    for (const isa::Operand& operand : std::span(instruction.operands).subspan(first)) {
        if (operand.is_register()) add(set, operand);
    }
    const std::size_t arguments = implicit_reads(image_, *function_, instruction);
    for (std::size_t word = 0; word * word_bits < arguments; ++word) {
        set[word] |= first_registers(arguments, word);
    }
}

void Liveness::add_writes(std::uint32_t index, Row set) const {
    const Image::Instruction& instruction = function_->code[index];
    if (isa::info(instruction.opcode).has(isa::calls)) add(set, isa::Operand::x(0));
    const std::size_t count = isa::info(instruction.opcode).destinations();
    for (const isa::Operand& operand : std::span(instruction.operands).first(count)) {
        add(set, operand);
    }
}

Liveness::Row Liveness::written_along(const Edge& edge) {
    return edge.kind == EdgeKind::next ? row(written_, edge.from) : Row(written_).last(words_);
}

// How many of a row's first words lose their values along the edge. A `caught` destroys the X
// registers itself, so an exception's edge needs no rule of its own.
std::size_t Liveness::destroyed_words(const Edge& edge) const {
    return edge.kind == EdgeKind::next && destroys_x(function_->code[edge.from].opcode) ? x_words_
                                                                                        : 0;
}

// Runs `step` on each pending instruction, last first, until none is left. `step` gives the number
// of edges that it followed. Reports, and gives false, if that takes too long.
template <typename Step>
bool Liveness::settle(Step step) {
    is_pending_.assign(function_->code.size(), 1);
    const std::size_t budget = max_liveness_rounds * graph_.edges().size();
    std::size_t followed = 0;
    while (!pending_.empty() && followed <= budget) {
        const std::uint32_t index = pending_.back();
        pending_.pop_back();
        is_pending_[index] = 0;
        followed += step(index);
    }
    if (followed <= budget) return true;
    report_.add({}, "the function's loops are too tangled to follow its registers in {} rounds",
                max_liveness_rounds);
    return false;
}

void Liveness::enqueue(std::uint32_t index) {
    if (is_pending_[index] != 0) return;
    is_pending_[index] = 1;
    pending_.push_back(index);
}

bool Liveness::find_live(std::vector<std::uint64_t>& live) {
    pending_.assign(graph_.postorder().rbegin(), graph_.postorder().rend());
    return settle([&](std::uint32_t index) {
        const Row after = row(live, index);
        std::size_t followed = 0;
        graph_.for_each_edge_to(index, [&](const Edge& edge) {
            const Row written = written_along(edge);
            const Row before = row(live, edge.from);
            std::uint64_t added = 0;
            for (std::size_t word = destroyed_words(edge); word < after.size(); ++word) {
                const std::uint64_t kept = after[word] & ~written[word];
                added |= kept & ~before[word];
                before[word] |= kept;
            }
            if (added != 0) enqueue(edge.from);
            ++followed;
        });
        return followed;
    });
}

bool Liveness::is_unset_live(std::vector<std::uint64_t>& live) {
    std::uint64_t found = 0;
    for (std::size_t word = 0; word < words_; ++word) {
        found |= live[word] & ~first_registers(function_->arity, word);
    }
    for (const Edge& edge : graph_.edges()) {
        const std::size_t destroyed = destroyed_words(edge);
        for (std::size_t word = 0; word < destroyed; ++word) {
            found |= row(live, edge.to)[word] & ~written_along(edge)[word];
        }
    }
    return found != 0;
}

bool Liveness::find_unset(std::vector<std::uint64_t>& unset) {
    for (std::size_t word = 0; word < words_; ++word) {
        unset[word] = ~first_registers(function_->arity, word);
    }
    pending_.assign(graph_.postorder().begin(), graph_.postorder().end());
    return settle([&](std::uint32_t index) {
        const Row before = row(unset, index);
        for (const Edge& edge : graph_.edges_from(index)) {
            const Row written = written_along(edge);
            const std::size_t destroyed = destroyed_words(edge);
            const Row after = row(unset, edge.to);
            std::uint64_t added = 0;
            for (std::size_t word = 0; word < before.size(); ++word) {
                const std::uint64_t left =
                    (word < destroyed ? all_bits : before[word]) & ~written[word];
                added |= left & ~after[word];
                after[word] |= left;
            }
            if (added != 0) enqueue(edge.to);
        }
        return graph_.edges_from(index).size();
    });
}

void Liveness::report_unset_reads(std::vector<std::uint64_t>& unset) {
    std::vector<std::uint64_t> reads(words_);
    for (std::uint32_t index = 0; index < function_->code.size(); ++index) {
        std::ranges::fill(reads, 0);
        add_reads(index, reads);
        for (std::size_t word = 0; word < words_; ++word) {
            const bool is_x = word < x_words_;
            const std::size_t base = (is_x ? word : word - x_words_) * word_bits;
            for (auto bad = reads[word] & row(unset, index)[word]; bad != 0; bad &= bad - 1) {
                report_.add(index, "{}{} may be read before it is set", is_x ? 'X' : 'Y',
                            base + static_cast<std::size_t>(std::countr_zero(bad)));
            }
        }
    }
}

}  // namespace joist::verification
