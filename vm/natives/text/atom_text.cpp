// Atoms to and from text.
#include "vm/native_api/context.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/characters.hpp"

namespace joist::natives {
namespace {

constexpr std::size_t max_atom_bytes = 4 * max_atom_characters;

enum class Lookup : std::uint8_t { create, existing };

bool means_utf8(Term encoding) { return encoding == "utf8"_atom || encoding == "unicode"_atom; }

Result atom_named(Context& context, std::string_view text, Lookup lookup) {
    AtomTable& atoms = context.atoms();
    return context.checked(lookup == Lookup::create ? atoms.intern(text, AtomTable::Use::data)
                                                    : atoms.find(text));
}

Result too_long(Context& context, Lookup lookup) {
    return context.checked(lookup == Lookup::create ? Term::too_large() : Term::none());
}

Result atom_to_list(Context& context, Args args) {
    if (!args[0].is_atom()) return context.badarg();
    return character_list(context.heap(), atom_text(args[0]));
}

Result atom_to_binary(Context& context, Args args) {
    if (!args[0].is_atom()) return context.badarg();
    const std::string_view text = atom_text(args[0]);
    if (means_utf8(args[1])) return bits::from_bytes(context.heap(), text);
    const auto latin1 = args[1] == "latin1"_atom ? utf8_to_latin1(text) : std::nullopt;
    return latin1 ? bits::from_bytes(context.heap(), *latin1) : context.badarg();
}

template <Lookup lookup>
Result list_to_atom(Context& context, Args args) {
    std::string text;
    Term rest = args[0];
    for (std::size_t length = 0; rest.is_cons(); rest = rest.tail(), ++length) {
        if (length == max_atom_characters) return too_long(context, lookup);
        if (!is_character(rest.head())) break;
        append_utf8(text, rest.head().size_value());
    }
    return rest.is_nil() ? atom_named(context, text, lookup) : context.badarg();
}

template <Lookup lookup>
Result binary_to_atom(Context& context, Args args) {
    const bool is_latin1 = args[1] == "latin1"_atom;
    if (!bits::is_binary(args[0]) || !(is_latin1 || means_utf8(args[1]))) return context.badarg();
    if (byte_count(args[0]) > max_atom_bytes) return too_long(context, lookup);
    const Bytes bytes(args[0]);
    if (is_latin1) return atom_named(context, latin1_to_utf8(bytes.text()), lookup);
    return is_utf8(bytes.text()) ? atom_named(context, bytes.text(), lookup) : context.badarg();
}

using enum NativeKind;
using enum Lookup;

// OTP 29's compiler calls the conversions to an atom as it calls guard functions.
constexpr auto atom_text_natives = std::to_array<Native>({
    {"erlang:atom_to_list(Atom) -> String", pure, atom_to_list,
     "Returns the characters of `Atom`."},
    {"erlang:atom_to_binary(Atom) -> Binary", pure, with_default<atom_to_binary, "utf8"_atom>,
     "Returns the text of `Atom` in UTF-8."},
    {"erlang:atom_to_binary(Atom, Encoding) -> Binary", pure, atom_to_binary,
     "Returns the text of `Atom` in `Encoding`, which is `latin1`, `utf8` or `unicode`."},
    {"erlang:list_to_atom(String) -> Atom", guard, list_to_atom<create>,
     "Returns the atom with the characters of `String`, and creates it if it is new."},
    {"erlang:list_to_existing_atom(String) -> Atom", guard, list_to_atom<existing>,
     "Returns the atom with the characters of `String`, or raises `badarg` if none exists yet."},
    {"erlang:binary_to_atom(Binary) -> Atom", guard,
     with_default<binary_to_atom<create>, "utf8"_atom>,
     "Returns the atom whose text in UTF-8 is `Binary`, and creates it if it is new."},
    {"erlang:binary_to_atom(Binary, Encoding) -> Atom", guard, binary_to_atom<create>,
     "Returns the atom whose text is `Binary` in `latin1` or `utf8`, and creates it if it is new."},
    {"erlang:binary_to_existing_atom(Binary) -> Atom", guard,
     with_default<binary_to_atom<existing>, "utf8"_atom>,
     "Returns the atom whose text in UTF-8 is `Binary`, or raises `badarg` if none exists yet."},
    {"erlang:binary_to_existing_atom(Binary, Encoding) -> Atom", guard, binary_to_atom<existing>,
     "Returns the atom whose text is `Binary` in `latin1` or `utf8`, or raises `badarg` if none "
     "exists yet."},
});

}  // namespace

NativeGroup groups::atom_text() { return {"Atoms", atom_text_natives}; }

}  // namespace joist::natives
