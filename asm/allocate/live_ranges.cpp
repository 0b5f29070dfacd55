#include "asm/allocate/live_ranges.hpp"

#include <fmt/core.h>

#include <map>

#include "asm/source/limits.hpp"
#include "loader/verify/operands.hpp"
#include "vm/term/limits.hpp"

namespace joist::assembler {
namespace {

using isa::Operand;
using EdgeKind = verification::FlowGraph::EdgeKind;

// One read or write of a register. `operand` is null where the instruction does not name the
// register, as for the arguments and the result of a call.
struct Occurrence {
    std::uint32_t instruction;
    Operand* operand;
    bool is_write;
};

using Occurrences = std::map<std::pair<Operand::Kind, std::uint64_t>, std::vector<Occurrence>>;

Occurrences find_occurrences(IrFunction& ir, const Image& image,
                             const verification::FlowGraph& graph) {
    std::vector<std::uint32_t> reachable(graph.postorder().begin(), graph.postorder().end());
    std::ranges::sort(reachable);
    Occurrences found;
    for (const std::uint32_t index : reachable) {
        Image::Instruction& instruction = ir.function.code[index];
        const isa::InstructionInfo& info = isa::info(instruction.opcode);
        for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
            Operand& operand = instruction.operands[i];
            if (!operand.is_register()) continue;
            std::vector<Occurrence>& list = found[{operand.kind, operand.value}];
            list.push_back({index, &operand, i < info.destinations()});
            if (info.role(i) == isa::Role::exchanged) list.push_back({index, &operand, true});
        }
        const std::uint32_t arguments = std::min<std::uint32_t>(
            verification::implicit_reads(image, ir.function, instruction), max_function_arity);
        for (std::uint32_t i = 0; i < arguments; ++i) {
            found[{Operand::Kind::x, i}].push_back({index, nullptr, false});
        }
        if (info.has(isa::calls)) found[{Operand::Kind::x, 0}].push_back({index, nullptr, true});
    }
    return found;
}

// Works on one register at a time, walking back from each of its reads to its writes. Each
// occurrence starts as a set of its own, and sets that meet are joined.
class LiveRangeFinder {
public:
    LiveRangeFinder(IrFunction& ir, const verification::FlowGraph& graph, Reporter& reporter)
        : ir_(ir), graph_(graph), reporter_(reporter), marks_(ir.function.code.size()) {}

    void add(Operand name, std::span<const Occurrence> occurrences) {
        ++round_;
        sets_.clear();
        points_.clear();
        for (std::uint32_t i = 0; i < occurrences.size(); ++i) {
            sets_.push_back({i});
            if (!occurrences[i].is_write) continue;
            mark(occurrences[i].instruction).write = i;
            points_.emplace_back(2 * occurrences[i].instruction + 1, i);
        }
        for (std::uint32_t i = 0; i < occurrences.size(); ++i) {
            const Occurrence& read = occurrences[i];
            // The two halves of an exchange are one operand.
            if (i > 0 && read.operand != nullptr && read.operand == occurrences[i - 1].operand) {
                join(i - 1, i);
            }
            if (!read.is_write && walk_back(read.instruction, i) && is_virtual(name)) {
                report_unset(name, read.instruction);
            }
        }
        make_ranges(name, occurrences);
    }

    std::vector<LiveRange> take() { return std::move(ranges_); }

private:
    static constexpr std::uint32_t none = UINT32_MAX;

    struct Mark {
        std::uint32_t round = 0;
        std::uint32_t live = none;   // the read for which it was first found live here
        std::uint32_t write = none;  // the occurrence that writes it here
    };
    struct Set {
        std::uint32_t parent;
        bool outlives_x = false;
        std::uint32_t range = none;
    };

    Mark& mark(std::uint32_t instruction) {
        if (marks_[instruction].round != round_) marks_[instruction] = {round_};
        return marks_[instruction];
    }

    std::uint32_t root(std::uint32_t set) {
        while (sets_[set].parent != set) set = sets_[set].parent = sets_[sets_[set].parent].parent;
        return set;
    }
    void join(std::uint32_t a, std::uint32_t b) { sets_[root(b)].parent = root(a); }

    // Says whether it got to the function's entry, where no earlier walk had been.
    bool walk_back(std::uint32_t start, std::uint32_t read) {
        bool reaches_entry = false;
        for (pending_ = {start}; !pending_.empty();) {
            const std::uint32_t at = pending_.back();
            pending_.pop_back();
            if (mark(at).live != none) {
                join(mark(at).live, read);
                continue;
            }
            mark(at).live = read;
            points_.emplace_back(2 * at, read);
            reaches_entry |= at == 0;
            if (++places_ > max_live_places) {
                reporter_.fatal_error({ir_.origins[start].statement,
                                       "this function has too many registers that are live for too "
                                       "long",
                                       "split it into smaller functions"});
            }
            graph_.for_each_edge_to(at, [&](const auto& edge) { step_back(edge, read); });
        }
        return reaches_entry;
    }

    void step_back(const verification::FlowGraph::Edge& edge, std::uint32_t read) {
        if (edge.kind == EdgeKind::next && mark(edge.from).write != none) {
            return join(mark(edge.from).write, read);
        }
        if (edge.kind == EdgeKind::next) points_.emplace_back(2 * edge.from + 1, read);
        sets_[read].outlives_x |= edge.kind == EdgeKind::exception ||
                                  isa::info(ir_.function.code[edge.from].opcode).has(isa::calls);
        pending_.push_back(edge.from);
    }

    void report_unset(Operand name, std::uint32_t instruction) {
        const IrFunction::Register& unset = ir_.registers[name.value - first_virtual];
        const IrFunction::Origin& origin = ir_.origins[instruction];
        if (unset.is_loop_state) {
            return reporter_.error({origin.statement, "a jump from outside leads into this `for`",
                                    "a `for` can only be entered at its top"});
        }
        // Any other temporary can only be unset on account of a mistake that has been reported.
        if (unset.may_be_unset || unset.name.empty()) return;
        Span span = origin.statement;
        for (const auto& [read, place] : origin.reads) span = read == name.value ? place : span;
        const bool is_written = std::ranges::any_of(
            points_, [&](const auto& point) { return mark(point.first / 2).write != none; });
        if (is_written) {
            return reporter_.error(
                {span, fmt::format("{} may be read before it is set", backquoted(unset.name)),
                 "on some path to here, nothing gives it a value"});
        }
        std::vector<std::string> known;
        known.reserve(ir_.registers.size());
        for (const IrFunction::Register& other : ir_.registers) known.emplace_back(other.name);
        reporter_.error({span, fmt::format("{} is read before it is set", backquoted(unset.name)),
                         did_you_mean(unset.name, known)});
    }

    void make_ranges(Operand name, std::span<const Occurrence> occurrences) {
        for (std::uint32_t i = 0; i < occurrences.size(); ++i) {
            std::uint32_t& index = sets_[root(i)].range;
            if (index == none) {
                index = static_cast<std::uint32_t>(ranges_.size());
                const Operand home = is_virtual(name) ? Operand::x(first_virtual + index) : name;
                ranges_.push_back(
                    {home, {}, false, ir_.origins[occurrences[i].instruction].statement});
                if (is_virtual(name))
                    ranges_.back().name = ir_.registers[name.value - first_virtual].name;
            }
            ranges_[index].outlives_x |= sets_[i].outlives_x;
            if (occurrences[i].operand != nullptr) *occurrences[i].operand = ranges_[index].home;
        }
        std::ranges::sort(points_);
        for (const auto& [point, occurrence] : points_) {
            std::vector<Interval>& intervals = ranges_[sets_[root(occurrence)].range].intervals;
            if (intervals.empty() || intervals.back().last + 1 < point) {
                intervals.push_back({point, point});
            }
            intervals.back().last = point;
        }
    }

    IrFunction& ir_;
    const verification::FlowGraph& graph_;
    Reporter& reporter_;
    std::vector<LiveRange> ranges_;
    std::size_t places_ = 0;

    std::uint32_t round_ = 0;
    std::vector<Mark> marks_;
    std::vector<Set> sets_;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> points_;  // and an occurrence for each
    std::vector<std::uint32_t> pending_;
};

}  // namespace

std::vector<LiveRange> find_live_ranges(IrFunction& ir, const Image& image,
                                        const verification::FlowGraph& graph, Reporter& reporter) {
    LiveRangeFinder finder(ir, graph, reporter);
    for (const auto& [name, occurrences] : find_occurrences(ir, image, graph)) {
        finder.add({name.first, name.second}, occurrences);
    }
    return finder.take();
}

}  // namespace joist::assembler
