// Sets up the operating system's process, and runs the command.
#include <fcntl.h>
#include <gmp.h>
#include <malloc.h>
#include <spdlog/cfg/env.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "tools/cli/command_line.hpp"
#include "tools/cli/launched_program.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist {
namespace {

// Otherwise the first file or event loop to be opened would take the place of one that is closed.
// Writing to the placeholder fails, as writing to the closed one would have.
void hold_standard_descriptors() {
    for (int descriptor = 0; descriptor <= STDERR_FILENO; ++descriptor) {
        if (fcntl(descriptor, F_GETFD) == -1) open("/dev/null", O_RDONLY);
    }
}

// Loading a module frees nearly all that it allocates. By default that would go back to the system,
// to be faulted in again for the next module. Without "fast bins" no call has to merge, all at
// once, the millions of small blocks that a table has left.
void tune_allocator() {
#ifdef __GLIBC__
    mallopt(M_MXFAST, 0);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
#endif
}

[[noreturn]] void out_of_memory() {
    static_cast<void>(std::fputs("joist: error: out of memory\n", stderr));
    std::quick_exit(exit_code::failure);
}

// A system_error of that code comes only from starting a thread.
void end_if_out_of_threads(const std::system_error& error) {
    if (error.code() != std::errc::resource_unavailable_try_again) return;
    report_error("out of memory or threads: cannot start a thread: " + error.code().message());
    std::quick_exit(exit_code::failure);
}

// GMP cannot be left by an exception, and would abort by itself.
void catch_gmp_out_of_memory() {
    const auto reallocate = [](void* block, std::size_t /*old_bytes*/, std::size_t bytes) {
        void* moved = std::realloc(block, bytes);
        if (moved == nullptr) out_of_memory();
        return moved;
    };
    mp_set_memory_functions(
        [](std::size_t bytes) { return decltype(reallocate)()(nullptr, 0, bytes); }, reallocate,
        nullptr);
}

// A scheduler thread has no caller to throw to.
[[noreturn]] void on_uncaught_exception() {
    try {
        if (const std::exception_ptr thrown = std::current_exception())
            std::rethrow_exception(thrown);
    } catch (const std::bad_alloc&) {
        out_of_memory();
    } catch (const std::system_error& error) {
        end_if_out_of_threads(error);
        report_error(error.what());
    } catch (const std::exception& error) {
        report_error(error.what());
    }
    std::abort();
}

}  // namespace
}  // namespace joist

int main(int argc, char** argv) {
    joist::hold_standard_descriptors();
    joist::tune_allocator();
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
    joist::catch_gmp_out_of_memory();
    std::set_terminate(joist::on_uncaught_exception);
    try {
        spdlog::set_default_logger(spdlog::stderr_logger_mt("joist"));
        spdlog::cfg::load_env_levels();
        const std::vector<std::string> words(argv + 1, argv + argc);
        return joist::cli::is_launched(words) ? joist::cli::run_launched(argv[0], words)
                                              : joist::cli::parse_and_run(words);
    } catch (const std::system_error& error) {
        joist::end_if_out_of_threads(error);
        joist::report_error(error.what());
        return joist::exit_code::bad_input;
    } catch (const std::runtime_error& error) {
        joist::report_error(error.what());
        return joist::exit_code::bad_input;
    }
}
