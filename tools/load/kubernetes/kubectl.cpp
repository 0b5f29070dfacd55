#include "tools/load/kubernetes/kubectl.hpp"

#include <fmt/format.h>
#include <uv.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <list>
#include <stdexcept>

#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

template <class Handle>
uv_handle_t* as_handle(Handle& handle) {
    return reinterpret_cast<uv_handle_t*>(&handle);
}

uv_stream_t* as_stream(uv_pipe_t& pipe) { return reinterpret_cast<uv_stream_t*>(&pipe); }

constexpr std::array stopping_signals{SIGINT, SIGTERM, SIGHUP};

}  // namespace

// One running kubectl. libuv points to it until all four of its handles are closed.
struct KubectlProcess {
    static KubectlProcess& of(void* data) { return *static_cast<KubectlProcess*>(data); }

    static void close(uv_handle_t* handle) {
        if (uv_is_closing(handle) != 0) return;
        uv_close(handle, [](uv_handle_t* closed) {
            KubectlProcess& child = of(closed->data);
            child.call->is_over = --child.open_handles == 0;
        });
    }

    static void give_room(uv_handle_t* handle, std::size_t /*wanted*/, uv_buf_t* buffer) {
        auto& bytes = of(handle->data).room;
        *buffer = uv_buf_init(bytes.data(), static_cast<unsigned>(bytes.size()));
    }

    static void take_bytes(uv_stream_t* stream, ssize_t count, const uv_buf_t* buffer) {
        KubectlProcess& child = of(stream->data);
        if (count < 0) return close(as_handle(*stream));
        const bool is_output = stream == as_stream(child.pipes[1]);
        (is_output ? child.call->output : child.call->errors)
            .append(buffer->base, static_cast<std::size_t>(count));
    }

    static void note_exit(uv_process_t* ended, std::int64_t code, int signal) {
        of(ended->data).call->exit_code = signal != 0 ? 128 + signal : code;
        close(as_handle(*ended));
    }

    // Gives 0 or an error of libuv's. It has a session of its own, so Ctrl-C does not reach it.
    int spawn(uv_loop_t& loop, std::vector<std::string> words) {
        std::array<uv_stdio_container_t, 3> streams{};
        for (std::size_t i = 0; i < pipes.size(); ++i) {
            uv_pipe_init(&loop, &pipes[i], 0);
            pipes[i].data = this;
            streams[i].flags = static_cast<uv_stdio_flags>(
                UV_CREATE_PIPE | (i == 0 ? UV_READABLE_PIPE : UV_WRITABLE_PIPE));
            streams[i].data.stream = as_stream(pipes[i]);
        }
        std::vector<char*> arguments;
        for (std::string& word : words) arguments.push_back(word.data());
        arguments.push_back(nullptr);
        uv_process_options_t options{};
        options.exit_cb = note_exit;
        options.file = arguments[0];
        options.args = arguments.data();
        options.flags = UV_PROCESS_DETACHED;
        options.stdio_count = static_cast<int>(streams.size());
        options.stdio = streams.data();
        process.data = this;
        if (const int error = uv_spawn(&loop, &process, &options)) {
            close(as_handle(process));
            close_pipes();
            return error;
        }
        uv_read_start(as_stream(pipes[1]), give_room, take_bytes);
        uv_read_start(as_stream(pipes[2]), give_room, take_bytes);
        const uv_buf_t all = uv_buf_init(input.data(), static_cast<unsigned>(input.size()));
        const auto end_input = [](uv_write_t* done, int) { close(as_handle(*done->handle)); };
        if (uv_write(&write, as_stream(pipes[0]), &all, 1, end_input) != 0)
            close(as_handle(pipes[0]));
        return 0;
    }

    // It closes the pipes too, since something that kubectl started may hold them open.
    void end() {
        if (uv_is_active(as_handle(process)) != 0) uv_kill(-process.pid, SIGKILL);
        close_pipes();
    }

    void close_pipes() {
        for (uv_pipe_t& pipe : pipes) close(as_handle(pipe));
    }

    std::shared_ptr<KubectlCall> call = std::make_shared<KubectlCall>();
    std::string input;
    uv_process_t process{};
    std::array<uv_pipe_t, 3> pipes{};
    uv_write_t write{};
    std::array<char, 16384> room{};
    int open_handles = 4;
};

struct Kubectl::Loop {
    uv_loop_t loop{};
    uv_timer_t timer{};
    std::array<uv_signal_t, stopping_signals.size()> signals{};
    std::list<KubectlProcess> children;
    std::size_t interruptions = 0;
};

std::string KubectlCall::complaint() const {
    constexpr std::size_t most_bytes = 1000;
    std::string text = errors.substr(0, errors.find_last_not_of('\n') + 1);
    if (text.size() > most_bytes) text = "..." + text.substr(text.size() - most_bytes);
    std::ranges::replace(text, '\n', ' ');
    if (!is_over) return "it did not finish";
    return text.empty() ? fmt::format("it ended with code {}", exit_code) : printable(text);
}

Kubectl::Kubectl(const ClusterOptions& options)
    : common_words_{"kubectl"}, loop_(std::make_unique<Loop>()) {
    if (options.context) common_words_.push_back("--context=" + *options.context);
    if (options.name_space) common_words_.push_back("--namespace=" + *options.name_space);
    if (const int error = uv_loop_init(&loop_->loop))
        throw std::runtime_error(fmt::format("cannot wait for kubectl: {}", uv_strerror(error)));
    uv_timer_init(&loop_->loop, &loop_->timer);
    for (std::size_t i = 0; i < stopping_signals.size(); ++i) {
        uv_signal_init(&loop_->loop, &loop_->signals[i]);
        loop_->signals[i].data = &loop_->interruptions;
        // Under nohup, a hangup is no request to stop.
        struct sigaction present{};
        sigaction(stopping_signals[i], nullptr, &present);
        if (stopping_signals[i] == SIGHUP && present.sa_handler == SIG_IGN) continue;
        const auto count = [](uv_signal_t* watcher, int) {
            ++*static_cast<std::size_t*>(watcher->data);
        };
        uv_signal_start(&loop_->signals[i], count, stopping_signals[i]);
    }
}

Kubectl::~Kubectl() {
    for (KubectlProcess& child : loop_->children) child.end();
    uv_close(as_handle(loop_->timer), nullptr);
    for (uv_signal_t& watcher : loop_->signals) uv_close(as_handle(watcher), nullptr);
    uv_run(&loop_->loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop_->loop);
}

std::shared_ptr<KubectlCall> Kubectl::start(const std::vector<std::string>& words,
                                            std::string input) {
    std::vector<std::string> command = common_words_;
    command.insert(command.end(), words.begin(), words.end());
    KubectlProcess& child = loop_->children.emplace_back();
    child.input = std::move(input);
    if (const int error = child.spawn(loop_->loop, std::move(command))) {
        throw std::runtime_error(error == UV_ENOENT
                                     ? "--kubernetes needs kubectl, and there is none on PATH"
                                     : fmt::format("cannot run kubectl: {}", uv_strerror(error)));
    }
    return child.call;
}

KubectlCall Kubectl::run(const std::vector<std::string>& words, std::string input) {
    const std::size_t borne = std::max<std::size_t>(interruptions(), 1);
    const auto deadline = std::chrono::steady_clock::now() + patience;
    const std::shared_ptr<KubectlCall> call = start(words, std::move(input));
    while (!call->is_over && interruptions() <= borne &&
           std::chrono::steady_clock::now() < deadline)
        wait(std::chrono::seconds(1));
    return *call;
}

void Kubectl::end(const KubectlCall& call) {
    for (KubectlProcess& child : loop_->children) {
        if (child.call.get() == &call) child.end();
    }
}

void Kubectl::wait(Duration most) {
    const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(most).count();
    uv_update_time(&loop_->loop);
    // The timer may be due before the loop polls, and then only a stop keeps it from blocking.
    uv_timer_start(
        &loop_->timer, [](uv_timer_t* timer) { uv_stop(timer->loop); },
        static_cast<std::uint64_t>(milliseconds), 0);
    uv_run(&loop_->loop, UV_RUN_ONCE);
    loop_->children.remove_if([](const KubectlProcess& child) { return child.call->is_over; });
}

std::size_t Kubectl::interruptions() const { return loop_->interruptions; }

}  // namespace joist::load
