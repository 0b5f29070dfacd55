// The beginning and end of a slice, and the safe points in between.
#include "vm/interp/machine.hpp"

#include <fmt/core.h>

#include "vm/interp/stubs.hpp"
#include "vm/proc/stack_trace.hpp"
#include "vm/signals/incoming.hpp"
#include "vm/signals/rpc.hpp"
#include "vm/signals/suspension.hpp"
#include "vm/signals/termination.hpp"
#include "vm/term/bits.hpp"
#include "vm/term/print.hpp"

namespace joist {

Interpreter::Interpreter(InterpreterOptions options)
    : machine_(std::make_unique<Machine>(options)) {}

Interpreter::~Interpreter() = default;

Slice Interpreter::run_slice(Process& process, Host& host) {
    return machine_->run_slice(process, host);
}

Slice Interpreter::handle_signals(Process& process, Host& host) {
    return machine_->handle_signals(process, host);
}

void Interpreter::plan_slice(SlicePlan plan) { machine_->plan_slice(plan); }

Slice Interpreter::run_dirty_job(Process& process, Worker& worker) {
    return machine_->run_dirty_job(process, worker);
}

void Interpreter::run_dirty_call(DirtyCall& call, Worker& worker) {
    machine_->run_dirty_call(call, worker);
}

void Interpreter::collect_parked(Process& process, Host& host) {
    machine_->collect_parked(process, host);
}

Machine::Machine(InterpreterOptions options) : options_(options) {
    heap_ = process_heap_ = &active_heap_;
}

Slice Machine::run_slice(Process& process, Host& host) {
    host_ = &host;
    attach(process, host);
    fcalls_ = options_.slice_reductions;
    try {
        for (const Word* ip = resume_process(); ip != nullptr; ip = std::exchange(bounce_, nullptr))
            ip->handler(ip, x_[0].bits(), fp_, active_heap_.top(), fcalls_, this);
    } catch (const OutOfMemory& refusal) {
        Signal::destroy_chain(std::exchange(prepared_signal, nullptr), host.blocks());
        kill_for_memory(refusal);
    }
    if (has_claimed_memory_) [[unlikely]] {
        has_claimed_memory_ = false;
        host.memory_budget().settle(process.pid);
    }
    const Reductions used = used_in_slice();
    process.reductions += used;
    return {end_, used};
}

Slice Machine::handle_signals(Process& process, Host& host) {
    is_continuation_ = false;
    is_out_of_turn_ = true;
    const Slice slice = run_slice(process, host);
    is_out_of_turn_ = false;
    return slice;
}

void Machine::attach(Process& process, Worker& worker) {
    process_ = &process;
    worker_ = &worker;
    atoms_ = &worker.atoms();
    banked_ = 0;
    active_heap_.attach(process.heap, worker.blocks());
    process.stack.unpark(worker.blocks());
    stack_limit_ = process.stack.limit();
    fp_ = process.parked_fp();
    copy_words(fp_, process.saved_x, x_.data());
}

const Word* Machine::resume_process() {
    Process& process = *process_;
    if (process.dirty_job == DirtyJob::restart) [[unlikely]]
        return thaw();
    process.set_state(ProcessState::woken);
    if (options_.collect_always) request_safe_point();
    if (process.rpc_cooldown != RpcCooldown::none) [[unlikely]] {
        const bool was_cut_short = process.rpc_cooldown == RpcCooldown::first &&
                                   process.dirty_job >= DirtyJob::collect_young;
        process.rpc_cooldown = was_cut_short ? RpcCooldown::second : RpcCooldown::none;
    }

    running_ = nullptr;
    is_resuming_ = true;
    if (!is_continuation_) [[likely]]
        accept_signals();
    if (long_query_.is_value()) [[unlikely]]
        return answer_aside();
    is_resuming_ = false;
    return go_on();
}

const Word* Machine::go_on() {
    Process& process = *process_;
    if (is_told_to_exit()) return exit_as_told(nullptr);
    if (process.dirty_job >= DirtyJob::collect_young && has_outgrown_limit()) [[unlikely]] {
        return exit({ExitCause::Kind::signal, "killed"_atom});
    }
    // A module that a dirty thread could not load is not sent there again.
    if (process.dirty_job != DirtyJob::load_module) process.dirty_job = DirtyJob::none;
    if (process.heap.old_words() > Heap::max_live_words) [[unlikely]] {
        return exit({ExitCause::Kind::error, "system_limit"_atom,
                     make_stack_trace(active_heap_, nullptr, fp_)});
    }
    if (is_out_of_turn_ || process.is_suspended() || process.is_left_waiting()) [[unlikely]]
        return stay();
    process.is_waiting = false;
    process.set_state(ProcessState::running);
    return process.resume_at;
}

void Machine::accept_signals() {
    Process& process = *process_;
    if (!process.inbox.has_signals()) return;
    const Inbox::Batch batch = process.inbox.take_all();
    if (batch.only_messages) [[likely]] {
        process.mailbox.append(batch.first, batch.last, batch.count);
        process.has_wake_event = true;
        return;
    }
    const Uncharged uncharged(*this);
    is_handling_signals_ = true;
    const Accepted accepted = joist::accept_signals(*this, active_heap_, batch, Ending::no);
    is_handling_signals_ = false;
    charge(batch.count * steps_per_reduction);
    exit_reason_ = accepted.exit_reason;
    reply_ = accepted.reply;
    if (!accepted.long_queries.empty()) [[unlikely]]
        put_off(accepted.long_queries);
}

std::size_t Machine::pause(const CodeSite& site) {
    push_frame(site);
    std::size_t count = 0;
    for (std::size_t word = 0; word < site.x_words; ++word) {
        for (std::uint64_t bits = site.live[word]; bits != 0; bits &= bits - 1) {
            const std::size_t live = word * 64 + std::countr_zero(bits);
            while (count < live) x_[count++] = Term::nil();
            ++count;
        }
    }
    return count;
}

void Machine::request_safe_point() { banked_ += std::exchange(fcalls_, 0); }

const Word* Machine::safe_point(const Word* resume, std::size_t live_x) {
    if (const std::optional<Generations> due = collection_due()) {
        if (is_for_dirty_thread(*due)) [[unlikely]]
            return suspend(Slice::End::yielded, resume, live_x);
        collect(*due, live_x);
        if (has_outgrown_limit()) [[unlikely]]
            return exit({ExitCause::Kind::signal, "killed"_atom});
    } else if (options_.collect_always && may_collect()) {
        collect_for_testing(live_x);
    }
    fcalls_ += std::exchange(banked_, 0);
    if (fcalls_ <= 0 || process_->is_suspended())
        return suspend(Slice::End::yielded, resume, live_x);
    if (options_.collect_always) request_safe_point();
    return resume;
}

// The flag max_heap_size. A process is collected nearly each time that it waits, which is too often
// to report one that is let live.
bool Machine::has_outgrown_limit(Report report) {
    const Settings::HeapLimit& limit = process_->settings().max_heap;
    if (limit.size == Term::small(0)) return false;
    std::size_t words = process_->heap.old_words() + stack_depth();
    if (limit.include_shared_binaries == "true"_atom) {
        for (const SharedHandle* handle : active_heap_.handle_chains()) {
            for (; handle != nullptr; handle = handle->next)
                words += handle->bytes->capacity / sizeof(Term);
        }
    }
    const bool is_past = words > limit.size.size_value();
    const bool was_past = std::exchange(process_->accounting().is_past_heap_limit, is_past);
    if (!is_past) return false;
    if (limit.error_logger == "true"_atom && (report == Report::each_time || !was_past)) {
        const std::string text =
            fmt::format("joist: process {} holds {} words, past its max_heap_size of {}\n",
                        to_string(process_->pid.term()), words, limit.size.size_value());
        LooseArena arena;
        host_->ports().port_command(host_->ports().console(Stream::error),
                                    bits::from_bytes(arena, text));
    }
    return limit.kill == "true"_atom;
}

Term Machine::current_stack_trace(std::size_t depth) {
    const Term trace = make_stack_trace(heap(), running_, fp_, depth);
    const Word* const at = process_->resume_at;
    const bool is_in_native = at == stubs::resume_native() || at == stubs::await_reply();
    if (!is_resuming_ || (!is_in_native && is_stub(at))) return trace;
    FunctionName top{};
    if (is_in_native) {
        const Native& native = *undisguise<const Native*>(x_[at == stubs::await_reply() ? 0 : 1]);
        top = {name_atom(native.module), name_atom(native.name), native.arity, 0};
    } else {
        top = *at[-1].function;
    }
    return heap().cons(
        heap().tuple({top.module, top.name, Term::from_size(top.arity), Term::nil()}), trace);
}

bool Machine::is_within(const Module& module) {
    const auto place = std::bit_cast<std::uintptr_t>(process_->resume_at);
    if (is_resuming_ &&
        place - std::bit_cast<std::uintptr_t>(module.storage.get()) < module.storage_bytes)
        return true;
    if (running_ != nullptr && running_->function->owner == &module) return true;
    for (FrameWalk walk(fp_); walk.pop();) {
        if (walk.site().function->owner == &module) return true;
    }
    return false;
}

bool Machine::reserve_stack(std::size_t slots) {
    const std::size_t depth = stack_depth();
    if (depth + slots + Stack::red_zone_words > Stack::max_words) return false;
    if (depth * sizeof(Term) >= large_request_bytes && fp_ + slots > stack_limit_)
        request_memory(process_->stack.allocated_bytes());
    process_->stack.reserve(worker_->blocks(), depth, depth + slots);
    fp_ = process_->stack.base() + depth;
    stack_limit_ = process_->stack.limit();
    return true;
}

const Word* Machine::enter(const Word* entry) {
    if (fp_ > stack_limit_ && !reserve_stack(0)) {
        return throw_at(nullptr, {"error"_atom, "system_limit"_atom});
    }
    return fcalls_ > 0 ? entry : safe_point(entry, entry[-1].function->arity);
}

const Word* Machine::suspend(Slice::End end, const Word* resume, std::size_t live_x) {
    Process& process = *process_;
    process.is_waiting = end == Slice::End::waiting;
    if (process.is_waiting) process.has_wake_event = false;
    std::optional<Generations> due = collection_due();
    const bool stays_ready = !due && may_stay_ready();
    const bool sheds = !due && !stays_ready &&
                       (process.is_waiting || host_->has_long_run_queue()) && should_shed_nursery();
    if (sheds) due = Generations::young;
    if (due && is_for_dirty_thread(*due)) [[unlikely]] {
        return leave_for(*due == Generations::all ? DirtyJob::collect_all : DirtyJob::collect_young,
                         resume, live_x);
    }
    if (due) {
        sheds ? shed_nursery(live_x) : collect(*due, live_x);
        if (process.settings().max_heap.size != Term::small(0) && has_outgrown_limit(Report::once))
            [[unlikely]]
            return exit({ExitCause::Kind::signal, "killed"_atom});
    }
    const bool is_suspended = process.is_suspended();
    if (is_suspended) [[unlikely]]
        tell_suspenders(*this, Progress::stopped);
    park(is_suspended ? Slice::End::waiting : end, resume, live_x, stays_ready);
    process.set_state(is_suspended         ? ProcessState::suspended
                      : process.is_waiting ? ProcessState::waiting
                                           : ProcessState::runnable);
    return nullptr;
}

// Parks the process where it was, once it has handled its signals. A reply that has come is kept as
// the value that the native will give.
const Word* Machine::stay() {
    Process& process = *process_;
    const Uncharged uncharged(*this);
    if (!reply_.is_value()) {
        return suspend(process.is_left_waiting() ? Slice::End::waiting : Slice::End::yielded,
                       process.resume_at, process.saved_x);
    }
    x_[0] = take_reply();
    return suspend(Slice::End::yielded, stubs::return_value(), 1);
}

const Word* Machine::park(Slice::End end, const Word* resume, std::size_t live_x,
                          bool stays_ready) {
    active_heap_.detach();
    Process& process = *process_;
    const std::size_t depth = stack_depth();
    process.stack.reserve(worker_->blocks(), depth, depth + live_x);
    copy_words(x_.data(), live_x, process.stack.base() + depth);
    process.stack.park(worker_->blocks(), depth + live_x, stays_ready);
    process.saved_x = static_cast<std::uint16_t>(live_x);
    process.resume_at = resume;
    end_ = end;
    return nullptr;
}

const Word* Machine::exit_as_told(const CodeSite* site) {
    const Term reason = std::exchange(exit_reason_, Term::none());
    return exit({ExitCause::Kind::signal, reason, make_stack_trace(active_heap_, site, fp_, 1)});
}

const Word* Machine::exit(const ExitCause& cause) {
    const ProcessExtension* extension = process_->extension_if_any();
    if (extension != nullptr && is_long_to_end(*extension, cause) && minds_long_work()) [[unlikely]]
        return exit_after_dirty_work(cause);
    return exit_at_once(cause);
}

const Word* Machine::exit_at_once(const ExitCause& cause) {
    terminate(*this, active_heap_, cause);
    reply_ = Term::none();
    end_ = Slice::End::exited;
    return nullptr;
}

}  // namespace joist
