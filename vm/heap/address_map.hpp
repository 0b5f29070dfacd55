// A value for each word of memory, for walks over terms that must not mark them in place because
// other threads may be reading them. One thread at a time may use a map.
//
// The parts of a term lie close together, so values are kept in pages that mirror memory.
#pragma once

#include <array>
#include <unordered_map>

#include "vm/term/term.hpp"

namespace joist {

template <class Value>
class AddressMap {
public:
    // Each value starts as zero.
    Value& operator[](const Term* address) {
        const std::uintptr_t word = std::bit_cast<std::uintptr_t>(address) / sizeof(Term);
        if (latest_ == nullptr || word / page_words != latest_number_) {
            latest_number_ = word / page_words;
            latest_ = &pages_[latest_number_];
        }
        return (*latest_)[word % page_words];
    }

private:
    static constexpr std::size_t page_words = 256;
    using Page = std::array<Value, page_words>;

    std::unordered_map<std::uintptr_t, Page> pages_;
    Page* latest_ = nullptr;
    std::uintptr_t latest_number_ = 0;
};

}  // namespace joist
