// Files and folders by name.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "ports/system/calls.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/characters.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/number.hpp"

namespace joist {
namespace {

namespace fs = std::filesystem;

// A native whose first `count` arguments are file names.
template <auto body, std::size_t count = 1>
Result on_paths(Context& context, Args args) {
    std::array<std::string, count> paths;
    for (std::size_t i = 0; i < count; ++i) {
        std::optional<std::string> path = native_text(args[i]);
        if (!path) return error_term(context.heap(), "badarg"_atom);
        paths[i] = std::move(*path);
    }
    const auto call = [&](const auto&... path) -> Term {
        if constexpr (requires { body(path.c_str()...); }) {
            return system_outcome(context, body(path.c_str()...));
        } else {
            return body(context, path.c_str()..., args);
        }
    };
    return std::apply(call, paths);
}

Term name_term(Arena& arena, const std::string& name) {
    return is_utf8(name) ? character_list(arena, name) : bits::from_bytes(arena, name);
}

Term read_file(Context& context, const char* path, Args /*args*/) {
    const Descriptor file(open(path, O_RDONLY | O_CLOEXEC));
    return file.is_open() ? read_bytes(context, file.number(), SIZE_MAX, false)
                          : system_failure(context);
}

template <bool has_all>
Term list_folder(Context& context, const char* path, Args /*args*/) {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator at(path, error); at != fs::directory_iterator();
         at.increment(error)) {
        if (has_all || is_utf8(at->path().filename().native()))
            names.push_back(at->path().filename());
    }
    if (error) return system_failure(context, error.value());
    std::ranges::sort(names);
    Arena& heap = context.heap();
    return ok_term(heap, make_list(heap, names.size(),
                                   [&](std::size_t i) { return name_term(heap, names[i]); }));
}

Term path_outcome(Context& context, const fs::path& path, const std::error_code& error) {
    return error ? system_failure(context, error.value())
                 : ok_term(context.heap(), name_term(context.heap(), path.native()));
}

template <bool has_all>
Term read_link(Context& context, const char* path, Args /*args*/) {
    std::error_code error;
    const fs::path target = fs::read_symlink(path, error);
    if (!has_all && !is_utf8(target.native())) return system_failure(context, EINVAL);
    return path_outcome(context, target, error);
}

Result working_folder(Context& context, Args /*args*/) {
    std::error_code error;
    return path_outcome(context, fs::current_path(error), error);
}

// These give the errors that Erlang has in place of Linux's.
int failing_as(int status, int from, int to) {
    if (status != 0 && errno == from) errno = to;
    return status;
}
int remove_file(const char* path) { return failing_as(unlink(path), EISDIR, EPERM); }
int remove_folder(const char* path) { return failing_as(rmdir(path), ENOTEMPTY, EEXIST); }
int move(const char* from, const char* to) {
    const int status = failing_as(std::rename(from, to), ENOTEMPTY, EEXIST);
    return std::string_view(from) == "/" ? failing_as(status, EBUSY, EINVAL) : status;
}
int make_folder(const char* path) { return mkdir(path, 0777); }
int make_link(const char* existing, const char* path) { return link(existing, path); }
int make_symbolic_link(const char* target, const char* path) { return symlink(target, path); }
int enter_folder(const char* path) { return chdir(path); }

Term type_of(mode_t mode) {
    if (S_ISREG(mode)) return "regular"_atom;
    if (S_ISDIR(mode)) return "directory"_atom;
    if (S_ISLNK(mode)) return "symlink"_atom;
    return S_ISCHR(mode) || S_ISBLK(mode) ? "device"_atom : "other"_atom;
}

// The last argument says whether to follow a link.
Term facts(Context& context, const char* path, Args args) {
    struct stat found{};
    if (fstatat(AT_FDCWD, path, &found, args[1] == "true"_atom ? 0 : AT_SYMLINK_NOFOLLOW) != 0)
        return system_failure(context);
    return file_info_term(context.heap(), found, access(path, R_OK) == 0, access(path, W_OK) == 0);
}

// The second argument is {Mode, User, Group, Accessed, Modified}, each a number or `undefined`.
Term set_facts(Context& context, const char* path, Args args) {
    const Term given = args[1];
    const auto is_valid = [](Term fact) { return fact.is_small() || fact == "undefined"_atom; };
    if (!given.is_tuple(5) || !std::ranges::all_of(given.fields(), is_valid))
        return error_term(context.heap(), "badarg"_atom);
    const auto id = [given](std::size_t i) {
        return static_cast<uid_t>(given[i].is_small() ? given[i].small_value() : -1);
    };
    const auto time = [given](std::size_t i) {
        return given[i].is_small() ? timespec{given[i].small_value(), 0} : timespec{0, UTIME_OMIT};
    };
    int status =
        given[1].is_small() || given[2].is_small() ? chown(path, id(1), id(2)) : access(path, F_OK);
    if (status == 0 && given[0].is_small()) status = chmod(path, id(0) & 07777);
    if (status == 0) status = utimensat(AT_FDCWD, path, std::array{time(3), time(4)}.data(), 0);
    return system_outcome(context, status);
}

using enum NativeKind;
constexpr auto path_natives = std::to_array<Native>({
    {"file:read_file(Path) -> {ok, Binary} | {error, Reason}", effect,
     system_call<on_paths<read_file>>, "Reads a whole file.", natives::work::blocking},
    {"file:read_file(Path, Options) -> {ok, Binary} | {error, Reason}", effect,
     system_call<on_paths<read_file>>,
     "Reads a whole file. `Options`, such as `raw`, make no difference.", natives::work::blocking},
    {"file:delete(Path) -> ok | {error, Reason}", effect, system_call<on_paths<remove_file>>,
     "Removes a file.", natives::work::blocking},
    {"file:delete(Path, Options) -> ok | {error, Reason}", effect,
     system_call<on_paths<remove_file>>,
     "Removes a file. `Options`, such as `raw`, make no difference.", natives::work::blocking},
    {"file:rename(From, To) -> ok | {error, Reason}", effect, system_call<on_paths<move, 2>>,
     "Moves a file or a directory.", natives::work::blocking},
    {"file:make_dir(Path) -> ok | {error, Reason}", effect, system_call<on_paths<make_folder>>,
     "Creates a directory, whose parent must exist.", natives::work::blocking},
    {"file:del_dir(Path) -> ok | {error, Reason}", effect, system_call<on_paths<remove_folder>>,
     "Removes an empty directory.", natives::work::blocking},
    {"file:list_dir(Path) -> {ok, Names} | {error, Reason}", effect,
     system_call<on_paths<list_folder<false>>>,
     "Lists the names in a directory, sorted, and leaves out those that are not UTF-8.",
     natives::work::blocking},
    {"file:list_dir_all(Path) -> {ok, Names} | {error, Reason}", effect,
     system_call<on_paths<list_folder<true>>>,
     "Lists the names in a directory, sorted, with a binary for each that is not UTF-8.",
     natives::work::blocking},
    {"file:read_link(Path) -> {ok, Target} | {error, Reason}", effect,
     system_call<on_paths<read_link<false>>>,
     "Returns where a symbolic link leads, which must be a name in UTF-8.",
     natives::work::blocking},
    {"file:read_link_all(Path) -> {ok, Target} | {error, Reason}", effect,
     system_call<on_paths<read_link<true>>>,
     "Returns where a symbolic link leads, as a binary if that name is not UTF-8.",
     natives::work::blocking},
    {"file:make_link(Existing, New) -> ok | {error, Reason}", effect,
     system_call<on_paths<make_link, 2>>, "Creates `New` as a hard link to the file `Existing`.",
     natives::work::blocking},
    {"file:make_symlink(Target, New) -> ok | {error, Reason}", effect,
     system_call<on_paths<make_symbolic_link, 2>>, "Creates `New` as a symbolic link to `Target`.",
     natives::work::blocking},
    {"file:get_cwd() -> {ok, Path} | {error, Reason}", effect, system_call<working_folder>,
     "Returns the working directory.", natives::work::blocking},
    {"file:set_cwd(Path) -> ok | {error, Reason}", effect, system_call<on_paths<enter_folder>>,
     "Changes the working directory of the whole OS process.", natives::work::blocking},
    {"joist_internal:file_facts(Path, FollowsLink) -> {ok, FileInfo} | {error, Reason}", effect,
     system_call<on_paths<facts>>,
     "Returns what `stat` or `lstat` reports, as a `file_info` record with its times in seconds.",
     natives::work::blocking},
    {"joist_internal:set_file_facts(Path, {Mode, User, Group, Accessed, Modified}) -> ok | "
     "{error, Reason}",
     effect, system_call<on_paths<set_facts>>,
     "Sets those of a file's mode, owner, group and times that are not `undefined`.",
     natives::work::blocking},
});

}  // namespace

Term file_info_term(Arena& heap, const struct stat& found, bool may_read, bool may_write) {
    constexpr std::array rights{"none"_atom, "read"_atom, "write"_atom, "read_write"_atom};
    const Term right = rights[(may_read ? 1 : 0) + (may_write ? 2 : 0)];
    const auto whole = [&heap](std::uint64_t value) { return number::from_uint64(heap, value); };
    return ok_term(
        heap, heap.tuple({"file_info"_atom, Term::small(found.st_size), type_of(found.st_mode),
                          right, Term::small(found.st_atime), Term::small(found.st_mtime),
                          Term::small(found.st_ctime), whole(found.st_mode), whole(found.st_nlink),
                          whole(found.st_dev), whole(found.st_rdev), whole(found.st_ino),
                          whole(found.st_uid), whole(found.st_gid)}));
}

NativeGroup system_groups::paths() { return {"Files", path_natives}; }

}  // namespace joist
