#include "tools/debugger/frames.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "vm/interp/stubs.hpp"

namespace joist::debugger {
namespace {

// Gathers the frames of one stack, from the top.
class FrameReader {
public:
    FrameReader(StopPoints& points, const Process& process) : points_(points), process_(process) {}

    void add(const StopPoint& point, const RegisterFile& registers) {
        const FunctionNames* names = point.function->notes().names;
        const bool is_at_head = point.position == function_entry && names != nullptr;
        frames_.push_back({point.function->name(), depth_of(registers.y), point.function,
                           is_at_head ? names->head() : point.location, point.position, registers});
    }

    // Once a call has begun, the X registers are the callee's.
    void add(const CodeSite& site, RegisterFile registers) {
        if (isa::info(site.opcode).has(isa::calls)) registers.x = {};
        ProbedFunction* code = points_.find(*site.function);
        frames_.push_back({*site.function,
                           depth_of(registers.y),
                           code,
                           {site.file, site.line},
                           code != nullptr ? code->position_of(site) : function_entry,
                           registers});
    }

    // `x` are the registers of the first of those frames, if they are known.
    void add_callers(Term* fp, std::span<const Term> x, std::size_t most) {
        for (FrameWalk walk(fp); frames_.size() < most && walk.pop();)
            add(walk.site(), {std::exchange(x, {}), walk.fp()});
    }

    void add_parked(std::size_t most) {
        Term* fp = process_.parked_fp();
        const std::span<const Term> saved(fp, process_.saved_x);
        const Word* resume = process_.resume_at;
        if (resume == stubs::resume_caller()) return add_callers(fp, saved, most);
        if (const StopPoint* entry = StopPoints::point_at(resume)) {
            add(*entry, {saved, fp});
        } else if (!is_stub(resume)) {
            frames_.push_back({*resume[-1].function, depth_of(fp)});
        }
        add_callers(fp, {}, most);
    }

    std::vector<StackFrame> take() { return std::move(frames_); }

private:
    std::size_t depth_of(const Term* fp) const {
        return static_cast<std::size_t>(fp - process_.stack.base());
    }

    StopPoints& points_;
    const Process& process_;
    std::vector<StackFrame> frames_;
};

}  // namespace

const Process* find_process(Run& run, Pid pid) {
    const Event& event = run.pause().event;
    if (pid == Pid::nobody() || (event.kind == Event::Kind::exit && event.pid == pid))
        return nullptr;
    const Process* process = run.runtime().processes().find(pid);
    return process != nullptr && process->state() != ProcessState::free ? process : nullptr;
}

bool is_readable(const Run& run, const Process& process) {
    const ProcessState state = process.state();
    return process.pid == run.pause().event.pid || state == ProcessState::runnable ||
           state == ProcessState::waiting || state == ProcessState::suspended;
}

std::vector<StackFrame> frames_of(Run& run, Pid pid, std::size_t most) {
    const Process* process = find_process(run, pid);
    if (process == nullptr || !is_readable(run, *process)) return {};
    FrameReader reader(run.stop_points(), *process);
    const Pause& pause = run.pause();
    if (pid != pause.event.pid) {
        reader.add_parked(most);
        return reader.take();
    }
    const RegisterFile registers{pause.machine->registers().x, pause.machine->fp()};
    if (pause.event.point != nullptr) reader.add(*pause.event.point, registers);
    if (pause.site != nullptr) reader.add(*pause.site, registers);
    reader.add_callers(pause.machine->fp(), {}, most);
    return reader.take();
}

std::vector<RegisterValue> named_registers(const Run& run, Pid pid, const StackFrame& frame,
                                           std::size_t most_bytes) {
    const FunctionNames* names = frame.code != nullptr ? frame.code->notes().names : nullptr;
    if (names == nullptr) return {};
    std::vector<RegisterValue> values;
    for (const NamedRegister& named : names->at(frame.position)) {
        if (const auto reading = frame.code->read(named.home, frame.position, frame.registers))
            values.push_back({named.name, reading->text(most_bytes)});
    }
    // A frame that is at its entry has not begun the activation that is known at its depth.
    const Activation* activation = frame.position == function_entry
                                       ? nullptr
                                       : run.activations().find(pid, frame.depth, *frame.code);
    if (activation != nullptr) {
        for (const KeptValue& kept : activation->kept) {
            if (std::ranges::count(values, *kept.name, &RegisterValue::name) != 0) continue;
            values.push_back({*kept.name, kept.text()});
            if (kept.line != frame.location.line) values.back().kept_from = kept.line;
        }
    }
    std::ranges::sort(values, {}, &RegisterValue::name);
    return values;
}

std::vector<RegisterValue> live_registers(const StackFrame& frame, std::size_t most_bytes) {
    std::vector<RegisterValue> values;
    if (frame.code == nullptr) return values;
    for (const isa::Operand& home : frame.code->machine_registers()) {
        const std::optional<Reading> reading =
            frame.code->read(home, frame.position, frame.registers);
        if (!reading) continue;
        const char bank = home.kind == isa::Operand::Kind::x ? 'X' : 'Y';
        values.push_back({fmt::format("{}{}", bank, home.value), reading->text(most_bytes)});
    }
    return values;
}

}  // namespace joist::debugger
