// The bodies of the natives that call the operating system: see SharedState::system_calls. Those
// that may wait run on dirty I/O threads.
#pragma once

#include <sys/stat.h>

#include <span>

#include "ports/system/descriptor.hpp"
#include "vm/native_api/context.hpp"

namespace joist {

using SystemCalls = std::span<const std::pair<std::string_view, NativeBody>>;

SystemCalls path_calls();
SystemCalls open_file_calls();
SystemCalls name_calls();
SystemCalls tls_calls();
SystemCalls hash_calls();

inline Term system_failure(Context& context, int error = errno) {
    return error_term(context.heap(), posix_name(context.atoms(), error));
}
// For a call that gives 0, or sets errno.
inline Term system_outcome(Context& context, int status) {
    return status == 0 ? "ok"_atom : system_failure(context);
}

// {ok, Record}, for a `file_info` record with its times in seconds.
Term file_info_term(Arena& heap, const struct stat& found, bool may_read, bool may_write);

// Up to `most` bytes as {ok, Binary}, fewer only at the end of the file or if `stops_early`.
Term read_bytes(Context& context, int descriptor, std::size_t most, bool stops_early);

}  // namespace joist
