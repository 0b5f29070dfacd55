#include "vm/term/number.hpp"

#include <gmpxx.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <string>
#include <vector>

#include "test/support/catch.hpp"
#include "test/support/term_fixture.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/print.hpp"

namespace joist {
namespace {

struct Numbers : TermFixture {
    // Most faults lie next to a power of two, so most values do.
    mpz_class any_integer() {
        constexpr std::array widths{0, 1, 8, 53, 60, 61, 62, 63, 64, 65, 127, 128, 192, 1023, 1024};
        const int width = widths.at(below(widths.size()));
        mpz_class value = (mpz_class(1) << width) + below(5) - 2;
        if (below(3) == 0) {
            for (int bits = 0; bits < width; bits += 64) value = (value << 64) + random();
        }
        if (below(4) == 0) value <<= below(130);
        return below(2) == 0 ? value : mpz_class(-value);
    }

    Term term_of(const mpz_class& value) { return big(value.get_str()); }
    Term power_of_two(std::size_t n) {
        return number::shift_left(arena, small(1), Term::from_size(n));
    }

    static void expect(Term actual, const mpz_class& expected) {
        REQUIRE(integer::to_text(actual) == expected.get_str());
        REQUIRE(actual.is_small() == (expected >= Term::small_min && expected <= Term::small_max));
    }
};

TEST_CASE_METHOD(Numbers, "integer arithmetic agrees with mpz") {
    for (int round = 0; round < 4000; ++round) {
        const mpz_class x = any_integer();
        const mpz_class y = any_integer();
        const std::size_t n = below(200);
        CAPTURE(x.get_str(), y.get_str(), n);
        const Term a = term_of(x);
        const Term b = term_of(y);
        expect(number::add(arena, a, b), x + y);
        expect(number::subtract(arena, a, b), x - y);
        expect(number::multiply(arena, a, b), x * y);
        expect(number::multiply(arena, a, a), x * x);
        if (y != 0) {
            expect(number::quotient(arena, a, b), x / y);
            expect(number::remainder(arena, a, b), x % y);
        }
        expect(number::bit_and(arena, a, b), x & y);
        expect(number::bit_or(arena, a, b), x | y);
        expect(number::bit_xor(arena, a, b), x ^ y);
        expect(number::bit_not(arena, a), ~x);
        expect(number::negate(arena, a), -x);
        expect(number::shift_left(arena, a, Term::from_size(n)), x << n);
        expect(number::shift_right(arena, a, Term::from_size(n)), x >> n);
        expect(number::shift_left(arena, a, small(-static_cast<std::int64_t>(n))), x >> n);
        REQUIRE(std::is_lt(compare(a, b)) == (x < y));
    }
}

TEST_CASE_METHOD(Numbers, "integer conversions agree with mpz and strtod") {
    for (int round = 0; round < 4000; ++round) {
        const mpz_class x = any_integer();
        const int base = 2 + static_cast<int>(below(35));
        CAPTURE(x.get_str(), base);
        const Term a = term_of(x);
        REQUIRE(integer::to_text(a, base) == x.get_str(-base));
        expect(integer::parse(arena, x.get_str(base), base), x);
        expect(integer::from_magnitude(arena, integer::magnitude(a), integer::is_negative(a)), x);
        REQUIRE(number::to_int64(a).has_value() == x.fits_slong_p());
        if (x.fits_slong_p()) expect(number::from_int64(arena, *number::to_int64(a)), x);

        const double nearest = std::strtod(x.get_str().c_str(), nullptr);
        REQUIRE(number::to_double(a).has_value() == std::isfinite(nearest));
        if (!std::isfinite(nearest)) continue;
        REQUIRE(*number::to_double(a) == nearest);
        expect(integer::from_double(arena, nearest), mpz_class(nearest));
        REQUIRE(std::is_lt(compare(a, real(nearest))) == (x < nearest));
        REQUIRE(std::is_lt(compare(real(nearest), a)) == (x > nearest));
    }
}

TEST_CASE_METHOD(Numbers, "a bit far below a tie decides the rounding to a double") {
    const mpz_class tie = (mpz_class(1) << 200) + (mpz_class(1) << 147);
    CHECK(*number::to_double(term_of(tie)) == 0x1p200);
    CHECK(*number::to_double(term_of(tie + 1)) == 0x1.0000000000001p200);
}

TEST_CASE_METHOD(Numbers, "arithmetic gives Erlang's values at the edges") {
    const Term huge = power_of_two(70);
    const std::vector<std::pair<Term, std::string>> cases{
        {number::add(arena, small(1), real(0.5)), "1.5"},
        {number::divide(arena, small(6), small(3)), "2.0"},
        {number::subtract(arena, small(0), real(0.0)), "0.0"},
        {number::negate(arena, real(0.0)), "-0.0"},
        {number::multiply(arena, huge, real(1.0)), "1.1805916207174113e21"},
        {number::quotient(arena, small(Term::small_min), small(-1)), "2305843009213693952"},
        {number::shift_left(arena, small(0), huge), "0"},
        {number::shift_right(arena, small(-1), huge), "-1"},
        {number::shift_left(arena, huge, number::negate(arena, huge)), "0"},
        {number::from_uint64(arena, ~std::uint64_t{0}), "18446744073709551615"},
        {integer::from_double(arena, -1.9), "-1"},
        {big("+000000000000000000000000000000012"), "12"},
        {big("-00018446744073709551616"), "-18446744073709551616"},
    };
    for (const auto& [actual, expected] : cases) CHECK(to_string(actual) == expected);
}

TEST_CASE_METHOD(Numbers, "arithmetic refuses what Erlang calls badarith") {
    const Term most = real(std::numeric_limits<double>::max());
    const std::vector<Term> results{
        number::add(arena, small(1), "ok"_atom),
        number::add(arena, most, most),
        number::multiply(arena, power_of_two(1024), real(0.0)),
        number::divide(arena, small(1), small(0)),
        number::divide(arena, real(0.0), real(0.0)),
        number::quotient(arena, power_of_two(70), small(0)),
        number::quotient(arena, real(4.0), small(2)),
        number::remainder(arena, small(1), small(0)),
        number::bit_and(arena, real(1.0), small(1)),
        number::shift_left(arena, small(1), real(1.0)),
        number::bit_not(arena, real(1.0)),
        number::negate(arena, Term::nil()),
    };
    for (std::size_t i = 0; i < results.size(); ++i) {
        CAPTURE(i);
        CHECK(results[i] == Term::none());
    }
    for (const char* text : {"", "-", "+-1", " 1", "1a", "1.0", "1_0"}) {
        CAPTURE(text);
        CHECK(big(text) == Term::none());
    }
}

TEST_CASE_METHOD(Numbers, "integers stop at max_integer_bits") {
    const Term top = power_of_two(max_integer_bits - 1);
    REQUIRE(top.is_big());
    CHECK(number::multiply(arena, top, small(1)).is_big());
    CHECK(power_of_two(max_integer_bits) == Term::too_large());
    CHECK(number::shift_left(arena, small(1), power_of_two(70)) == Term::too_large());
    CHECK(number::add(arena, top, top) == Term::too_large());
    CHECK(number::multiply(arena, top, top) == Term::too_large());
    CHECK(integer::parse(arena, std::string(max_integer_bits / 5, 'z'), 36) == Term::too_large());
    const std::vector<std::uint8_t> bytes(max_integer_bits / 8 + 1, 1);
    CHECK(integer::from_magnitude(arena, bytes, false) == Term::too_large());
}

}  // namespace
}  // namespace joist
