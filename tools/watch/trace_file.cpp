#include "tools/watch/trace_file.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "sched/scheduler.hpp"
#include "tools/text/files.hpp"
#include "tools/watch/tables.hpp"
#include "vm/assert.hpp"
#include "vm/term/print.hpp"

namespace joist {
namespace {

using Json = nlohmann::ordered_json;
using Kind = TraceEvent::Kind;

constexpr auto kind_names =
    std::to_array<const char*>({"slice", "port task", "collection", "dirty CPU", "dirty I/O",
                                "steal", "emigration", "immigration", "evacuation", "plan", "queue",
                                "priority queue", "timers", "emigration path", "immigration path"});

class Writer {
public:
    explicit Writer(Instant origin) : origin_(origin) {}

    void name_track(std::size_t track, const std::string& name) {
        if (!named_.insert(track).second) return;
        add({{"ph", "M"},
             {"name", "thread_name"},
             {"pid", 1},
             {"tid", track},
             {"args", {{"name", name}}}});
    }

    void add(std::size_t scheduler, const TraceEvent& event) {
        const char* kind = kind_names[static_cast<std::size_t>(event.kind)];
        Json json{{"ph", "i"},
                  {"name", kind},
                  {"cat", kind},
                  {"pid", 1},
                  {"tid", track_of(scheduler, event)},
                  {"ts", microseconds(event.start - origin_)},
                  {"args", details_of(event)}};
        if (event.kind <= Kind::dirty_io) {
            json["ph"] = "X";
            json["dur"] = microseconds(event.took);
        }
        if (event.function != nullptr) json["name"] = function_text(*event.function);
        if (const std::string counter = counter_name(scheduler, event); !counter.empty()) {
            json["ph"] = "C";
            json["name"] = counter;
        }
        add(json);
    }

    std::string finish(std::size_t lost) && {
        return fmt::format("{{\"otherData\":{},\"traceEvents\":[\n{}\n]}}\n",
                           Json{{"lost_events", lost}}.dump(), events_);
    }

private:
    static double microseconds(Duration time) {
        return std::chrono::duration<double, std::micro>(time).count();
    }

    // Each name is a track of its own. It is empty for an event that is no counter.
    static std::string counter_name(std::size_t scheduler, const TraceEvent& event) {
        if (event.kind == Kind::queue_length) return fmt::format("queue {}", scheduler + 1);
        if (event.kind == Kind::priority_length)
            return fmt::format("queue {}: {}", scheduler + 1, priority_of(event));
        if (event.kind == Kind::wheel_level)
            return fmt::format("wheel {}: level {}", scheduler + 1, event.other);
        return {};
    }

    static std::string priority_of(const TraceEvent& event) {
        return std::string(atom_text(queue_names[index_of(event.priority)]));
    }

    static Json details_of(const TraceEvent& event) {
        switch (event.kind) {
        case Kind::slice: return {{"process", to_string(event.task)}, {"reductions", event.count}};
        case Kind::port_task: return {{"port", to_string(event.task)}, {"reductions", event.count}};
        case Kind::collection:
            return {{"process", to_string(event.task)}, {"live words", event.count}};
        case Kind::dirty_cpu:
        case Kind::dirty_io:
            return {{"process", to_string(event.task)}, {"collections", event.count}};
        case Kind::steal:
        case Kind::immigration: return {{"from", event.other + 1}, {"tasks", event.count}};
        case Kind::emigration:
        case Kind::evacuation: return {{"to", event.other + 1}, {"tasks", event.count}};
        case Kind::plan: return {{"active schedulers", event.count}};
        case Kind::emigration_path:
        case Kind::immigration_path:
            return {{"priority", priority_of(event)},
                    {event.kind == Kind::emigration_path ? "to" : "from", event.other + 1},
                    {"average", event.average},
                    {"evacuates", event.evacuates}};
        case Kind::wheel_level: return {{"timers", event.count}};
        case Kind::queue_length:
        case Kind::priority_length: break;
        }
        return {{"length", event.count}};
    }

    std::size_t track_of(std::size_t scheduler, const TraceEvent& event) {
        if (event.kind != Kind::dirty_cpu && event.kind != Kind::dirty_io) return scheduler + 1;
        const std::size_t track =
            (event.kind == Kind::dirty_cpu ? 10'000 : 20'000) + event.other + 1;
        name_track(track, fmt::format("{} {}", kind_names[static_cast<std::size_t>(event.kind)],
                                      event.other + 1));
        return track;
    }

    void add(const Json& event) { events_ += (events_.empty() ? "" : ",\n") + event.dump(); }

    Instant origin_;
    std::set<std::size_t> named_;
    std::string events_;
};

}  // namespace

std::size_t write_trace(Runtime& runtime, const std::filesystem::path& path) {
    Writer writer(runtime.shared().started);
    JOIST_ASSERT(runtime.is_stopping());
    std::size_t lost = 0;
    for (const std::unique_ptr<Scheduler>& scheduler : runtime.schedulers()) {
        const std::size_t index = scheduler->index();
        writer.name_track(index + 1, fmt::format("scheduler {}", index + 1));
        std::vector<TraceEvent> events = scheduler->events().events();
        // A slice comes before the collections within it. A counter may change twice at one moment.
        std::ranges::stable_sort(events, {}, [](const TraceEvent& event) {
            return std::pair(event.start, -event.took);
        });
        for (const TraceEvent& event : events) writer.add(index, event);
        lost += scheduler->events().lost();
    }
    write_file(path, std::move(writer).finish(lost));
    return lost;
}

}  // namespace joist
