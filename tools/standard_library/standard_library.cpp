#include "tools/standard_library/standard_library.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "loader/jbc/bytes.hpp"
#include "vm/assert.hpp"

namespace joist {

// What pack.escript wrote. joist_embed_file() defines this.
std::string_view packed_otp_library();

namespace {

struct PackedModule {
    std::string_view name;
    std::string_view beam;
};

struct PackedLibrary {
    Otp otp;
    std::vector<PackedModule> modules;  // in the order of their names
};

// Reads only the index, so that the pages of a module are touched only if it is used.
PackedLibrary read_packed_library() {
    jbc::ByteReader in(packed_otp_library());
    PackedLibrary library;
    library.otp.release = in.text();
    library.otp.erts_version = in.text();
    library.modules.resize(in.count(2));
    std::vector<std::uint64_t> sizes;
    for (PackedModule& module : library.modules) {
        module.name = in.text();
        sizes.push_back(in.number());
    }
    for (std::size_t i = 0; i < sizes.size(); ++i) library.modules[i].beam = in.raw(sizes[i]);
    JOIST_ASSERT(in.left() == 0);
    JOIST_ASSERT(std::ranges::is_sorted(library.modules, {}, &PackedModule::name));
    return library;
}

const PackedLibrary& packed_library() {
    static const PackedLibrary library = read_packed_library();
    return library;
}

}  // namespace

Otp carried_otp() { return packed_library().otp; }

bool is_carried_otp(std::string_view release, std::string_view erts_version) {
    const Otp& carried = packed_library().otp;
    return release == carried.release && erts_version == carried.erts_version;
}

std::optional<std::string_view> carried_module(std::string_view name) {
    const std::vector<PackedModule>& modules = packed_library().modules;
    const auto found = std::ranges::lower_bound(modules, name, {}, &PackedModule::name);
    if (found == modules.end() || found->name != name) return std::nullopt;
    return found->beam;
}

std::span<const BuiltinModule> library_supplements() {
    static constexpr auto all = std::to_array<BuiltinModule>({
#include <library_supplement_sources.inc>
    });
    return all;
}

}  // namespace joist
