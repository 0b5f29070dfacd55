#include "tools/debugger/stop_points.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "tools/runtime/shown_value.hpp"
#include "vm/assert.hpp"
#include "vm/interp/ops/handler.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/print.hpp"

namespace joist::debugger {
namespace {

struct StopOperation {
    const StopPoint* point;

    // If it were inlined, its locals could keep the handler from jumping to the next.
    [[gnu::noinline]] static const Word* slow(Machine& machine, const Word* ip) {
        const StopPoint& reached = *at_offset<StopOperation>(ip + 1, 0)->point;
        reached.function->owner().listener().reach(machine, reached);
        return ip + op_words<StopOperation>;
    }
};

// Whether the plan leaves the instruction to the float arithmetic that reads its result. Any other
// instruction that has no code of its own has had its work done by one before it.
bool is_put_off(const Image::Instruction& instruction, const LinkPlan::Step& step) {
    return step.is_absorbed &&
           (instruction.opcode == isa::Opcode::mul ||
            (instruction.opcode == isa::Opcode::move && !instruction.operands[1].is_register()));
}

}  // namespace

bool is_hidden(const StopPoint& point) {
    if (point.position == function_entry) return !point.function->is_erlang();
    const FunctionNames* names = point.function->notes().names;
    return names != nullptr && point.location == names->head();
}

std::string Reading::text(std::size_t most_bytes) const {
    return is_bare_float ? float_to_text(std::bit_cast<double>(term.bits()))
                         : shown_value(term, most_bytes);
}

ProbedFunction::ProbedFunction(StopPoints& owner, const Function& function,
                               const Image::Function& source, const FunctionFacts& facts,
                               const LinkPlan& plan)
    : owner_(owner),
      name_(static_cast<const FunctionName&>(function)),
      is_erlang_(function.owner->erlang.has_value()),
      fingerprint_(fingerprint(source)),
      facts_(facts) {
    for (const Term file : function.owner->files)
        paths_.push_back(text_of_characters(file).value_or(""));
    place_points(source, plan);
    find_displaced(source, plan);
}

void ProbedFunction::place_points(const Image::Function& source, const LinkPlan& plan) {
    points_.push_back({this, function_entry, source.code.front().location, false});
    bool may_be_jumped_to = true;
    for (std::size_t i = 0; i < source.code.size(); ++i) {
        if (!facts_.instructions[i].reachable) continue;
        const Image::Instruction& instruction = source.code[i];
        may_be_jumped_to |= plan[i].is_target;
        if (!can_stop_before(source, i, is_erlang_) ||
            (plan[i].is_absorbed && !is_put_off(instruction, plan[i])))
            continue;
        if (!std::exchange(may_be_jumped_to, false) &&
            instruction.location == points_.back().location)
            continue;
        const bool is_in_receive =
            instruction.opcode == isa::Opcode::peek || instruction.opcode == isa::Opcode::wait_for;
        points_.push_back({this, static_cast<Position>(i), instruction.location, is_in_receive});
    }
}

// No jump leads to an instruction at which a live register is displaced.
void ProbedFunction::find_displaced(const Image::Function& source, const LinkPlan& plan) {
    std::vector<Displaced> present;
    for (std::size_t i = 0; i < source.code.size(); ++i) {
        if (!facts_.instructions[i].reachable) continue;
        std::erase_if(present, [&](const Displaced& each) {
            return plan[i].is_target || !is_live(facts_, isa::Operand::x(each.x), i);
        });
        for (Displaced& each : present) {
            each.position = static_cast<Position>(i);
            displaced_.push_back(each);
        }
        const Image::Instruction& instruction = source.code[i];
        const std::vector<isa::Operand>& operands = instruction.operands;
        for (std::size_t d = 0; d < isa::info(instruction.opcode).destinations(); ++d) {
            std::erase_if(present, [&](const Displaced& each) {
                return isa::Operand::x(each.x) == operands[d];
            });
        }
        if ((plan[i].hints.unboxed & 1) != 0) {
            present.push_back({0, operands[0].value, true, Term::none()});
        } else if (is_put_off(instruction, plan[i])) {
            const bool is_move = instruction.opcode == isa::Opcode::move;
            present.push_back(
                {0, operands[0].value, false, is_move ? operands[1].term() : Term::none()});
        }
    }
}

std::string_view ProbedFunction::file_name(std::uint32_t file) const {
    const std::string_view whole = paths_[file];
    return whole.substr(whole.rfind('/') + 1);
}

const ProbedFunction::Notes& ProbedFunction::look_up_notes() {
    Notes& found = notes_.emplace(Notes{owner_.notes_of(atom_text(name_.module))});
    if (found.module == nullptr) return found;
    found.is_own = found.module->is_own(paths_.front());
    found.names = found.module->names_of(name_.index, fingerprint_);
    return found;
}

Position ProbedFunction::position_of(const CodeSite& site) const {
    const auto after = std::ranges::upper_bound(sites_, std::bit_cast<std::uintptr_t>(&site), {},
                                                &std::pair<std::uintptr_t, Position>::first);
    JOIST_ASSERT(after != sites_.begin());
    return std::prev(after)->second;
}

std::optional<Reading> ProbedFunction::read(const isa::Operand& home, Position position,
                                            const RegisterFile& registers) const {
    const bool is_x = home.kind == isa::Operand::Kind::x;
    const bool has_value = position == function_entry
                               ? is_x && home.value < name_.arity
                               : is_live(facts_, home, static_cast<std::size_t>(position));
    if (!has_value || (is_x && home.value >= registers.x.size())) return std::nullopt;
    if (!is_x) return Reading{registers.y[home.value]};
    for (const Displaced& each :
         std::ranges::equal_range(displaced_, position, {}, &Displaced::position)) {
        if (each.x != home.value) continue;
        if (each.is_bare_float) return Reading{registers.x[home.value], true};
        return each.constant.is_value() ? std::optional(Reading{each.constant}) : std::nullopt;
    }
    return Reading{registers.x[home.value]};
}

std::vector<isa::Operand> ProbedFunction::machine_registers() const {
    std::vector<isa::Operand> all;
    for (std::uint32_t x = 0; x < std::max(facts_.x_count, name_.arity); ++x)
        all.push_back(isa::Operand::x(x));
    for (std::uint32_t y = 0; y < facts_.y_count; ++y) all.push_back(isa::Operand::y(y));
    return all;
}

// The addresses of the pass that only measured the code are dropped here.
void ProbedFunction::at_entry(Emitter& out) {
    sites_.clear();
    out.emit(StopOperation{points_.data()});
}

void ProbedFunction::before(Emitter& out, std::size_t index) {
    const auto position = static_cast<Position>(index);
    const auto found = std::ranges::lower_bound(points_, position, {}, &StopPoint::position);
    if (found != points_.end() && found->position == position) out.emit(StopOperation{&*found});
}

void ProbedFunction::note_sites(const Emitter& out, std::size_t live_at) {
    const std::uintptr_t address = out.data_address(out.data_bytes());
    if (!sites_.empty() && sites_.back().first == address) sites_.pop_back();
    sites_.emplace_back(address, static_cast<Position>(live_at));
}

ProbedFunction* StopPoints::find(const Function& function) {
    const std::lock_guard lock(mutex_);
    const auto found = latest_.find(&function);
    if (found == latest_.end()) return nullptr;
    // A function of a purged module may have been at the same address.
    const FunctionName& name = found->second->name();
    const bool is_same = name.module == function.module && name.name == function.name &&
                         name.arity == function.arity;
    return is_same ? found->second : nullptr;
}

const StopPoint* StopPoints::point_at(const Word* operation) {
    if (operation->handler != handler_of<StopOperation>()) return nullptr;
    return at_offset<StopOperation>(operation + 1, 0)->point;
}

FunctionProbe& StopPoints::probe(const Function& function, const Image::Function& source,
                                 const FunctionFacts& facts, const LinkPlan& plan) {
    // The debugger's memory is not the program's to be refused.
    const effort::Uninterrupted whole;
    const std::lock_guard lock(mutex_);
    ProbedFunction& made = functions_.emplace_back(*this, function, source, facts, plan);
    latest_[&function] = &made;
    return made;
}

}  // namespace joist::debugger
