// What a program is told about the operating system's process that it runs in. One thread fills it
// in before the VM starts. Afterwards only the environment changes, under its mutex.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace joist {

struct OsProcess {
    // The VM's own copy of the environment variables, which its child programs get.
    std::mutex environment_mutex;
    std::map<std::string, std::string> environment;
    std::atomic<std::size_t> added_environment_bytes = 0;  // about what the program has added

    std::vector<std::string> arguments;
    std::int64_t pid = 0;
    std::array<unsigned, 3> version{};  // of the kernel
};

}  // namespace joist
