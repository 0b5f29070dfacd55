#include "vm/term/external_encoder.hpp"

#include <zlib.h>

#include <charconv>
#include <cstring>
#include <utility>
#include <vector>

#include "vm/term/atom.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/characters.hpp"
#include "vm/term/effort.hpp"
#include "vm/term/external_tags.hpp"
#include "vm/term/identity.hpp"
#include "vm/term/integer.hpp"
#include "vm/term/limits.hpp"
#include "vm/term/map.hpp"
#include "vm/term/work_stack.hpp"

namespace joist::external {
namespace {

void store(std::uint8_t* out, std::uint64_t value, std::size_t width) {
    for (std::size_t i = width; i > 0; --i, value >>= 8)
        out[i - 1] = static_cast<std::uint8_t>(value);
}

// With a null `out` it only counts, so that one walk serves for both measuring and writing.
class Encoder {
public:
    Encoder(Style style, std::uint8_t* out) : style_(style), out_(out) {}

    std::optional<Extent> run(Term term) {
        put(Tag::version);
        for (waiting_.push(term); !waiting_.empty(); meter_.add()) {
            put_term(waiting_.pop());
            if (++steps_ > max_visited_parts || size_ > max_bitstring_bits / 8) return std::nullopt;
        }
        return Extent{size_, steps_ + size_ / bytes_per_step};
    }

private:
    static constexpr std::size_t bytes_per_step = 16;
    // Each lies on the stack above what it applies to.
    static constexpr Term list_rest = Term::marker(2);    // cells whose header is written already
    static constexpr Term closure_end = Term::marker(3);  // where the closure's size belongs
    // The pid in a closure means nothing. It is of no run, so that a fun encodes alike in each.
    static constexpr Term closure_maker = Term::marker(4);
    static constexpr Node no_node{default_node.name, 0};

    void put_off(std::span<const Term> terms) {
        for (std::size_t i = terms.size(); i > 0; --i) waiting_.push(terms[i - 1]);
    }

    void put(std::uint64_t value, std::size_t width) {
        if (out_ != nullptr) store(out_ + size_, value, width);
        size_ += width;
    }
    void put(Tag tag) { put(static_cast<std::uint8_t>(tag), 1); }
    void put(Tag tag, std::uint64_t value, std::size_t width) {
        put(tag);
        put(value, width);
    }
    void put(std::string_view bytes) {
        if (out_ != nullptr && !bytes.empty())
            std::memcpy(out_ + size_, bytes.data(), bytes.size());
        size_ += bytes.size();
    }
    void put_count(std::size_t count, Tag if_byte, Tag otherwise, std::size_t width) {
        if (count <= UINT8_MAX) return put(if_byte, count, 1);
        put(otherwise, count, width);
    }

    void put_term(Term term) {
        if (term.is_integer()) return put_integer(term);
        if (term.is_atom()) return put_atom(term);
        if (term.is_nil()) return put(Tag::nil);
        if (term.is_cons()) return put_list(term);
        if (term.is_box()) return put_box(term);
        if (term.is_pid() || term.is_port()) return put_identifier(term);
        if (term == closure_maker) return put_identifier({Box::foreign_pid, no_node, {}, 2});
        if (term == list_rest) return continue_list(waiting_.pop());
        const std::size_t start = waiting_.pop().size_value();
        if (out_ != nullptr) store(out_ + start, size_ - start, 4);
    }

    void put_box(Term box) {
        if (box.is_float()) return put_float(box);
        if (box.is_bitstring()) return put_bitstring(bits::view(box));
        if (box.is_map()) return put_map(box);
        if (box.is_reference() || box.is_foreign()) return put_identifier(box);
        if (box.is(Box::closure)) return put_closure(box);
        if (box.is_tuple()) {
            put_count(box.arity(), Tag::short_tuple, Tag::tuple, 4);
        } else {
            put(Tag::external_fun);
        }
        put_off(box.fields());
    }

    void put_integer(Term integer) {
        if (is_byte(integer)) return put(Tag::byte, integer.size_value(), 1);
        if (integer.is_small() && std::in_range<std::int32_t>(integer.small_value())) {
            return put(Tag::integer, static_cast<std::uint64_t>(integer.small_value()), 4);
        }
        const std::vector<std::uint8_t> magnitude = integer::magnitude(integer);
        meter_.add(magnitude.size() / bytes_per_step);
        put_count(magnitude.size(), Tag::short_big, Tag::big, 4);
        put(integer::is_negative(integer) ? 1 : 0, 1);
        put({reinterpret_cast<const char*>(magnitude.data()), magnitude.size()});
    }

    void put_float(Term flonum) {
        if (style_.minor_version > 0) return put(Tag::flonum, flonum[0].bits(), 8);
        constexpr int decimals = 20;
        std::array<char, float_text_bytes> text{};
        std::to_chars(text.begin(), text.end(), flonum.float_value(), std::chars_format::scientific,
                      decimals);
        put(Tag::float_text);
        put({text.data(), text.size()});
    }

    void put_atom(Term atom) {
        const std::string_view text = atom_text(atom);
        if (const auto latin1 = style_.minor_version < 2 ? utf8_to_latin1(text) : std::nullopt) {
            put(Tag::latin1_atom, latin1->size(), 2);
            return put(*latin1);
        }
        put_count(text.size(), Tag::short_atom, Tag::atom, 2);
        put(text);
    }

    void put_list(Term list) {
        std::size_t length = 0;
        bool all_bytes = true;
        Term rest = list;
        for (; rest.is_cons(); rest = rest.tail(), ++length, meter_.add())
            all_bytes = all_bytes && is_byte(rest.head());
        if (!all_bytes || !rest.is_nil() || length > UINT16_MAX) {
            put(Tag::list, length, 4);
            return continue_list(list);
        }
        put(Tag::byte_list, length, 2);
        for (; list.is_cons(); list = list.tail()) put(list.head().size_value(), 1);
        steps_ += length;
    }

    void continue_list(Term cell) {
        waiting_.push(cell.tail());
        if (cell.tail().is_cons()) waiting_.push(list_rest);
        waiting_.push(cell.head());
    }

    void put_bitstring(bits::View view) {
        const std::size_t odd = view.size % 8;
        put(odd == 0 ? Tag::binary : Tag::bitstring, (view.size + 7) / 8, 4);
        if (odd != 0) put(odd, 1);
        if (out_ == nullptr) {
            size_ += (view.size + 7) / 8;
            return;
        }
        put(Bytes(view).text());
        if (odd != 0) put(odd_bits(view) << (8 - odd), 1);
    }

    void put_map(Term map) {
        put(Tag::map, map::size(map), 4);
        const bool must_sort = style_.sorted_maps && out_ != nullptr;
        const auto entries = must_sort ? map::sorted_entries(map) : map::entries(map);
        for (std::size_t i = entries.size(); i > 0; --i) {
            waiting_.push(entries[i - 1].value);
            waiting_.push(entries[i - 1].key);
        }
    }

    void put_identifier(Term term) {
        if (out_ != nullptr && style_.resources != nullptr) style_.resources->list(term);
        put_identifier(identifier_of(term, style_.home));
    }
    void put_identifier(const Identifier& identifier) {
        const auto& [kind, node, words, width] = identifier;
        if (kind == Box::foreign_reference) {
            put(Tag::reference, width, 2);
            put_atom(node.name);
            put(node.creation, 4);
            for (std::size_t i = 0; i < width; ++i) put(words[i], 4);
            return;
        }
        const bool is_pid = kind == Box::foreign_pid;
        put(is_pid ? Tag::pid : Tag::port);
        put_atom(node.name);
        put(words[is_pid ? 0 : 1], 4);
        put(words[is_pid ? 1 : 0], 4);
        put(node.creation, 4);
    }

    void put_closure(Term closure) {
        const Lambda& lambda = lambda_of(closure);
        put(Tag::closure);
        waiting_.push(Term::from_size(size_));
        waiting_.push(closure_end);
        put(0, 4);
        put(fun_arity(closure), 1);
        for (const std::uint8_t byte : lambda.md5) put(byte, 1);
        put(lambda.index, 4);
        put(closure_captured(closure).size(), 4);
        put_off(closure_captured(closure));
        put_off(std::array{lambda.module, Term::small(lambda.index), Term::small(lambda.uniq),
                           closure_maker});
    }

    Style style_;
    std::uint8_t* out_;
    std::size_t size_ = 0;
    std::size_t steps_ = 0;
    effort::Meter meter_;
    WorkStack<Term> waiting_;
};

}  // namespace

std::optional<Extent> measure(Term term, Style style) { return Encoder(style, nullptr).run(term); }

void encode(Term term, Style style, std::uint8_t* out) { Encoder(style, out).run(term); }

std::optional<std::string> compress(std::string_view encoded, int level) {
    constexpr std::size_t header_bytes = 6;
    const std::string_view body = encoded.substr(1);
    if (encoded.size() <= header_bytes || body.size() > max_inflated_bytes) return std::nullopt;
    std::string packed(encoded.size(), '\0');
    auto* const out = reinterpret_cast<std::uint8_t*>(packed.data());
    out[0] = static_cast<std::uint8_t>(Tag::version);
    out[1] = static_cast<std::uint8_t>(Tag::compressed);
    store(out + 2, body.size(), 4);
    uLongf size = packed.size() - header_bytes;
    if (compress2(out + header_bytes, &size, reinterpret_cast<const Bytef*>(body.data()),
                  body.size(), level) != Z_OK) {
        return std::nullopt;
    }
    packed.resize(header_bytes + size);
    return packed;
}

}  // namespace joist::external
