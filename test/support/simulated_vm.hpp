// A whole VM over simulated reactors, for tests that step its schedulers or replay it from a seed.
#pragma once

#include <stdexcept>

#include "loader/linker.hpp"
#include "ports/drivers/console.hpp"
#include "ports/simulation/simulated_reactor.hpp"
#include "ports/simulation/simulator.hpp"
#include "ports/system/standard_natives.hpp"
#include "sched/scheduler.hpp"
#include "tools/runtime/image_reader.hpp"

namespace joist::test {

inline VerifiedImage assemble_or_throw(std::string_view source, AtomTable& atoms) {
    assembler::Assembled assembled =
        assembler::assemble(source, "test.jasm", atoms, ImageReader().assembler_environment());
    if (!assembled.image) throw std::runtime_error(render(assembled.diagnostics.front(), false));
    return std::move(*assembled.image);
}

class SimulatedVm {
public:
    explicit SimulatedVm(std::size_t schedulers, const RuntimeOptions& options = {})
        : simulation(schedulers),
          runtime(
              options, make_reactors(schedulers),
              {std::make_unique<Console>(Stream::output), std::make_unique<Console>(Stream::error)},
              atoms, code_) {}

    // Links the module and starts its main/1. False if it has none.
    bool start(VerifiedImage image) {
        const Module* module = code_.add(link(std::move(image), code_));
        const Export* main = code_.find(module->name, "main"_atom, 1);
        if (main == nullptr || !main->is_defined()) return false;
        runtime.start_main(*main, Term::nil());
        return true;
    }

    // `functions` includes main/1.
    void start(const std::string& functions) {
        start(assemble_or_throw(".module test\n.export main/1\n" + functions, atoms));
    }

    const Outcome& run(std::uint64_t seed = 1, StrategyKind strategy = StrategyKind::random) {
        simulation.chance = SeededRandom(seed);
        Simulator(runtime, simulation, {.strategy = strategy, .audits = true}).run();
        return runtime.outcome();
    }

    Scheduler& scheduler(std::size_t index) { return *runtime.schedulers()[index]; }
    const std::string& output() const { return output_; }

private:
    std::vector<std::unique_ptr<Reactor>> make_reactors(std::size_t count) {
        std::vector<std::unique_ptr<Reactor>> reactors;
        os.write = [this](Stream stream, std::string_view bytes) {
            if (stream == Stream::output) output_ += bytes;
            return std::error_code();
        };
        for (std::size_t i = 0; i < count; ++i) {
            reactors.push_back(std::make_unique<SimulatedReactor>(os, i));
        }
        return reactors;
    }

    std::string output_;
    CodeTable code_{interpreter_stubs(), std::make_shared<NativeRegistry>(standard_natives()),
                    true};

public:
    AtomTable atoms;
    World simulation;
    SimulatedOs os{simulation, {}};
    Runtime runtime;
};

}  // namespace joist::test
