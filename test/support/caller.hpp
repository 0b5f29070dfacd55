// Calls natives without a process, following each resume to the end. For one thread.
#pragma once

#include <span>

#include "vm/native_api/context.hpp"
#include "vm/proc/extension.hpp"

namespace joist::test {

class Caller final : public Context {
public:
    struct Outcome {
        Term term;  // the value, or the reason of the error
        bool raised;
        std::size_t yields;
    };

    // `slice` is how many reductions a native gets before it is due to yield.
    explicit Caller(Reductions slice = 4000) : slice_(slice) {
        heap_ = &arena_;
        atoms_ = &table_;
    }

    Outcome call(const Native& native, std::span<const Term> arguments) {
        std::ranges::copy(arguments, registers_.x.begin());
        NativeBody body = native.body;
        for (std::size_t yields = 0;; ++yields, body = outcome_.next_body) {
            registers_.fcalls = slice_;
            const Result result = body(*this, registers_.x.data());
            if (result.is_value()) return {result.value(), false, yields};
            if (result.other() == Result::Other::raise)
                return {outcome_.exception.reason, true, yields};
            // Anything but a resume is a fault, which callers see as a term that is no value.
            const bool goes_on =
                result.other() == Result::Other::resume || result.other() == Result::Other::offload;
            if (!goes_on) return {Term::none(), false, yields};
        }
    }

    std::unique_ptr<Unfinished>& unfinished() override { return unfinished_; }

private:
    std::unique_ptr<Unfinished> unfinished_;
    LooseArena arena_;
    AtomTable table_;
    Reductions slice_;
};

}  // namespace joist::test
