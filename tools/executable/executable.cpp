#include "tools/executable/executable.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>
#include <vector>

#include "tools/launcher/layout.hpp"
#include "tools/text/files.hpp"

namespace joist {

// The compiled tools/launcher. joist_embed_file() defines this.
std::string_view launcher_program();

namespace {

// These belong with the dynamic linker of the machine that runs the program. A newer C library runs
// what was built for an older one.
bool is_of_c_library(std::string_view name) {
    constexpr auto stems = std::to_array<std::string_view>(
        {"ld-", "ld64.", "libc.", "libdl.", "libm.", "libpthread.", "libresolv.", "librt."});
    return std::ranges::any_of(stems, [name](auto stem) { return name.starts_with(stem); });
}

// A library that is loaded already, or with a null name the program itself.
const link_map& loaded_object(const char* name) {
    void* handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    link_map* object = nullptr;
    if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&object)) != 0) {
        throw std::runtime_error(
            fmt::format("cannot find the file of {}", name != nullptr ? name : "this program"));
    }
    return *object;
}

// The DT_NEEDED entries of its dynamic section.
std::vector<std::string> libraries_needed_by(const link_map& object) {
    std::uintptr_t strings = 0;
    for (const auto* entry = object.l_ld; entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
    }
    // On some processors the dynamic linker leaves the address relative to the object.
    if (strings < object.l_addr) strings += object.l_addr;
    std::vector<std::string> names;
    for (const auto* entry = object.l_ld; entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == DT_NEEDED)
            names.emplace_back(reinterpret_cast<const char*>(strings + entry->d_un.d_val));
    }
    return names;
}

// Following what each object needs leaves out whatever else is loaded, as by LD_PRELOAD.
std::vector<std::string> shared_library_files() {
    std::vector<const link_map*> objects{&loaded_object(nullptr)};
    std::vector<std::string> files;
    // NOLINTNEXTLINE(modernize-loop-convert): the loop adds objects
    for (std::size_t i = 0; i < objects.size(); ++i) {
        for (const std::string& name : libraries_needed_by(*objects[i])) {
            if (is_of_c_library(name)) continue;
            const link_map* library = &loaded_object(name.c_str());
            if (std::ranges::count(objects, library) != 0) continue;
            objects.push_back(library);
            files.emplace_back(library->l_name);
        }
    }
    return files;
}

}  // namespace

std::string make_executable(std::string_view bundle) {
    std::string bytes(launcher_program());
    launcher::Trailer trailer{.parts = {}, .part_count = 0, .magic = launcher::trailer_magic};
    const auto add_part = [&](std::string_view part) {
        if (trailer.part_count == launcher::most_parts)
            throw std::runtime_error("this `joist` needs too many shared libraries to be packed");
        trailer.parts[trailer.part_count++] = {bytes.size(), part.size()};
        bytes += part;
    };
    static_assert(launcher::bundle_part == 0 && launcher::joist_part == 1);
    add_part(bundle);
    add_part(read_file("/proc/self/exe"));
    for (const std::string& file : shared_library_files()) add_part(read_file(file));
    bytes.append(reinterpret_cast<const char*>(&trailer), sizeof trailer);
    return bytes;
}

std::string take_launched_bundle(const std::string& descriptors) {
    std::vector<int> parts;
    std::istringstream numbers(descriptors);
    for (int number = 0; numbers >> number && number > STDERR_FILENO;) parts.push_back(number);
    if (parts.size() < launcher::first_library_part) {
        throw std::runtime_error(fmt::format("{} is only for executables that `joist build` wrote",
                                             launcher::launched_flag));
    }
    std::string bundle = read_file(fmt::format("/proc/self/fd/{}", parts[launcher::bundle_part]));
    for (const int part : parts) close(part);
    return bundle;
}

}  // namespace joist
