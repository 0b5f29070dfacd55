// Writes operations, and the data that they refer to, into a block of storage: first all the code,
// then all the data. The linker makes the same calls twice. The first time nothing is written, and
// it learns the sizes and where each label is; so only the targets of local calls are left to
// be filled in. One thread at a time may use an emitter.
#pragma once

#include <cstring>
#include <vector>

#include "vm/interp/ops/operands.hpp"

namespace joist {

// What the linker has found out about an instruction from those around it.
struct Hints {
    // For `test_tuple`: the first element that it must have as well. For `map_put` on a constant: a
    // flat map with the keys of the result, and the values that stay.
    Term known = Term::none();
    // For a switch: the position of a label that leads to the next operation, or 0.
    std::uint32_t falls_to = 0;
    // For `field`: the source is a tuple that has that element.
    bool is_proved = false;
    // For arithmetic and `move`: the sources are to be taken as floats.
    bool is_float = false;
    // For those, a bit for each operand that is an X register holding a bare double. No such
    // register is live at a safe point or a label.
    std::uint8_t unboxed = 0;
};

// An instruction as the linker has resolved it.
struct LinkedInstruction {
    CodeSite site;  // `next` and `live` are left to the emitter
    std::span<const std::uint64_t> live_x;
    std::span<const std::uint64_t> live_y;
    // The least size of the frame. A function that made room for a large frame keeps it in calls.
    std::size_t least_slots = 0;
    Hints hints;

    const isa::Operand& operator[](std::size_t index) const { return site.operand_data[index]; }
};

// A call of a function of the same module.
struct LocalCall {
    const Word** target;  // the operand that is to hold the callee's entry
    const Function* callee;
};

class Emitter {
public:
    // Makes an emitter that writes nothing, and only measures how large the code would be.
    Emitter() = default;
    Emitter(std::byte* storage, std::size_t code_bytes)
        : storage_(storage), data_start_(code_bytes) {}

    std::size_t code_bytes() const { return code_bytes_; }
    std::size_t data_bytes() const { return data_bytes_; }
    // Meaningless while measuring.
    std::uintptr_t code_address(std::size_t offset) const {
        return std::bit_cast<std::uintptr_t>(storage_) + offset;
    }
    std::uintptr_t data_address(std::size_t offset) const {
        return code_address(data_start_ + offset);
    }

    void begin_function(const FunctionName& function);
    // Fuses its operations into superinstructions.
    void end_function();

    // These make the operands of the operation that is emitted next.
    Label label(const isa::Operand& target) const { return {offset_to(target.value)}; }
    S source(const isa::Operand& operand);
    SiteRef site(const LinkedInstruction& instruction);
    // For an operation of the type `Op`, which ends with it. Makes the site if there is none yet.
    template <class Op>
    Frame frame(const LinkedInstruction& instruction) {
        return frame(instruction, op_words<Op> * sizeof(Word));
    }
    // Says that the first operand of the next operation is the target of a call.
    void note_local_call(const Function& callee);
    std::vector<LocalCall> take_local_calls() { return std::move(local_calls_); }
    // Where in the data the latest site is.
    std::size_t latest_site() const { return site_offset_; }

    template <class Op>
    void emit(const Op& op) {
        emit(handler_of<Op>(), &op, std::is_empty_v<Op> ? 0 : sizeof(Op));
    }
    // Further operands of the operation just emitted.
    template <class T>
    void append(std::span<const T> tail) {
        write_code(tail.data(), tail.size_bytes());
        close_site();
    }

private:
    std::int32_t offset_to(std::uintptr_t address) const {
        return static_cast<std::int32_t>(address - code_address(code_bytes_));
    }
    Frame frame(const LinkedInstruction& instruction, std::size_t op_bytes);
    void emit(Handler handler, const void* operands, std::size_t bytes);
    void write_code(const void* source, std::size_t bytes);
    std::size_t write_data(const void* source, std::size_t bytes);
    CodeSite* site_in_storage() const;
    void close_site();
    void write_live_sets(const LinkedInstruction& instruction);

    std::byte* storage_ = nullptr;
    std::size_t data_start_ = 0;
    std::size_t code_bytes_ = 0;
    std::size_t data_bytes_ = 0;
    std::size_t site_offset_ = 0;
    bool next_has_site_ = false;
    bool last_has_site_ = false;
    std::vector<Word*> operations_;  // of the function so far
    std::vector<LocalCall> local_calls_;
};

}  // namespace joist
