#include "vm/term/atom.hpp"

namespace joist {

constexpr std::array<KnownAtom, known_atom_slots> known_atoms = [] {
    constexpr auto names = std::to_array<std::string_view>({
#include <known_atom_names.inc>
    });
    static_assert(names.size() < known_atom_slots / 2);
    std::array<KnownAtom, known_atom_slots> slots{};
    for (const std::string_view name : names) {
        const Term atom = known_atom(name);
        std::size_t slot = atom.payload() % known_atom_slots;
        for (; slots[slot].atom.is_atom(); slot = (slot + 1) % known_atom_slots) {
            if (slots[slot].atom == atom) std::abort();  // two names with one hash do not compile
        }
        slots[slot] = {atom, {name, hash_atom_text(name)}};
    }
    return slots;
}();

}  // namespace joist
