#include "tools/load/run/user_streams.hpp"

#include <algorithm>

#include "tools/load/run/load_test.hpp"

namespace joist::load {
namespace {

std::string_view unreported_failure(const OpenStream& open) {
    if (open.is_end_known) return "";
    const std::lock_guard lock(open.connection->mutex);
    const std::optional<StreamEnd>& end = open.stream->end;
    return end && end->cause != stream_ended ? end->cause : "";
}

void abandon_stream_wait(LoadTest& test, Host& host, User& user) {
    const std::unique_ptr<StreamWait> wait = std::move(user.streams->wait);
    if (wait == nullptr) return;
    OpenStream& open = *wait->open;
    if (wait->is_matching) test.count_open_steps(host, 1);
    test.close_step(host, user, wait->step, {.error = "abandoned", .protocol = open.protocol},
                    host.now(), {wait->verb, open.origin, open.stream->target});
    open.has_failed = true;
    release_stream(test, host, open);
}

}  // namespace

void count_traffic(LoadTest& test, Host& host, StreamConnection& connection) {
    const Traffic traffic = std::exchange(connection.traffic, {});
    const LoadTest::Recording metrics = test.record(host);
    metrics->connections += traffic.connections;
    metrics->bytes_sent += traffic.bytes_sent;
    metrics->bytes_received += traffic.bytes_received;
    metrics->resent += std::exchange(connection.resent, 0);
}

void release_stream(LoadTest& test, Host& host, OpenStream& open, int code,
                    std::string_view reason) {
    std::unique_lock lock(open.connection->mutex);
    MessageStream& stream = *open.stream;
    count_traffic(test, host, *open.connection);
    open.is_end_known = true;
    stream.end_wait();
    stream.drop_messages();
    if (stream.end) return;
    if (open.protocol == Protocol::websocket && stream.opened)
        append_close_frame(stream.outbox, code, reason);
    stream.is_released = true;
    stream.finish({"connection_closed", host.now()});
    lock.unlock();
    open.connection->tell_port(host);
}

void close_idle_channels(LoadTest& test, Host& host, UserStreams& streams, std::size_t most) {
    std::vector<GrpcChannel>& channels = streams.channels;
    for (auto channel = channels.begin(); channel != channels.end() && channels.size() > most;) {
        const std::shared_ptr<StreamConnection> connection = channel->connection;
        if (std::ranges::count(streams.open, connection, &OpenStream::connection) != 0) {
            ++channel;
            continue;
        }
        channel = channels.erase(channel);
        std::unique_lock lock(connection->mutex);
        count_traffic(test, host, *connection);
        connection->is_released = true;
        lock.unlock();
        connection->tell_port(host);
    }
}

std::string_view close_stream(LoadTest& test, Host& host, User& user,
                              const std::shared_ptr<OpenStream>& open, int code,
                              std::string_view reason) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): `open` may be erased below
    const std::shared_ptr<OpenStream> closing = open;
    const std::string_view cause = unreported_failure(*closing);
    release_stream(test, host, *closing, code, reason);
    std::erase(user.streams->open, closing);
    if (cause.empty()) return cause;
    const Instant now = host.now();
    test.mark_step_as_group(host, user);
    test.count_open_steps(host, 1);
    test.close_step(host, user, {closing->name, {}, now, now},
                    {.error = cause, .protocol = closing->protocol}, now,
                    {"CLOSE", closing->origin, closing->stream->target});
    test.record_last_step(host, user);
    test.show(host, [&] {
        return "* " + closing->name + ": had ended with " + std::string(cause) + "\n\n";
    });
    return cause;
}

void end_streams_of_iteration(LoadTest& test, Host& host, User& user) {
    UserStreams& streams = *user.streams;
    streams.carried_wait = {};
    const Workload& workload = user.pool->workload();
    for (const std::shared_ptr<OpenStream>& open : streams.open) {
        if (open->is_of_setup && open->has_failed) user.setup_value.reset();
    }
    const bool stays_set_up = user.setup_value != nullptr && workload.keeps_cookies;
    for (std::size_t index = streams.open.size(); index-- > 0;) {
        const OpenStream& open = *streams.open[index];
        if ((open.is_of_setup && stays_set_up) ||
            (open.is_kept && !workload.reconnects && !open.has_failed))
            continue;
        close_stream(test, host, user, streams.open[index]);
    }
    if (workload.reconnects) close_idle_channels(test, host, streams, 0);
}

void close_all_streams(LoadTest& test, Host& host, User& user) {
    UserStreams& streams = *user.streams;
    while (!streams.open.empty()) close_stream(test, host, user, streams.open.back());
    close_idle_channels(test, host, streams, 0);
}

void abandon_streams(LoadTest& test, Host& host, User& user) {
    abandon_stream_wait(test, host, user);
    user.takes_turns ? end_streams_of_iteration(test, host, user)
                     : close_all_streams(test, host, user);
}

}  // namespace joist::load
