#include "ports/system/child.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace joist {
namespace {

// The child's end is moved out of the way of the numbers that it is to have.
int make_pipe(Descriptor& ours, Descriptor& theirs, bool child_reads) {
    constexpr int first_free = 5;
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return errno;
    ours = Descriptor(ends[child_reads ? 1 : 0]);
    const Descriptor low(ends[child_reads ? 0 : 1]);
    theirs = Descriptor(fcntl(low.number(), F_DUPFD_CLOEXEC, first_free));
    return theirs.is_open() && fcntl(ours.number(), F_SETFL, O_NONBLOCK) == 0 ? 0 : errno;
}

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
    std::vector<char*> pointers;
    pointers.reserve(texts.size() + 1);
    for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

int spawn(const ChildOptions& options, const Descriptor& input, const Descriptor& output,
          pid_t& pid) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    const int first = options.keeps_standard_streams ? 3 : 0;
    if (input.is_open()) posix_spawn_file_actions_adddup2(&actions, input.number(), first);
    if (output.is_open()) posix_spawn_file_actions_adddup2(&actions, output.number(), first + 1);
    if (options.pipes_errors)
        posix_spawn_file_actions_adddup2(
            &actions, output.is_open() ? output.number() : STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, options.keeps_standard_streams ? 5 : 3);
    if (options.folder) posix_spawn_file_actions_addchdir_np(&actions, options.folder->c_str());

    // The VM blocks some signals and ignores others, and a child would inherit that.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);

    std::vector<std::string> variables;
    for (const auto& [name, value] : options.environment) variables.push_back(name + '=' += value);
    const int error =
        posix_spawn(&pid, options.program.c_str(), &actions, &attributes,
                    pointers_to(options.arguments).data(), pointers_to(variables).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

}  // namespace

int start_child(const ChildOptions& options, Child& child) {
    // If whoever started the VM ignored this signal, the kernel would keep no child's status.
    // The handler of a program that embeds the VM is left alone.
    struct sigaction action{};
    if (sigaction(SIGCHLD, nullptr, &action) == 0 && action.sa_handler == SIG_IGN)
        static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
    Descriptor input;
    Descriptor output;
    int error = options.pipes_input ? make_pipe(child.to, input, true) : 0;
    if (error == 0 && options.pipes_output) error = make_pipe(child.from, output, false);
    if (error == 0) error = spawn(options, input, output, child.pid);
    if (error != 0) return error;
    input.close();
    child.ending = Descriptor(static_cast<int>(syscall(SYS_pidfd_open, child.pid, 0)));
    if (child.ending.is_open()) return 0;
    error = errno;
    kill(child.pid, SIGKILL);
    waitpid(child.pid, nullptr, 0);
    return error;
}

}  // namespace joist
