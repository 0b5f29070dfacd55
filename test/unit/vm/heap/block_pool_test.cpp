#include "vm/heap/block_pool.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "test/support/catch.hpp"

namespace joist {
namespace {

TEST_CASE("a large block keeps what is used of it through any change of size") {
    constexpr std::size_t mebibyte = std::size_t{1} << 20;
    BlockDepot depot;
    BlockCache blocks(depot);
    std::vector<std::uint64_t> kept(mebibyte / sizeof(std::uint64_t));
    std::iota(kept.begin(), kept.end(), 1);

    std::size_t bytes = 4 * mebibyte;
    auto* block = static_cast<std::uint64_t*>(blocks.allocate(bytes));
    std::ranges::copy(kept, block);
    for (const std::size_t mebibytes : {16U, 32U, 128U, 64U, 8U, 4U, 64U}) {
        const std::size_t before = std::exchange(bytes, mebibytes * mebibyte);
        block = static_cast<std::uint64_t*>(blocks.resize(block, mebibyte, before, bytes));
        block[bytes / sizeof *block - 1] = 0;
        CHECK(std::ranges::equal(kept, std::span(block, kept.size())));
        CHECK(blocks.balance() == static_cast<std::int64_t>(bytes));
    }
    blocks.free(block, bytes);
    CHECK(blocks.balance() == 0);
}

}  // namespace
}  // namespace joist
