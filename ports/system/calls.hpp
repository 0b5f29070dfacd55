// What the natives that call the operating system share, and the list of their files. Those that
// may block run on dirty I/O threads.
#pragma once

#include <sys/stat.h>

#include <cerrno>

#include "ports/system/descriptor.hpp"
#include "vm/host/worker.hpp"
#include "vm/native_api/context.hpp"
#include "vm/native_api/registry.hpp"
#include "vm/native_api/work.hpp"
#include "vm/store/shared_state.hpp"

// As in vm/natives/groups.hpp, a new file of natives needs one line here.
// clang-format off
#define JOIST_SYSTEM_NATIVE_GROUPS(GROUP) \
    GROUP(hashes) \
    GROUP(names) \
    GROUP(open_files) \
    GROUP(paths) \
    GROUP(tls_context)
// clang-format on

namespace joist {

namespace system_groups {
#define JOIST_GROUP(name) NativeGroup name();
JOIST_SYSTEM_NATIVE_GROUPS(JOIST_GROUP)
#undef JOIST_GROUP
}  // namespace system_groups

// Wraps the body of each native that reaches outside the VM, so that the VM decides whether it
// runs: see SystemHooks::run_system_call.
template <NativeBody body>
Result system_call(Context& context, Args args) {
    const auto run = context.worker().shared().hooks.run_system_call;
    const effort::Killable killable(context);
    return run != nullptr ? run(context, args, body) : context.error("notsup"_atom);
}

// {error, Reason}, with the POSIX name of the error.
inline Term system_failure(Context& context, int error = errno) {
    return error_term(context.heap(), posix_name(context.atoms(), error));
}
// `ok` or {error, Reason}, for a system call that gives 0 on success and otherwise sets errno.
inline Term system_outcome(Context& context, int status) {
    return status == 0 ? "ok"_atom : system_failure(context);
}

// {ok, Record}, for a `file_info` record with its times in seconds.
Term file_info_term(Arena& heap, const struct stat& found, bool may_read, bool may_write);

// Up to `most` bytes as {ok, Binary}, fewer only at the end of the file or if `stops_early`.
Term read_bytes(Context& context, int descriptor, std::size_t most, bool stops_early);

}  // namespace joist
