#include "tools/watch/profile.hpp"

#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "tools/text/quantities.hpp"
#include "tools/watch/tables.hpp"
#include "vm/native_api/native.hpp"
#include "vm/term/print.hpp"

namespace joist {
namespace {

constexpr std::size_t routines_in_table = 10;

std::string name_of_entry(const StackEntry& entry) {
    using Kind = StackEntry::Kind;
    switch (entry.kind) {
    case Kind::function: return function_text({entry.module, entry.name, entry.arity, 0});
    case Kind::native: {
        std::string name;
        print_atom(name, entry.native->module);
        name += ':';
        print_atom(name, entry.native->name);
        return fmt::format("{}/{}", name, entry.native->arity);
    }
    case Kind::collection: return "(garbage collection)";
    case Kind::loading: return "(loading code)";
    case Kind::exit: return "(process exit)";
    case Kind::port_task: return "(port tasks)";
    case Kind::scheduler: return "(scheduler)";
    case Kind::omitted: return "(outer calls)";
    case Kind::unfinished: break;
    }
    return "(unfinished native)";
}

// The module may have been replaced since the sample, and may then have fewer files.
std::string file_of_module(const Module& module, std::uint32_t index) {
    std::string text;
    if (index >= module.files.size()) return text;
    for (Term rest = module.files[index]; rest.is_cons(); rest = rest.tail())
        utf8::append(static_cast<std::uint32_t>(rest.head().size_value()),
                     std::back_inserter(text));
    return text;
}

Profile::Routine routine_of(const StackEntry& entry, const CodeTable& code) {
    Profile::Routine routine{name_of_entry(entry)};
    const Module* module =
        entry.kind == StackEntry::Kind::function ? code.module(entry.module) : nullptr;
    if (module == nullptr) return routine;
    const auto function = std::ranges::find_if(module->functions, [&entry](const Function& each) {
        return each.name == entry.name && each.arity == entry.arity;
    });
    if (function == module->functions.end()) return routine;
    const std::uint32_t file = entry.line != 0 ? entry.file : function->file;
    routine.file = file_of_module(*module, file);
    if (file == function->file) routine.first_line = function->line;
    return routine;
}

// What the table shows of all the routines that have one name.
struct ProfileRow {
    Duration own{};
    Duration with_calls{};
    // Its own time, by the innermost location that has a line. For a native, that is in its caller.
    std::map<std::size_t, Duration> lines;
};

std::map<std::string, ProfileRow> rows_of(const Profile& profile) {
    std::map<std::string, ProfileRow> rows;
    std::vector<ProfileRow*> row_of_location;
    for (const Profile::Location& location : profile.locations)
        row_of_location.push_back(&rows[profile.routines[location.routine].name]);
    for (const Profile::Sample& sample : profile.samples) {
        std::set<const ProfileRow*> seen;
        for (const std::size_t location : sample.locations) {
            ProfileRow* row = row_of_location[location];
            if (seen.insert(row).second) row->with_calls += sample.time;
        }
        ProfileRow& innermost = *row_of_location[sample.locations.front()];
        innermost.own += sample.time;
        const auto with_line = std::ranges::find_if(sample.locations, [&profile](std::size_t each) {
            return profile.locations[each].line != 0;
        });
        if (with_line != sample.locations.end()) innermost.lines[*with_line] += sample.time;
    }
    return rows;
}

std::string busiest_line(const Profile& profile, const ProfileRow& row) {
    if (row.lines.empty()) return "-";
    const auto busiest =
        std::ranges::max_element(row.lines, {}, [](const auto& line) { return line.second; });
    const Profile::Location& location = profile.locations[busiest->first];
    std::string file =
        std::filesystem::path(profile.routines[location.routine].file).filename().string();
    std::ranges::replace_if(file, [](unsigned char c) { return c < ' ' || c == '\x7f'; }, '?');
    return fmt::format("{}:{}", file, location.line);
}

}  // namespace

Profile name_samples(const StackTotals& totals, const CodeTable& code) {
    Profile profile;
    std::map<std::pair<std::string, std::string>, std::size_t> routines;
    std::map<std::pair<std::size_t, std::uint32_t>, std::size_t> locations;
    std::vector<std::size_t> location_of_entry;
    for (const StackEntry& entry : totals.entries()) {
        const Profile::Routine routine = routine_of(entry, code);
        const auto [named, is_new_routine] =
            routines.try_emplace({routine.name, routine.file}, routines.size());
        if (is_new_routine) profile.routines.push_back(routine);
        const std::uint32_t line = entry.line != 0 ? entry.line : routine.first_line;
        const auto [placed, is_new_location] =
            locations.try_emplace({named->second, line}, locations.size());
        if (is_new_location) profile.locations.push_back({named->second, line});
        location_of_entry.push_back(placed->second);
    }
    for (const auto& [entries, time] : totals.times()) {
        Profile::Sample& sample = profile.samples.emplace_back(Profile::Sample{{}, time});
        for (const std::uint32_t entry : entries)
            sample.locations.push_back(location_of_entry[entry]);
    }
    return profile;
}

std::string profile_table(const Profile& profile) {
    if (profile.samples.empty()) return "joist: the program ended before the first sample\n";
    Duration total{};
    for (const Profile::Sample& sample : profile.samples) total += sample.time;
    const auto share = [total](Duration time) {
        return fmt::format("{:.1f}%", 100 * (Seconds(time) / total));
    };

    const std::map<std::string, ProfileRow> rows = rows_of(profile);
    std::vector<std::pair<Duration, std::string>> top;
    for (const auto& [name, row] : rows) {
        if (row.own != Duration()) top.emplace_back(-row.own, name);
    }
    std::ranges::sort(top);
    top.resize(std::min(top.size(), routines_in_table));
    std::size_t width = 0;
    for (const auto& place : top) width = std::max(width, place.second.size());

    constexpr std::string_view layout = "{0:>9} {1:>6} {2:>10}  {3:<{5}}  {4}\n";
    std::string text = fmt::format("joist: profiled {} of CPU time in {}\n", show_duration(total),
                                   show_duration(profile.duration));
    text += fmt::format(layout, "own time", "own", "with calls", "function", "busiest line", width);
    for (const auto& place : top) {
        const ProfileRow& row = rows.at(place.second);
        text += fmt::format(layout, show_duration(row.own), share(row.own), share(row.with_calls),
                            place.second, busiest_line(profile, row), width);
    }
    return text;
}

}  // namespace joist
