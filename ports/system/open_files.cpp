// Open files, and standard input. A file is the resource of the process that opened it: bytecode
// never sees a descriptor, and the file is closed however that process ends.
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ports/system/calls.hpp"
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
    context.process().ties().resource = file;
    return "ok"_atom;
}

// At the file's own position unless a place is given.
Term write_bytes(Context& context, int descriptor, Term iodata, std::optional<off_t> place = {}) {
    std::string bytes;
    if (!append_iodata(bytes, iodata)) return bad_argument(context);
    for (std::string_view rest = bytes; !rest.empty();) {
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

Term read_up_to(Context& context, int descriptor, std::size_t most, bool stops_early,
                std::optional<off_t> place) {
    std::string bytes;
    while (bytes.size() < most) {
        if (bytes.size() > max_bitstring_bits / 8) return system_failure(context, EFBIG);
        const std::size_t had = bytes.size();
        const std::size_t room = std::min(most - had, std::max(had, block_bytes));
        bytes.resize(had + room);
        const ssize_t count =
            place ? pread(descriptor, bytes.data() + had, room, *place + static_cast<off_t>(had))
                  : read(descriptor, bytes.data() + had, room);
        if (count < 0 && errno != EAGAIN) return system_failure(context);
        bytes.resize(had + static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
        // Another program may have made standard input one that does not block.
        if (pollfd wanted{descriptor, POLLIN, 0}; count < 0) {
            poll(&wanted, 1, -1);
        } else if (count == 0 || (stops_early && static_cast<std::size_t>(count) < room)) {
            break;
        }
    }
    const Term binary = bits::from_bytes(context.heap(), bytes);
    return binary.is_value() ? ok_term(context.heap(), binary) : system_failure(context, EFBIG);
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
    auto* file = static_cast<Descriptor*>(context.process().ties().resource.get());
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

constexpr auto open_file_table = std::to_array<std::pair<std::string_view, NativeBody>>({
    {"open_own_file", open_own},
    {"use_own_file", use_own},
    {"read_input", read_input},
});

}  // namespace

Term read_bytes(Context& context, int descriptor, std::size_t most, bool stops_early) {
    return read_up_to(context, descriptor, most, stops_early, std::nullopt);
}

SystemCalls open_file_calls() { return open_file_table; }

}  // namespace joist
