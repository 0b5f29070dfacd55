// A stop point is an operation that calls the debugger and does nothing else. The linker is made to
// put one at the entry of each function, and one wherever control may come to a new line.
//
// Any thread may link, and so make a ProbedFunction. Once its code can run, it is for one thread at
// a time: that of the run while it runs, and otherwise the main thread.
#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "loader/link/instrumenter.hpp"
#include "tools/debugger/catalogue.hpp"

namespace joist::debugger {

class ProbedFunction;
class StopPoints;

struct StopPoint {
    ProbedFunction* function;
    Position position;
    Image::Location location;
    bool is_in_receive;
};

// The head of a function of assembly is no line to pause at: its names have no values there yet.
bool is_hidden(const StopPoint& point);

// Where the registers of one call are.
struct RegisterFile {
    std::span<const Term> x;  // empty if they are not that call's any more
    const Term* y = nullptr;
};

// What a register holds.
struct Reading {
    std::string text(std::size_t most_bytes) const;

    Term term;
    bool is_bare_float = false;  // the term's bits are those of a double
};

// What the debugger knows of a function that has been linked.
class ProbedFunction final : public FunctionProbe {
public:
    // What the catalogue adds.
    struct Notes {
        ModuleNotes* module = nullptr;
        FunctionNames* names = nullptr;
        bool is_own = false;
    };

    ProbedFunction(StopPoints& owner, const Function& function, const Image::Function& source,
                   const FunctionFacts& facts, const LinkPlan& plan);
    ProbedFunction(const ProbedFunction&) = delete;
    ProbedFunction& operator=(const ProbedFunction&) = delete;

    StopPoints& owner() const { return owner_; }
    const FunctionName& name() const { return name_; }
    bool is_erlang() const { return is_erlang_; }
    // As the module names it, and without its folders.
    const std::string& path(std::uint32_t file) const { return paths_[file]; }
    std::string_view file_name(std::uint32_t file) const;
    // The first is that of the entry.
    std::span<const StopPoint> points() const { return points_; }
    const Notes& notes() { return notes_ ? *notes_ : look_up_notes(); }

    // The position whose registers a site of this function keeps.
    Position position_of(const CodeSite& site) const;
    // Nothing if the register holds no value at that position.
    std::optional<Reading> read(const isa::Operand& home, Position position,
                                const RegisterFile& registers) const;
    // Every register that the function uses.
    std::vector<isa::Operand> machine_registers() const;

    void at_entry(Emitter& out) override;
    void before(Emitter& out, std::size_t index) override;
    void note_sites(const Emitter& out, std::size_t live_at) override;

private:
    // A live X register that holds no term, since the linker keeps floats off the heap.
    struct Displaced {
        Position position;
        std::uint64_t x;
        bool is_bare_float;
        Term constant;  // its value, if it is not a bare float and that is known; or none()
    };

    void place_points(const Image::Function& source, const LinkPlan& plan);
    void find_displaced(const Image::Function& source, const LinkPlan& plan);
    const Notes& look_up_notes();

    StopPoints& owner_;
    const FunctionName name_;
    const bool is_erlang_;
    const std::uint64_t fingerprint_;
    const FunctionFacts facts_;
    std::vector<std::string> paths_;
    std::vector<StopPoint> points_;     // in the order of their positions
    std::vector<Displaced> displaced_;  // likewise
    // The address from which on the sites have the registers of each position, in rising order.
    std::vector<std::pair<std::uintptr_t, Position>> sites_;
    std::optional<Notes> notes_;
};

class StopListener {
public:
    virtual void reach(Machine& machine, const StopPoint& point) = 0;

protected:
    ~StopListener() = default;
};

// The stop points of one Program.
class StopPoints final : public Instrumenter {
public:
    StopPoints(Catalogue& catalogue, StopListener& listener)
        : catalogue_(catalogue), listener_(listener) {}

    // Before any of the program's code runs.
    void set_program(Program& program) { program_ = &program; }
    StopListener& listener() const { return listener_; }
    ModuleNotes* notes_of(std::string_view module) { return catalogue_.find(*program_, module); }

    // Null if the function has not been linked.
    ProbedFunction* find(const Function& function);
    // Null if the operation is anything else.
    static const StopPoint* point_at(const Word* operation);

    FunctionProbe& probe(const Function& function, const Image::Function& source,
                         const FunctionFacts& facts, const LinkPlan& plan) override;

private:
    Catalogue& catalogue_;
    StopListener& listener_;
    Program* program_ = nullptr;
    std::mutex mutex_;
    std::deque<ProbedFunction> functions_;
    std::unordered_map<const Function*, ProbedFunction*> latest_;
};

}  // namespace joist::debugger
