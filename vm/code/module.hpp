// A module of a VM. Any thread may read it. Once it is in the CodeTable, it changes only by gaining
// the code of functions that are linked late.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "vm/assert.hpp"
#include "vm/code/code.hpp"
#include "vm/code/deferred_code.hpp"
#include "vm/term/literal_pool.hpp"

namespace joist {

// The code of some functions, then all that it refers to by offset: see Emitter.
struct CodeBlock {
    std::unique_ptr<std::byte[]> storage;
    std::size_t bytes = 0;
};

struct Module {
    Module() = default;
    Module(const Module&) = delete;
    Module& operator=(const Module&) = delete;
    // The CodeTable that it was linked for must still exist.
    ~Module() {
        for (const Function& function : functions) {
            if (function.lambda == nullptr) continue;
            JOIST_ASSERT(function.lambda->holders != 0);
            --function.lambda->holders;
        }
    }

    // All the memory that it takes, as the linker has counted it.
    std::size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }
    void count_bytes(std::size_t more) { bytes_ += more; }

    // A module that is linked whole has one block. Any other has one for its stubs, and one for
    // each function that has been linked.
    void add_code(CodeBlock block);
    std::vector<std::span<const std::byte>> code_blocks() const;
    bool holds_code(const void* address) const;

    Term name;
    std::vector<Function> functions;
    std::vector<std::uint32_t> exports;  // indexes into `functions`
    std::vector<Term> files;             // literal character lists, as stack traces hold them
    // These two are as in the module's Image. They come from a file, so whoever reads their terms
    // must check what shape they have.
    std::optional<Term> erlang;
    std::map<std::string, Term, std::less<>> attributes;
    const Function* on_load = nullptr;
    // Linking a function may add to the pool, so its blocks can be listed only while no process
    // runs.
    std::shared_ptr<LiteralPool> literals;
    std::unique_ptr<DeferredCode> deferred;  // null if the module was linked whole
    // A sticky module cannot be deleted. Joist's own modules are sticky, so ports may keep pointers
    // to their literals.
    bool is_sticky = false;

private:
    std::atomic<std::size_t> bytes_ = 0;
    mutable std::mutex code_mutex_;
    std::vector<CodeBlock> code_;
};

}  // namespace joist
