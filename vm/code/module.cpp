#include "vm/code/module.hpp"

#include <algorithm>

namespace joist {

void Module::add_code(CodeBlock block) {
    const std::lock_guard lock(code_mutex_);
    code_.push_back(std::move(block));
}

std::vector<std::span<const std::byte>> Module::code_blocks() const {
    const std::lock_guard lock(code_mutex_);
    std::vector<std::span<const std::byte>> blocks;
    blocks.reserve(code_.size());
    for (const CodeBlock& block : code_) blocks.emplace_back(block.storage.get(), block.bytes);
    return blocks;
}

bool Module::holds_code(const void* address) const {
    const auto place = std::bit_cast<std::uintptr_t>(address);
    const std::lock_guard lock(code_mutex_);
    return std::ranges::any_of(code_, [place](const CodeBlock& block) {
        return place - std::bit_cast<std::uintptr_t>(block.storage.get()) < block.bytes;
    });
}

}  // namespace joist
