// Terms to and from Erlang's external format. The codec itself is in vm/term/.
#include "vm/assert.hpp"
#include "vm/native_api/context.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/groups.hpp"
#include "vm/proc/extension.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/external_decoder.hpp"
#include "vm/term/external_encoder.hpp"
#include "vm/term/external_tags.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

constexpr int default_compression = 6;
constexpr int max_compression = 9;

struct Writing {
    external::Style style;
    int compression = 0;
};

// N, if `option` is {name, N} and N lies from 0 to `most`.
std::optional<int> setting(Term option, Term name, int most) {
    if (!option.is_tuple(2) || option[0] != name || !option[1].is_size() ||
        option[1].small_value() > most) {
        return std::nullopt;
    }
    return static_cast<int>(option[1].small_value());
}

std::optional<Writing> read_writing(Context& context, Term options) {
    Writing writing{.style = {.home = context.node(), .resources = context.resources()}};
    for (; options.is_cons(); options = options.tail()) {
        const Term option = options.head();
        if (option == "compressed"_atom) {
            writing.compression = default_compression;
        } else if (option == "deterministic"_atom) {
            writing.style.sorted_maps = true;
        } else if (const auto level = setting(option, "compressed"_atom, max_compression)) {
            writing.compression = *level;
        } else if (const auto minor =
                       setting(option, "minor_version"_atom, external::Style::latest)) {
            writing.style.minor_version = *minor;
        } else if (option != "local"_atom) {  // leaves the format open, so the usual one will do
            break;
        }
    }
    if (!options.is_nil()) return std::nullopt;
    return writing;
}

enum class Wanted : std::uint8_t { size, binary, list };

Term compressed(Context& context, Term binary, int level) {
    context.charge(byte_count(binary));
    const std::optional<std::string> packed = external::compress(Bytes(binary).text(), level);
    return packed ? bits::from_bytes(context.heap(), *packed) : binary;
}

template <Wanted wanted>
Result term_to(Context& context, Args args) {
    const std::optional<Writing> writing = read_writing(context, args[1]);
    if (!writing) return context.badarg();
    const std::optional<external::Extent> extent = external::measure(args[0], writing->style);
    if (!extent) return context.error("system_limit"_atom);
    context.charge(extent->steps);
    if (wanted == Wanted::size) return Term::from_size(extent->bytes);

    constexpr std::size_t steps_per_compressed_byte = 8;
    effort::expect(extent->steps);
    if (writing->compression != 0) effort::expect(steps_per_compressed_byte * extent->bytes);
    const BlankBinary blank = blank_binary(context.heap(), extent->bytes);
    external::encode(args[0], writing->style, blank.data);
    const Term binary = writing->compression == 0
                            ? blank.term
                            : compressed(context, blank.term, writing->compression);
    return wanted == Wanted::list ? context.heap().list({binary}) : binary;
}

constexpr NativeBody external_size = term_to<Wanted::size>;
constexpr NativeBody term_to_binary = term_to<Wanted::binary>;
constexpr NativeBody term_to_iovec = term_to<Wanted::list>;

struct Reader : Unfinished {
    Reader(AtomTable& atoms, Term binary)
        : source(binary), bytes(binary), decoding(external::Decoding::begin(atoms, bytes.text())) {}

    Term source;
    Bytes bytes;
    std::unique_ptr<external::Decoding> decoding;
    bool is_safe = false;
    bool wants_used = false;
};

Result read_on(Context& context, Args args);

Result read_term(Context& context, std::unique_ptr<Unfinished> state) {
    const effort::Killable killable(context);
    JOIST_ASSERT(state != nullptr);
    const auto& reader = static_cast<Reader&>(*state);
    const external::Options options{
        .allows_new_atoms = !reader.is_safe,
        .atom_use = AtomTable::Use::data,
        .home = &context.node(),
        .resources = context.resources(),
        .intern_lambda = [&context](const LambdaName& name) { return context.intern_lambda(name); },
        .allows_external_fun =
            [&](Term module, Term name, std::size_t arity) {
                return !reader.is_safe || context.find_export(module, name, arity) != nullptr;
            }};
    const std::size_t allowed = context.steps_left();
    std::size_t steps = allowed;
    const std::optional<external::Decoded> decoded =
        reader.decoding->advance(context.heap(), options, steps);
    context.charge(allowed - steps);
    if (!decoded) {
        constexpr std::size_t steps_per_part = 4;
        const bool is_long = steps_per_part * reader.decoding->next_build() >= long_work;
        const Term source = reader.source;
        context.unfinished() = std::move(state);
        return is_long ? context.offload(read_on, {source}) : context.resume(read_on, {source});
    }
    if (!decoded->term.is_value() || !reader.wants_used) return context.checked(decoded->term);
    return context.heap().tuple({decoded->term, Term::from_size(decoded->used)});
}

Result read_on(Context& context, Args /*args*/) {
    return read_term(context, std::move(context.unfinished()));
}

Result binary_to_term(Context& context, Args args) {
    if (!bits::is_binary(args[0])) return context.badarg();
    auto reader = std::make_unique<Reader>(context.atoms(), args[0]);
    const bool has_options = each_of(args[1], [&reader](Term option) {
        (option == "safe"_atom ? reader->is_safe : reader->wants_used) = true;
        return option == "safe"_atom || option == "used"_atom;
    });
    return has_options ? read_term(context, std::move(reader)) : context.badarg();
}

// A compressed term says after its tag how large it is.
std::size_t reading_work(Context& /*context*/, Args args) {
    constexpr std::size_t header_bytes = 6;
    // There may be one binary of this size within the term, and that is copied in one go.
    constexpr std::size_t long_bytes = 16 * long_work;
    if (!bits::is_binary(args[0]) || byte_count(args[0]) < header_bytes) return 0;
    if (byte_count(args[0]) >= long_bytes) return long_work;
    const Bytes header(args[0], 0, header_bytes);
    if (header.data()[1] != static_cast<std::uint8_t>(external::Tag::compressed)) return 0;
    return std::size_t{header.data()[2]} << 24 | std::size_t{header.data()[3]} << 16;
}

using enum NativeKind;

constexpr auto external_format_natives = std::to_array<Native>({
    {"erlang:term_to_binary(Term) -> Binary", pure, with_default<term_to_binary, Term::nil()>,
     "Encodes `Term` in Erlang's external term format."},
    {"erlang:term_to_binary(Term, Options) -> Binary", pure, term_to_binary,
     "Encodes `Term` in the external term format, with the options `compressed`, `minor_version`, "
     "`deterministic` and `local`."},
    {"erlang:term_to_iovec(Term) -> Binaries", pure, with_default<term_to_iovec, Term::nil()>,
     "Encodes `Term` in the external term format, as a list of binaries."},
    {"erlang:term_to_iovec(Term, Options) -> Binaries", pure, term_to_iovec,
     "Encodes `Term` in the external term format, as a list of binaries, with the options "
     "`compressed`, `minor_version`, `deterministic` and `local`."},
    {"erlang:external_size(Term) -> Bytes", pure, with_default<external_size, Term::nil()>,
     "Returns the size of `Term` in the external term format, without encoding it."},
    {"erlang:external_size(Term, Options) -> Bytes", pure, external_size,
     "Returns the size of `Term` in the external term format with those options, before "
     "compression."},
    {"erlang:binary_to_term(Binary) -> Term", pure, with_default<binary_to_term, Term::nil()>,
     "Decodes a term from Erlang's external term format.", reading_work},
    {"erlang:binary_to_term(Binary, Options) -> Term | {Term, BytesRead}", pure, binary_to_term,
     "Decodes a term from the external term format. `safe` refuses new atoms and unknown external "
     "funs, and `used` also returns the number of bytes read.",
     reading_work},
});

}  // namespace

NativeGroup groups::external_format() { return {"External formats", external_format_natives}; }

}  // namespace joist::natives
