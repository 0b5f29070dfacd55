// The module `file`, as far as it touches the file system, and standard input. The bodies are in
// ports/system and the stand-in joist_files.
#include "vm/native_api/delegation.hpp"
#include "vm/natives/catalogue.hpp"

namespace joist::natives {
namespace {

using enum NativeKind;
constexpr NativeBody of_files = in_stand_in<"joist_files"_atom>;
constexpr std::string_view with_options = "As with one argument fewer, with options.";
constexpr auto files_natives = std::to_array<Native>({
    {"file", "read_file", 1, effect, in_system,
     "`{ok, Binary}`. Like the rest of this module, it gives `{error, Posix}` on failure.",
     work::blocking},
    {"file", "read_file", 2, effect, in_system, with_options, work::blocking},
    {"file", "delete", 1, effect, in_system, "Removes a file.", work::blocking},
    {"file", "delete", 2, effect, in_system, with_options, work::blocking},
    {"file", "rename", 2, effect, in_system, "Moves a file.", work::blocking},
    {"file", "make_dir", 1, effect, in_system, "Makes a folder.", work::blocking},
    {"file", "del_dir", 1, effect, in_system, "Removes an empty folder.", work::blocking},
    {"file", "list_dir", 1, effect, in_system, "The names in a folder, sorted.", work::blocking},
    {"file", "list_dir_all", 1, effect, in_system,
     "As `list_dir/1`, with a binary for each name that is not UTF-8.", work::blocking},
    {"file", "read_link", 1, effect, in_system, "Where a symbolic link leads.", work::blocking},
    {"file", "read_link_all", 1, effect, in_system, "As `read_link/1`.", work::blocking},
    {"file", "make_link", 2, effect, in_system, "Makes a hard link.", work::blocking},
    {"file", "make_symlink", 2, effect, in_system, "Makes a symbolic link.", work::blocking},
    {"file", "get_cwd", 0, effect, in_system, "The working folder.", work::blocking},
    {"file", "get_cwd", 1, effect, of_files, "`{error, enotsup}`, since Linux has no drives."},
    {"file", "altname", 1, effect, of_files, "`{error, enotsup}`, since Linux has no short names."},
    {"file", "set_cwd", 1, effect, in_system, "Changes the working folder.", work::blocking},
    {"file", "write_file", 2, effect, of_files, "Writes iodata as a whole file."},
    {"file", "write_file", 3, effect, of_files, "As `write_file/2`, with the modes of `open/2`."},
    {"file", "read_file_info", 1, effect, of_files,
     "The `file_info` record of a name or an open file."},
    {"file", "read_file_info", 2, effect, of_files, with_options},
    {"file", "read_link_info", 1, effect, of_files, "As `read_file_info/1`, of a link itself."},
    {"file", "read_link_info", 2, effect, of_files, with_options},
    {"file", "write_file_info", 2, effect, of_files, "Sets the mode, the owner and the times."},
    {"file", "write_file_info", 3, effect, of_files, with_options},
    {"file", "open", 2, effect, of_files,
     "`{ok, Device}`. The file is closed when the caller ends."},
    {"file", "close", 1, effect, of_files, "Closes a file."},
    {"file", "read", 2, effect, of_files,
     "Up to that many bytes of a device, such as `standard_io`, or `eof`."},
    {"file", "read_line", 1, effect, of_files, "The next line of a device, or `eof`."},
    {"file", "write", 2, effect, of_files, "Writes iodata to a device."},
    {"file", "pread", 3, effect, of_files, "Reads at a position."},
    {"file", "pwrite", 3, effect, of_files, "Writes at a position."},
    {"file", "position", 2, effect, of_files, "Moves in a file, and gives the new position."},
    {"file", "truncate", 1, effect, of_files, "Cuts a file off at its position."},
    {"file", "sync", 1, effect, of_files, "Waits until a file is on its disk."},
    {"file", "datasync", 1, effect, of_files, "As `sync/1`, without waiting for the file's times."},
    {"file", "copy", 2, effect, of_files, "Copies a file or a device to another."},
    {"file", "copy", 3, effect, of_files, "As `copy/2`, up to that many bytes."},
    {"console", "read_line", 0, effect, of_files,
     "The next line of standard input as a binary, with its newline if it has one, or `eof`."},
    {"joist_internal", "file_facts", 2, effect, in_system, "What `stat` or `lstat` tells.",
     work::blocking},
    {"joist_internal", "set_file_facts", 2, effect, in_system,
     "Sets the mode, the owner and the times.", work::blocking},
    {"joist_internal", "open_own_file", 2, effect, in_system,
     "Opens the one file that the calling process may hold.", work::blocking},
    {"joist_internal", "use_own_file", 1, effect, in_system,
     "Reads, writes, moves in or closes that file.", work::blocking},
    {"joist_internal", "read_input", 0, effect, in_system, "The next bytes of standard input.",
     work::blocking},
});

}  // namespace

Table files_table() { return files_natives; }

}  // namespace joist::natives
