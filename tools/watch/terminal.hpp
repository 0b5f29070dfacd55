// Takes over the terminal that standard error leads to, for as long as it lives, and gives it back
// on every way out: the destructor, std::quick_exit, and any signal that ends the program.
//
// Whatever the program writes to that terminal meanwhile is kept in a file and shown afterwards.
// There may be only one at a time, since signal handlers have to find it.
#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace joist {

class Terminal {
public:
    struct Size {
        std::size_t rows;
        std::size_t columns;
    };

    // Throws std::runtime_error if standard error is no terminal.
    Terminal();
    Terminal(const Terminal&) = delete;
    Terminal& operator=(const Terminal&) = delete;
    ~Terminal();

    static Size size();
    // Shows these lines in place of the last ones.
    static void show(std::string_view text);
    // Waits for a key. It returns nothing once the time is up, or the descriptor `other` is
    // readable.
    static std::optional<char> read_key(std::chrono::milliseconds timeout, int other);
    // How many bytes the program has written.
    static std::size_t held_bytes();
};

}  // namespace joist
