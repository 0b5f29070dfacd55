// A function on its way from BEAM to an Image: it has Joist's instructions, but still BEAM's labels
// and stack frames. One thread at a time may use it.
//
// BEAM numbers the slots of a frame from the top, and renumbers them when it trims the frame. Joist
// numbers them from the bottom, where they stay put, so a slot's number depends on the size of the
// frame at each instruction.
#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "loader/image.hpp"

namespace joist::beam {

// What is wrong with a function. The importer adds the function's name to the message.
struct LoweringError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

class SymbolicCode {
public:
    // For a function of that many BEAM instructions.
    void reserve(std::size_t size) { items_.reserve(size + size / 2 + 8); }
    void add(Image::Instruction instruction) { add({Item::Kind::code, 0, std::move(instruction)}); }
    void add_label(isa::Operand label) { add({Item::Kind::label, label.value}); }
    void set_frame(std::uint64_t slots) { add({Item::Kind::frame, slots}); }
    void trim_frame(std::uint64_t slots) { add({Item::Kind::trim, slots}); }

    // What `write` adds goes after the rest of the function, out of the way of the usual path.
    void out_of_line(auto write) {
        const bool was_out_of_line = std::exchange(is_out_of_line_, true);
        write();
        is_out_of_line_ = was_out_of_line;
    }

    // Resolves the labels and the slots, and leaves out what cannot be reached. The main code and
    // the out-of-line code must each end in an instruction that ends the flow. Throws
    // LoweringError.
    std::vector<Image::Instruction> finish() &&;

private:
    struct Item {
        enum class Kind : std::uint8_t { code, label, frame, trim };

        Kind kind;
        std::uint64_t value;
        Image::Instruction instruction{};
        std::optional<std::uint64_t> frame{};  // its size here, once this has been reached

        bool ends_flow() const {
            return kind == Kind::code && isa::info(instruction.opcode).has(isa::ends_flow);
        }
    };

    void add(Item item) { (is_out_of_line_ ? out_of_line_ : items_).push_back(std::move(item)); }
    void resolve_labels();
    std::size_t version_for(std::size_t index, std::uint64_t frame);
    void walk();

    std::vector<Item> items_;
    std::vector<Item> out_of_line_;
    bool is_out_of_line_ = false;
    std::map<std::pair<std::size_t, std::uint64_t>, std::size_t> copies_;
    std::size_t most_items_ = 0;
};

}  // namespace joist::beam
