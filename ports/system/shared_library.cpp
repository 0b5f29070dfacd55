#include "ports/system/shared_library.hpp"

#include <dlfcn.h>
#include <fcntl.h>

#include <system_error>

#include "ports/system/descriptor.hpp"

namespace joist {

void* SharedLibrary::Symbols::address_of(const char* name) {
    void* address = dlsym(handle_, name);
    if (address == nullptr) missing_ = name;
    return address;
}

std::optional<std::string> SharedLibrary::open(const char* file, void (*find_all)(Symbols&)) {
    if (is_open()) return std::nullopt;
    const std::lock_guard lock(mutex_);
    if (is_open()) return std::nullopt;
    // The dynamic linker gives up on its cache of paths for good if it once fails to open it.
    if (!Descriptor(::open("/", O_PATH | O_CLOEXEC)).is_open())
        return std::generic_category().message(errno);
    Symbols symbols;
    symbols.handle_ = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (symbols.handle_ == nullptr) return dlerror();
    find_all(symbols);
    if (symbols.missing_ != nullptr) {
        dlclose(symbols.handle_);
        return std::string(file) + " lacks the function " + symbols.missing_;
    }
    is_open_ = true;
    return std::nullopt;
}

}  // namespace joist
