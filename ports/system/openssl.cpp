#include "ports/system/openssl.hpp"

#include <dlfcn.h>
#include <fcntl.h>

#include <atomic>
#include <mutex>

#include "ports/system/descriptor.hpp"
#include "vm/assert.hpp"
#include "vm/term/bytes.hpp"

namespace joist {
namespace {

// The functions are written under the mutex, and never again once the flag is set.
std::mutex openssl_mutex;
std::atomic<bool> is_openssl_loaded = false;
OpenSsl openssl_functions{};

// Gives what went wrong, or nothing.
std::optional<std::string> find_openssl_functions() {
    // The dynamic linker gives up on its cache of paths for good if it once fails to open it.
    if (!Descriptor(open("/", O_PATH | O_CLOEXEC)).is_open())
        return std::generic_category().message(errno);
    void* library = dlopen("libssl.so.3", RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr) return dlerror();
    const char* missing = nullptr;
    const auto find = [&]<class Function>(Function& function, const char* name) {
        function = reinterpret_cast<Function>(dlsym(library, name));
        if (function == nullptr) missing = name;
    };
#define JOIST_LOOK_UP(name) find(openssl_functions.name, #name);
    JOIST_OPENSSL_FUNCTIONS(JOIST_LOOK_UP)
#undef JOIST_LOOK_UP
    if (missing == nullptr) return std::nullopt;
    dlclose(library);
    return std::string("libssl.so.3 lacks the function ") + missing;
}

}  // namespace

Term load_openssl(Arena& heap) {
    if (is_openssl_loaded.load(std::memory_order_acquire)) return Term::none();
    const std::lock_guard lock(openssl_mutex);
    if (is_openssl_loaded) return Term::none();
    if (const std::optional<std::string> problem = find_openssl_functions())
        return heap.tuple({"openssl_unavailable"_atom, foreign_character_list(heap, *problem)});
    is_openssl_loaded = true;
    return Term::none();
}

const OpenSsl& openssl() {
    JOIST_ASSERT(is_openssl_loaded);
    return openssl_functions;
}

}  // namespace joist
