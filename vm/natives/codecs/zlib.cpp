// The module `zlib`. A stream is a Resource, which only its controlling process may use.
#include <zlib.h>

#include "vm/assert.hpp"
#include "vm/host/host.hpp"
#include "vm/native_api/context.hpp"
#include "vm/natives/binaries/iodata.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/resource.hpp"

namespace joist::natives {
namespace {

constexpr int usual_memory_level = 8;
constexpr int gzip_header = 16;
constexpr std::size_t chunk_bytes = 1 << 14;

class ZStream final : public Resource {
public:
    enum class Mode : std::uint8_t { none, deflating, inflating };

    explicit ZStream(Pid opener) : controller(opener) {
        z.opaque = this;
        z.zalloc = [](void* stream, uInt count, uInt size) {
            static_cast<ZStream*>(stream)->state_bytes_ += std::size_t{count} * size;
            return std::malloc(std::size_t{count} * size);
        };
        z.zfree = [](void* /*stream*/, void* block) { std::free(block); };
    }
    ~ZStream() override { end(); }

    std::size_t held_bytes() const { return sizeof(ZStream) + state_bytes_ + waiting.capacity(); }

    int end() {
        const Mode was = std::exchange(mode, Mode::none);
        std::string().swap(waiting);
        state_bytes_ = 0;
        has_ended = false;
        return was == Mode::deflating   ? deflateEnd(&z)
               : was == Mode::inflating ? inflateEnd(&z)
                                        : Z_OK;
    }

    // Works through what is waiting, until `out` holds `most` bytes. Gives zlib's status.
    int work(int flush, std::string& out, std::size_t most = max_bitstring_bits / 8 + 1) {
        z.next_in = reinterpret_cast<const Bytef*>(waiting.data());
        z.avail_in = static_cast<uInt>(waiting.size());
        std::array<char, chunk_bytes> room;
        int status = Z_OK;
        for (z.avail_out = 0;
             (z.avail_out == 0 || z.avail_in != 0) && out.size() < most && status == Z_OK;) {
            if (has_ended && mode == Mode::inflating && !go_past_end(status)) break;
            z.next_out = reinterpret_cast<Bytef*>(room.data());
            z.avail_out = chunk_bytes;
            status = mode == Mode::deflating ? deflate(&z, flush) : inflate(&z, Z_NO_FLUSH);
            out += std::string_view(room.data(), room.size()).substr(0, chunk_bytes - z.avail_out);
            has_ended = status == Z_STREAM_END;
            if (has_ended && mode == Mode::inflating) status = Z_OK;
        }
        z.next_out = nullptr;
        waiting.erase(0, waiting.size() - z.avail_in);
        if (waiting.empty()) waiting.shrink_to_fit();
        return status == Z_STREAM_END || status == Z_BUF_ERROR ? Z_OK : status;
    }

    // Setting it hands the rest of the stream to that process. Nobody once the stream is closed.
    std::atomic<Pid> controller;
    z_stream z{};
    Mode mode = Mode::none;
    std::string waiting;
    bool has_ended = false;
    Term after_end = "cut"_atom;  // what more input then means: `cut`, `error` or `reset`

private:
    bool go_past_end(int& status) {
        if (z.avail_in != 0 && after_end == "reset"_atom) return inflateReset(&z) == Z_OK;
        if (z.avail_in != 0 && after_end == "error"_atom) status = Z_DATA_ERROR;
        z.avail_in = 0;
        return false;
    }

    std::size_t state_bytes_ = 0;  // what zlib has allocated
};

using Mode = ZStream::Mode;

Result failure(Context& context, int status) {
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    return context.error(status == Z_DATA_ERROR  ? "data_error"_atom
                         : status == Z_BUF_ERROR ? "buf_error"_atom
                                                 : "stream_error"_atom);
}

Result outcome(Context& context, int status) {
    return status == Z_OK ? "ok"_atom : failure(context, status);
}

// The place of a name among `names`, or -1.
int place_of(Term name, std::initializer_list<Term> names) {
    const Term* found = std::ranges::find(names, name);
    return found != names.end() ? static_cast<int>(found - names.begin()) : -1;
}

std::optional<int> level_of(Term level) {
    if (level.is_size() && level.size_value() <= Z_BEST_COMPRESSION)
        return static_cast<int>(level.small_value());
    constexpr std::array values{Z_DEFAULT_COMPRESSION, Z_NO_COMPRESSION, Z_BEST_SPEED,
                                Z_BEST_COMPRESSION};
    const int place =
        place_of(level, {"default"_atom, "none"_atom, "best_speed"_atom, "best_compression"_atom});
    return place >= 0 ? std::optional(values[static_cast<std::size_t>(place)]) : std::nullopt;
}

int strategy_of(Term name) {
    return place_of(name, {"default"_atom, "filtered"_atom, "huffman_only"_atom, "rle"_atom});
}

bool add_input(Context& context, ZStream& stream, Term iodata) {
    const Term binary = flatten_iodata(context, iodata);
    if (binary.is_value()) stream.waiting += Bytes(binary).text();
    return binary.is_value();
}

Result as_iolist(Context& context, const std::string& bytes) {
    if (bytes.empty()) return Term::nil();
    context.charge(bytes.size());
    const Term binary = bits::from_bytes(context.heap(), bytes);
    return binary.is_value() ? context.heap().list({binary}) : context.checked(binary);
}

template <Mode mode, int window_bits>
Result all_at_once(Context& context, Args args) {
    ZStream stream(Pid::nobody());
    if (!add_input(context, stream, args[0])) return context.badarg();
    int status = mode == Mode::deflating
                     ? deflateInit2(&stream.z, Z_DEFAULT_COMPRESSION, Z_DEFLATED, window_bits,
                                    usual_memory_level, Z_DEFAULT_STRATEGY)
                     : inflateInit2(&stream.z, window_bits);
    if (status != Z_OK) return failure(context, status);
    stream.mode = mode;
    if (window_bits > MAX_WBITS) stream.after_end = "reset"_atom;
    std::string bytes;
    status = stream.work(Z_FINISH, bytes);
    const Term binary = bits::from_bytes(context.heap(), bytes);
    if (binary.is_value() && (status != Z_OK || !stream.has_ended))
        return failure(context, Z_DATA_ERROR);
    context.charge(bytes.size());
    return context.checked(binary);
}

Result open_stream(Context& context, Args /*args*/) {
    return Resource::adopt(context.heap(), context.host().new_reference(),
                           std::make_unique<ZStream>(context.process().pid), sizeof(ZStream));
}

// Calls `use` with the stream that the term refers to, if the caller controls it.
Result with_stream(Context& context, Term term, auto use) {
    ZStream* stream = Resource::in<ZStream>(term);
    if (stream == nullptr) return context.badarg();
    const Pid controller = stream->controller;
    if (controller == context.process().pid) return use(*stream);
    return context.error(controller == Pid::nobody() ? "not_initialized"_atom
                                                     : "not_on_controlling_process"_atom);
}

Result close_stream(Context& context, Args args) {
    return with_stream(context, args[0], [&context](ZStream& stream) {
        stream.end();
        stream.set_held_bytes(context.heap(), stream.held_bytes());
        stream.controller = Pid::nobody();
        return Result("ok"_atom);
    });
}

Result hand_over_stream(Context& context, Args args) {
    if (!args[1].is_pid()) return context.badarg();
    return with_stream(context, args[0], [heir = Pid(args[1])](ZStream& stream) {
        stream.controller = heir;
        return Result("ok"_atom);
    });
}

using Operation = Result (*)(Context&, ZStream&, Args);

template <Mode mode, Operation operation>
Result on_stream(Context& context, Args args) {
    return with_stream(context, args[0], [&](ZStream& stream) {
        if (stream.mode != mode)
            return context.error(mode == Mode::none ? "already_initialized"_atom
                                                    : "not_initialized"_atom);
        const effort::Killable killable(context);
        const std::size_t held_before = stream.held_bytes();
        const Result result = operation(context, stream, args + 1);
        // Setting a stream up clears a quarter of a mebibyte.
        constexpr std::size_t cleared_bytes_per_step = 64;
        context.charge((std::max(held_before, stream.held_bytes()) - held_before) /
                       cleared_bytes_per_step);
        stream.set_held_bytes(context.heap(), stream.held_bytes());
        return result;
    });
}

// The arguments that the native lacks have their usual values.
template <std::size_t count>
std::array<Term, count> completed(Context& context, Args args, std::array<Term, count> usual) {
    JOIST_ASSERT(context.native().arity - 1 <= count);
    std::copy_n(args, context.native().arity - 1, usual.begin());
    return usual;
}

Result begin_deflating(Context& context, ZStream& stream, Args given) {
    const auto [level, method, window, memory, strategy] =
        completed<5>(context, given,
                     {"default"_atom, "deflated"_atom, Term::small(MAX_WBITS),
                      Term::small(usual_memory_level), "default"_atom});
    if (!level_of(level) || method != "deflated"_atom || !window.is_small() || !memory.is_small() ||
        strategy_of(strategy) < 0)
        return context.badarg();
    const int status = deflateInit2(&stream.z, *level_of(level), Z_DEFLATED,
                                    static_cast<int>(window.small_value()),
                                    static_cast<int>(memory.small_value()), strategy_of(strategy));
    if (status == Z_OK) stream.mode = Mode::deflating;
    return outcome(context, status);
}

Result begin_inflating(Context& context, ZStream& stream, Args given) {
    const auto [window, after_end] =
        completed<2>(context, given, {Term::small(MAX_WBITS), "cut"_atom});
    if (!window.is_small() || place_of(after_end, {"cut"_atom, "error"_atom, "reset"_atom}) < 0)
        return context.badarg();
    const int status = inflateInit2(&stream.z, static_cast<int>(window.small_value()));
    if (status == Z_OK) stream.mode = Mode::inflating;
    stream.after_end = after_end;
    return outcome(context, status);
}

Result deflate_more(Context& context, ZStream& stream, Args given) {
    const auto [data, flush] = completed<2>(context, given, {Term::nil(), "none"_atom});
    // In the order of zlib's numbers.
    const int how =
        place_of(flush, {"none"_atom, "partial"_atom, "sync"_atom, "full"_atom, "finish"_atom});
    if (how < 0 || !add_input(context, stream, data)) return context.badarg();
    // zlib would leave input that comes after the end unread, and say nothing.
    if (stream.has_ended && !stream.waiting.empty()) {
        stream.waiting.clear();
        return failure(context, Z_STREAM_ERROR);
    }
    std::string bytes;
    const int status = stream.work(how, bytes);
    return status == Z_OK ? as_iolist(context, bytes) : failure(context, status);
}

template <bool is_bounded>
Result inflate_more(Context& context, ZStream& stream, Args given) {
    const auto [data, options] = completed<2>(context, given, {Term::nil(), Term::nil()});
    if (!add_input(context, stream, data)) return context.badarg();
    Arena& heap = context.heap();
    std::string bytes;
    const int status =
        is_bounded ? stream.work(Z_NO_FLUSH, bytes, chunk_bytes) : stream.work(Z_NO_FLUSH, bytes);
    if (status != Z_OK && status != Z_NEED_DICT) return failure(context, status);
    const Result output = as_iolist(context, bytes);
    if (!output.is_value() || (status == Z_OK && !is_bounded)) return output;
    if (status == Z_OK)
        return heap.tuple(
            {bytes.size() >= chunk_bytes && !stream.has_ended ? "continue"_atom : "finished"_atom,
             output.value()});
    const Term sum = Term::from_size(stream.z.adler);
    if (!is_bounded && property(options, "exception_on_need_dict"_atom) != "false"_atom)
        return context.error("need_dictionary"_atom, sum);
    return heap.tuple({"need_dictionary"_atom, sum, output.value()});
}

Result set_dictionary(Context& context, ZStream& stream, Args args) {
    const Term binary = flatten_iodata(context, args[0]);
    if (!binary.is_value()) return context.badarg();
    const Bytes bytes(binary);
    const bool is_deflating = stream.mode == Mode::deflating;
    const int status = (is_deflating ? deflateSetDictionary : inflateSetDictionary)(
        &stream.z, bytes.data(), static_cast<uInt>(bytes.size()));
    return status == Z_OK && is_deflating ? Term::from_size(stream.z.adler)
                                          : outcome(context, status);
}

Result reset(Context& context, ZStream& stream, Args /*args*/) {
    stream.waiting.clear();
    stream.has_ended = false;
    return outcome(context, stream.mode == Mode::deflating ? deflateReset(&stream.z)
                                                           : inflateReset(&stream.z));
}

Result finish(Context& context, ZStream& stream, Args /*args*/) {
    const bool is_unfinished = stream.mode == Mode::inflating && !stream.has_ended;
    const int status = stream.end();
    return outcome(context, is_unfinished ? Z_DATA_ERROR : status);
}

using enum NativeKind;
using enum ZStream::Mode;
// A byte may inflate to a thousand.
template <std::size_t index>
constexpr WorkEstimate packing = work::times<work::whole_of<index>, 32>;
template <std::size_t index>
constexpr WorkEstimate unpacking = work::times<work::whole_of<index>, 64>;
constexpr auto zlib_natives = std::to_array<Native>({
    {"zlib:compress(IoData) -> Binary", pure, all_at_once<deflating, MAX_WBITS>,
     "Compresses `IoData`, with zlib's header and checksum.", packing<0>},
    {"zlib:uncompress(IoData) -> Binary", pure, all_at_once<inflating, MAX_WBITS>,
     "Decompresses data that has zlib's header and checksum.", unpacking<0>},
    {"zlib:zip(IoData) -> Binary", pure, all_at_once<deflating, -MAX_WBITS>,
     "Compresses `IoData`, with no header or checksum.", packing<0>},
    {"zlib:unzip(IoData) -> Binary", pure, all_at_once<inflating, -MAX_WBITS>,
     "Decompresses data that has no header or checksum.", unpacking<0>},
    {"zlib:gzip(IoData) -> Binary", pure, all_at_once<deflating, MAX_WBITS + gzip_header>,
     "Compresses `IoData` in the gzip format.", packing<0>},
    {"zlib:gunzip(IoData) -> Binary", pure, all_at_once<inflating, MAX_WBITS + gzip_header>,
     "Decompresses data in the gzip format.", unpacking<0>},
    {"zlib:open() -> Stream", effect, open_stream,
     "Creates a stream for compressing or decompressing in pieces, which only the caller can use."},
    {"zlib:set_controlling_process(Stream, Pid) -> ok", effect, hand_over_stream,
     "Makes `Pid` the only process that can use `Stream`."},
    {"zlib:close(Stream) -> ok", effect, close_stream,
     "Frees a stream at once, without waiting for a garbage collection."},
    {"zlib:deflateInit(Stream) -> ok", effect, on_stream<none, begin_deflating>,
     "Sets up `Stream` to compress at the default level."},
    {"zlib:deflateInit(Stream, Level) -> ok", effect, on_stream<none, begin_deflating>,
     "Sets up `Stream` to compress at a level: 0 to 9, `none`, `default`, `best_speed` or "
     "`best_compression`."},
    {"zlib:deflateInit(Stream, Level, deflated, WindowBits, MemoryLevel, Strategy) -> ok", effect,
     on_stream<none, begin_deflating>,
     "Sets up `Stream` to compress, with all of zlib's parameters. `Strategy` is `default`, "
     "`filtered`, `huffman_only` or `rle`."},
    {"zlib:deflate(Stream, IoData) -> IoList", effect, on_stream<deflating, deflate_more>,
     "Compresses more input, and returns the output that is ready.", packing<1>},
    {"zlib:deflate(Stream, IoData, Flush) -> IoList", effect, on_stream<deflating, deflate_more>,
     "Compresses more input, and flushes as `none`, `sync`, `full` or `finish` says.", packing<1>},
    {"zlib:deflateSetDictionary(Stream, Dictionary) -> Adler32", effect,
     on_stream<deflating, set_dictionary>,
     "Gives a compressing stream a preset dictionary, and returns the dictionary's checksum."},
    {"zlib:deflateReset(Stream) -> ok", effect, on_stream<deflating, reset>,
     "Makes a compressing stream ready for new data, with the same settings."},
    {"zlib:deflateEnd(Stream) -> ok", effect, on_stream<deflating, finish>,
     "Ends compression, after which `Stream` can be set up again."},
    {"zlib:inflateInit(Stream) -> ok", effect, on_stream<none, begin_inflating>,
     "Sets up `Stream` to decompress data that has zlib's header."},
    {"zlib:inflateInit(Stream, WindowBits) -> ok", effect, on_stream<none, begin_inflating>,
     "Sets up `Stream` to decompress. `WindowBits` gives the window's size and the kind of "
     "header."},
    {"zlib:inflateInit(Stream, WindowBits, AfterEnd) -> ok", effect,
     on_stream<none, begin_inflating>,
     "Sets up `Stream` to decompress. Input past the end is dropped with `cut`, raises with "
     "`error`, and starts a new stream with `reset`."},
    {"zlib:inflate(Stream, IoData) -> IoList", effect, on_stream<inflating, inflate_more<false>>,
     "Decompresses more input. Raises `{need_dictionary, Adler32}` if the data needs a "
     "dictionary.",
     unpacking<1>},
    {"zlib:inflate(Stream, IoData, Options) -> IoList | {need_dictionary, Adler32, IoList}", effect,
     on_stream<inflating, inflate_more<false>>,
     "Decompresses more input. With `{exception_on_need_dict, false}`, the need for a dictionary "
     "is returned and not raised.",
     unpacking<1>},
    {"zlib:safeInflate(Stream, IoData) -> {continue | finished, IoList} | {need_dictionary, "
     "Adler32, IoList}",
     effect, on_stream<inflating, inflate_more<true>>,
     "Decompresses a bounded amount. After `continue`, call it again with `[]` for more."},
    {"zlib:inflateSetDictionary(Stream, Dictionary) -> ok", effect,
     on_stream<inflating, set_dictionary>,
     "Gives a decompressing stream the preset dictionary that it asked for."},
    {"zlib:inflateReset(Stream) -> ok", effect, on_stream<inflating, reset>,
     "Makes a decompressing stream ready for new data, with the same settings."},
    {"zlib:inflateEnd(Stream) -> ok", effect, on_stream<inflating, finish>,
     "Ends decompression, and raises `data_error` if the compressed data was incomplete."},
});

}  // namespace

NativeGroup groups::zlib() { return {"Compression", zlib_natives}; }

}  // namespace joist::natives
