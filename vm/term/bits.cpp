#include "vm/term/bits.hpp"

#include <algorithm>
#include <cstring>

#include "vm/assert.hpp"
#include "vm/term/bit_stream.hpp"
#include "vm/term/effort.hpp"
#include "vm/term/limits.hpp"

namespace joist::bits {

Term from_bytes(Arena& arena, std::string_view bytes) {
    if (bytes.size() > max_bitstring_bits / 8) return Term::too_large();
    const auto* data = reinterpret_cast<const std::uint8_t*>(bytes.data());
    return from_view(arena, {data, 0, 8 * bytes.size()});
}

Term from_view(Arena& arena, View source) {
    if (source.size > max_bitstring_bits) return Term::too_large();
    Blank blank = allocate(arena, source.size);
    blank.writer.put(source);
    return blank.bitstring;
}

[[gnu::flatten]] Term part(Arena& arena, Term bitstring, std::size_t offset, std::size_t size) {
    const View whole = view(bitstring);
    JOIST_ASSERT(offset <= whole.size && size <= whole.size - offset);
    if (size == whole.size && bitstring.kind() != Box::cursor) return bitstring;
    const std::size_t first = whole.offset + offset;
    if (bytes_for(size) <= max_heap_bytes) return from_view(arena, {whole.data, first, size});
    return make_range(arena, Box::slice, base_of(bitstring), first, first + size);
}

void append_bytes(std::string& out, View source) {
    effort::expect(source.size / word_bits);
    if (source.offset % 8 == 0 && source.size % 8 == 0) {
        out.append(reinterpret_cast<const char*>(source.data) + source.offset / 8, source.size / 8);
        return;
    }
    const std::size_t start = out.size();
    out.resize(start + bytes_for(source.size));
    Writer(reinterpret_cast<std::uint8_t*>(out.data() + start), 0).put(source);
}

std::strong_ordering compare(View a, View b) {
    const std::size_t common = std::min(a.size, b.size);
    std::size_t done = 0;
    if (common > word_bits && a.offset % 8 == 0 && b.offset % 8 == 0) {
        constexpr std::size_t stretch_bytes = 32 * long_work;
        for (std::size_t left = common / 8; left != 0; left = (common - done) / 8) {
            if (done != 0) effort::announce();
            const std::size_t bytes = std::min(left, stretch_bytes);
            const int order =
                std::memcmp(a.data + (a.offset + done) / 8, b.data + (b.offset + done) / 8, bytes);
            if (order != 0) return order <=> 0;
            done += 8 * bytes;
        }
    }
    for (effort::Meter meter; done < common; done += word_bits, meter.add()) {
        const std::size_t count = std::min(word_bits, common - done);
        const std::uint64_t x = load(a, done, count);
        const std::uint64_t y = load(b, done, count);
        if (x != y) return x <=> y;
    }
    return a.size <=> b.size;
}

}  // namespace joist::bits
