#include "tools/load/stream_natives/stream_caller.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tools/load/http/debug_text.hpp"
#include "tools/text/base64.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/map.hpp"

namespace joist::load {
namespace {

constexpr std::size_t most_open_streams = 100;

UserStreams& streams_of(User& user) {
    if (user.streams == nullptr) user.streams = std::make_shared<UserStreams>();
    return *user.streams;
}

}  // namespace

StreamCaller::StreamCaller(Context& calling)
    : context(calling),
      test(LoadTest::of(calling)),
      user(test.user(calling)),
      host(calling.host()),
      streams(streams_of(user)) {}

Protocol StreamCaller::protocol() const {
    const std::string_view module = context.native().module;
    if (module == "grpc") return Protocol::grpc;
    return module == "sse" ? Protocol::event_stream : Protocol::websocket;
}

void StreamCaller::refuse_in_match() const {
    if (streams.wait != nullptr)
        throw ArgumentError{"called_in_match"_atom, context.atoms().intern(context.native().name)};
}

std::shared_ptr<OpenStream> StreamCaller::find(Term handle) const {
    refuse_in_match();
    if (!handle.is_reference()) throw ArgumentError{"bad_stream"_atom, handle};
    const auto found = std::ranges::find(streams.open, reference_id(handle), &OpenStream::id);
    if (found == streams.open.end()) return nullptr;
    if ((*found)->protocol != protocol()) throw ArgumentError{"bad_stream"_atom, handle};
    return *found;
}

std::shared_ptr<OpenStream> StreamCaller::need(Term handle) const {
    std::shared_ptr<OpenStream> open = find(handle);
    if (open == nullptr) throw ArgumentError{"stream_not_open"_atom, handle};
    return open;
}

std::shared_ptr<OpenStream> StreamCaller::find_kept(std::string_view name,
                                                    std::string_view url) const {
    refuse_in_match();
    const auto found = std::ranges::find_if(streams.open, [&](const auto& open) {
        return open->is_kept && open->protocol == protocol() && open->name == name &&
               open->url == url;
    });
    if (found == streams.open.end()) return nullptr;
    if (!(*found)->is_end_known) return *found;
    close_stream(test, host, user, *found);
    return nullptr;
}

void StreamCaller::make_room() const {
    refuse_in_match();
    if (streams.open.size() < most_open_streams) return;
    const auto ended = std::ranges::find(streams.open, true, &OpenStream::is_end_known);
    if (ended == streams.open.end())
        throw ArgumentError{"too_many_streams"_atom, Term::from_size(most_open_streams)};
    close_stream(test, host, user, *ended);
}

Term StreamCaller::handle_of(const OpenStream& open) const {
    return ok_term(context.heap(), make_reference(context.heap(), open.id));
}

std::shared_ptr<OpenStream> StreamCaller::new_stream(
    Protocol kind, std::string name, std::shared_ptr<StreamConnection> connection) const {
    auto open = std::make_shared<OpenStream>();
    open->id = host.new_reference();
    open->protocol = kind;
    open->name = std::move(name);
    open->is_of_setup = test.plan().user_setup && user.setup_value == nullptr;
    open->origin = connection->endpoint.url();
    if (kind == Protocol::websocket) open->origin.replace(0, std::string_view("http").size(), "ws");
    open->connection = std::move(connection);
    open->stream = std::make_shared<MessageStream>();
    // However high --max-body is, since libprotobuf counts bytes in an int.
    constexpr std::size_t largest_message = std::size_t{1} << 30;
    open->stream->most_message_bytes = std::min(test.plan().most_body_bytes, largest_message);
    return open;
}

bool StreamCaller::begin(StreamWait wait, std::string name, std::optional<Duration> timeout) const {
    refuse_in_match();
    auto begun = std::make_unique<StreamWait>(std::move(wait));
    std::optional<OpenStep> step = test.open_step(host, user, std::move(name), timeout);
    if (!step) return false;
    step->wait += std::exchange(streams.carried_wait, {});
    begun->step = std::move(*step);
    streams.wait = std::move(begun);
    test.show(host, [this] {
        const StreamWait& shown = *streams.wait;
        return fmt::format("* {}: {} {}{}\n", shown.row.empty() ? shown.step.name : shown.row,
                           shown.verb, shown.open->origin, shown.open->stream->target);
    });
    return true;
}

void StreamCaller::attach() const {
    const OpenStream& open = *wait().open;
    const std::lock_guard lock(open.connection->mutex);
    open.stream->deadline = wait().step.deadline;
    open.connection->streams.push_back(open.stream);
}

void StreamCaller::post(Awaited what, std::optional<std::string> bytes) const {
    const OpenStream& open = *wait().open;
    MessageStream& stream = *open.stream;
    wait().has_told_port = false;
    if (bytes) context.charge(bytes->size() / sizeof(Term));
    const std::lock_guard lock(open.connection->mutex);
    stream.begin_wait(what, wait().step.deadline);
    if (what == Awaited::end)
        stream.unread_limit = stream.most_message_bytes + MessageStream::most_unread_bytes;
    if (bytes && what == Awaited::message) {
        stream.drop_messages();
        stream.drops_earlier = true;
    }
    stream.is_sending |= bytes.has_value();
    if (stream.end) return;
    if (bytes && stream.outbox.empty()) {
        stream.outbox = std::move(*bytes);
    } else if (bytes) {
        stream.outbox += *bytes;
    }
    stream.ends_sending |= open.has_sent_all;
    if (what == Awaited::pong)
        append_frame(stream.outbox, FrameType::ping, std::to_string(++stream.pings));
}

std::optional<WaitOutcome> StreamCaller::poll() const {
    StreamWait& waiting = wait();
    StreamConnection& connection = *waiting.open->connection;
    MessageStream& stream = *waiting.open->stream;
    std::unique_lock lock(connection.mutex);
    const std::optional<WaitOutcome> outcome = stream.outcome();
    connection.waiter = outcome ? Pid::nobody() : context.process().pid;
    bool has_news = !outcome && !std::exchange(waiting.has_told_port, true);
    if (outcome && outcome->cause.empty() && stream.awaited == Awaited::message) {
        const bool was_full = stream.is_full();
        waiting.message = stream.take_message();
        has_news = was_full && !stream.is_full();
    }
    lock.unlock();
    if (!has_news || connection.tell_port(host) || outcome) return outcome;
    // A port that has finished has ended its streams, so here the table of ports was full.
    lock.lock();
    stream.finish({out_of_descriptors, host.now()});
    connection.streams.clear();
    return stream.outcome();
}

void StreamCaller::withdraw() const {
    const std::unique_ptr<StreamWait> ended = std::move(streams.wait);
    release_stream(test, host, *ended->open);
    ended->open->has_failed = true;
    test.count_open_steps(host, -1);
}

// Closes the wait on the stream's side, and says what is known there of how it went.
Sample StreamCaller::end_wait(const WaitOutcome& outcome) const {
    OpenStream& open = *wait().open;
    MessageStream& stream = *open.stream;
    const std::lock_guard lock(open.connection->mutex);
    Sample sample{.error = outcome.cause, .protocol = open.protocol};
    const bool has_met_end =
        stream.end && (stream.awaited == Awaited::end || stream.end->cause == outcome.cause);
    const bool has_status = open.protocol == Protocol::grpc ? has_met_end && stream.end->code
                                                            : stream.awaited == Awaited::opening;
    if (has_status || outcome.cause == bad_status) sample.status = stream.head.status;
    if (wait().has_phases) {
        if (open.protocol != Protocol::grpc || stream.awaited == Awaited::end)
            stream.clock.stop(outcome.time);
        sample.phases = stream.clock.phases();
    }
    if (wait().may_end && outcome.cause == stream_ended) sample.error = "";
    // A server that gives up at the deadline may be heard before the timer is.
    if (sample.has_failed() && outcome.time >= stream.expires) sample.error = timeout_cause;
    open.is_end_known |= has_met_end;
    stream.end_wait();
    count_traffic(test, host, *open.connection);
    return sample;
}

// The port has stopped reading, so the server may be unable to take or to answer anything.
bool StreamCaller::is_blocked_by_unread() const {
    const OpenStream& open = *wait().open;
    const std::lock_guard lock(open.connection->mutex);
    const Awaited awaited = open.stream->awaited;
    return open.stream->is_full() && (awaited == Awaited::sending || awaited == Awaited::pong);
}

Term StreamCaller::conclude(WaitOutcome outcome) const {
    if (outcome.cause == timeout_cause && is_blocked_by_unread()) {
        const Term handle = make_reference(context.heap(), wait().open->id);
        withdraw();
        throw ArgumentError{"unread_messages"_atom, handle};
    }
    const Sample sample = end_wait(outcome);
    const std::unique_ptr<StreamWait> ended = std::move(streams.wait);
    OpenStream& open = *ended->open;
    const OpenStep& step = ended->step;
    const bool is_send = ended->is_untimed && ended->row.empty() && !sample.has_failed();
    const Instant time = is_send ? host.now() : std::max(outcome.time, step.began);
    if (ended->is_untimed && !sample.has_failed()) {
        set_aside(*ended, sample, time);
    } else {
        test.close_step(host, user, step, sample, time,
                        {ended->verb, open.origin, open.stream->target});
    }
    test.show(host, [&] {
        if (is_send) return std::string("\n");
        return fmt::format("* {} {}\n\n",
                           sample.has_failed() ? std::string(sample.error) + " after" : "done in",
                           show_duration(time - step.began));
    });
    if (!sample.has_failed()) return Term::none();
    const bool goes_on =
        sample.error == timeout_cause ? ended->may_time_out : sample.error == "exception";
    if (!goes_on && !open.is_end_known) release_stream(test, host, open);
    open.has_failed = open.is_end_known;
    const Term cause = context.atoms().intern(sample.error);
    Arena& heap = context.heap();
    if (sample.error == bad_status)
        return error_term(heap, heap.tuple({cause, Term::small(sample.status)}));
    return error_term(heap, cause.is_value() ? cause : "error"_atom);
}

// An iteration that was due at a certain time is later still after an untimed step.
void StreamCaller::set_aside(const StreamWait& ended, Sample sample, Instant time) const {
    const OpenStep& step = ended.step;
    test.count_open_steps(host, -1);
    test.note_activity(user, time);
    if (step.wait != Duration::zero()) streams.carried_wait = step.wait + (time - step.began);
    if (ended.row.empty()) return;
    sample.step = ended.row;
    sample.wait = step.wait;
    sample.ended = test.time_of(time);
    sample.began = sample.ended - (time - step.began);
    sample.is_outside_totals = true;
    test.record(host)->add(sample);
}

void StreamCaller::show(const char* mark, std::string_view text) const {
    test.show(host, [&] { return with_line_prefix(mark, text); });
}

Term map_of_fields(Arena& heap, const Reply& fields, Protocol protocol) {
    std::map<std::string_view, std::string> joined;
    fields.each_field([&](std::string_view name, std::string_view value) {
        const bool is_grpc = protocol == Protocol::grpc;
        if (is_grpc && (name == "grpc-status" || name == "grpc-message")) return;
        const std::optional<std::string> decoded =
            is_grpc && name.ends_with("-bin") ? decode_base64(value) : std::nullopt;
        const auto [entry, is_new] = joined.try_emplace(name);
        entry->second.append(is_new ? "" : ", ") += decoded ? *decoded : value;
    });
    std::vector<map::Entry> entries;
    entries.reserve(joined.size());
    for (const auto& [name, value] : joined)
        entries.push_back({bits::from_bytes(heap, name), bits::from_bytes(heap, value)});
    return map::from_entries(heap, entries);
}

}  // namespace joist::load
