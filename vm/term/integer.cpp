#include "vm/term/integer.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "vm/term/bignum.hpp"
#include "vm/term/effort.hpp"

namespace joist::integer {
namespace {

using bignum::Limb;

constexpr std::string_view digit_characters = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

constexpr std::size_t steps_per_digit = 8;

// What is not a digit gets a value that is too high for every base.
int digit_value(char c) {
    if (c >= '0' && c <= '9') return c - '0';
    if (c >= 'A' && c <= 'Z') return c - 'A' + 10;
    if (c >= 'a' && c <= 'z') return c - 'a' + 10;
    return static_cast<int>(digit_characters.size());
}

Term parse_big(Arena& arena, std::string_view digits, int base, bool negative) {
    digits.remove_prefix(digits.find_first_not_of('0'));
    const double digit_bits = std::log2(base);
    const auto least_bits =
        static_cast<std::size_t>(static_cast<double>(digits.size() - 1) * digit_bits);
    if (least_bits > max_integer_bits) return Term::too_large();

    effort::expect(digits.size() * steps_per_digit);
    std::vector<std::uint8_t> values(digits.size());
    std::ranges::transform(digits, values.begin(), digit_value);
    // One limb more for the first digit, and one that GMP asks for.
    const std::size_t size = bignum::limbs_for(least_bits) + 2;
    bignum::Result result(arena, size);
    const auto used = mpn_set_str(result.limbs(), values.data(), values.size(), base);
    std::fill(result.limbs() + used, result.limbs() + size, 0);
    return result.finish(negative);
}

std::string big_to_text(Term integer, int base) {
    const bignum::Operand value(integer);
    effort::expect(value.bit_length() / 3 * steps_per_digit);
    // GMP overwrites its input, and wants room for the largest number of that many limbs.
    std::vector<Limb> limbs(value.size() + 1);
    std::copy_n(value.limbs(), value.size(), limbs.begin());
    const double most_digits =
        static_cast<double>(value.size() * bignum::limb_bits) / std::log2(base);
    std::string text(static_cast<std::size_t>(most_digits) + 3, '\0');
    text.resize(mpn_get_str(reinterpret_cast<unsigned char*>(text.data()), base, limbs.data(),
                            value.count()));
    text.erase(0, text.find_first_not_of('\0'));
    for (char& c : text) c = digit_characters[static_cast<std::size_t>(c)];
    if (value.negative()) text.insert(0, 1, '-');
    return text;
}

}  // namespace

Term parse(Arena& arena, std::string_view text, int base) {
    if (base < 2 || base > static_cast<int>(digit_characters.size())) return Term::none();
    const bool negative = text.starts_with('-');
    if (negative || text.starts_with('+')) text.remove_prefix(1);
    const auto is_digit = [base](char c) { return digit_value(c) < base; };
    if (text.empty() || !std::ranges::all_of(text, is_digit)) return Term::none();

    Limb limb = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), limb, base).ec == std::errc()) {
        return bignum::from_limb(arena, limb, negative);
    }
    return parse_big(arena, text, base, negative);
}

std::string to_text(Term integer, int base) {
    if (!integer.is_small()) return big_to_text(integer, base);
    std::array<char, bignum::limb_bits> buffer;
    char* end = std::to_chars(buffer.begin(), buffer.end(), integer.small_value(), base).ptr;
    std::string text(buffer.data(), end);
    for (char& c : text) {
        if (c >= 'a') c = digit_characters[digit_value(c)];
    }
    return text;
}

Term from_magnitude(Arena& arena, std::span<const std::uint8_t> magnitude, bool negative) {
    std::size_t bytes = magnitude.size();
    while (bytes > 0 && magnitude[bytes - 1] == 0) --bytes;
    if (bytes > max_integer_bits / 8) return Term::too_large();
    const std::size_t size = bignum::limbs_for(bytes * 8);
    bignum::Result result(arena, size);
    std::fill_n(result.limbs(), size, 0);
    for (std::size_t i = 0; i < bytes; ++i) {
        result.limbs()[i / sizeof(Limb)] |= Limb{magnitude[i]} << (i % sizeof(Limb) * 8);
    }
    return result.finish(negative);
}

std::vector<std::uint8_t> magnitude(Term integer) {
    const bignum::Operand value(integer);
    std::vector<std::uint8_t> bytes((value.bit_length() + 7) / 8);
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        const Limb limb = value.limbs()[i / sizeof(Limb)];
        bytes[i] = static_cast<std::uint8_t>(limb >> (i % sizeof(Limb) * 8));
    }
    return bytes;
}

Term from_double(Arena& arena, double value) {
    if (std::abs(value) < -static_cast<double>(Term::small_min)) {
        return Term::small(static_cast<std::int64_t>(value));
    }
    constexpr int precision = std::numeric_limits<double>::digits;
    int exponent = 0;
    const double significand = std::ldexp(std::frexp(value, &exponent), precision);
    return bignum::shift_left(arena, Term::small(static_cast<std::int64_t>(significand)),
                              static_cast<std::size_t>(exponent - precision));
}

}  // namespace joist::integer
