// The start of every executable that `joist build` writes. It needs only the C library. It copies
// the parts of its own file into files in memory, and has the dynamic linker run `joist` from one
// of them with the shared libraries from the others. Nothing is written to a disk, and the
// environment is left as it is, for the program and its children.
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "tools/launcher/layout.hpp"
#include "tools/runtime/exit_code.hpp"

namespace joist::launcher {
namespace {

[[noreturn]] void fail(const char* problem, const char* cause = std::strerror(errno)) {
    static_cast<void>(
        std::fprintf(stderr, "%s: error: %s: %s\n", program_invocation_name, problem, cause));
    std::exit(exit_code::bad_input);
}

[[noreturn]] void fail_as_damaged() {
    fail("this file is damaged", "it was cut short, or changed by a tool such as `strip`");
}

Trailer read_trailer(int file) {
    struct stat status = {};
    if (fstat(file, &status) != 0) fail("cannot examine this file");
    Trailer trailer{};
    constexpr auto size = static_cast<off_t>(sizeof trailer);
    if (pread(file, &trailer, sizeof trailer, status.st_size - size) != size ||
        trailer.magic != trailer_magic || trailer.part_count < first_library_part ||
        trailer.part_count > most_parts)
        fail_as_damaged();
    return trailer;
}

// Gives a descriptor that stays open across exec. It is not 0, 1 or 2, even if those are closed.
int copy_to_memory(int file, Trailer::Part part) {
    const int made = memfd_create("joist", MFD_CLOEXEC);
    const int copy = made < 0 ? made : fcntl(made, F_DUPFD, STDERR_FILENO + 1);
    if (copy < 0) fail("cannot make a file in memory");
    close(made);
    auto offset = static_cast<off_t>(part.offset);
    for (std::uint64_t left = part.size; left != 0;) {
        const ssize_t count = sendfile(copy, file, &offset, left);
        if (count == 0) fail_as_damaged();
        if (count < 0) fail("cannot copy this file into memory");
        left -= static_cast<std::uint64_t>(count);
    }
    return copy;
}

// The path of the dynamic linker that loaded the launcher.
std::string dynamic_linker() {
    for (const link_map* object = _r_debug.r_map; object != nullptr; object = object->l_next) {
        if (object->l_addr == getauxval(AT_BASE)) return object->l_name;
    }
    fail("cannot start", "the dynamic linker was not found");
}

[[noreturn]] void launch(const std::vector<std::string>& arguments) {
    const int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (file < 0) fail("cannot read /proc/self/exe");
    const Trailer trailer = read_trailer(file);
    std::string descriptors;
    std::string program;
    std::string libraries;
    for (std::size_t i = 0; i < trailer.part_count; ++i) {
        const std::string number = std::to_string(copy_to_memory(file, trailer.parts[i]));
        descriptors += number + ' ';
        if (i == joist_part) program = "/proc/self/fd/" + number;
        if (i >= first_library_part) libraries += "/proc/self/fd/" + number + ' ';
    }

    std::vector<std::string> words{
        dynamic_linker(),        "--preload", libraries,     "--argv0",
        program_invocation_name, program,     launched_flag, descriptors};
    words.insert(words.end(), arguments.begin(), arguments.end());
    std::vector<char*> pointers;
    for (std::string& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    execv(pointers.front(), pointers.data());
    fail("cannot run the dynamic linker");
}

}  // namespace
}  // namespace joist::launcher

int main(int argc, char** argv) { joist::launcher::launch({argv + 1, argv + argc}); }
