// The module `unicode`: flattening nested lists of characters and encoded binaries.
#include "vm/native_api/context.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/binaries/deep_list.hpp"
#include "vm/natives/groups.hpp"
#include "vm/natives/text/encoding.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/characters.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

class ListOutput {
public:
    explicit ListOutput(Arena& arena) : list_(arena) {}
    void add(std::uint32_t character) { list_.add(Term::small(character)); }
    Term finish() { return list_.finish(); }

    static constexpr std::size_t max_characters = max_visited_parts;

private:
    ListBuilder list_;
};

class Utf8Output {
public:
    explicit Utf8Output(Arena& arena) : arena_(arena) {}
    void add(std::uint32_t character) { append_utf8(text_, character); }
    Term finish() { return bits::from_bytes(arena_, text_); }

    static constexpr std::size_t max_characters = max_bitstring_bits / 8;

private:
    Arena& arena_;
    std::string text_;
};

template <typename Output>
class Conversion {
public:
    Conversion(Context& context, Term data, Encoding encoding)
        : context_(context), encoding_(encoding), walk_(data), output_(context.heap()) {}

    // Gives none() if the data holds anything but integers and binaries, or too_large().
    Term run() {
        const Term result = convert();
        context_.charge(walk_.steps() + bytes_seen_);
        return result;
    }

private:
    Term convert() {
        for (Term leaf = walk_.next(); !leaf.is_nil(); leaf = walk_.next()) {
            if (!is_well_typed(walk_, leaf)) return refusal(leaf);
            if (!leaf.is_integer()) bytes_seen_ += byte_count(leaf);
            if (bytes_seen_ > Output::max_characters) return Term::too_large();
            const Term refused = leaf.is_integer() ? take_integer(leaf) : take_binary(leaf);
            if (refused.is_value()) return stop_at(refused);
        }
        if (pending_.empty()) return output_.finish();
        return report("incomplete"_atom, bits::from_bytes(context_.heap(), pending_));
    }

    static bool is_well_typed(const DeepList& walk, Term leaf) {
        return leaf.is_integer() ? !walk.in_tail() : bits::is_binary(leaf);
    }
    static Term refusal(Term leaf) { return leaf.is_value() ? Term::none() : leaf; }

    // These two give the part of the leaf that is not valid, or none() if all of it is.
    Term take_integer(Term leaf) {
        const bool fits = encoding_ == Encoding::latin1 ? is_byte(leaf) : is_character(leaf);
        if (!fits || !pending_.empty()) return leaf;
        output_.add(static_cast<std::uint32_t>(leaf.size_value()));
        return Term::none();
    }

    Term take_binary(Term leaf) {
        const Bytes bytes(leaf);
        std::string_view rest = bytes.text();
        if (!pending_.empty() && !finish_pending(rest)) return leaf;
        const bool is_ascii_based = encoding_ == Encoding::utf8 || encoding_ == Encoding::latin1;
        while (!rest.empty()) {
            if (const auto byte = static_cast<std::uint8_t>(rest.front());
                byte < 0x80 && is_ascii_based) {
                output_.add(byte);
                rest.remove_prefix(1);
                continue;
            }
            const Decoded next = decode_character(encoding_, rest);
            if (next.status == Decoded::Status::invalid) {
                return sub_binary(context_.heap(), leaf, {bytes.size() - rest.size(), rest.size()});
            }
            if (next.status == Decoded::Status::incomplete) {
                pending_ = rest;
                break;
            }
            output_.add(next.character);
            rest.remove_prefix(next.length);
        }
        return Term::none();
    }

    // Goes on with a character that an earlier binary began. False if `rest` cannot continue it.
    bool finish_pending(std::string_view& rest) {
        std::string joined = pending_;
        joined += rest.substr(0, max_character_bytes);
        const Decoded next = decode_character(encoding_, joined);
        if (next.status == Decoded::Status::invalid) return false;
        if (next.status == Decoded::Status::incomplete) {
            pending_ = joined;
            rest = {};
        } else {
            output_.add(next.character);
            rest.remove_prefix(next.length - pending_.size());
            pending_.clear();
        }
        return true;
    }

    // {error, Converted, Rest}, where Rest keeps the nesting that it had.
    Term stop_at(Term refused) {
        Arena& heap = context_.heap();
        Term rest = walk_.take_rest(heap, refused);
        if (!pending_.empty()) rest = heap.list({bits::from_bytes(heap, pending_), rest});
        DeepList later(rest);
        for (Term leaf = later.next(); !leaf.is_nil(); leaf = later.next()) {
            if (!is_well_typed(later, leaf)) return refusal(leaf);
        }
        return report("error"_atom, rest);
    }

    Term report(Term tag, Term rest) {
        const Term converted = output_.finish();
        return converted.is_value() ? context_.heap().tuple({tag, converted, rest}) : converted;
    }

    Context& context_;
    Encoding encoding_;
    DeepList walk_;
    Output output_;
    std::string pending_;  // the first bytes of a character that the next binary may finish
    std::size_t bytes_seen_ = 0;
};

template <typename Output>
Result convert(Context& context, Args args) {
    const auto encoding = encoding_named(args[1]);
    if (!encoding) return context.badarg();
    return context.checked(Conversion<Output>(context, args[0], *encoding).run());
}

bool is_ascii(std::string_view text) {
    return std::ranges::all_of(text, [](char byte) { return (byte & 0x80) == 0; });
}

template <bool (*test)(std::string_view)>
bool is_binary_of(Context& context, Term term) {
    if (!bits::is_binary(term)) return false;
    context.charge(byte_count(term) / sizeof(Term));
    return test(Bytes(term).text());
}

Result characters_to_binary(Context& context, Args args) {
    const auto encoding = encoding_named(args[1]);
    if (encoding == Encoding::utf8 && is_binary_of<is_utf8>(context, args[0])) return args[0];
    if (encoding == Encoding::latin1 && is_binary_of<is_ascii>(context, args[0])) return args[0];
    return convert<Utf8Output>(context, args);
}

Result bin_is_7bit(Context& context, Args args) {
    return make_boolean(is_binary_of<is_ascii>(context, args[0]));
}

using enum NativeKind;

constexpr auto unicode_natives = std::to_array<Native>({
    {"unicode:characters_to_list(Data) -> String | {error, Converted, Rest} | {incomplete, "
     "Converted, Rest}",
     pure, with_default<convert<ListOutput>, "utf8"_atom>,
     "Flattens nested lists of characters and UTF-8 binaries into a list of characters.",
     work::times<work::whole_of<0>, 4>},
    {"unicode:characters_to_list(Data, Encoding) -> String | {error, Converted, Rest} | "
     "{incomplete, Converted, Rest}",
     pure, convert<ListOutput>,
     "Flattens characters and binaries in `latin1`, `utf8`, `utf16` or `utf32` into a list of "
     "characters.",
     work::times<work::whole_of<0>, 4>},
    {"unicode:characters_to_binary(Data) -> Binary | {error, Converted, Rest} | {incomplete, "
     "Converted, Rest}",
     pure, with_default<characters_to_binary, "utf8"_atom>,
     "Flattens nested lists of characters and UTF-8 binaries into one UTF-8 binary.",
     work::times<work::whole_of<0>, 4>},
    {"unicode:characters_to_binary(Data, Encoding) -> Binary | {error, Converted, Rest} | "
     "{incomplete, Converted, Rest}",
     pure, characters_to_binary,
     "Flattens characters and binaries in `latin1`, `utf8`, `utf16` or `utf32` into one UTF-8 "
     "binary.",
     work::times<work::whole_of<0>, 4>},
    {"unicode:bin_is_7bit(Term) -> Boolean", pure, bin_is_7bit,
     "Tells whether `Term` is a binary that holds only ASCII.", work::over<work::top_of<0>, 8>},
});

}  // namespace

NativeGroup groups::unicode() { return {"Text", unicode_natives}; }

}  // namespace joist::natives
