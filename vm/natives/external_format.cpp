// Terms to and from Erlang's external format. The codec itself is in vm/term/.
#include "vm/natives/catalogue.hpp"
#include "vm/natives/context.hpp"
#include "vm/natives/default_argument.hpp"
#include "vm/proc/ties.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/external_decoder.hpp"
#include "vm/term/external_encoder.hpp"
#include "vm/term/external_tags.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

constexpr int default_compression = 6;
constexpr int max_compression = 9;
// There may be one binary of this size within the term, and that is copied in one go.
constexpr std::size_t long_bytes = 16 * long_work;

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

std::optional<Writing> read_writing(Term options) {
    Writing writing;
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

// Gives what `stretch` gives for the steps that are left of the slice, and charges those it uses.
auto within_slice(Context& context, auto stretch) {
    const std::size_t allowed = context.steps_left();
    std::size_t steps = allowed;
    const auto outcome = stretch(steps);
    context.charge(allowed - steps);
    return outcome;
}

enum class Wanted : std::uint8_t { size, binary, list };

struct Writer {
    Term term;
    Writing writing;
    Wanted wanted;
    std::unique_ptr<external::Encoding> encoding;
    Term binary = Term::none();  // once it has been measured
};

struct UnfinishedWriter : Unfinished {
    explicit UnfinishedWriter(Writer moved) : writer(std::move(moved)) {}
    Writer writer;
};

// The arguments are the binary, the level, and whether a list is wanted.
Result compress(Context& context, Args args) {
    std::optional<std::string> packed;
    if (args[1] != Term::small(0)) {
        context.charge(byte_count(args[0]));
        packed = external::compress(Bytes(args[0]).text(), static_cast<int>(args[1].small_value()));
    }
    const Term binary = packed ? bits::from_bytes(context.heap(), *packed) : args[0];
    return args[2] == "true"_atom ? context.heap().list({binary}) : binary;
}

Result write_on(Context& context, Args args);

Result write(Context& context, Writer& writer) {
    using enum external::Encoding::Progress;
    effort::commit();
    while (true) {
        const auto progress = within_slice(
            context, [&](std::size_t& steps) { return writer.encoding->advance(steps); });
        if (progress == too_large) return context.error("system_limit"_atom);
        if (progress == unfinished) {
            context.unfinished() = std::make_unique<UnfinishedWriter>(std::move(writer));
            return context.resume(write_on, {});
        }
        const std::size_t size = writer.encoding->size();
        if (writer.wanted == Wanted::size) return Term::from_size(size);
        if (writer.binary.is_value()) break;
        const BlankBinary blank = blank_binary(context.heap(), size);
        writer.binary = blank.term;
        writer.encoding = external::Encoding::begin(writer.term, writer.writing.style, blank.data);
        if (size >= long_bytes) {
            context.unfinished() = std::make_unique<UnfinishedWriter>(std::move(writer));
            return context.offload(write_on, {});
        }
    }
    const std::array rest{writer.binary, Term::small(writer.writing.compression),
                          make_boolean(writer.wanted == Wanted::list)};
    constexpr std::size_t steps_per_byte = 8;
    const bool is_long =
        writer.writing.compression != 0 && steps_per_byte * byte_count(writer.binary) >= long_work;
    return is_long ? context.offload(compress, {rest[0], rest[1], rest[2]})
                   : compress(context, rest.data());
}

Result write_on(Context& context, Args /*args*/) {
    const std::unique_ptr<Unfinished> state = std::move(context.unfinished());
    return write(context, static_cast<UnfinishedWriter&>(*state).writer);
}

template <Wanted wanted>
Result term_to(Context& context, Args args) {
    const std::optional<Writing> writing = read_writing(args[1]);
    if (!writing) return context.badarg();
    Writer writer{args[0], *writing, wanted,
                  external::Encoding::begin(args[0], writing->style, nullptr)};
    return write(context, writer);
}

constexpr NativeBody external_size = term_to<Wanted::size>;
constexpr NativeBody term_to_binary = term_to<Wanted::binary>;
constexpr NativeBody term_to_iovec = term_to<Wanted::list>;

struct Reader : Unfinished {
    Reader(AtomTable& atoms, Term binary)
        : bytes(binary), decoding(external::Decoding::begin(atoms, bytes.text())) {}

    Bytes bytes;
    std::unique_ptr<external::Decoding> decoding;
    bool is_safe = false;
    bool wants_used = false;
};

Result read_on(Context& context, Args args);

Result read(Context& context, std::unique_ptr<Unfinished> state) {
    effort::commit();
    const auto& reader = static_cast<Reader&>(*state);
    const external::Options options{.allows_new_atoms = !reader.is_safe,
                                    .atom_use = AtomTable::Use::data,
                                    .find_function = [&context](Term module, std::size_t index) {
                                        return context.function_at(module, index);
                                    }};
    const std::optional<external::Decoded> decoded = within_slice(context, [&](std::size_t& steps) {
        return reader.decoding->advance(context.heap(), options, steps);
    });
    if (!decoded) {
        constexpr std::size_t steps_per_part = 4;
        const bool is_long = steps_per_part * reader.decoding->next_build() >= long_work;
        context.unfinished() = std::move(state);
        return is_long ? context.offload(read_on, {}) : context.resume(read_on, {});
    }
    if (!decoded->term.is_value() || !reader.wants_used) return context.checked(decoded->term);
    return context.heap().tuple({decoded->term, Term::from_size(decoded->used)});
}

Result read_on(Context& context, Args /*args*/) {
    return read(context, std::move(context.unfinished()));
}

Result binary_to_term(Context& context, Args args) {
    if (!bits::is_binary(args[0])) return context.badarg();
    auto reader = std::make_unique<Reader>(context.atoms(), args[0]);
    const bool has_options = each_of(args[1], [&reader](Term option) {
        (option == "safe"_atom ? reader->is_safe : reader->wants_used) = true;
        return option == "safe"_atom || option == "used"_atom;
    });
    return has_options ? read(context, std::move(reader)) : context.badarg();
}

// A compressed term says after its tag how large it is.
std::size_t reading_work(Context& /*context*/, Args args) {
    constexpr std::size_t header_bytes = 6;
    if (!bits::is_binary(args[0]) || byte_count(args[0]) < header_bytes) return 0;
    if (byte_count(args[0]) >= long_bytes) return long_work;
    const Bytes header(args[0], 0, header_bytes);
    if (header.data()[1] != static_cast<std::uint8_t>(external::Tag::compressed)) return 0;
    return std::size_t{header.data()[2]} << 24 | std::size_t{header.data()[3]} << 16;
}

using enum NativeKind;

constexpr auto table = std::to_array<Native>({
    {"erlang", "term_to_binary", 1, pure, with_default<term_to_binary, Term::nil()>,
     "A term in Erlang's external format."},
    {"erlang", "term_to_binary", 2, pure, term_to_binary,
     "As `term_to_binary/1`, with the options `compressed`, `minor_version`, `deterministic` and "
     "`local`."},
    {"erlang", "term_to_iovec", 1, pure, with_default<term_to_iovec, Term::nil()>,
     "As `term_to_binary/1`, but gives a list of binaries."},
    {"erlang", "term_to_iovec", 2, pure, term_to_iovec,
     "As `term_to_binary/2`, but gives a list of binaries."},
    {"erlang", "external_size", 1, pure, with_default<external_size, Term::nil()>,
     "How many bytes `term_to_binary/1` would give."},
    {"erlang", "external_size", 2, pure, external_size,
     "How many bytes `term_to_binary/2` would give before compression."},
    {"erlang", "binary_to_term", 1, pure, with_default<binary_to_term, Term::nil()>,
     "Reads the external format; the closures, pids, ports and references of other nodes raise "
     "`badarg`.",
     reading_work},
    {"erlang", "binary_to_term", 2, pure, binary_to_term,
     "As `binary_to_term/1`; `safe` refuses new atoms, and `used` gives `{Term, BytesRead}`.",
     reading_work},
});

}  // namespace

Table external_format_table() { return table; }

}  // namespace joist::natives
