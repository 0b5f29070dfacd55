#include "tools/debugger/breakpoints.hpp"

#include <fmt/format.h>

namespace joist::debugger {
namespace {

bool is_at(const Place& place, const Event& event) {
    const StopPoint& point = *event.point;
    if (place.line != 0) {
        return place.line == point.location.line &&
               place.owner == point.function->file_name(point.location.file);
    }
    const FunctionName& name = point.function->name();
    return event.is_first_of_call && place.arity.value_or(name.arity) == name.arity &&
           place.function == atom_text(name.name) && place.owner == atom_text(name.module);
}

}  // namespace

std::string Breakpoint::text() const {
    if (place.line != 0) return fmt::format("{}:{}", place.owner, place.line);
    return fmt::format("{}:{}{}", place.owner, place.function,
                       place.arity ? fmt::format("/{}", *place.arity) : "");
}

const Breakpoint& Breakpoints::add(Place place, const FoundPlace& found) {
    place.owner = place.line != 0 ? base_name(found.file) : found.module;
    if (place.line != 0 && found.is_checked) {
        if (found.line == 0) {
            throw CommandError(
                fmt::format("{} has no code at line {} or after it", place.owner, place.line));
        }
        place.line = found.line;
    }
    all_.push_back({++made_, std::move(place)});
    return all_.back();
}

void Breakpoints::remove(std::uint32_t number) {
    if (std::erase_if(all_, [number](const Breakpoint& each) { return each.number == number; }) ==
        0)
        throw CommandError(fmt::format("there is no breakpoint {}", number));
}

const Breakpoint* Breakpoints::at(const Event& event) const {
    if (event.kind != Event::Kind::line) return nullptr;
    for (const Breakpoint& each : all_) {
        if (is_at(each.place, event)) return &each;
    }
    return nullptr;
}

}  // namespace joist::debugger
