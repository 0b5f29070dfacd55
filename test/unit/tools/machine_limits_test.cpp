#include "tools/runtime/machine_limits.hpp"

#include <unistd.h>

#include <fstream>
#include <map>

#include "test/support/catch.hpp"

namespace joist {
namespace {

namespace fs = std::filesystem;

std::optional<std::size_t> quota_of(const std::map<fs::path, std::string>& files,
                                    decltype(&cgroup_cpu_quota) read = cgroup_cpu_quota) {
    const fs::path root = fs::temp_directory_path() / ("joist-cgroup-" + std::to_string(getpid()));
    for (const auto& [name, text] : files) {
        fs::create_directories((root / name).parent_path());
        std::ofstream(root / name) << text;
    }
    const std::optional<std::size_t> quota = read(root / "self", root);
    fs::remove_all(root);
    return quota;
}

TEST_CASE("the CPU quota is the tightest on the way to the root, rounded up") {
    CHECK(quota_of({{"self", "0::/a/b\n"},
                    {"a/b/cpu.max", "800000 100000\n"},
                    {"a/cpu.max", "250000 100000\n"},
                    {"cpu.max", "max 100000\n"}}) == 3);
    CHECK(quota_of({{"self", "5:cpuset:/\n4:cpu,cpuacct:/outside\n"},
                    {"cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
                    {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}) == 1);
    CHECK_FALSE(quota_of({{"self", "0::/\n"}, {"cpu.max", "max 100000\n"}}));
    CHECK_FALSE(quota_of({{"self", "4:cpu:/\n"},
                          {"cpu/cpu.cfs_quota_us", "-1\n"},
                          {"cpu/cpu.cfs_period_us", "100000\n"}}));
}

TEST_CASE("the limit on memory is the tightest on the way to the root") {
    CHECK(
        quota_of(
            {{"self", "0::/a/b\n"}, {"a/b/memory.max", "max\n"}, {"a/memory.max", "8589934592\n"}},
            cgroup_memory_limit) == 8589934592);
    CHECK(quota_of({{"self", "4:memory:/a\n"},
                    {"memory/a/memory.limit_in_bytes", "4096\n"},
                    {"memory/memory.limit_in_bytes", "9223372036854771712\n"}},
                   cgroup_memory_limit) == 4096);
    CHECK_FALSE(quota_of({{"self", "0::/\n"}, {"memory.max", "max\n"}}, cgroup_memory_limit));
}

}  // namespace
}  // namespace joist
