#include "vm/term/print.hpp"

#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <iterator>
#include <vector>

#include "vm/term/atom.hpp"
#include "vm/term/bit_stream.hpp"
#include "vm/term/effort.hpp"
#include "vm/term/identity.hpp"
#include "vm/term/integer.hpp"
#include "vm/term/map.hpp"
#include "vm/term/node.hpp"
#include "vm/term/work_stack.hpp"

namespace joist {
namespace {

bool is_printable_list(Term list) {
    for (; list.is_cons(); list = list.tail()) {
        const Term head = list.head();
        if (!head.is_size() || head.size_value() > 0xff) return false;
        if (!is_printable(static_cast<char32_t>(head.size_value()))) return false;
    }
    return list.is_nil();
}

enum class Spelling : std::uint8_t { numbers, latin1, utf8 };

// Erlang reads the bytes as UTF-8, and tries Latin-1 only if it meets invalid UTF-8 before it meets
// an unprintable character.
Spelling spelling_of(std::string_view bytes) {
    if (bytes.empty()) return Spelling::numbers;
    const char* invalid = utf8::find_invalid(bytes.begin(), bytes.end());
    bool ascii = true;
    for (const char* next = bytes.begin(); next != invalid;) {
        const char32_t c = utf8::unchecked::next(next);
        if (!is_printable(c)) return Spelling::numbers;
        ascii = ascii && c < 0x80;
    }
    if (invalid == bytes.end()) return ascii ? Spelling::latin1 : Spelling::utf8;
    const auto printable = [](char c) { return is_printable(static_cast<std::uint8_t>(c)); };
    return std::ranges::all_of(bytes, printable) ? Spelling::latin1 : Spelling::numbers;
}

// Every step writes something, so the limit on the text is a limit on the steps too.
class Printer {
public:
    Printer(std::string& out, std::size_t limit) : out_(out), limit_(limit) {}

    bool run(Term term) {
        if (has_room()) visit(term);
        constexpr std::size_t steps_per_part = 8;
        for (effort::Meter meter; has_room() && !pending_.empty(); meter.add(steps_per_part))
            resume();
        return has_room();
    }

private:
    enum class Step : std::uint8_t { tuple, list, flat_map, trie_map };

    // `done` counts the terms printed. For a list, `term` is what is left of it.
    struct Frame {
        Term term;
        std::size_t done;
        Step step;
    };

    bool has_room() const { return out_.size() <= limit_; }

    void open(std::string_view bracket, Term term, Step step) {
        out_ += bracket;
        pending_.push({term, 0, step});
    }

    void close(char bracket) {
        out_ += bracket;
        if (pending_.pop().step == Step::trie_map) sorted_.pop_back();
    }

    void resume() {
        Frame& frame = pending_.top();
        const std::size_t index = frame.done++;
        if (frame.step == Step::list) {
            resume_list(frame, index);
        } else if (frame.step != Step::tuple) {
            resume_map(frame, index);
        } else if (index == frame.term.arity()) {
            close('}');
        } else {
            if (index > 0) out_ += ',';
            visit(frame.term[index]);
        }
    }

    void resume_list(Frame& frame, std::size_t index) {
        const Term rest = frame.term;
        if (rest.is_nil()) {
            close(']');
        } else if (rest.is_cons()) {
            if (index > 0) out_ += ',';
            frame.term = rest.tail();
            visit(rest.head());
        } else {
            out_ += '|';
            frame.term = Term::nil();
            visit(rest);
        }
    }

    void resume_map(const Frame& frame, std::size_t index) {
        const std::size_t at = index / 2;
        if (at == map::size(frame.term)) {
            close('}');
            return;
        }
        const map::Entry entry =
            frame.step == Step::trie_map
                ? sorted_.back()[at]
                : map::Entry{map::flat_keys(frame.term)[at], map::flat_values(frame.term)[at]};
        const bool is_key = index % 2 == 0;
        if (index > 0) out_ += is_key ? "," : " => ";
        visit(is_key ? entry.key : entry.value);
    }

    template <typename... Arguments>
    void write(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
        fmt::format_to(std::back_inserter(out_), text, std::forward<Arguments>(arguments)...);
    }

    void write_number(std::int64_t value) {
        const fmt::format_int text(value);
        out_.append(text.data(), text.size());
    }

    void visit(Term term) {
        if (term.is_small()) {
            write_number(term.small_value());
        } else if (term.is_atom()) {
            print_atom(out_, atom_text(term));
        } else if (term.is_box()) {
            visit_box(term);
        } else if (term.is_cons() && is_printable_list(term)) {
            write_string(term);
        } else if (term.is_list()) {
            open("[", term, Step::list);
        } else if (term.is_pid()) {
            write("<0.{}.{}>", Pid(term).index(), Pid(term).generation());
        } else if (term.is_port()) {
            write("#Port<0.{}>", term.payload());
        } else {
            write("#Marker<{}>", term.payload());
        }
    }

    void visit_box(Term box) {
        switch (box.kind()) {
        case Box::tuple: open("{", box, Step::tuple); break;
        case Box::flat_map: open("#{", box, Step::flat_map); break;
        case Box::trie_map:
            sorted_.push_back(map::sorted_entries(box));
            open("#{", box, Step::trie_map);
            break;
        case Box::flonum: out_ += float_to_text(box.float_value()); break;
        case Box::positive_big:
        case Box::negative_big: out_ += integer::to_text(box); break;
        case Box::closure: write_closure(lambda_of(box)); break;
        case Box::external_fun: write_external_fun(box); break;
        case Box::reference: {
            const auto id = static_cast<std::uint64_t>(reference_id(box));
            write("#Ref<0.{}.{}.{}>", printed_note(reference_note(box)), id >> 32,
                  static_cast<std::uint32_t>(id));
            break;
        }
        case Box::foreign_reference:
        case Box::foreign_port:
        case Box::foreign_pid: write_foreign(box); break;
        default: write_bitstring(bits::view(box)); break;
        }
    }

    // The first number stands for the name of the node, and is 0 only for this node's.
    void write_foreign(Term foreign) {
        constexpr std::uint64_t node_numbers = 99'999;
        const auto [kind, node, words, width] = identifier_of(foreign, foreign_home(foreign));
        const std::uint64_t number =
            is_remote(foreign) ? 1 + atom_entry(node.name).hash % node_numbers : 0;
        if (kind == Box::foreign_pid) return write("<{}.{}.{}>", number, words[0], words[1]);
        if (kind == Box::foreign_port)
            return write("#Port<{}.{}>", number, std::uint64_t{words[1]} << 32 | words[0]);
        write("#Ref<{}", number);
        for (std::size_t i = width; i > 0; --i) write(".{}", words[i - 1]);
        out_ += '>';
    }

    void write_closure(const Lambda& lambda) {
        write("#Fun<{}.{}.{}>", atom_text(lambda.module), lambda.index, lambda.uniq);
    }

    void write_external_fun(Term fun) {
        out_ += "fun ";
        print_atom(out_, atom_text(fun[0]));
        out_ += ':';
        print_atom(out_, atom_text(fun[1]));
        write("/{}", fun_arity(fun));
    }

    void write_string(Term list) {
        out_ += '"';
        for (; list.is_cons(); list = list.tail()) {
            if (!has_room()) return;
            print_character(out_, static_cast<char32_t>(list.head().size_value()), '"');
        }
        out_ += '"';
    }

    void write_bitstring(bits::View source) {
        std::string aligned;
        std::string_view bytes;
        if (source.size % 8 == 0 && source.offset % 8 == 0) {
            bytes = {reinterpret_cast<const char*>(source.data) + source.offset / 8,
                     source.size / 8};
        } else if (source.size % 8 == 0) {
            bits::append_bytes(aligned, source);
            bytes = aligned;
        }
        out_ += "<<";
        if (const Spelling spelling = spelling_of(bytes); spelling == Spelling::numbers) {
            write_bytes(source);
        } else {
            write_text(bytes, spelling);
        }
        if (has_room()) out_ += ">>";
    }

    void write_bytes(bits::View source) {
        for (std::size_t at = 0; at < source.size && has_room(); at += 8) {
            const std::size_t count = std::min<std::size_t>(8, source.size - at);
            if (at > 0) out_ += ',';
            write_number(static_cast<std::int64_t>(bits::load(source, at, count)));
            if (count < 8) write(":{}", count);
        }
    }

    void write_text(std::string_view bytes, Spelling spelling) {
        effort::expect(bytes.size());
        out_ += '"';
        for (const char* next = bytes.begin(); next != bytes.end();) {
            if (!has_room()) return;
            const char32_t c = spelling == Spelling::utf8 ? utf8::unchecked::next(next)
                                                          : static_cast<std::uint8_t>(*next++);
            print_character(out_, c, '"');
        }
        out_ += spelling == Spelling::utf8 ? "\"/utf8" : "\"";
    }

    std::string& out_;
    std::size_t limit_;
    WorkStack<Frame> pending_;
    std::vector<std::vector<map::Entry>> sorted_;  // one for each trie_map frame
};

}  // namespace

bool print(std::string& out, Term term, std::size_t limit) { return Printer(out, limit).run(term); }

std::string to_string(Term term, std::size_t limit) {
    std::string text;
    if (print(text, term, limit)) return text;
    const auto continues_character = [](char c) { return (c & 0xc0) == 0x80; };
    while (continues_character(text[limit])) --limit;
    text.resize(limit);
    return text + "...";
}

}  // namespace joist
