// The verifier. A module that passes it cannot corrupt memory, and only such a module can be
// linked. Any thread may verify.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "loader/image.hpp"
#include "vm/assert.hpp"

namespace joist {

// The largest functions in Erlang/OTP have some tens of thousands of instructions.
constexpr std::size_t max_function_instructions = std::size_t{1} << 22;

// A function needs a word for every 64 registers, at each of its instructions and label operands.
// This is the most for a whole module: 128 MiB.
constexpr std::size_t max_liveness_words = std::size_t{1} << 24;

// How often, on average, the analysis of a function may follow each of its edges. Compiled code
// needs two or three rounds, and a function with fewer registers than this can never need more.
constexpr std::size_t max_liveness_rounds = 128;

// Errors past this many are summed up in one more.
constexpr std::size_t max_verify_errors = 1000;

// What the verifier proved about one function. The linker makes the collector's maps from it.
struct FunctionFacts {
    struct Instruction {
        bool reachable = false;
        bool in_receive = false;               // a receive has begun and not ended
        std::optional<std::uint32_t> handler;  // the `caught` that an exception here goes to
    };

    std::uint32_t x_count = 0;  // one more than the highest X register that is used; at least 1
    std::uint32_t y_count = 0;
    std::vector<Instruction> instructions;

    // For each instruction, a bit set of X registers and then one of Y slots: those that it, or
    // something after it (a handler included), may read before writing. Each of them is set on
    // every path to a reachable instruction.
    std::vector<std::uint64_t> live_words;

    std::size_t x_words() const { return (x_count + 63) / 64; }
    std::size_t y_words() const { return (y_count + 63) / 64; }
    std::span<const std::uint64_t> live_x(std::size_t index) const {
        JOIST_ASSERT(index < instructions.size());
        return std::span(live_words).subspan(index * (x_words() + y_words()), x_words());
    }
    std::span<const std::uint64_t> live_y(std::size_t index) const {
        JOIST_ASSERT(index < instructions.size());
        return std::span(live_words)
            .subspan(index * (x_words() + y_words()) + x_words(), y_words());
    }

    // Whether only the first `count` X registers are live before that instruction.
    bool has_live_x_only_below(std::size_t index, std::size_t count) const {
        const std::span<const std::uint64_t> live = live_x(index);
        for (std::size_t x = count; x < x_count; ++x) {
            if ((live[x / 64] >> x % 64 & 1) != 0) return false;
        }
        return true;
    }
    // Whether these can be the facts of a function that has passed: there are some for each of its
    // instructions, and nothing but its arguments is live at its entry.
    bool fit(const Image::Function& function) const {
        return !instructions.empty() && instructions.size() == function.code.size() &&
               live_words.size() == instructions.size() * (x_words() + y_words()) &&
               instructions[0].reachable && has_live_x_only_below(0, function.arity) &&
               std::ranges::all_of(live_y(0), [](std::uint64_t word) { return word == 0; });
    }
};

struct VerifyError {
    std::string message;
    std::optional<std::uint32_t> function;     // an index into Image::functions
    std::optional<std::uint32_t> instruction;  // an index into that function's code
};

class VerifiedImage;

// If the image passes, moves it into the result. Otherwise leaves it as it is, and gives every
// independent error.
std::variant<VerifiedImage, std::vector<VerifyError>> verify(Image& image);

// The message with its function, and its file and line where they are known.
std::string describe(const Image& image, const VerifyError& error);

class VerifiedImage {
public:
    const Image& image() const { return image_; }
    const FunctionFacts& facts(std::size_t function) const { return facts_[function]; }
    std::unique_ptr<LiteralPool> take_literals() {
        JOIST_ASSERT(image_.literals != nullptr);
        return std::move(image_.literals);
    }

private:
    friend std::variant<VerifiedImage, std::vector<VerifyError>> verify(Image& image);
    VerifiedImage(Image image, std::vector<FunctionFacts> facts)
        : image_(std::move(image)), facts_(std::move(facts)) {}

    Image image_;
    std::vector<FunctionFacts> facts_;
};

}  // namespace joist
