// binary:match, binary:matches and binary:split.
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/binaries/binary_pattern.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

enum class Purpose : std::uint8_t { match, matches, split };

struct SearchOptions {
    ByteRange scope;
    bool global = false;
    bool trim = false;      // drop the empty parts at the end
    bool trim_all = false;  // drop every empty part
};

std::optional<SearchOptions> read_options(Term subject, Term list, Purpose purpose) {
    if (!bits::is_binary(subject)) return std::nullopt;
    SearchOptions options{.scope = {0, byte_count(subject)}, .global = purpose == Purpose::matches};
    for (; list.is_cons(); list = list.tail()) {
        const Term option = list.head();
        if (option.is_tuple(2) && option[0] == "scope"_atom && option[1].is_tuple(2)) {
            const auto scope = byte_range(subject, option[1][0], option[1][1]);
            if (!scope) break;
            options.scope = *scope;
        } else if (purpose == Purpose::split && option == "global"_atom) {
            options.global = true;
        } else if (purpose == Purpose::split && option == "trim"_atom) {
            options.trim = true;
        } else if (purpose == Purpose::split && option == "trim_all"_atom) {
            options.trim_all = true;
        } else {
            break;
        }
    }
    if (!list.is_nil()) return std::nullopt;
    return options;
}

// Reports the matches from left to right, none overlapping. False if the pattern is not one.
template <typename Report>
bool search(Context& context, Term subject, Term pattern, const SearchOptions& options,
            Report report) {
    Searcher searcher(context, pattern);
    const Bytes haystack(subject, options.scope.first, options.scope.count);
    std::size_t from = 0;
    std::size_t matches = 0;
    do {
        const auto found = searcher.find(haystack.text(), from);
        from = found ? found->first + found->count : haystack.size();
        if (!found) break;
        report(ByteRange{options.scope.first + found->first, found->count});
        ++matches;
    } while (options.global);
    context.charge(from / sizeof(Term) + matches * Context::steps_per_reduction);
    return searcher.is_valid();
}

template <Purpose purpose>
Result locate(Context& context, Args args) {
    const auto options = read_options(args[0], args[2], purpose);
    Arena& heap = context.heap();
    ListBuilder places(heap);
    const auto add = [&](ByteRange found) {
        places.add(heap.tuple({Term::from_size(found.first), Term::from_size(found.count)}));
    };
    if (!options || !search(context, args[0], args[1], *options, add)) return context.badarg();
    const Term all = places.finish();
    if (purpose == Purpose::matches) return all;
    return all.is_cons() ? all.head() : "nomatch"_atom;
}

Result split(Context& context, Args args) {
    const Term subject = args[0];
    const auto options = read_options(subject, args[2], Purpose::split);
    if (!options) return context.badarg();
    Arena& heap = context.heap();
    ListBuilder parts(heap);
    std::size_t start = 0;
    std::size_t withheld = 0;  // empty parts, which `trim` keeps only if another part follows
    const auto cut = [&](ByteRange separator) {
        const ByteRange part{start, separator.first - start};
        start = separator.first + separator.count;
        if (part.count == 0 && (options->trim || options->trim_all)) {
            if (!options->trim_all) ++withheld;
            return;
        }
        for (; withheld > 0; --withheld) parts.add(sub_binary(heap, subject, {0, 0}));
        parts.add(sub_binary(heap, subject, part));
    };
    if (!search(context, subject, args[1], *options, cut)) return context.badarg();
    cut({byte_count(subject), 0});
    return parts.finish();
}

Result prepare_pattern(Context& context, Args args) {
    return context.checked(compile_pattern(context, args[0]));
}

using enum NativeKind;

constexpr auto binary_search_natives = std::to_array<Native>({
    {"binary:compile_pattern(Pattern) -> Compiled", pure, prepare_pattern,
     "Prepares a binary, or a list of alternative binaries, for repeated searching.",
     work::whole_of<0>},
    {"binary:match(Subject, Pattern) -> {Start, Length} | nomatch", pure,
     with_default<locate<Purpose::match>, Term::nil(), 2>,
     "Finds the first occurrence in `Subject` of a binary, or of any binary in a list."},
    {"binary:match(Subject, Pattern, Options) -> {Start, Length} | nomatch", pure,
     locate<Purpose::match>,
     "Finds the first occurrence of `Pattern` in `Subject`. The option `{scope, {Start, Length}}` "
     "limits the search to that part."},
    {"binary:matches(Subject, Pattern) -> [{Start, Length}]", pure,
     with_default<locate<Purpose::matches>, Term::nil(), 2>,
     "Finds every occurrence of `Pattern` in `Subject`, from the left and without overlaps.",
     work::over<work::top_of<0>, 8>},
    {"binary:matches(Subject, Pattern, Options) -> [{Start, Length}]", pure,
     locate<Purpose::matches>,
     "Finds every occurrence of `Pattern` in `Subject`, without overlaps. The option `{scope, "
     "{Start, Length}}` limits the search to that part.",
     work::over<work::top_of<0>, 8>},
    {"binary:split(Subject, Pattern) -> Parts", pure, with_default<split, Term::nil(), 2>,
     "Splits `Subject` at the first occurrence of `Pattern`, if there is one."},
    {"binary:split(Subject, Pattern, Options) -> Parts", pure, split,
     "Splits `Subject` at the first occurrence of `Pattern`, or with `global` at each. `trim` "
     "drops empty parts at the end, `trim_all` drops all of them, and `scope` limits the search.",
     work::over<work::top_of<0>, 8>},
});

}  // namespace

NativeGroup groups::binary_search() { return {"Binaries", binary_search_natives}; }

}  // namespace joist::natives
