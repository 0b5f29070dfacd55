// A child program. Its requests are {start, {spawn | spawn_executable, Text}, Options},
// {command, Data}, {offer, Data}, which gives `busy` in place of waiting, and {script, Data}, which
// is all of the child's input and which the child need not read to its end.
//
// The port outlasts its closing until the child has ended, so that it leaves no zombie.
#include <sys/wait.h>

#include <csignal>

#include "ports/drivers/drivers.hpp"
#include "ports/drivers/stream_port.hpp"
#include "ports/system/child.hpp"
#include "vm/store/shared_state.hpp"
#include "vm/term/list_building.hpp"

namespace joist {
namespace {

bool change_environment(Term changes, ChildOptions& child_options) {
    return each_of(changes, [&child_options](Term change) {
        const std::optional<std::string> name =
            change.is_tuple(2) ? native_text(change[0]) : std::nullopt;
        if (!name || name->empty() || name->find('=') != std::string::npos) return false;
        child_options.environment.erase(*name);
        if (change[1] == "false"_atom || change[1].is_nil()) return true;
        const std::optional<std::string> value = native_text(change[1]);
        if (value) child_options.environment.emplace(*name, *value);
        return value.has_value();
    });
}

// To BEAM these are its own drivers, and never commands for the shell.
bool names_driver_of_beam(std::string_view command) {
    constexpr auto drivers = std::to_array<std::string_view>(
        {"ram_file_drv", "tcp_inet", "udp_inet", "sctp_inet", "tty_sl"});
    return std::ranges::count(drivers, command.substr(0, command.find(' '))) != 0;
}

bool set_arguments(Term list, ChildOptions& child_options) {
    child_options.arguments.resize(1);
    return each_of(list, [&child_options](Term argument) {
        const std::optional<std::string> text = native_text(argument);
        if (text) child_options.arguments.push_back(*text);
        return text.has_value();
    });
}

class ProgramPort final : public StreamPort, private Channel {
public:
    using StreamPort::StreamPort;

private:
    Term call(Caller caller, Term name, std::span<const Term> arguments) override {
        if (name == "start"_atom && arguments.size() == 2 && child_.pid == 0)
            return start(arguments[0], arguments[1]);
        const bool is_data =
            name == "command"_atom || name == "offer"_atom || name == "script"_atom;
        if (!is_data || arguments.size() != 1 || !child_.to.is_open()) return "badarg"_atom;
        has_all_input_ |= name == "script"_atom;
        if (name == "offer"_atom && is_full()) return "busy"_atom;
        if (queue_output(arguments[0], type_) != 0) return "badarg"_atom;
        return name == "offer"_atom ? "ok"_atom : when_room(caller, "ok"_atom);
    }

    Term start(Term what, Term options) {
        const std::optional<std::string> text =
            what.is_tuple(2) ? native_text(what[1]) : std::nullopt;
        if (!text || (what[0] != "spawn"_atom && what[0] != "spawn_executable"_atom))
            return "badarg"_atom;
        const bool is_command = what[0] == "spawn"_atom;
        if (is_command && names_driver_of_beam(*text)) return "notsup"_atom;
        name_ = *text;
        ChildOptions child_options;
        child_options.program = is_command ? "/bin/sh" : name_;
        child_options.arguments =
            is_command ? std::vector<std::string>{"sh", "-c", "exec " + name_} : std::vector{name_};
        child_options.pipes_input = child_options.pipes_output = false;
        {
            const std::lock_guard lock(host().shared().os.environment_mutex);
            child_options.environment = host().shared().os.environment;
        }
        if (!each_of(options,
                     [&](Term option) { return read_option(option, child_options, is_command); }))
            return "badarg"_atom;
        if (longest_line_ != 0) {
            if (type_ != packet::Type::raw) return "badarg"_atom;
            type_ = packet::Type::line;
        }
        if (!child_options.pipes_input && !child_options.pipes_output)
            child_options.pipes_input = child_options.pipes_output = true;
        int error = start_child(child_options, child_);
        for (Descriptor* descriptor : {&child_.ending, &child_.to, &child_.from}) {
            if (error == 0 && descriptor->is_open())
                error = descriptor->watch(port_host().reactor(), id);
        }
        has_input_ended = !child_.from.is_open();
        return error == 0 ? "ok"_atom : posix(error);
    }

    bool read_option(Term option, ChildOptions& child_options, bool is_command) {
        for (const auto& [name, flag, value] : std::initializer_list<std::tuple<Term, bool*, bool>>{
                 {"binary"_atom, &is_binary_, true},
                 {"exit_status"_atom, &tells_status_, true},
                 {"eof"_atom, &tells_end_, true},
                 {"stderr_to_stdout"_atom, &child_options.pipes_errors, true},
                 {"in"_atom, &child_options.pipes_output, true},
                 {"out"_atom, &child_options.pipes_input, true},
                 {"use_stdio"_atom, &child_options.keeps_standard_streams, false},
                 {"nouse_stdio"_atom, &child_options.keeps_standard_streams, true}}) {
            if (option != name) continue;
            *flag = value;
            return true;
        }
        if (option == "stream"_atom) type_ = packet::Type::raw;
        if (!option.is_tuple(2)) return option == "stream"_atom || option == "hide"_atom;
        const Term name = option[0];
        const Term value = option[1];
        if (name == "env"_atom) return change_environment(value, child_options);
        if (name == "cd"_atom) return (child_options.folder = native_text(value)).has_value();
        if (name == "args"_atom) return !is_command && set_arguments(value, child_options);
        if (name == "arg0"_atom && !is_command && native_text(value))
            return !(child_options.arguments[0] = *native_text(value)).empty();
        if (name == "line"_atom && value.is_size() && value.size_value() - 1 < most_packet_bytes) {
            longest_line_ = value.size_value();
            return true;
        }
        if (name == "packet"_atom) type_ = packet::type_named(value).value_or(packet::Type::raw);
        return (name == "parallelism"_atom && is_boolean(value)) ||
               (name == "packet"_atom && type_ >= packet::Type::one && type_ <= packet::Type::four);
    }

    void proceed() override {
        if (child_.to.is_open()) pump_output();
        pump_input();
        if (child_.ending.is_open()) reap();
        // Without a pipe from it, its end is all that there is to wait for.
        const bool awaits_status = child_.ending.is_open() && (tells_status_ || !has_read_to_end_);
        if (child_.pid != 0 && has_input_ended && !awaits_status && !is_closed &&
            !std::exchange(has_told_, true)) {
            if (tells_status_)
                tell_owner({id, arena().tuple({"exit_status"_atom, Term::small(status_)})});
            tells_end_ ? tell_owner({id, "eof"_atom}) : close();
        }
        if ((is_closed || has_all_input_) && unwritten_bytes() == 0) child_.to.close();
        if (is_closed && !child_.to.is_open()) child_.from.close();
        if (is_closed && child_.from.is_open() && !awaits_wind_up()) discard_input(*this);
        is_finished = is_closed && !child_.to.is_open() && !child_.ending.is_open();
    }

    void reap() {
        int status = 0;
        const pid_t reaped = waitpid(child_.pid, &status, WNOHANG);
        if (reaped == 0) return;
        const int error = errno;
        child_.ending.close();
        status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        // A plug-in has taken the status, and zero would be a guess.
        if (reaped < 0 && tells_status_) close(posix(error));
    }

    void shut() override { release_senders(Term::none()); }

    void wind_up() override {
        child_.to.follow(port_host().reactor(), id);
        child_.from.follow(port_host().reactor(), id);
        StreamPort::wind_up();
    }

    // A pipe has only one way to end, so the child is stopped before it can take a part of its
    // input for the whole. Until it is reaped, no other group can have its number.
    void give_up() override {
        if (unwritten_bytes() != 0 && child_.ending.is_open()) kill(-child_.pid, SIGTERM);
        drop_output();
    }

    // As in a shell's pipeline, a program may choose to read no further.
    void report_loss(std::size_t bytes) override {
        port_host().final_flush().note_loss(bytes, "the program " + name_,
                                            FinalFlush::Loss::is_reported);
    }

    std::size_t consume(std::string_view bytes) override {
        if (type_ == packet::Type::line) return consume_line(bytes);
        const packet::Frame frame =
            packet::measure(type_, bytes, {.packet_size = most_packet_bytes});
        if (frame.status == packet::Frame::Status::invalid) close(posix(EMSGSIZE));
        if (frame.status != packet::Frame::Status::whole) return 0;
        tell_data(data_term(bytes.substr(frame.header, frame.size - frame.header), is_binary_));
        return frame.size;
    }

    // A line that is just long enough is whole only if its end comes next.
    std::size_t consume_line(std::string_view bytes) {
        const std::size_t end = bytes.substr(0, longest_line_ + 2).find('\n');
        std::string_view line = bytes.substr(0, end);
        if (line.ends_with('\r')) line.remove_suffix(1);
        if (end != std::string_view::npos && line.size() <= longest_line_) {
            tell_data(arena().tuple({"eol"_atom, data_term(line, is_binary_)}));
            return end + 1;
        }
        if (line.size() <= longest_line_) return 0;
        tell_data(
            arena().tuple({"noeol"_atom, data_term(line.substr(0, longest_line_), is_binary_)}));
        return longest_line_;
    }

    void tell_data(Term data) { tell_owner({id, arena().tuple({"data"_atom, data})}); }

    void end_input(int /*error*/, std::string_view rest) override {
        if (type_ == packet::Type::line && !rest.empty())
            tell_data(arena().tuple({"noeol"_atom, data_term(rest, is_binary_)}));
        has_read_to_end_ = true;
        child_.from.close();
    }

    void fail_output(int error) override {
        drop_output("ok"_atom);
        if (!has_all_input_) close(posix(error));
    }

    Channel* channel() override { return this; }
    bool wants_input() override { return !is_closed && child_.from.is_open(); }
    Transfer read(std::span<char> room) override {
        return transferred(::read(child_.from.number(), room.data(), room.size()));
    }
    Transfer write(std::string_view bytes) override {
        return transferred(::write(child_.to.number(), bytes.data(), bytes.size()));
    }
    std::string name() const override { return name_; }
    Term os_pid() const override { return Term::small(child_.pid); }

    std::string name_;
    Child child_;
    packet::Type type_ = packet::Type::raw;
    std::size_t longest_line_ = 0;
    int status_ = 0;
    bool is_binary_ = false;
    bool tells_status_ = false;
    bool tells_end_ = false;
    bool has_read_to_end_ = false;
    bool has_told_ = false;
    bool has_all_input_ = false;
};

}  // namespace

std::unique_ptr<Port> make_program_port(Pid owner) { return std::make_unique<ProgramPort>(owner); }

}  // namespace joist
