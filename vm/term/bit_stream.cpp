#include "vm/term/bit_stream.hpp"

namespace joist::bits {

void Writer::put(View source) {
    std::size_t done = 0;
    if (source.size > word_bits) {
        done = -position_ % 8;
        put(load(source, 0, done), done);
        if ((source.offset + done) % 8 == 0) {
            const std::size_t bytes = (source.size - done) / 8;
            std::memcpy(data_ + position_ / 8, source.data + (source.offset + done) / 8, bytes);
            position_ += 8 * bytes;
            done += 8 * bytes;
        }
        for (; source.size - done > word_bits; done += word_bits) {
            put_short(load(source, done, word_bits), word_bits);
        }
    }
    put(load(source, done, source.size - done), source.size - done);
}

Blank allocate(Arena& arena, std::size_t size, std::size_t spare_bytes) {
    if (bytes_for(size) <= max_heap_bytes) {
        const std::size_t words = (size + word_bits - 1) / word_bits;
        const Term result = arena.box(Box::heap_bits, 1 + words);
        result.fields().back() = Term::from_bits(0);
        result.fields().front() = Term::from_bits(size);
        return {result, Writer(base_data(result), 0)};
    }
    SharedBytes* bytes = SharedBytes::create(bytes_for(size) + spare_bytes, size);
    return {make_range(arena, Box::slice, arena.hold(bytes), 0, size), Writer(bytes->data(), 0)};
}

}  // namespace joist::bits
