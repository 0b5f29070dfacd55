// Open files, and standard input. A file is the resource of the process that opened it: bytecode
// never sees a descriptor, and the file is closed however that process ends.
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ports/system/calls.hpp"
#include "vm/natives/binaries/iodata.hpp"
#include "vm/proc/process.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/number.hpp"

namespace joist {
namespace {

constexpr std::size_t block_bytes = std::size_t{64} << 10;

Term bad_argument(Context& context) { return error_term(context.heap(), "badarg"_atom); }

// The second argument lists some of `read`, `write`, `append`, `exclusive`, `sync` and `directory`.
Result open_own(Context& context, Args args) {
    const std::optional<std::string> path = native_text(args[0]);
    if (!path || !proper_length(args[1])) return bad_argument(context);
    const auto has = [args](Term mode) {
        return !each_of(args[1], [mode](Term given) { return given != mode; });
    };
    int flags = O_CLOEXEC | (has("sync"_atom) ? O_SYNC : 0);
    if (has("write"_atom) || has("append"_atom) || has("exclusive"_atom)) {
        flags |=
            O_CREAT | (has("read"_atom) ? O_RDWR : O_WRONLY) | (has("exclusive"_atom) ? O_EXCL : 0);
        flags |= has("append"_atom) ? O_APPEND : has("read"_atom) ? 0 : O_TRUNC;
    }
    const auto file = std::make_shared<Descriptor>(open(path->c_str(), flags, 0666));
    struct stat found{};
    if (!file->is_open() || fstat(file->number(), &found) != 0) return system_failure(context);
    if (S_ISDIR(found.st_mode) != has("directory"_atom))
        return system_failure(context, has("directory"_atom) ? ENOTDIR : EISDIR);
    context.process().attachments().resource = file;
    return "ok"_atom;
}

// At the file's own position unless a place is given.
Term write_bytes(Context& context, int descriptor, Term iodata, std::optional<off_t> place = {}) {
    const Term binary = natives::flatten_iodata(context, iodata);
    if (!binary.is_value()) return bad_argument(context);
    const Bytes bytes(binary);
    for (std::string_view rest = bytes.text(); !rest.empty();) {
        const ssize_t written = place ? pwrite(descriptor, rest.data(), rest.size(), *place)
                                      : write(descriptor, rest.data(), rest.size());
        if (written < 0) return system_failure(context);
        if (place) *place += written;
        rest.remove_prefix(static_cast<std::size_t>(written));
    }
    return "ok"_atom;
}

Term seek(Context& context, int descriptor, Term origin, Term offset) {
    const std::optional<std::int64_t> distance = number::to_int64(offset);
    if (!distance || (origin != "bof"_atom && origin != "cur"_atom && origin != "eof"_atom))
        return system_failure(context, EINVAL);
    const off_t position = lseek(descriptor, *distance,
                                 origin == "bof"_atom   ? SEEK_SET
                                 : origin == "cur"_atom ? SEEK_CUR
                                                        : SEEK_END);
    return position >= 0 ? ok_term(context.heap(), number::from_int64(context.heap(), position))
                         : system_failure(context);
}

Term advise(Context& context, int descriptor, off_t start, off_t length, Term pattern) {
    constexpr auto patterns = std::to_array<std::pair<Term, int>>({
        {"normal"_atom, POSIX_FADV_NORMAL},
        {"random"_atom, POSIX_FADV_RANDOM},
        {"sequential"_atom, POSIX_FADV_SEQUENTIAL},
        {"will_need"_atom, POSIX_FADV_WILLNEED},
        {"dont_need"_atom, POSIX_FADV_DONTNEED},
        {"no_reuse"_atom, POSIX_FADV_NOREUSE},
    });
    const auto* found = std::ranges::find(patterns, pattern, &std::pair<Term, int>::first);
    const int error =
        found != patterns.end() ? posix_fadvise(descriptor, start, length, found->second) : EINVAL;
    return error == 0 ? "ok"_atom : system_failure(context, error);
}

// What a regular file has from that place on, and zero for any other.
std::size_t bytes_left_in(int descriptor, std::optional<off_t> place) {
    struct stat found{};
    if (fstat(descriptor, &found) != 0 || !S_ISREG(found.st_mode)) return 0;
    const off_t start = place ? *place : lseek(descriptor, 0, SEEK_CUR);
    return static_cast<std::size_t>(std::max<off_t>(found.st_size - start, 0));
}

// Gives how much of the room it filled, or -1.
ssize_t read_into(int descriptor, std::span<std::uint8_t> room, bool stops_early,
                  std::optional<off_t> place) {
    std::size_t filled = 0;
    while (filled < room.size()) {
        const std::span rest = room.subspan(filled);
        const ssize_t count =
            place ? pread(descriptor, rest.data(), rest.size(), *place + static_cast<off_t>(filled))
                  : read(descriptor, rest.data(), rest.size());
        if (count < 0 && errno != EAGAIN) return -1;
        // Another program may have made standard input one that does not block.
        if (pollfd wanted{descriptor, POLLIN, 0}; count < 0) {
            poll(&wanted, 1, -1);
            continue;
        }
        filled += static_cast<std::size_t>(count);
        if (count == 0 || stops_early) break;
    }
    return static_cast<ssize_t>(filled);
}

// A large regular file is read straight into its binary. Anything else comes in pieces.
Term read_up_to(Context& context, int descriptor, std::size_t most, bool stops_early,
                std::optional<off_t> place) {
    constexpr std::size_t most_bytes = max_bitstring_bits / 8;
    Arena& heap = context.heap();
    const std::size_t known =
        most > block_bytes ? std::min(most, bytes_left_in(descriptor, place)) : 0;
    if (known > most_bytes) return system_failure(context, EFBIG);
    std::vector<Term> pieces;
    std::vector<std::uint8_t> buffer;
    for (std::size_t total = 0; total < most;) {
        if (total > most_bytes) return system_failure(context, EFBIG);
        const bool is_direct = total == 0 && known > block_bytes;
        const BlankBinary direct = is_direct ? blank_binary(heap, known) : BlankBinary{};
        if (!is_direct) {
            const std::size_t unexpected = total - std::min(total, known);
            buffer.resize(std::min(most - total, std::max(unexpected, block_bytes)));
        }
        const std::span room = is_direct ? std::span(direct.data, known) : std::span(buffer);
        const ssize_t count =
            read_into(descriptor, room, stops_early && !is_direct,
                      place ? std::optional(*place + static_cast<off_t>(total)) : place);
        if (count < 0) return system_failure(context);
        const auto filled = static_cast<std::size_t>(count);
        total += filled;
        if (is_direct && filled == known) {
            pieces.push_back(direct.term);
        } else if (filled != 0) {
            pieces.push_back(
                bits::from_bytes(heap, {reinterpret_cast<const char*>(room.data()), filled}));
        }
        if (filled < room.size()) break;
    }
    const Term binary =
        pieces.size() == 1 ? pieces[0] : natives::flatten_iodata(context, heap.list(pieces));
    return binary.is_value() ? ok_term(heap, binary) : system_failure(context, EFBIG);
}

// {pread, Place, Size}, {pwrite, Place, Data}, {allocate, Place, Size} or
// {advise, Place, Size, Pattern}. None of them moves the file's position.
Term use_at_place(Context& context, int descriptor, Term request) {
    const std::optional<std::int64_t> place = number::to_int64(request[1]);
    if (!place) return bad_argument(context);
    if (*place < 0) return system_failure(context, EINVAL);
    if (request[0] == "pwrite"_atom) return write_bytes(context, descriptor, request[2], place);
    const std::optional<std::int64_t> size = number::to_int64(request[2]);
    if (!size) return bad_argument(context);
    if (*size < 0) return system_failure(context, EINVAL);
    if (request[0] == "pread"_atom)
        return read_up_to(context, descriptor, static_cast<std::size_t>(*size), false, place);
    if (request[0] == "advise"_atom && request.is_tuple(4))
        return advise(context, descriptor, *place, *size, request[3]);
    if (request[0] != "allocate"_atom) return bad_argument(context);
    const int error = posix_fallocate(descriptor, *place, *size);
    return error == 0 ? "ok"_atom : system_failure(context, error);
}

Term own_facts(Context& context, int descriptor) {
    struct stat found{};
    if (fstat(descriptor, &found) != 0) return system_failure(context);
    return file_info_term(context.heap(), found, (found.st_mode & S_IRUSR) != 0,
                          (found.st_mode & S_IWUSR) != 0);
}

Result use_own(Context& context, Args args) {
    auto* file = static_cast<Descriptor*>(context.process().attachments().resource.get());
    if (file == nullptr) return system_failure(context, EBADF);
    const Term request = args[0];
    const int descriptor = file->number();
    if (request.is_tuple(2) && request[0] == "read"_atom && request[1].is_size())
        return read_bytes(context, descriptor, request[1].size_value(), true);
    if (request.is_tuple(2) && request[0] == "write"_atom)
        return write_bytes(context, descriptor, request[1]);
    if (request.is_tuple(3) && request[0] == "seek"_atom)
        return seek(context, descriptor, request[1], request[2]);
    if (request.is_tuple(3) || request.is_tuple(4))
        return use_at_place(context, descriptor, request);
    if (request == "facts"_atom) return own_facts(context, descriptor);
    if (request == "datasync"_atom) return system_outcome(context, fdatasync(descriptor));
    if (request == "sync"_atom) return system_outcome(context, fsync(descriptor));
    if (request == "truncate"_atom)
        return system_outcome(context, ftruncate(descriptor, lseek(descriptor, 0, SEEK_CUR)));
    if (request != "close"_atom) return bad_argument(context);
    const int error = file->close();
    return error == 0 ? "ok"_atom : system_failure(context, error);
}

Result read_input(Context& context, Args /*args*/) {
    return read_bytes(context, STDIN_FILENO, block_bytes, true);
}

using enum NativeKind;
constexpr auto open_file_natives = std::to_array<Native>({
    {"joist_internal:open_own_file(Path, Modes) -> ok | {error, Reason}", effect,
     system_call<open_own>,
     "Opens the one file that the calling process may hold, which is closed when the process "
     "ends.",
     natives::work::blocking},
    {"joist_internal:use_own_file(Request) -> Reply", effect, system_call<use_own>,
     "Reads, writes, seeks in, syncs, truncates or closes the file that `open_own_file/2` opened.",
     natives::work::blocking},
    {"joist_internal:read_input() -> {ok, Binary} | {error, Reason}", effect,
     system_call<read_input>,
     "Reads the next bytes of standard input. The binary is empty at the end.",
     natives::work::blocking},
});

}  // namespace

Term read_bytes(Context& context, int descriptor, std::size_t most, bool stops_early) {
    return read_up_to(context, descriptor, most, stops_early, std::nullopt);
}

NativeGroup system_groups::open_files() { return {"Files", open_file_natives}; }

}  // namespace joist
