// A shared library that is opened when it is first needed, so that the programs which do not need
// it start no slower. Any thread may use one.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>

namespace joist {

class SharedLibrary {
public:
    // Finds the library's functions, while it is being opened.
    class Symbols {
    public:
        template <class Function>
        void find(Function*& function, const char* name) {
            function = reinterpret_cast<Function*>(address_of(name));
        }

    private:
        friend class SharedLibrary;
        void* address_of(const char* name);

        void* handle_ = nullptr;
        const char* missing_ = nullptr;
    };

    // Gives what went wrong, or nothing. A failure may pass, so the next call tries again.
    // `find_all` runs under a lock, and never again once it has found everything, so a thread that
    // has seen this succeed may read what `find_all` wrote. The library is never closed.
    std::optional<std::string> open(const char* file, void (*find_all)(Symbols&));
    bool is_open() const { return is_open_.load(std::memory_order_acquire); }

private:
    std::mutex mutex_;
    std::atomic<bool> is_open_ = false;
};

}  // namespace joist
