// A profile in pprof's format: the message `perftools.profiles.Profile` in the wire format of
// Protocol Buffers, gzipped. Any thread may use it.
#pragma once

#include <filesystem>

#include "tools/watch/profile.hpp"

namespace joist {

// The file is replaced whole or not at all. Throws std::runtime_error.
void write_pprof(const Profile& profile, const std::filesystem::path& path);

}  // namespace joist
