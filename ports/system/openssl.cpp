#include "ports/system/openssl.hpp"

#include "ports/system/shared_library.hpp"
#include "vm/assert.hpp"
#include "vm/term/atom.hpp"
#include "vm/term/bytes.hpp"

namespace joist {
namespace {

constinit SharedLibrary openssl_library;
OpenSsl openssl_functions{};

void find_openssl_functions(SharedLibrary::Symbols& symbols) {
#define JOIST_LOOK_UP(name) symbols.find(openssl_functions.name, #name);
    JOIST_OPENSSL_FUNCTIONS(JOIST_LOOK_UP)
#undef JOIST_LOOK_UP
}

}  // namespace

Term load_openssl(Arena& heap) {
    const std::optional<std::string> problem =
        openssl_library.open("libssl.so.3", find_openssl_functions);
    if (!problem) return Term::none();
    return heap.tuple({"openssl_unavailable"_atom, foreign_character_list(heap, *problem)});
}

const OpenSsl& openssl() {
    JOIST_ASSERT(openssl_library.is_open());
    return openssl_functions;
}

}  // namespace joist
