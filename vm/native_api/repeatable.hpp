// Marks a native with effects as one that can begin again on a dirty thread: see effort.hpp. It
// must not use Context::host(), and must commit before its first change.
#pragma once

#include "vm/native_api/context.hpp"

namespace joist::natives {

template <NativeBody body>
Result repeatable(Context& context, Args args) {
    const effort::Repeatable scope(&context);
    return body(context, args);
}

// For a native that cannot begin again, but that leaves nothing shared half changed if an
// allocation throws: each
// large allocation in it is put to the limit on memory, and one that is refused ends the process.
class AskingForMemory final : effort::Watcher {
public:
    explicit AskingForMemory(Context& context) : heap_(context.heap()) {}

private:
    bool minds_long_work() override { return false; }
    void request_memory(std::size_t bytes) override {
        const effort::Unwatched unwatched;
        heap_.foresee(bytes);
    }

    Arena& heap_;
    effort::Repeatable scope_{this};
};

}  // namespace joist::natives
