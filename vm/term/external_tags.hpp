// The byte that starts each kind of term in Erlang's external format, and what follows it. Numbers
// are big-endian; uN is an unsigned one of N bits.
#pragma once

#include <cstddef>
#include <cstdint>

namespace joist::external {

enum class Tag : std::uint8_t {
    flonum = 70,             // IEEE 754 double
    bitstring = 77,          // u32 bytes, u8 bits used of the last, the bytes
    compressed = 80,         // u32 size once inflated, a zlib stream; only straight after `version`
    pid = 88,                // node, u32 index, u32 generation, u32 creation
    short_port = 89,         // node, u32 number, u32 creation
    reference = 90,          // u16 count, node, u32 creation, so many u32
    byte = 97,               // u8
    integer = 98,            // 32 bits, signed
    float_text = 99,         // float_text_bytes of decimal text, padded with zeros
    latin1_atom = 100,       // u16 length, text
    oldest_reference = 101,  // node, one u32, u8 creation
    old_port = 102,          // as short_port, with a u8 creation
    old_pid = 103,           // as pid, with a u8 creation
    short_tuple = 104,       // u8 arity, elements
    tuple = 105,             // u32 arity, elements
    nil = 106,               // nothing
    byte_list = 107,         // u16 length, bytes
    list = 108,              // u32 length, elements, tail
    binary = 109,            // u32 length, bytes
    short_big = 110,         // u8 length, u8 sign, magnitude with its least significant byte first
    big = 111,               // as short_big, with a u32 length
    closure = 112,           // u32 size, u8 arity, checksum, u32 index, u32 count, module, index,
                             // checksum, maker, captured values
    external_fun = 113,      // module, name, arity
    old_reference = 114,     // as reference, with a u8 creation
    short_latin1_atom = 115,  // u8 length, text
    map = 116,                // u32 size, keys and values in turn
    atom = 118,               // u16 length, UTF-8
    short_atom = 119,         // u8 length, UTF-8
    port = 120,               // node, u64 number, u32 creation
    version = 131,            // starts the whole
};

constexpr std::size_t float_text_bytes = 31;

}  // namespace joist::external
