#include "tools/runtime/machine_limits.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <uv.h>

#include <unistd.h>
#include <algorithm>
#include <fstream>
#include <system_error>

namespace joist {
namespace {

namespace fs = std::filesystem;

// Version 2 has "QUOTA PERIOD" or "max PERIOD" in one file; version 1 has two files, and -1.
std::optional<std::size_t> quota_in(const fs::path& group, bool is_version_2) {
    long quota = 0;
    long period = 0;
    if (is_version_2) {
        std::ifstream(group / "cpu.max") >> quota >> period;
    } else {
        std::ifstream(group / "cpu.cfs_quota_us") >> quota;
        std::ifstream(group / "cpu.cfs_period_us") >> period;
    }
    if (quota <= 0 || period <= 0) return std::nullopt;
    return (quota + period - 1) / period;
}

// Where there is no limit, version 2 has "max", and version 1 a huge number.
std::optional<std::size_t> memory_in(const fs::path& group, bool is_version_2) {
    std::size_t bytes = 0;
    std::ifstream(group / (is_version_2 ? "memory.max" : "memory.limit_in_bytes")) >> bytes;
    return bytes != 0 ? std::optional(bytes) : std::nullopt;
}

std::optional<std::size_t> tightest_of(const fs::path& membership, const fs::path& root,
                                       const std::string& controller, auto limit_in) {
    std::optional<std::size_t> tightest;
    std::ifstream lines(membership);
    std::string number;
    std::string controllers;
    std::string name;
    while (std::getline(lines, number, ':') && std::getline(lines, controllers, ':') &&
           std::getline(lines, name)) {
        const bool is_version_2 = controllers.empty();
        if (!is_version_2 &&
            (',' + controllers + ',').find(',' + controller + ',') == std::string::npos)
            continue;
        for (fs::path group = fs::path(name).relative_path();; group = group.parent_path()) {
            if (const auto limit = limit_in(root / controllers / group, is_version_2)) {
                tightest = std::min(*limit, tightest.value_or(*limit));
            }
            if (group.empty()) break;
        }
    }
    return tightest;
}

}  // namespace

std::optional<std::size_t> cgroup_cpu_quota(const fs::path& membership, const fs::path& root) {
    return tightest_of(membership, root, "cpu", quota_in);
}

std::optional<std::size_t> cgroup_memory_limit(const fs::path& membership, const fs::path& root) {
    return tightest_of(membership, root, "memory", memory_in);
}

// The rest is for the VM itself, and for what it takes to find and stop a runaway.
std::size_t usable_memory() {
    constexpr std::size_t percent = 70;
    constexpr std::size_t least_spared_bytes = std::size_t{32} << 20;
    const std::size_t machine = uv_get_total_memory();
    const std::size_t total = std::min(
        machine, cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup").value_or(machine));
    return std::min(total / 100 * percent, total - std::min(total / 4 * 3, least_spared_bytes));
}

std::size_t usable_cpus() {
    static const std::size_t usable = [] {
        const std::size_t cpus = uv_available_parallelism();
        return std::min(cpus,
                        cgroup_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup").value_or(cpus));
    }();
    return usable;
}

std::vector<int> allowed_cpus() {
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot list the CPUs");
    std::vector<int> cpus;
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
        if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
    }
    return cpus;
}

std::map<std::string, std::string> environment_variables() {
    std::map<std::string, std::string> variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view text = *entry;
        if (const std::size_t sign = text.find('='); sign != std::string_view::npos)
            variables.emplace(text.substr(0, sign), text.substr(sign + 1));
    }
    return variables;
}

std::size_t raise_descriptor_limit() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    const rlimit raised{limit.rlim_max, limit.rlim_max};
    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

}  // namespace joist
