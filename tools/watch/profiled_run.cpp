#include "tools/watch/profiled_run.hpp"

#include <stdexcept>
#include <utility>

#include "tools/text/files.hpp"
#include "tools/text/standard_streams.hpp"
#include "tools/watch/pprof_file.hpp"
#include "vm/assert.hpp"

namespace joist {

ProfiledRun::ProfiledRun(std::filesystem::path path) : path_(std::move(path)) {
    check_writable(path_);
}

// The file comes first, since standard error may have no reader.
bool ProfiledRun::finish(Runtime& runtime) {
    JOIST_ASSERT(runtime.is_stopping());
    const Duration duration = runtime.now() - runtime.shared().started;
    Profile profile = name_samples(profiler_.finish(), runtime.code());
    profile.start = std::chrono::system_clock::now() - duration;
    profile.duration = duration;
    profile.period = CpuProfiler::mean_period;
    bool is_written = true;
    try {
        write_pprof(profile, path_);
    } catch (const std::runtime_error& error) {
        report_error(error.what());
        is_written = false;
    }
    write_error(profile_table(profile));
    return is_written;
}

}  // namespace joist
