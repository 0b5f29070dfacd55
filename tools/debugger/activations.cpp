#include "tools/debugger/activations.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "vm/term/bits.hpp"
#include "vm/term/map.hpp"
#include "vm/term/print.hpp"

namespace joist::debugger {
namespace {

// Past twice this many, a process's outer activations are forgotten.
constexpr std::size_t innermost_kept = 10'000;
// These two bound what a line costs, however large its values are.
constexpr std::size_t most_kept_parts = 500;
constexpr std::size_t most_kept_bytes = 1000;

// Even the start of a term can take long to print: a map is sorted first, and text is scanned.
bool is_small_enough_to_keep(Term term) {
    constexpr std::size_t bits_per_part = 256;
    std::array<Term, most_kept_parts> parts;
    std::size_t count = 0;
    std::size_t weight = 0;
    const auto add = [&](Term part) {
        if (++weight <= most_kept_parts) parts[count++] = part;
    };
    for (add(term); count != 0 && weight <= most_kept_parts;) {
        const Term part = parts[--count];
        if (part.is_cons()) {
            if (part.head().is_pointer()) add(part.head());
            add(part.tail());
        } else if (part.is_tuple()) {
            if (part.arity() > most_kept_parts) return false;
            for (const Term field : part.fields()) add(field);
        } else if (part.is_map()) {
            if (map::size(part) > most_kept_parts / 2) return false;
            for (const map::Entry& entry : map::entries(part)) {
                add(entry.key);
                add(entry.value);
            }
        } else if (part.is_bitstring()) {
            weight += bits::view(part).size / bits_per_part;
        } else if (part.is_big()) {
            weight += part.arity();
        }
    }
    return weight <= most_kept_parts;
}

}  // namespace

std::string KeptValue::text() const {
    return immediate.is_value() ? to_string(immediate) : printed;
}

Activations::Arrival Activations::arrive(Pid pid, std::size_t depth, const StopPoint& point,
                                         const RegisterFile& registers) {
    Activation& activation = activation_for(pid, depth, point);
    FunctionNames* names = point.function->notes().names;
    if (keeps_values_ && names != nullptr) keep_expiring(activation, point, *names, registers);
    if (is_hidden(point)) return Arrival::same_line;
    const StopPoint* before = std::exchange(activation.latest, &point);
    if (before == nullptr) return Arrival::first_line;
    // A loop within one line goes backwards. So does a receive that goes on waiting.
    const bool loops = point.position <= before->position && !point.is_in_receive;
    return loops || point.location != before->location ? Arrival::new_line : Arrival::same_line;
}

Activation& Activations::activation_for(Pid pid, std::size_t depth, const StopPoint& point) {
    std::vector<Activation>& stack = stacks_[pid.term().bits()];
    while (!stack.empty() && stack.back().depth > depth) stack.pop_back();
    const bool is_call = point.position == function_entry;
    if (!stack.empty() && stack.back().depth == depth) {
        if (!is_call && stack.back().function == point.function) return stack.back();
        stack.pop_back();
    }
    if (stack.size() == 2 * innermost_kept)
        stack.erase(stack.begin(), stack.begin() + innermost_kept);
    // One that was forgotten is past its first line.
    stack.push_back({depth, point.function, is_call ? nullptr : point.function->points().data()});
    return stack.back();
}

void Activations::keep_expiring(Activation& activation, const StopPoint& point,
                                FunctionNames& names, const RegisterFile& registers) {
    for (const NamedRegister& named : names.expiring_after(point.position)) {
        const std::optional<Reading> reading =
            point.function->read(named.home, point.position, registers);
        if (!reading) continue;
        const auto found = std::ranges::find_if(
            activation.kept, [&](const KeptValue& other) { return *other.name == named.name; });
        KeptValue& kept = found != activation.kept.end() ? *found : activation.kept.emplace_back();
        kept.name = &named.name;
        kept.line = (point.position == function_entry ? names.head() : point.location).line;
        const bool is_immediate = !reading->is_bare_float && reading->term.is_immediate();
        kept.immediate = is_immediate ? reading->term : Term::none();
        if (is_immediate) continue;
        kept.printed = reading->is_bare_float || is_small_enough_to_keep(reading->term)
                           ? reading->text(most_kept_bytes)
                           : "(too large to keep)";
    }
}

void Activations::forget(Pid pid) { stacks_.erase(pid.term().bits()); }

const Activation* Activations::find(Pid pid, std::size_t depth,
                                    const ProbedFunction& function) const {
    const auto stack = stacks_.find(pid.term().bits());
    if (stack == stacks_.end()) return nullptr;
    const auto found = std::ranges::lower_bound(stack->second, depth, {}, &Activation::depth);
    const bool is_it =
        found != stack->second.end() && found->depth == depth && found->function == &function;
    return is_it ? &*found : nullptr;
}

}  // namespace joist::debugger
