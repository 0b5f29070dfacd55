// Terms to and from Erlang's external format. The codec itself is in vm/term/.
#include "vm/natives/catalogue.hpp"
#include "vm/natives/context.hpp"
#include "vm/natives/default_argument.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/external_decoder.hpp"
#include "vm/term/external_encoder.hpp"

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

// The size without compression, as a small integer, or too_large().
Term measure(Context& context, Term term, external::Style style) {
    const auto size = external::encoded_size(term, style);
    context.charge(size.value_or(max_visited_parts) / 2);
    return size ? Term::from_size(*size) : Term::too_large();
}

Result external_size(Context& context, Args args) {
    const auto writing = read_writing(args[1]);
    return writing ? context.checked(measure(context, args[0], writing->style)) : context.badarg();
}

Result term_to_binary(Context& context, Args args) {
    const auto writing = read_writing(args[1]);
    if (!writing) return context.badarg();
    const Term size = measure(context, args[0], writing->style);
    if (!size.is_value()) return context.checked(size);
    const BlankBinary plain = blank_binary(context.heap(), size.size_value());
    external::encode(args[0], writing->style, plain.data);
    if (writing->compression == 0) return plain.term;
    context.charge(size.size_value());
    const auto packed = external::compress(Bytes(plain.term).text(), writing->compression);
    return packed ? bits::from_bytes(context.heap(), *packed) : plain.term;
}

Result term_to_iovec(Context& context, Args args) {
    const Result binary = term_to_binary(context, args);
    return binary.is_value() ? context.heap().list({binary.value()}) : binary;
}

Result binary_to_term(Context& context, Args args) {
    external::Options reading{.find_function = [&context](Term module, std::size_t index) {
        return context.function_at(module, index);
    }};
    bool wants_used = false;
    Term options = args[1];
    for (; options.is_cons(); options = options.tail()) {
        if (options.head() == "safe"_atom) {
            reading.allows_new_atoms = false;
        } else if (options.head() == "used"_atom) {
            wants_used = true;
        } else {
            break;
        }
    }
    if (!options.is_nil() || !bits::is_binary(args[0])) return context.badarg();
    const auto decoded =
        external::decode(context.heap(), context.atoms(), Bytes(args[0]).text(), reading);
    context.charge(decoded.used);
    if (!decoded.term.is_value() || !wants_used) return context.checked(decoded.term);
    return context.heap().tuple({decoded.term, Term::from_size(decoded.used)});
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
     "`badarg`."},
    {"erlang", "binary_to_term", 2, pure, binary_to_term,
     "As `binary_to_term/1`; `safe` refuses new atoms, and `used` gives `{Term, BytesRead}`."},
});

}  // namespace

Table external_format_table() { return table; }

}  // namespace joist::natives
