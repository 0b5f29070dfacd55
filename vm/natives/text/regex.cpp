// The natives of the module `re`. OTP's own code does the splitting and the replacing.
#include "vm/host/worker.hpp"
#include "vm/native_api/context.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/binaries/deep_list.hpp"
#include "vm/natives/binaries/iodata.hpp"
#include "vm/natives/groups.hpp"
#include "vm/regex/options.hpp"
#include "vm/regex/pcre2.hpp"
#include "vm/store/shared_state.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/characters.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

// Limits on the steps of backtracking. A match that passes the brief one starts again on a dirty
// thread, with the usual one.
constexpr std::uint32_t brief_match_limit = 20'000;
constexpr std::uint32_t usual_match_limit = 10'000'000;
constexpr std::uint32_t most_match_kibibytes = 1 << 20;
constexpr std::size_t no_group = SIZE_MAX;

// Gives none() unless it is iodata, or for Unicode, characters.
Term as_binary(Context& context, Term data, bool is_unicode) {
    if (bits::is_binary(data)) return data;
    if (!is_unicode) return flatten_iodata(context, data);
    std::string text;
    DeepList parts(data);
    for (Term part = parts.next(); !part.is_nil(); part = parts.next()) {
        if (is_character(part) && !parts.in_tail()) {
            append_utf8(text, part.size_value());
        } else if (part.is_value() && bits::is_binary(part) &&
                   text.size() <= max_bitstring_bits / 8) {
            bits::append_bytes(text, bits::view(part));
        } else {
            return Term::none();
        }
    }
    return bits::from_bytes(context.heap(), text);
}

std::optional<RegexSource> source_of(Context& context, Term pattern, RegexSource settings) {
    const Term text = as_binary(context, pattern, (settings.options & PCRE2_UTF) != 0);
    if (!text.is_value()) return std::nullopt;
    settings.pattern = Bytes(text).text();
    return settings;
}

std::optional<RegexSource> source_in(Term compiled) {
    if (!compiled.is_tuple(5) || compiled[0] != "re_pattern"_atom || !bits::is_binary(compiled[4]))
        return std::nullopt;
    return RegexSource::decode(Bytes(compiled[4]).text());
}

Term error_term(Arena& heap, const Regex::Error& error) {
    return heap.tuple({byte_list(heap, error.text), Term::from_size(error.offset)});
}

Result compile(Context& context, Args args) {
    RegexOptions options;
    if (!options.read(args[1]) || options.has_run_options) return context.badarg("badopt"_atom);
    const std::optional<RegexSource> source = source_of(context, args[0], options.source);
    if (!source) return context.badarg();
    Arena& heap = context.heap();
    const auto outcome = context.worker().shared().regexes.find(*source);
    if (outcome.index() != 0)
        return heap.tuple({"error"_atom, error_term(heap, std::get<1>(outcome))});
    const Regex& regex = *std::get<0>(outcome);
    return heap.tuple({"ok"_atom, heap.tuple({"re_pattern"_atom, Term::small(regex.groups),
                                              Term::small(regex.is_unicode ? 1 : 0),
                                              Term::small(regex.takes_crlf ? 1 : 0),
                                              bits::from_bytes(heap, source->encoded())})});
}

// For each value that is wanted, the groups that may have it. Empty if the specification is wrong.
std::optional<std::vector<std::vector<std::size_t>>> groups_wanted(Context& context,
                                                                   const Regex& regex,
                                                                   Term wanted) {
    std::vector<std::vector<std::size_t>> values;
    const auto add_named = [&](std::string_view name) {
        std::vector<std::size_t>& groups = values.emplace_back();
        for (const Regex::Name& own : regex.names) {
            if (own.text == name) groups.push_back(own.group);
        }
    };
    if (wanted == "first"_atom) values = {{0}};
    for (std::size_t i = 0; wanted == "all_names"_atom && i < regex.names.size(); ++i) {
        if (i == 0 || regex.names[i].text != regex.names[i - 1].text)
            add_named(regex.names[i].text);
    }
    if (wanted == "first"_atom || wanted == "all_names"_atom || wanted == "none"_atom ||
        wanted == "all"_atom || wanted == "all_but_first"_atom)
        return values;
    const bool is_valid = each_of(wanted, [&](Term id) {
        if (id.is_small()) {
            values.push_back({id.is_size() ? id.size_value() : no_group});
            return true;
        }
        const Term name = id.is_atom() ? Term::nil() : flatten_iodata(context, id);
        if (name.is_value())
            id.is_atom() ? add_named(atom_text(id)) : add_named(Bytes(name).text());
        return name.is_value();
    });
    return is_valid ? std::optional(values) : std::nullopt;
}

// Gives a match the memory to backtrack in, if the process may have it. An exception must not pass
// through PCRE2, so it waits here until the match has failed.
class MatchMemory {
public:
    MatchMemory()
        : context_(pcre2_general_context_create(allocate, release, this),
                   pcre2_general_context_free) {}

    pcre2_general_context* context() const { return context_.get(); }
    void rethrow() const {
        if (refusal_) std::rethrow_exception(refusal_);
    }

private:
    static void* allocate(std::size_t bytes, void* self) {
        try {
            effort::request_memory(bytes);
        } catch (...) {
            static_cast<MatchMemory*>(self)->refusal_ = std::current_exception();
            return nullptr;
        }
        return std::malloc(bytes);
    }
    static void release(void* block, void* /*self*/) { std::free(block); }

    std::exception_ptr refusal_;
    std::unique_ptr<pcre2_general_context, decltype(&pcre2_general_context_free)> context_;
};

class Search {
public:
    Search(Context& context, const Regex& regex, Term subject, const RegexOptions& options,
           std::uint32_t limit)
        : heap_(context.heap()),
          regex_(regex),
          subject_(subject),
          bytes_(subject),
          options_(options),
          data_(pcre2_match_data_create_from_pattern(regex.code(), memory_.context()),
                pcre2_match_data_free),
          limits_(pcre2_match_context_create(memory_.context()), pcre2_match_context_free) {
        if (data_ == nullptr || limits_ == nullptr) throw std::bad_alloc();
        pcre2_set_match_limit(limits_.get(), limit);
        pcre2_set_heap_limit(limits_.get(), most_match_kibibytes);
        if (options.depth_limit) pcre2_set_depth_limit(limits_.get(), *options.depth_limit);
    }

    // Calls `found` after each match. Gives PCRE2's error, or 0.
    int run(auto found) {
        for (std::size_t at = options_.offset; at <= bytes_.size();) {
            if (!match(at, 0)) break;
            found();
            if (!options_.is_global) break;
            const bool is_empty = end_of(0) <= start_of(0);
            at = std::max(end_of(0), at);
            if (!is_empty) continue;
            if (match(at, PCRE2_ANCHORED | PCRE2_NOTEMPTY_ATSTART)) found();
            if (count_ < 0 && count_ != PCRE2_ERROR_NOMATCH) break;
            at = count_ > 0 && end_of(0) > at ? end_of(0) : after_character(at);
        }
        return count_ < 0 && count_ != PCRE2_ERROR_NOMATCH ? count_ : 0;
    }

    Term captures(std::span<const std::vector<std::size_t>> wanted) {
        if (options_.captured != "all"_atom && options_.captured != "all_but_first"_atom) {
            return make_list(heap_, wanted.size(), [&](std::size_t i) {
                const auto set =
                    std::ranges::find_if(wanted[i], [this](auto group) { return is_set(group); });
                return capture(set != wanted[i].end() ? *set : no_group);
            });
        }
        const std::size_t first = options_.captured == "all"_atom ? 0 : 1;
        return make_list(heap_, static_cast<std::size_t>(count_) - first,
                         [&](std::size_t i) { return capture(first + i); });
    }

private:
    // The first match checks all the UTF-8 from its start on, but \C can end one inside a
    // character.
    bool match(std::size_t at, std::uint32_t flags) {
        if (std::exchange(has_checked_, true) && !is_inside_character(at))
            flags |= PCRE2_NO_UTF_CHECK;
        count_ = pcre2_match(
            regex_.code(), bytes_.size() != 0 ? bytes_.data() : reinterpret_cast<PCRE2_SPTR>(""),
            bytes_.size(), at, options_.match_flags | flags, data_.get(), limits_.get());
        memory_.rethrow();
        return count_ > 0;
    }

    bool is_inside_character(std::size_t at) const {
        return regex_.is_unicode && at < bytes_.size() && (bytes_.data()[at] & 0xc0) == 0x80;
    }
    std::size_t after_character(std::size_t at) const {
        if (regex_.takes_crlf && bytes_.text().substr(at).starts_with("\r\n")) return at + 2;
        for (++at; is_inside_character(at);) ++at;
        return at;
    }

    std::size_t start_of(std::size_t group) const {
        return pcre2_get_ovector_pointer(data_.get())[2 * group];
    }
    std::size_t end_of(std::size_t group) const {
        return pcre2_get_ovector_pointer(data_.get())[2 * group + 1];
    }
    bool is_set(std::size_t group) const {
        return group < static_cast<std::size_t>(count_) && start_of(group) != PCRE2_UNSET;
    }

    Term capture(std::size_t group) {
        const ByteRange range =
            is_set(group) ? ByteRange{start_of(group),
                                      end_of(group) - std::min(start_of(group), end_of(group))}
                          : ByteRange{0, 0};
        if (options_.capture_type == "binary"_atom) return sub_binary(heap_, subject_, range);
        if (options_.capture_type == "index"_atom)
            return heap_.tuple({is_set(group) ? Term::from_size(range.first) : Term::small(-1),
                                Term::from_size(range.count)});
        const std::string_view text = bytes_.text().substr(range.first, range.count);
        return regex_.is_unicode && is_utf8(text) ? character_list(heap_, text)
                                                  : byte_list(heap_, text);
    }

    MatchMemory memory_;
    Arena& heap_;
    const Regex& regex_;
    Term subject_;
    const Bytes bytes_;
    const RegexOptions& options_;
    std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> data_;
    std::unique_ptr<pcre2_match_context, decltype(&pcre2_match_context_free)> limits_;
    int count_ = 0;  // of the groups up to the last that is set, or PCRE2's error
    bool has_checked_ = false;
};

template <bool is_on_second_try>
Result run(Context& context, Args args) {
    const effort::Killable killable(context);
    Arena& heap = context.heap();
    RegexOptions options;
    if (!options.read(args[2])) return context.badarg("badopt"_atom);
    const std::optional<RegexSource> source =
        args[1].is_tuple() ? source_in(args[1]) : source_of(context, args[1], options.source);
    if (!source || (args[1].is_tuple() && options.has_compile_options)) return context.badarg();
    const auto compiled = context.worker().shared().regexes.find(*source);
    if (compiled.index() != 0) {
        if (!options.reports_errors) return context.badarg();
        return heap.tuple(
            {"error"_atom, heap.tuple({"compile"_atom, error_term(heap, std::get<1>(compiled))})});
    }
    const Regex& regex = *std::get<0>(compiled);
    const Term subject = as_binary(context, args[0], regex.is_unicode);
    const auto wanted = groups_wanted(context, regex, options.captured);
    if (!subject.is_value() || !wanted || options.offset > byte_count(subject))
        return context.badarg();
    context.charge(byte_count(subject) / 4);

    const std::uint32_t limit = options.match_limit.value_or(usual_match_limit);
    Search search(context, regex, subject, options,
                  is_on_second_try ? limit : std::min(limit, brief_match_limit));
    ListBuilder matches(heap);
    const int error = search.run([&] { matches.add(search.captures(*wanted)); });
    if (error == PCRE2_ERROR_MATCHLIMIT && !is_on_second_try && limit > brief_match_limit)
        return context.offload(run<true>, {subject, args[1], args[2]});
    const bool is_limited = error == PCRE2_ERROR_MATCHLIMIT || error == PCRE2_ERROR_DEPTHLIMIT ||
                            error == PCRE2_ERROR_HEAPLIMIT || error == PCRE2_ERROR_RECURSELOOP;
    if (error != 0 && !is_limited) return context.badarg();
    if (is_limited && options.reports_errors)
        return heap.tuple({"error"_atom, error == PCRE2_ERROR_MATCHLIMIT
                                             ? "match_limit"_atom
                                             : "match_limit_recursion"_atom});
    const Term all = matches.finish();
    if (all.is_nil()) return "nomatch"_atom;
    if (wanted->empty() && options.captured != "all"_atom &&
        options.captured != "all_but_first"_atom &&
        !(options.is_global && options.captured == "all_names"_atom))
        return "match"_atom;
    return heap.tuple({"match"_atom, options.is_global ? all : all.head()});
}

Result inspect(Context& context, Args args) {
    const std::optional<RegexSource> source = source_in(args[0]);
    if (!source || args[1] != "namelist"_atom) return context.badarg();
    const auto compiled = context.worker().shared().regexes.find(*source);
    if (compiled.index() != 0) return context.badarg();
    ListBuilder names(context.heap());
    std::string_view last;
    for (const Regex::Name& name : std::get<0>(compiled)->names) {
        if (std::exchange(last, name.text) != name.text)
            names.add(bits::from_bytes(context.heap(), name.text));
    }
    return context.heap().tuple({"namelist"_atom, names.finish()});
}

// Elixir compiles a literal again if this is not the version that compiled it, as it must here.
Result version(Context& context, Args /*args*/) {
    std::array<char, 64> text{};
    pcre2_config(PCRE2_CONFIG_VERSION, text.data());
    return bits::from_bytes(context.heap(), std::string(text.data()) + " in Joist");
}

using enum NativeKind;
constexpr WorkEstimate matching = work::times<work::whole_of<0>, 4>;
constexpr auto regex_natives = std::to_array<Native>({
    {"re:compile(Regexp) -> {ok, Compiled} | {error, {Text, Offset}}", effect,
     with_default<compile, Term::nil()>, "Compiles a regular expression in PCRE2's syntax."},
    {"re:compile(Regexp, Options) -> {ok, Compiled} | {error, {Text, Offset}}", effect, compile,
     "Compiles a regular expression, with options such as `unicode`, `caseless` and `multiline`."},
    {"re:run(Subject, Regexp) -> {match, [{Start, Length}]} | nomatch", effect,
     with_default<run<false>, Term::nil(), 2>,
     "Finds the first match of a regular expression, and returns where it and its groups are.",
     matching},
    {"re:run(Subject, Regexp, Options) -> {match, Captured} | match | nomatch | {error, Reason}",
     effect, run<false>,
     "Matches a regular expression, with options such as `global`, `offset` and `capture`. It "
     "returns an error only with `report_errors`.",
     matching},
    {"re:inspect(Compiled, namelist) -> {namelist, Names}", effect, inspect,
     "Lists the names of the groups of a compiled regular expression."},
    {"re:version() -> Binary", effect, version,
     "Returns the version of PCRE2, followed by `in Joist`."},
});

}  // namespace

NativeGroup groups::regex() { return {"Text", regex_natives}; }

}  // namespace joist::natives
