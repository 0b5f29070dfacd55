#include "vm/term/external_decoder.hpp"

#include <zlib.h>

#include <charconv>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "vm/term/bytes.hpp"
#include "vm/term/characters.hpp"
#include "vm/term/external_tags.hpp"
#include "vm/term/identity.hpp"
#include "vm/term/integer.hpp"
#include "vm/term/map.hpp"

namespace joist::external {
namespace {

// Never leaves this file.
struct Refusal {
    std::string_view problem;
    Term marker = Term::none();
};

void require(bool condition, std::string_view problem) {
    if (!condition) throw Refusal{problem};
}

Term within_limits(Term outcome) {
    if (!outcome.is_value()) throw Refusal{"a term is past a limit of the system", outcome};
    return outcome;
}

const std::uint8_t* raw(std::string_view bytes) {
    return reinterpret_cast<const std::uint8_t*>(bytes.data());
}

class Input {
public:
    explicit Input(std::string_view bytes) : rest_(bytes) {}

    std::string_view rest() const { return rest_; }

    std::string_view take(std::size_t count) {
        require(count <= rest_.size(), "the data ends inside a term");
        const std::string_view taken = rest_.substr(0, count);
        rest_.remove_prefix(count);
        return taken;
    }

    std::uint64_t number(std::size_t width) {
        std::uint64_t value = 0;
        for (const char byte : take(width)) value = value << 8 | static_cast<std::uint8_t>(byte);
        return value;
    }

    Tag tag() { return static_cast<Tag>(number(1)); }
    // Bytes that follow their own count.
    std::string_view counted(std::size_t width) { return take(number(width)); }

private:
    std::string_view rest_;
};

// Parts gather on a stack, and a container is built only when all of its own have been read. A
// count that the input merely claims therefore allocates nothing.
class Decoder final : public Decoding {
public:
    Decoder(AtomTable& atoms, std::string_view bytes)
        : atoms_(atoms), size_(bytes.size()), in_(bytes) {}

    std::optional<Decoded> advance(Arena& arena, const Options& options,
                                   std::size_t& steps) override {
        arena_ = &arena;
        options_ = &options;
        try {
            if (in_.rest().size() == size_ && inflated_ == nullptr) read_header();
            const Term term = run(steps);
            return term.is_value() ? std::optional(Decoded{term, used(), {}}) : std::nullopt;
        } catch (const Refusal& refusal) {
            return Decoded{refusal.marker, used(), refusal.problem};
        }
    }

    std::size_t next_build() const override {
        return is_complete() ? open_.back().end - open_.back().first : 0;
    }

private:
    struct Container {
        Tag tag;
        std::size_t first;  // its parts in parts_
        std::size_t end;
    };

    bool is_complete() const { return !open_.empty() && parts_.size() == open_.back().end; }
    std::size_t used() const {
        return inflated_ != nullptr ? compressed_size_ : size_ - in_.rest().size();
    }

    void read_header() {
        require(in_.tag() == Tag::version, "the version byte is missing");
        if (!in_.rest().starts_with(static_cast<char>(Tag::compressed))) return;
        in_.take(1);
        constexpr std::size_t best_deflate_ratio = 1032;
        const std::size_t claimed = in_.number(4);
        require(claimed / best_deflate_ratio <= in_.rest().size(),
                "a compressed term claims more than its data can hold");
        if (claimed > max_inflated_bytes) within_limits(Term::too_large());

        auto inflated = std::make_unique_for_overwrite<Bytef[]>(claimed);
        uLongf size = claimed;
        uLong consumed = in_.rest().size();
        require(uncompress2(inflated.get(), &size, raw(in_.rest()), &consumed) == Z_OK &&
                    size == claimed,
                "a compressed term is damaged");
        compressed_size_ = used() + consumed;
        inflated_ = std::move(inflated);
        in_ = Input({reinterpret_cast<const char*>(inflated_.get()), size});
    }

    // Gives none() once the steps are used up, or before a build that would take more than are
    // left.
    Term run(std::size_t& steps) {
        constexpr std::size_t steps_per_term = 4;
        do {
            const std::size_t left = in_.rest().size();
            const std::size_t parts = next_build();
            const Term term = is_complete() ? close() : read(in_.tag());
            steps -=
                std::min(steps, steps_per_term + parts + (left - in_.rest().size()) / sizeof(Term));
            if (term.is_value() && open_.empty()) return term;
            if (term.is_value()) parts_.push_back(term);
        } while (steps > next_build());
        return Term::none();
    }

    // Gives none() if it opened a container.
    Term read(Tag tag) {
        switch (tag) {
        case Tag::nil: return Term::nil();
        case Tag::byte: return Term::from_size(in_.number(1));
        case Tag::integer: return Term::small(static_cast<std::int32_t>(in_.number(4)));
        case Tag::short_big: return read_big(in_.number(1));
        case Tag::big: return read_big(in_.number(4));
        case Tag::flonum: return finite(std::bit_cast<double>(in_.number(8)));
        case Tag::float_text: return read_float_text();
        case Tag::byte_list: return byte_list(*arena_, in_.counted(2));
        case Tag::binary: return within_limits(bits::from_bytes(*arena_, in_.counted(4)));
        case Tag::bitstring: return read_bitstring();
        case Tag::short_tuple: return open(Tag::tuple, in_.number(1));
        case Tag::tuple: return open(Tag::tuple, in_.number(4));
        case Tag::list: return open(Tag::list, in_.number(4) + 1);
        case Tag::map: return open(Tag::map, 2 * in_.number(4));
        case Tag::external_fun: return open(Tag::external_fun, 3);
        case Tag::pid: return read_pid(4);
        case Tag::old_pid: return read_pid(1);
        case Tag::port: return read_port(8, 4);
        case Tag::short_port: return read_port(4, 4);
        case Tag::old_port: return read_port(4, 1);
        case Tag::reference: return read_reference(4);
        case Tag::old_reference: return read_reference(1);
        case Tag::oldest_reference: return read_oldest_reference();
        case Tag::closure: return open_closure();
        default: return read_atom(tag);
        }
    }

    Term open(Tag tag, std::size_t count) {
        require(count <= in_.rest().size(), "a term claims more parts than the data holds");
        require(tag != Tag::tuple || count <= max_tuple_arity, "a tuple is too large");
        open_.push_back({tag, parts_.size(), parts_.size() + count});
        return Term::none();
    }

    // Its parts are its arity, its module's MD5 in four pieces and its index, read here; then its
    // module, its index again, its uniq and its maker; and then what it captured.
    Term open_closure() {
        require(options_->intern_lambda != nullptr, "closures cannot be decoded");
        in_.take(4);
        std::array<Term, 6> facts{Term::from_size(in_.number(1))};
        for (Term& fact : std::span(facts).subspan(1)) fact = Term::from_size(in_.number(4));
        const std::uint64_t captured = in_.number(4);
        require(captured <= max_function_arity, "a closure captures too much");
        open(Tag::closure, 4 + captured);
        parts_.insert(parts_.end(), facts.begin(), facts.end());
        open_.back().end += facts.size();
        return Term::none();
    }

    Term build_closure(std::span<const Term> parts) {
        const std::span<const Term> captured = parts.subspan(10);
        require(parts[6].is_atom() && parts[7].is_small() && parts[8].is_small() &&
                    (parts[9].is_pid() || parts[9].is(Box::foreign_pid)),
                "a closure does not name a module, a version and a maker");
        LambdaName name{parts[6],
                        static_cast<std::uint32_t>(parts[0].size_value() + captured.size()),
                        static_cast<std::uint32_t>(parts[5].size_value()),
                        static_cast<std::int32_t>(parts[8].small_value())};
        for (std::size_t i = 0; i < name.md5.size(); ++i)
            name.md5[i] =
                static_cast<std::uint8_t>(parts[1 + i / 4].size_value() >> (24 - i % 4 * 8));
        const Lambda* lambda = options_->intern_lambda(name);
        require(lambda != nullptr, "closures cannot be decoded");
        return make_closure(*arena_, *lambda, captured);
    }

    Term close() {
        const Container container = open_.back();
        open_.pop_back();
        const Term term = build(container.tag, std::span(parts_).subspan(container.first));
        parts_.resize(container.first);
        return term;
    }

    Term build(Tag tag, std::span<const Term> parts) {
        if (tag == Tag::tuple) return arena_->tuple(parts);
        if (tag == Tag::list) return arena_->list(parts.first(parts.size() - 1), parts.back());
        if (tag == Tag::map) return build_map(parts);
        if (tag == Tag::closure) return build_closure(parts);
        require(parts[0].is_atom() && parts[1].is_atom() && parts[2].is_size() &&
                    parts[2].size_value() <= max_function_arity,
                "a fun does not name a module, a function and an arity");
        require(options_->allows_external_fun == nullptr ||
                    options_->allows_external_fun(parts[0], parts[1], parts[2].size_value()),
                "a fun names a function that is unknown");
        return make_external_fun(*arena_, parts[0], parts[1], parts[2].size_value());
    }

    Term build_map(std::span<const Term> parts) {
        entries_.clear();
        for (std::size_t i = 0; i < parts.size(); i += 2)
            entries_.push_back({parts[i], parts[i + 1]});
        const Term map = map::from_entries(*arena_, entries_);
        require(map::size(map) == entries_.size(), "a map has a key twice");
        return map;
    }

    Term read_big(std::size_t length) {
        const bool negative = in_.number(1) != 0;
        return within_limits(
            integer::from_magnitude(*arena_, {raw(in_.take(length)), length}, negative));
    }

    Term finite(double value) {
        require(std::isfinite(value), "a float is not finite");
        return arena_->flonum(value);
    }

    Term read_float_text() {
        std::string_view text = in_.take(float_text_bytes);
        text = text.substr(0, text.find('\0'));
        double value = 0;
        const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
        require(error == std::errc() && end == text.end(), "the text of a float is not a number");
        return finite(value);
    }

    Term read_bitstring() {
        const std::size_t length = in_.number(4);
        const std::size_t last_bits = in_.number(1);
        require(last_bits <= 8 && (last_bits == 0) == (length == 0),
                "a bitstring has a wrong size");
        const std::size_t size = length == 0 ? 0 : 8 * (length - 1) + last_bits;
        return within_limits(bits::from_view(*arena_, {raw(in_.take(length)), 0, size}));
    }

    Term read_atom(Tag tag) {
        switch (tag) {
        case Tag::short_atom: return atom_named(in_.counted(1));
        case Tag::atom: return atom_named(in_.counted(2));
        case Tag::short_latin1_atom: return atom_named(latin1_to_utf8(in_.counted(1)));
        case Tag::latin1_atom: return atom_named(latin1_to_utf8(in_.counted(2)));
        default: throw Refusal{"a tag is unknown or out of place"};
        }
    }

    Term atom_named(std::string_view text) {
        if (const Term known = atoms_.find(text); known.is_value()) return known;
        require(options_->allows_new_atoms, "an atom does not exist yet");
        require(is_utf8(text), "an atom is not UTF-8");
        require(std::cmp_less_equal(utf8::unchecked::distance(text.begin(), text.end()),
                                    max_atom_characters),
                "an atom is too long");
        return within_limits(atoms_.intern(text, options_->atom_use));
    }

    std::uint32_t read_word() { return static_cast<std::uint32_t>(in_.number(4)); }

    Identifier begin_identifier(Box kind, std::size_t width) {
        require(options_->allows_identities, "a constant holds a pid, a port or a reference");
        return {kind, {read_atom(in_.tag()), 0}, {}, width};
    }

    // The old tags have a byte for it, of which they may use two bits.
    std::uint32_t read_creation(std::size_t width) {
        const auto creation = static_cast<std::uint32_t>(in_.number(width));
        require(width > 1 || creation < 4, "a creation is too large for its tag");
        return creation;
    }

    Term end_identifier(const Identifier& identifier) {
        const Term term = make_identifier(*arena_, identifier, *options_->home);
        require(term.is_value(), "this node cannot have made a pid, port or reference");
        return options_->resources != nullptr ? options_->resources->restore(*arena_, term) : term;
    }

    Term read_pid(std::size_t creation_width) {
        Identifier pid = begin_identifier(Box::foreign_pid, 2);
        pid.words[0] = read_word();
        pid.words[1] = read_word();
        pid.node.creation = read_creation(creation_width);
        return end_identifier(pid);
    }

    Term read_port(std::size_t width, std::size_t creation_width) {
        Identifier port = begin_identifier(Box::foreign_port, 2);
        if (width == 8) port.words[1] = read_word();
        port.words[0] = read_word();
        port.node.creation = read_creation(creation_width);
        return end_identifier(port);
    }

    // The old tags may use 18 bits of the first word.
    Term end_old_reference(const Identifier& reference) {
        require(reference.words[0] >> 18 == 0, "a reference is too large for its tag");
        return end_identifier(reference);
    }

    Term read_reference(std::size_t creation_width) {
        const std::size_t width = in_.number(2);
        require(width <= Identifier::most_words, "a reference has too many words");
        Identifier reference = begin_identifier(Box::foreign_reference, width);
        reference.node.creation = read_creation(creation_width);
        for (std::size_t i = 0; i < width; ++i) reference.words[i] = read_word();
        return creation_width == 1 ? end_old_reference(reference) : end_identifier(reference);
    }

    Term read_oldest_reference() {
        Identifier reference = begin_identifier(Box::foreign_reference, 1);
        reference.words[0] = read_word();
        reference.node.creation = read_creation(1);
        return end_old_reference(reference);
    }

    Arena* arena_ = nullptr;
    const Options* options_ = nullptr;
    AtomTable& atoms_;
    std::size_t size_;
    Input in_;
    std::unique_ptr<Bytef[]> inflated_;
    std::size_t compressed_size_ = 0;
    std::vector<Container> open_;
    std::vector<Term> parts_;
    std::vector<map::Entry> entries_;
};

}  // namespace

std::unique_ptr<Decoding> Decoding::begin(AtomTable& atoms, std::string_view bytes) {
    return std::make_unique<Decoder>(atoms, bytes);
}

Decoded decode(Arena& arena, AtomTable& atoms, std::string_view bytes, const Options& options) {
    std::size_t steps = SIZE_MAX;
    return *Decoder(atoms, bytes).advance(arena, options, steps);
}

}  // namespace joist::external
