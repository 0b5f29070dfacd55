// A port whose driver is in a plug-in. Its requests are those of a child program.
#include "ports/drivers/owned_port.hpp"
#include "ports/plugins/plugins.hpp"
#include "vm/term/list_building.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): the header names it
struct joist_port {};

namespace joist {
namespace {

class LinkedInPort final : public OwnedPort, public joist_port {
public:
    LinkedInPort(const joist_driver& driver, Pid owner) : OwnedPort(owner), driver_(driver) {}
    ~LinkedInPort() override { stop(); }

    static void add_functions(joist_api& api) {
        api.output = [](joist_port* port, const void* bytes, std::size_t size) {
            of(port).output({static_cast<const char*>(bytes), size});
        };
        api.set_timer = [](joist_port* port, std::uint32_t milliseconds) {
            if (!of(port).is_closed)
                of(port).timer_ = of(port).start_timer(std::chrono::milliseconds(milliseconds));
        };
        api.watch = [](joist_port* port, int descriptor) -> int {
            LinkedInPort& self = of(port);
            self.watched_ = Descriptor(descriptor);
            return !self.is_closed && self.watched_.watch(self.port_host().reactor(), self.id) == 0
                       ? 1
                       : 0;
        };
        api.close = [](joist_port* port) { of(port).wants_to_close_ = true; };
    }

private:
    static LinkedInPort& of(joist_port* port) { return *static_cast<LinkedInPort*>(port); }
    bool is_running() const { return state_ != nullptr && !wants_to_close_; }

    Term call(Caller /*caller*/, Term name, std::span<const Term> arguments) override {
        if (name == "start"_atom && arguments.size() == 2 && arguments[0].is_tuple(2) &&
            state_ == nullptr) {
            command_ = native_text(arguments[0][1]).value_or("");
            const auto accepts = [this](Term option) {
                return option == "stream"_atom || (option == "binary"_atom && (is_binary_ = true));
            };
            if (!each_of(arguments[1], accepts)) return "badarg"_atom;
            state_ = driver_.start(&plugin_api(), this, command_.c_str());
            return state_ != nullptr ? "ok"_atom : "einval"_atom;
        }
        std::string bytes;
        const bool is_data =
            (name == "command"_atom || name == "offer"_atom) && arguments.size() == 1;
        if (!is_data || !is_running() || driver_.input == nullptr ||
            !append_iodata(bytes, arguments[0]))
            return "badarg"_atom;
        bytes_out += bytes.size();
        driver_.input(state_, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
        return "ok"_atom;
    }

    void output(std::string_view bytes) {
        if (is_closed || bytes.size() > max_bitstring_bits / 8) return;
        bytes_in += bytes.size();
        tell_owner({id, arena().tuple({"data"_atom, data_term(bytes, is_binary_)})});
    }

    void become_ready(unsigned readiness) override {
        if (is_running() && driver_.ready != nullptr && !port_host().is_stopping()) {
            driver_.ready(state_, (readiness & Reactor::readable) != 0 ? 1 : 0,
                          (readiness & Reactor::writable) != 0 ? 1 : 0);
        }
    }

    void time_out(TimerId timer) override {
        if (timer == timer_ && is_running() && driver_.timeout != nullptr) driver_.timeout(state_);
    }

    void proceed() override {
        if (wants_to_close_) close();
    }

    void shut() override {
        stop();
        is_finished = true;
    }

    void stop() {
        is_closed = true;
        if (state_ != nullptr && driver_.stop != nullptr) driver_.stop(state_);
        state_ = nullptr;
        watched_.close();
    }

    std::string name() const override { return command_; }

    const joist_driver& driver_;
    void* state_ = nullptr;
    std::string command_;
    Descriptor watched_;
    TimerId timer_ = TimerId::none;
    bool is_binary_ = false;
    bool wants_to_close_ = false;
};

}  // namespace

std::unique_ptr<Port> make_linked_in_port(const joist_driver& driver, Pid owner) {
    return std::make_unique<LinkedInPort>(driver, owner);
}

void add_port_functions(joist_api& api) { LinkedInPort::add_functions(api); }

}  // namespace joist
