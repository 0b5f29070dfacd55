// Makes a .beam file smaller, for a bundle.
#include <algorithm>
#include <array>

#include "loader/beam.hpp"
#include "loader/beam/container.hpp"
#include "vm/packet/deflating.hpp"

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

}  // namespace

std::string stripped(std::string_view bytes) {
    const Container file(bytes);
    std::string form = "BEAM";
    for (const Chunk& chunk : file.chunks()) {
        if (std::ranges::count(unused_chunks, chunk.tag()) == 0)
            form += framed(chunk.tag(), chunk.rest());
    }
    return packet::gzipped(framed("FOR1", form));
}

}  // namespace joist::beam
