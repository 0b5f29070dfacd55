// What the operating system allows this process, and gives it. Any thread may use these.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace joist {

// The CPUs that its affinity and its cgroup's quota allow, at least one. They are counted once.
std::size_t usable_cpus();

// The numbers of the CPUs that its affinity allows.
std::vector<int> allowed_cpus();

// The tightest CPU quota of a cgroup and its ancestors, rounded up to whole CPUs. `membership` is
// /proc/self/cgroup, and `root` /sys/fs/cgroup.
std::optional<std::size_t> cgroup_cpu_quota(const std::filesystem::path& membership,
                                            const std::filesystem::path& root);

// Likewise, the tightest limit on memory, in bytes.
std::optional<std::size_t> cgroup_memory_limit(const std::filesystem::path& membership,
                                               const std::filesystem::path& root);

// A VM's limit on memory, unless it is given one: most of what the machine and the cgroup allow.
std::size_t usable_memory();

std::map<std::string, std::string> environment_variables();

// Raises the soft limit on open descriptors to the hard one, and gives it.
std::size_t raise_descriptor_limit();

}  // namespace joist
