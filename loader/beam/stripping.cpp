// Makes a .beam file smaller, for a bundle.
#include <zlib.h>

#include <algorithm>
#include <array>
#include <new>

#include "loader/beam.hpp"
#include "loader/beam/container.hpp"
#include "vm/assert.hpp"

namespace joist::beam {
namespace {

// Debugging information, documentation, and what Elixir keeps for its type checker.
constexpr auto unused_chunks =
    std::to_array<std::string_view>({"Abst", "Dbgi", "Docs", "ExCk", "LocT"});

// A tag, the size with its most significant byte first, and the bytes padded to a multiple of four.
std::string framed(std::string_view tag, std::string_view bytes) {
    std::string out(tag);
    for (const int shift : {24, 16, 8, 0}) out += static_cast<char>(bytes.size() >> shift);
    out += bytes;
    out.append(-bytes.size() % 4, '\0');
    return out;
}

std::string gzipped(std::string plain) {
    constexpr int gzip_window_bits = MAX_WBITS + 16;
    constexpr int memory_level = 8;
    z_stream stream{};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window_bits, memory_level,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        throw std::bad_alloc();
    std::string packed(deflateBound(&stream, plain.size()), '\0');
    stream.next_in = reinterpret_cast<Bytef*>(plain.data());
    stream.avail_in = static_cast<uInt>(plain.size());
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = static_cast<uInt>(packed.size());
    [[maybe_unused]] const int status = deflate(&stream, Z_FINISH);
    JOIST_ASSERT(status == Z_STREAM_END);
    packed.resize(stream.total_out);
    deflateEnd(&stream);
    return packed;
}

}  // namespace

std::string stripped(std::string_view bytes) {
    const Container file(bytes);
    std::string form = "BEAM";
    for (const Chunk& chunk : file.chunks()) {
        if (std::ranges::count(unused_chunks, chunk.tag()) == 0)
            form += framed(chunk.tag(), chunk.rest());
    }
    return gzipped(framed("FOR1", form));
}

}  // namespace joist::beam
