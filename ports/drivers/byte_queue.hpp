// Bytes that are added at one end and taken from the other. One thread at a time may use it.
//
// It holds no memory while it is empty. It is resized by realloc(), which moves the pages of a
// large block where a string would hold its bytes twice.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string_view>
#include <utility>

#include "vm/assert.hpp"

namespace joist {

class ByteQueue {
public:
    ByteQueue() = default;
    ByteQueue(ByteQueue&& other) noexcept { *this = std::move(other); }
    ByteQueue& operator=(ByteQueue&& other) noexcept {
        std::swap(data_, other.data_);
        std::swap(capacity_, other.capacity_);
        std::swap(end_, other.end_);
        std::swap(taken_, other.taken_);
        return *this;
    }
    ~ByteQueue() { std::free(data_); }

    std::string_view view() const { return {data_ + taken_, size()}; }
    std::size_t size() const { return end_ - taken_; }
    bool empty() const { return size() == 0; }
    std::size_t held_bytes() const { return end_; }

    void add(std::string_view more) {
        if (more.empty()) return;
        if (more.size() > capacity_ - end_) resize(end_ + std::max(end_, more.size()));
        std::memcpy(data_ + end_, more.data(), more.size());
        end_ += more.size();
    }
    void take(std::size_t count) {
        JOIST_ASSERT(count <= size());
        taken_ += count;
        if (taken_ <= size()) return;
        if (empty()) return clear();
        std::memmove(data_, data_ + taken_, size());
        end_ -= std::exchange(taken_, 0);
        resize(end_);
    }
    void clear() { *this = ByteQueue(); }

private:
    void resize(std::size_t capacity) {
        void* moved = std::realloc(data_, capacity);
        if (moved == nullptr) throw std::bad_alloc();
        data_ = static_cast<char*>(moved);
        capacity_ = capacity;
    }

    char* data_ = nullptr;
    std::size_t capacity_ = 0;
    std::size_t end_ = 0;
    std::size_t taken_ = 0;
};

}  // namespace joist
