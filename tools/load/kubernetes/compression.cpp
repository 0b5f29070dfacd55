#include "tools/load/kubernetes/compression.hpp"

#include <zlib.h>

#include <boost/endian/conversion.hpp>
#include <cstdint>
#include <new>
#include <stdexcept>

#include "tools/text/files.hpp"

namespace joist::load {
namespace {

// The size of the plain bytes comes first, and then zlib's stream.
constexpr std::size_t size_field_bytes = sizeof(std::uint64_t);

}  // namespace

std::string compress_bytes(std::string_view bytes) {
    uLongf size = compressBound(bytes.size());
    std::string packed(size_field_bytes + size, '\0');
    auto* start = reinterpret_cast<Bytef*>(packed.data());
    boost::endian::store_big_u64(start, bytes.size());
    if (compress(start + size_field_bytes, &size, reinterpret_cast<const Bytef*>(bytes.data()),
                 bytes.size()) != Z_OK)
        throw std::bad_alloc();
    packed.resize(size_field_bytes + size);
    return packed;
}

std::string decompress_bytes(std::string_view bytes) {
    const auto* start = reinterpret_cast<const Bytef*>(bytes.data());
    if (bytes.size() < size_field_bytes || boost::endian::load_big_u64(start) > max_file_bytes)
        throw std::runtime_error("the compressed data is damaged or too large");
    uLongf size = boost::endian::load_big_u64(start);
    std::string plain(size, '\0');
    if (uncompress(reinterpret_cast<Bytef*>(plain.data()), &size, start + size_field_bytes,
                   bytes.size() - size_field_bytes) != Z_OK ||
        size != plain.size())
        throw std::runtime_error("the compressed data is damaged");
    return plain;
}

}  // namespace joist::load
