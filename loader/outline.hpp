// A module whose tables have been read, but whose functions get their code one at a time, when it
// is wanted. The importer of .beam files and the assembler each make a kind. One thread at a time
// may use an outline, though any may call is_long().
#pragma once

#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

#include "loader/verifier.hpp"

namespace joist {

class Outline {
public:
    virtual ~Outline() = default;

    // At first, no function has code. The names, arities, exports and files never change.
    virtual Image& image() = 0;
    // Gives the function its code, which is yet to be verified. That may add literals, and may add
    // to the imports or replace them. Throws std::runtime_error, whose message names the function.
    virtual void define(std::uint32_t function) = 0;
    // Whether defining, verifying and linking the function would take a millisecond or more.
    virtual bool is_long(std::uint32_t function) const = 0;
    // About how much memory it keeps, besides its literals.
    virtual std::size_t bytes() const = 0;
};

class VerifiedOutline;

// Checks all of the module but its code. If it passes, moves the outline into the result.
std::variant<VerifiedOutline, std::vector<VerifyError>> verify(std::unique_ptr<Outline>& outline);

class VerifiedOutline {
public:
    const Image& image() const { return outline_->image(); }
    Outline& outline() { return *outline_; }

    // Defines the function and verifies it. Throws
    // std::runtime_error, with what is wrong.
    FunctionFacts define_and_verify(std::uint32_t function);
    // Frees its code.
    void forget(std::uint32_t function);

private:
    friend std::variant<VerifiedOutline, std::vector<VerifyError>> verify(
        std::unique_ptr<Outline>& outline);
    explicit VerifiedOutline(std::unique_ptr<Outline> outline) : outline_(std::move(outline)) {}

    std::unique_ptr<Outline> outline_;
};

}  // namespace joist
