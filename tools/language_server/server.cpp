#include "tools/language_server/server.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <vector>

#include "ports/system/descriptor.hpp"
#include "tools/language_server/session.hpp"
#include "tools/runtime/program.hpp"

namespace joist::lsp {
namespace {

// Waits without end unless `only_looks`. A descriptor that has failed counts as ready.
bool is_ready(int descriptor, short event, bool only_looks = false) {
    pollfd wanted{descriptor, event, 0};
    return poll(&wanted, 1, only_looks ? 0 : -1) > 0;
}

// The editor may have left either stream non-blocking.
bool is_passing(int error) { return error == EINTR || error == EAGAIN; }

// False if the editor has gone.
bool write_to_editor(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = write(descriptor, bytes.data(), bytes.size());
        if (count < 0 && !is_passing(errno)) return false;
        if (count < 0) is_ready(descriptor, POLLOUT);
        if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
    }
    return true;
}

}  // namespace

int serve(const ProgramSources& sources) {
    // What a plug-in prints must not get among the messages, so it goes to standard error.
    const Descriptor output(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
    if (!output.is_open() || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        throw std::system_error(errno, std::generic_category(), "cannot take standard output");
    const Program trial(sources);  // refuses a wrong --otp or --plugin now, and not at each check

    bool is_heard = true;
    Session session(sources, [&](std::string_view bytes) {
        is_heard = is_heard && write_to_editor(output.number(), bytes);
    });
    std::vector<char> block(std::size_t{1} << 16);
    while (is_heard && !session.has_ended()) {
        if (!is_ready(STDIN_FILENO, POLLIN, session.has_work())) {
            if (session.has_work()) session.work();
            continue;
        }
        const ssize_t count = read(STDIN_FILENO, block.data(), block.size());
        if (count == 0 || (count < 0 && !is_passing(errno))) break;
        if (count > 0) session.receive({block.data(), static_cast<std::size_t>(count)});
    }
    return session.exit_code();
}

}  // namespace joist::lsp
