// Erlang's type tests, and two more that tell the kinds of list apart.
#pragma once

#include <array>
#include <string_view>

#include "vm/term/atom.hpp"
#include "vm/term/bits.hpp"

namespace joist {

// The numbers are part of the file format.
enum class TypeTest : std::uint8_t {
    integer,
    flonum,
    number,
    atom,
    boolean,
    reference,
    function,
    port,
    pid,
    tuple,
    map,
    list,
    nil,
    cons,
    binary,
    bitstring,
};

inline constexpr auto type_test_names = std::to_array<std::string_view>(
    {"is_integer", "is_float", "is_number", "is_atom", "is_boolean", "is_reference", "is_function",
     "is_port", "is_pid", "is_tuple", "is_map", "is_list", "is_nil", "is_cons", "is_binary",
     "is_bitstring"});

[[gnu::always_inline]] inline bool passes(TypeTest test, Term term) {
    switch (test) {
    case TypeTest::integer: return term.is_integer();
    case TypeTest::flonum: return term.is_float();
    case TypeTest::number: return term.is_number();
    case TypeTest::atom: return term.is_atom();
    case TypeTest::boolean: return is_boolean(term);
    case TypeTest::reference: return term.is_any_reference();
    case TypeTest::function: return term.is_fun();
    case TypeTest::port: return term.is_any_port();
    case TypeTest::pid: return term.is_any_pid();
    case TypeTest::tuple: return term.is_tuple();
    case TypeTest::map: return term.is_map();
    case TypeTest::list: return term.is_list();
    case TypeTest::nil: return term.is_nil();
    case TypeTest::cons: return term.is_cons();
    case TypeTest::binary: return bits::is_binary(term);
    case TypeTest::bitstring: return term.is_bitstring();
    }
    return false;
}

}  // namespace joist
