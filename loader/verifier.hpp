// The verifier. Whatever passes it cannot corrupt memory, and only what passes it can be linked.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "loader/image.hpp"

namespace joist {

// What the verifier proved about one function. The linker makes the collector's maps from it.
struct FunctionFacts {
    struct Instruction {
        bool reachable = false;
        bool in_receive = false;               // a receive has begun and not ended
        std::optional<std::uint32_t> handler;  // the `caught` that an exception here goes to
    };

    std::uint32_t x_count = 0;  // one more than the highest X register that is used
    std::uint32_t y_count = 0;
    std::vector<Instruction> instructions;

    // For each instruction, a bit set of X registers and then one of Y slots: those that it, or
    // something after it (a handler included), may read before writing. Each of them is set on
    // every path to a reachable instruction.
    std::vector<std::uint64_t> live_words;

    std::size_t x_words() const { return (x_count + 63) / 64; }
    std::size_t y_words() const { return (y_count + 63) / 64; }
    std::span<const std::uint64_t> live_x(std::size_t index) const {
        return std::span(live_words).subspan(index * (x_words() + y_words()), x_words());
    }
    std::span<const std::uint64_t> live_y(std::size_t index) const {
        return std::span(live_words)
            .subspan(index * (x_words() + y_words()) + x_words(), y_words());
    }
};

struct VerifyError {
    std::string message;
    std::optional<std::uint32_t> function;     // an index into Image::functions
    std::optional<std::uint32_t> instruction;  // an index into that function's code
};

class VerifiedImage;

// Takes the image if it passes; otherwise leaves it as it is, and gives every independent error.
std::variant<VerifiedImage, std::vector<VerifyError>> verify(Image& image);

// The message with its function, and its file and line where they are known.
std::string describe(const Image& image, const VerifyError& error);

class VerifiedImage {
public:
    const Image& image() const { return image_; }
    const FunctionFacts& facts(std::size_t function) const { return facts_[function]; }
    std::unique_ptr<LiteralPool> take_literals() { return std::move(image_.literals); }

private:
    friend std::variant<VerifiedImage, std::vector<VerifyError>> verify(Image& image);
    VerifiedImage(Image image, std::vector<FunctionFacts> facts)
        : image_(std::move(image)), facts_(std::move(facts)) {}

    Image image_;
    std::vector<FunctionFacts> facts_;
};

}  // namespace joist
