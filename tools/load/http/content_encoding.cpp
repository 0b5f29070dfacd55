#include "tools/load/http/content_encoding.hpp"

#include <brotli/decode.h>
#include <zstd.h>

#include <array>
#include <memory>

#include "tools/load/metrics/error_causes.hpp"
#include "vm/packet/inflating.hpp"

namespace joist::load {
namespace {

constexpr std::string_view damaged = "bad_encoding";
constexpr std::string_view too_large = "body_too_large";
constexpr std::size_t decoded_at_once = std::size_t{16} << 10;

// gzip may have several members.
std::string_view decode_deflate(std::string_view packed, packet::Header header, std::string& plain,
                                std::size_t most_bytes) {
    while (!packed.empty()) {
        packet::Inflated member = packet::inflate(packed, header, most_bytes - plain.size());
        if (member.status == packet::Inflated::Status::damaged) return damaged;
        if (member.status == packet::Inflated::Status::too_large) return too_large;
        plain = plain.empty() ? std::move(member.bytes) : std::move(plain) + member.bytes;
        packed = member.rest;
    }
    return "";
}

std::string_view decode_brotli(std::string_view packed, std::string& plain,
                               std::size_t most_bytes) {
    const std::unique_ptr<BrotliDecoderState, decltype(&BrotliDecoderDestroyInstance)> decoder(
        BrotliDecoderCreateInstance(nullptr, nullptr, nullptr), BrotliDecoderDestroyInstance);
    if (decoder == nullptr) return out_of_memory;
    const auto* next_in = reinterpret_cast<const std::uint8_t*>(packed.data());
    std::size_t left_in = packed.size();
    std::array<char, decoded_at_once> room;
    BrotliDecoderResult result = BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT;
    while (result == BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT) {
        auto* next_out = reinterpret_cast<std::uint8_t*>(room.data());
        std::size_t left_out = room.size();
        result = BrotliDecoderDecompressStream(decoder.get(), &left_in, &next_in, &left_out,
                                               &next_out, nullptr);
        if (room.size() - left_out > most_bytes - plain.size()) return too_large;
        plain.append(room.data(), room.size() - left_out);
    }
    return result == BROTLI_DECODER_RESULT_SUCCESS && left_in == 0 ? "" : damaged;
}

// There may be several frames.
std::string_view decode_zstd(std::string_view packed, std::string& plain, std::size_t most_bytes) {
    const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> decoder(ZSTD_createDCtx(),
                                                                       ZSTD_freeDCtx);
    if (decoder == nullptr) return out_of_memory;
    ZSTD_inBuffer in{packed.data(), packed.size(), 0};
    std::array<char, decoded_at_once> room;
    for (;;) {
        ZSTD_outBuffer out{room.data(), room.size(), 0};
        const std::size_t wanted = ZSTD_decompressStream(decoder.get(), &out, &in);
        if (ZSTD_isError(wanted) != 0) return damaged;
        if (out.pos > most_bytes - plain.size()) return too_large;
        plain.append(room.data(), out.pos);
        if (in.pos == in.size && wanted == 0) return "";
        if (in.pos == in.size && out.pos < out.size) return damaged;
    }
}

}  // namespace

std::string_view decode_content(std::string_view coding, std::string& body,
                                std::size_t most_bytes) {
    if (coding == "identity" || body.empty()) return "";
    std::string plain;
    std::string_view cause = "unknown_encoding";
    if (coding == "gzip" || coding == "x-gzip" || coding == "deflate") {
        // `deflate` should have zlib's header, whose method is 8, but some servers leave it out.
        const bool is_bare = coding == "deflate" && (body[0] & 0x0f) != 8;
        cause = decode_deflate(body, is_bare ? packet::Header::none : packet::Header::either, plain,
                               most_bytes);
    }
    if (coding == "br") cause = decode_brotli(body, plain, most_bytes);
    if (coding == "zstd") cause = decode_zstd(body, plain, most_bytes);
    if (cause.empty()) body = std::move(plain);
    return cause;
}

}  // namespace joist::load
