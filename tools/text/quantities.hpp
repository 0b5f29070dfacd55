// Numbers with units, as people write and read them. Each parser throws std::runtime_error, with
// the forms that it accepts. Any thread may use these.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace joist {

using Duration = std::chrono::nanoseconds;
using Seconds = std::chrono::duration<double>;

constexpr std::chrono::hours longest_duration{24 * 30};
constexpr double highest_rate = 1e8;  // a second

Duration parse_duration(std::string_view text);
// Gives the number a second.
double parse_rate(std::string_view text);
// Gives bytes.
std::size_t parse_size(std::string_view text);
std::uint64_t parse_count(std::string_view text, std::uint64_t least, std::uint64_t most);
// `0.01` or `1%`.
double parse_share(std::string_view text);

// To three figures: 250 us, 1.25 ms, 12.0 s.
std::string show_duration(Duration time);
// With commas.
std::string show_count(std::uint64_t count);
std::string show_rate(double a_second);
std::string show_share(double share);
std::string show_size(std::uint64_t bytes);

}  // namespace joist
