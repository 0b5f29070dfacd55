#include "asm/lint/register_linter.hpp"

#include <fmt/core.h>

#include <set>

#include "asm/allocate/live_ranges.hpp"
#include "asm/source/limits.hpp"
#include "vm/term/atom.hpp"

namespace joist::assembler {
namespace {

using isa::Opcode;
using isa::Operand;
using Use = Mention::Use;

// The functions of `erlang` whose result is there to be recognised in a message.
constexpr auto identity_makers = std::to_array<std::string_view>(
    {"alias", "make_ref", "monitor", "open_port", "self", "spawn", "spawn_link", "spawn_opt",
     "start_timer", "unique_integer", "whereis"});

// Where the value that a register holds at some instruction may have come from.
struct ReachingDefinitions {
    std::vector<std::uint32_t> writes;  // instructions
    bool may_be_unset = false;
    bool crosses_call = false;
};

class RegisterLinter {
public:
    RegisterLinter(const LintedFunction& function, Reporter& reporter)
        : function_(function),
          code_(function.ir.function.code),
          reporter_(reporter),
          renamed_(function.ir),
          ranges_(find_live_ranges(renamed_, function.image, function.graph, reporter)),
          visits_(code_.size()) {}

    void run() {
        for_each_mention([this](std::uint32_t at, const Mention& mention) { survey(at, mention); });
        for_each_mention([this](std::uint32_t at, const Mention& mention) {
            if (mention.use >= Use::bound && is_virtual(named(at, mention))) check_pin(at, mention);
            if (mention.use == Use::read) check_raw_read(at, mention);
        });
        for_each_mention([this](std::uint32_t at, const Mention& mention) {
            if (is_never_read(at, mention) && !explained_.contains({at, mention.operand})) {
                report_never_read(mention);
            }
        });
    }

private:
    // Visits only the mentions in instructions that can be reached.
    template <class Visit>
    void for_each_mention(Visit visit) const {
        for (const std::uint32_t at : function_.graph.postorder()) {
            for (const Mention& mention : notes(at).mentions) visit(at, mention);
        }
    }

    const InstructionNotes& notes(std::uint32_t at) const {
        return function_.notes.instructions[at];
    }
    Operand named(std::uint32_t at, const Mention& mention) const {
        return code_[at].operands[mention.operand];
    }
    bool is_call(std::uint32_t at) const { return isa::info(code_[at].opcode).has(isa::calls); }

    // Null if the source does not name the register as one that this instruction writes.
    const Mention* write_of(std::uint32_t at, Operand wanted) const {
        for (const Mention& mention : notes(at).mentions) {
            if (mention.use != Use::read && named(at, mention) == wanted) return &mention;
        }
        return nullptr;
    }

    void survey(std::uint32_t at, const Mention& mention) {
        if (mention.use == Use::read) return;
        const Operand written = named(at, mention);
        if (written == Operand::x(0)) first_write_of_x0_ = std::min(first_write_of_x0_, at);
        if (written.kind == Operand::Kind::y) written_slots_.insert(written.value);
        if (is_virtual(written)) ++write_counts_[written.value];
    }

    bool writes(std::uint32_t at, Operand wanted) const {
        const std::span operands(code_[at].operands);
        const std::size_t count =
            code_[at].opcode == Opcode::swap ? 2 : isa::info(code_[at].opcode).destinations();
        return std::ranges::count(operands.first(count), wanted) != 0 ||
               (wanted == Operand::x(0) && is_call(at));
    }

    // Walks back from the instruction. In a function so large that all such walks together take too
    // long, the later ones say that the register may be unset, which gives no warning.
    ReachingDefinitions reaching_definitions(std::uint32_t start, Operand wanted) {
        ReachingDefinitions found;
        ++round_;
        for (std::vector pending{start}; !pending.empty();) {
            if (++steps_ > max_live_places) return {{}, true, false};
            const std::uint32_t at = pending.back();
            pending.pop_back();
            if (std::exchange(visits_[at], round_) == round_) continue;
            found.may_be_unset |= at == 0;
            function_.graph.for_each_edge_to(at, [&](const auto& edge) {
                if (edge.kind == verification::FlowGraph::EdgeKind::next &&
                    writes(edge.from, wanted)) {
                    found.writes.push_back(edge.from);
                } else {
                    found.crosses_call |= is_call(edge.from);
                    pending.push_back(edge.from);
                }
            });
        }
        return found;
    }

    bool is_never_read(std::uint32_t at, const Mention& mention) const {
        if (mention.use == Use::read || mention.is_read_by_pattern ||
            mention.name.starts_with('_') || !is_virtual(named(at, mention))) {
            return false;
        }
        const Operand range = renamed_.function.code[at].operands[mention.operand];
        const std::vector<Interval>& live = ranges_[range.value - first_virtual].intervals;
        return live.size() == 1 && live[0].first == live[0].last;
    }

    void report_never_read(const Mention& mention) {
        const std::string name = backquoted(mention.name);
        const std::string unread = backquoted(fmt::format("_{}", mention.name));
        if (mention.use == Use::assigned) {
            return reporter_.warning(
                {mention.span, fmt::format("the value that {} gets here is never read", name),
                 "use it, delete the statement, or write `_` if only its effect is wanted"});
        }
        reporter_.warning(
            {mention.span,
             fmt::format(fmt::runtime(mention.use == Use::parameter
                                          ? "the parameter {} is never read"
                                          : "this pattern binds {}, which is never read"),
                         name),
             fmt::format("use it, or write `_` or {}", unread)});
    }

    // Whether that write gives a pid, a port or a reference that was just made or looked up.
    bool makes_identity(std::uint32_t at) const {
        const Image::Instruction& write = code_[at];
        const auto is_maker = [this](Operand import) {
            const Image::Import& called = function_.image.imports[import.value];
            return atom_text(called.module) == "erlang" &&
                   std::ranges::count(identity_makers, atom_text(called.name)) != 0;
        };
        switch (write.opcode) {
        case Opcode::self:
        case Opcode::start:
        case Opcode::start_link: return true;
        case Opcode::guard: return is_maker(write.operands[1]);
        case Opcode::move:
            return at > 0 && write.operands[1] == Operand::x(0) &&
                   code_[at - 1].opcode == Opcode::call_import &&
                   is_maker(code_[at - 1].operands[0]);
        default: return false;
        }
    }

    // A pattern may well give a name a new value, as `[Next | Rest] = Rest` does. So it takes more
    // to suspect one: the new value or the old is never read, or it is in a `receive` and the old
    // value is of the kind that tells whose a message is.
    void check_pin(std::uint32_t at, const Mention& mention) {
        const Operand bound = named(at, mention);
        if (mention.name.starts_with('_') || write_counts_[bound.value] < 2) return;
        const ReachingDefinitions old = reaching_definitions(at, bound);
        if (old.may_be_unset) return;
        bool is_suspect = false;
        bool is_old_unread = true;
        for (const std::uint32_t write : old.writes) {
            const Mention* earlier = write_of(write, bound);
            is_old_unread = is_old_unread && earlier != nullptr && is_never_read(write, *earlier);
            if (mention.use == Use::bound || earlier == nullptr) continue;
            is_suspect = is_suspect || makes_identity(write) ||
                         (mention.use == Use::received_tag && earlier->use < Use::bound);
        }
        if (!is_suspect && !is_old_unread && !is_never_read(at, mention)) return;
        explained_.emplace(at, mention.operand);
        for (const std::uint32_t write : old.writes) {
            if (is_old_unread) explained_.emplace(write, write_of(write, bound)->operand);
        }
        reporter_.warning(
            {mention.span,
             fmt::format("{} has a value already, but here it matches anything and gets a new one",
                         backquoted(mention.name)),
             fmt::format("write {} to compare with that value, or else `_` or another name",
                         backquoted(fmt::format("^{}", mention.name)))});
    }

    // Whoever writes a bare call such as `call f/1` knows the machine's rules.
    bool has_bare_call() {
        if (!has_bare_call_) {
            has_bare_call_ =
                std::ranges::any_of(function_.graph.postorder(), [this](std::uint32_t at) {
                    return is_call(at) && !notes(at).has_written_arguments;
                });
        }
        return *has_bare_call_;
    }

    // Any other X register is unset after a call, which the verifier reports as an error.
    void check_raw_read(std::uint32_t at, const Mention& mention) {
        const Operand raw = named(at, mention);
        if ((raw.kind == Operand::Kind::x && raw.value != 0) || has_bare_call()) return;
        const ReachingDefinitions value = reaching_definitions(at, raw);
        const std::string hint = fmt::format("give it another name, such as `{}_{}`",
                                             mention.name[0], mention.name.substr(1));
        if (raw.kind == Operand::Kind::x) {
            const auto overwrites = [this](std::uint32_t write) {
                return is_call(write) &&
                       (function_.notes.names_parameter_x0 || first_write_of_x0_ < write);
            };
            if (std::ranges::none_of(value.writes, overwrites)) return;
            return reporter_.warning(
                {mention.span,
                 "`X0` is one of the machine's own registers, and a call has put its result there",
                 hint});
        }
        // Slots that are meant as slots are numbered from 0, and set by `=`.
        const auto is_bound = [&](std::uint32_t write) {
            const Mention* source = write_of(write, raw);
            return source != nullptr && source->use >= Use::parameter;
        };
        const bool leaves_gap = raw.value > 0 && !written_slots_.contains(0);
        if (!value.crosses_call || !(leaves_gap || std::ranges::any_of(value.writes, is_bound)) ||
            !reported_slots_.insert(raw.value).second) {
            return;
        }
        reporter_.warning({mention.span,
                           fmt::format("{} is one of the machine's own stack slots, and not an "
                                       "ordinary name",
                                       backquoted(mention.name)),
                           hint});
    }

    const LintedFunction& function_;
    const std::vector<Image::Instruction>& code_;
    Reporter& reporter_;
    IrFunction renamed_;  // a copy, in which each virtual register is an index into `ranges_`
    std::vector<LiveRange> ranges_;

    std::map<std::uint64_t, std::size_t> write_counts_;  // by virtual register
    std::set<std::uint64_t> written_slots_;
    std::set<std::uint64_t> reported_slots_;
    std::uint32_t first_write_of_x0_ = UINT32_MAX;
    std::optional<bool> has_bare_call_;
    // The writes, by instruction and operand, that a warning about a missing `^` accounts for.
    std::set<std::pair<std::uint32_t, std::size_t>> explained_;

    std::vector<std::uint32_t> visits_;  // by instruction: the latest walk that came to it
    std::uint32_t round_ = 0;
    std::size_t steps_ = 0;
};

}  // namespace

void lint_registers(const LintedFunction& function, Reporter& reporter) {
    RegisterLinter(function, reporter).run();
}

}  // namespace joist::assembler
