// A linked module. Its code never changes once it is in the CodeTable, so any thread may read it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "vm/assert.hpp"
#include "vm/code/code.hpp"
#include "vm/term/literal_pool.hpp"

namespace joist {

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

    std::size_t bytes() const {
        return sizeof(Module) + storage_bytes + functions.capacity() * sizeof(Function) +
               literals->bytes();
    }

    Term name;
    std::vector<Function> functions;
    std::vector<std::uint32_t> exports;  // indexes into `functions`
    std::vector<Term> files;             // literal character lists, as stack traces hold them
    // These two are as in the module's Image. They come from a file, so whoever reads their terms
    // must check what shape they have.
    std::optional<Term> erlang;
    std::map<std::string, Term, std::less<>> attributes;
    const Function* on_load = nullptr;
    std::unique_ptr<LiteralPool> literals;
    // The code, then all that it refers to by offset: see Emitter.
    std::unique_ptr<std::byte[]> storage;
    std::size_t storage_bytes = 0;
    // A sticky module cannot be deleted. Joist's own modules are sticky, so ports may keep pointers
    // to their literals.
    bool is_sticky = false;
};

}  // namespace joist
