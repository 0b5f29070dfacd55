#include "tools/debugger/run.hpp"

#include <unistd.h>

#include <chrono>
#include <cstdlib>

#include "ports/simulation/crashes.hpp"
#include "tools/debugger/interrupts.hpp"
#include "vm/assert.hpp"

namespace joist::debugger {

Run::Run(const Request& request, Catalogue& catalogue, Purpose purpose)
    : request_(request), stop_points_(catalogue, *this), activations_(purpose != Purpose::search) {
    output_.set_muted(purpose != Purpose::first);
    ProgramSources sources = request.sources;
    sources.debug_hooks = {&stop_points_, this};
    sources.hooks.report = [this](const assembler::Diagnostic& diagnostic) {
        if (!output_.is_muted()) report_diagnostic(diagnostic);
    };
    if (request.simulation)
        sources.hooks.read = [&catalogue](const auto& path) { return catalogue.read(path); };
    program_ = request.load(sources, request.simulation.has_value());
    if (program_ == nullptr) return;
    stop_points_.set_program(*program_);
    // Later, a real program may have changed its working folder, or its files may have been edited.
    for (const Module* module : program_->code.modules())
        stop_points_.notes_of(atom_text(module->name));
    const interrupts::Blocked in_new_threads;
    make_vm(purpose);
}

Run::~Run() { abandon(); }

void Run::make_vm(Purpose purpose) {
    if (request_.simulation) {
        SimulatedRuntime::Setup setup = *request_.simulation;
        if (purpose == Purpose::search) setup.options.events_kept = 0;
        setup.write = [this](Stream stream, std::string_view bytes) {
            return output_.write(stream, bytes);
        };
        vm_.emplace(*program_, request_.vm, std::move(setup));
        return;
    }
    // With a second scheduler, other processes would go on during a pause.
    JOIST_ASSERT(request_.vm.schedulers == 1);
    VmOptions options = request_.vm;
    options.wrap_reactor = [this](std::unique_ptr<Reactor> real) {
        auto wrapped = std::make_unique<PausableReactor>(std::move(real), output_, [this] {
            if (interrupts::is_pending()) hand_over({{Event::Kind::idle, moment_}, true});
        });
        reactor_ = wrapped.get();
        return wrapped;
    };
    vm_.emplace(*program_, options);
}

void Run::advance(const Goal& goal) {
    JOIST_ASSERT(is_loaded() && !has_ended());
    constexpr std::chrono::milliseconds between_looks_for_interrupt{50};
    if (!thread_.joinable()) {
        const interrupts::Blocked in_new_thread;
        thread_ = std::thread(&Run::run_vm, this);
    }
    goal_ = &goal;
    if (reactor_ != nullptr) {
        reactor_->start_clock();
    } else {
        // The runs of a simulation all read the one file, each at its own pace.
        lseek(STDIN_FILENO, input_offset_, SEEK_SET);
    }
    std::unique_lock lock(mutex_);
    is_turn_of_vm_ = true;
    turn_changed_.notify_all();
    while (!turn_changed_.wait_for(lock, between_looks_for_interrupt,
                                   [this] { return !is_turn_of_vm_; })) {
        if (reactor_ != nullptr && interrupts::is_pending()) reactor_->wake();
    }
    if (reactor_ != nullptr) {
        reactor_->stop_clock();
    } else {
        input_offset_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
    }
    output_.catch_up(runtime());
}

// A simulation changes nothing outside itself, so it may finish its slice unseen.
void Run::abandon() {
    if (!thread_.joinable()) return;
    if (!has_ended()) {
        JOIST_CHECK(reactor_ == nullptr);
        goal_ = nullptr;
        output_.set_muted(true);
        runtime().stop({Outcome::Kind::interrupted});
        const std::lock_guard lock(mutex_);
        is_turn_of_vm_ = true;
        turn_changed_.notify_all();
    }
    thread_.join();
}

int Run::quit(int exit_code) {
    if (reactor_ != nullptr && !has_ended()) std::quick_exit(exit_code);
    abandon();
    return vm_->quick_exit(exit_code);
}

void Run::run_vm() {
    await_turn();
    if (request_.run_test) {
        test_failure_ = request_.run_test(*program_, *vm_);
    } else {
        vm_->start(request_.arguments);
        vm_->run();
    }
    const std::lock_guard lock(mutex_);
    pause_ = {{Event::Kind::end, ++moment_}};
    is_turn_of_vm_ = false;
    turn_changed_.notify_all();
}

void Run::await_turn() {
    std::unique_lock lock(mutex_);
    turn_changed_.wait(lock, [this] { return is_turn_of_vm_; });
}

void Run::hand_over(const Pause& pause) {
    {
        const std::lock_guard lock(mutex_);
        pause_ = pause;
        is_turn_of_vm_ = false;
        turn_changed_.notify_all();
    }
    await_turn();
}

bool Run::is_wanted(Event& event) {
    event.moment = ++moment_;
    const std::uint64_t line = event.point != nullptr ? event.point->location.line : 0;
    event_hash_ = (event_hash_ ^ event.pid.term().bits() ^ line << 40) * 0x100000001b3 + 1;
    return (*goal_)(event);
}

void Run::reach(Machine& machine, const StopPoint& point) {
    if (goal_ == nullptr) return;
    const Pid pid = machine.process().pid;
    const std::size_t depth = machine.stack_words();
    const Activations::Arrival arrival =
        activations_.arrive(pid, depth, point, {machine.registers().x, machine.fp()});
    if (arrival == Activations::Arrival::same_line) return;
    if (!crashed_.empty() && point.function->notes().is_own) crashed_.erase(pid);
    Event event{.kind = Event::Kind::line,
                .pid = pid,
                .point = &point,
                .depth = depth,
                .is_first_of_call = arrival == Activations::Arrival::first_line};
    const bool is_goal = is_wanted(event);
    if (is_goal || interrupts::is_pending()) hand_over({event, !is_goal, &machine});
}

bool Run::is_own(const CodeSite& site) {
    ProbedFunction* function = stop_points_.find(*site.function);
    return function != nullptr && function->notes().is_own;
}

// OTP catches whatever a callback raises, and ends the process only once the stack that would
// explain it is gone. So an exception counts as soon as it is bound to leave the program's own
// code.
bool Run::escapes_program(Machine& machine, const CodeSite* site, const Exception& exception) {
    const CodeSite* handler = site != nullptr ? site->handler : nullptr;
    bool leaves_own_code = site != nullptr && is_own(*site);
    for (FrameWalk walk(machine.fp()); handler == nullptr && walk.pop();) {
        handler = walk.site().handler;
        leaves_own_code = leaves_own_code || is_own(walk.site());
    }
    const bool is_caught = handler != nullptr;
    if (is_caught && (!leaves_own_code || is_own(*handler))) return false;
    if (exception.kind != "exit"_atom) return exception.kind == "error"_atom || !is_caught;
    const Process& process = machine.process();
    if (!is_caught && process.pid == runtime().main()) return exception.reason != "normal"_atom;
    return is_crash(process, {ExitCause::Kind::exit, exception.reason});
}

void Run::note_exception(Machine& machine, const CodeSite* site, const Exception& exception,
                         Term culprit) {
    const effort::Uninterrupted whole;
    const Pid pid = machine.process().pid;
    if (goal_ == nullptr || !escapes_program(machine, site, exception) ||
        !crashed_.insert(pid).second)
        return;
    Event event{.kind = Event::Kind::crash, .pid = pid};
    if (is_wanted(event)) hand_over({event, false, &machine, site, exception, culprit});
}

void Run::note_exit(Machine& machine, const ExitCause& cause) {
    if (goal_ == nullptr) return;
    const Pid pid = machine.process().pid;
    activations_.forget(pid);
    crashed_.erase(pid);
    // The end of the run follows, and says more.
    if (pid == runtime().main()) return;
    Event event{.kind = Event::Kind::exit, .pid = pid};
    if (is_wanted(event)) hand_over({event, false, &machine, nullptr, {"exit"_atom, cause.reason}});
}

}  // namespace joist::debugger
