// Gathers the errors and warnings of one run of the assembler, on that run's thread.
#pragma once

#include <exception>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "asm/source/sources.hpp"

namespace joist::assembler {

// A mistake in the source. It is thrown to give up on a statement; the next one is still read.
struct SourceError : std::exception {
    SourceError(Span place, std::string what, std::string hint = {})
        : span(place), message(std::move(what)), suggestion(std::move(hint)) {}

    // An error without a message, for a statement that fails only because of a mistake that has
    // been reported already. The Reporter ignores it.
    static SourceError consequence() { return {{}, {}}; }

    Span span;
    std::string message;
    std::string suggestion;
};

// Thrown when there is no use in reading on. The reason has been reported.
struct FatalError : std::exception {};

class Reporter {
public:
    explicit Reporter(const Sources& sources) : sources_(sources) {}

    // error() throws FatalError once there are too many errors. fatal_error() always throws it.
    void error(const SourceError& mistake);
    void warning(const SourceError& mistake);
    [[noreturn]] void fatal_error(const SourceError& mistake);

    bool has_errors() const { return errors_ > 0; }

    // All the diagnostics, in the order of their places in the source.
    std::vector<Diagnostic> sorted() const;

private:
    struct Entry {
        Span span;
        Diagnostic diagnostic;
    };

    bool add(Severity severity, const SourceError& mistake);

    const Sources& sources_;
    std::vector<Entry> entries_;
    // A mistake in a macro is reported for its first use only.
    std::set<std::tuple<std::uint32_t, std::uint32_t, std::string>> seen_;
    std::size_t errors_ = 0;
    std::size_t warnings_ = 0;
};

// The text as a message quotes it: in backquotes, and cut short if it is long.
std::string backquoted(std::string_view text);

// "1 operand", "2 operands".
std::string count_of(std::size_t count, std::string_view noun);

// "did you mean `PREFIXword`?", or nothing if no candidate is close.
std::string did_you_mean(std::string_view word, std::span<const std::string> candidates,
                         std::string_view prefix = {});

}  // namespace joist::assembler
