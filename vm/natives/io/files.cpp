// The functions of `file` that take more than one system call, and standard input. The built-in
// module joist_files does their work. The other natives of `file` are in ports/system.
#include "vm/native_api/delegation.hpp"
#include "vm/natives/groups.hpp"

namespace joist::natives {
namespace {

using enum NativeKind;
constexpr NativeBody of_files = in_builtin_module<"joist_files"_atom>;
constexpr auto files_natives = std::to_array<Native>({
    {"file:get_cwd(Drive) -> {error, Reason}", effect, of_files,
     "Fails with `enotsup` for a drive such as `\"c:\"`, since Linux has none."},
    {"file:altname(Path) -> {error, enotsup}", effect, of_files,
     "Always fails, since Linux has no short file names."},
    {"file:write_file(Path, IoData) -> ok | {error, Reason}", effect, of_files,
     "Creates or replaces a file, with `IoData` as its contents."},
    {"file:write_file(Path, IoData, Modes) -> ok | {error, Reason}", effect, of_files,
     "Opens a file for writing with further `Modes`, such as `append`, writes `IoData` and closes "
     "it."},
    {"file:read_file_info(File) -> {ok, FileInfo} | {error, Reason}", effect, of_files,
     "Returns the `file_info` record of a path or an open file, with local times."},
    {"file:read_file_info(File, Options) -> {ok, FileInfo} | {error, Reason}", effect, of_files,
     "Returns the `file_info` record of a path or an open file. The option `{time, Kind}` chooses "
     "`local`, `universal` or `posix` times."},
    {"file:read_link_info(Path) -> {ok, FileInfo} | {error, Reason}", effect, of_files,
     "Returns the `file_info` record of `Path`, without following a symbolic link."},
    {"file:read_link_info(Path, Options) -> {ok, FileInfo} | {error, Reason}", effect, of_files,
     "Returns the `file_info` record of `Path`, without following a symbolic link. The option "
     "`{time, Kind}` chooses `local`, `universal` or `posix` times."},
    {"file:write_file_info(Path, FileInfo) -> ok | {error, Reason}", effect, of_files,
     "Sets a file's mode, owner, group and times from a `file_info` record with local times."},
    {"file:write_file_info(Path, FileInfo, Options) -> ok | {error, Reason}", effect, of_files,
     "Sets a file's mode, owner, group and times from a `file_info` record. The option `{time, "
     "Kind}` says whether its times are `local`, `universal` or `posix`."},
    {"file:open(Path, Modes) -> {ok, Device} | {error, Reason}", effect, of_files,
     "Opens a file with modes such as `read`, `write`, `append`, `binary` and `raw`. It is closed "
     "when the caller ends."},
    {"file:close(Device) -> ok | {error, Reason}", effect, of_files, "Closes an open file."},
    {"file:read(Device, Count) -> {ok, Data} | eof | {error, Reason}", effect, of_files,
     "Reads up to `Count` bytes from an open file, or from a device such as `standard_io`."},
    {"file:read_line(Device) -> {ok, Line} | eof | {error, Reason}", effect, of_files,
     "Reads the next line from an open file or a device, with its newline."},
    {"file:write(Device, IoData) -> ok | {error, Reason}", effect, of_files,
     "Writes `IoData` to an open file or a device."},
    {"file:pread(Device, Position, Count) -> {ok, Data} | eof | {error, Reason}", effect, of_files,
     "Reads up to `Count` bytes at `Position` in an open file."},
    {"file:pwrite(Device, Position, IoData) -> ok | {error, Reason}", effect, of_files,
     "Writes `IoData` at `Position` in an open file."},
    {"file:position(Device, Location) -> {ok, Position} | {error, Reason}", effect, of_files,
     "Moves in an open file to an offset, which may be relative to `bof`, `cur` or `eof`."},
    {"file:truncate(Device) -> ok | {error, Reason}", effect, of_files,
     "Cuts an open file off at its present position."},
    {"file:sync(Device) -> ok | {error, Reason}", effect, of_files,
     "Waits until an open file's contents and metadata are on the disk."},
    {"file:datasync(Device) -> ok | {error, Reason}", effect, of_files,
     "Waits until an open file's contents are on the disk, but not for metadata such as its "
     "times."},
    {"file:copy(From, To) -> {ok, Bytes} | {error, Reason}", effect, of_files,
     "Copies all of `From` to `To`. Each is a path, a `{Path, Modes}` or an open file."},
    {"file:copy(From, To, Limit) -> {ok, Bytes} | {error, Reason}", effect, of_files,
     "Copies at most `Limit` bytes of `From` to `To`. Each is a path, a `{Path, Modes}` or an "
     "open file."},
    {"console:read_line() -> Binary | eof", effect, of_files,
     "Reads the next line of standard input, with its newline if it has one."},
});

}  // namespace

NativeGroup groups::files() { return {"Files", files_natives}; }

}  // namespace joist::natives
