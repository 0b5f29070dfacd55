#include "tools/debugger/debugger.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "ports/system/descriptor.hpp"
#include "tools/debugger/command_reader.hpp"
#include "tools/debugger/interrupts.hpp"
#include "tools/debugger/session.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist::debugger {
namespace {

// The commands must have been given another descriptor by now.
void redirect_program_input(const Request& request) {
    const std::string name = request.input.string();
    std::error_code ignored;
    if (request.simulation && name != "/dev/null" && std::filesystem::exists(name, ignored) &&
        !std::filesystem::is_regular_file(name, ignored)) {
        throw std::runtime_error(
            fmt::format("a replay reads {} again, so it must be a plain file", name));
    }
    const Descriptor file(open(name.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file.is_open() || dup2(file.number(), STDIN_FILENO) < 0)
        throw std::system_error(errno, std::generic_category(), "cannot read " + name);
}

}  // namespace

int debug(const Request& request) {
    std::optional<CommandReader> reader(std::in_place, Session::command_names());
    redirect_program_input(request);
    Navigator navigator(request);
    if (!navigator.load()) return exit_code::bad_input;
    interrupts::catch_them();
    int code = exit_code::failure;
    try {
        code = Session(navigator, *reader).obey_all();
    } catch (const std::system_error& error) {
        report_error(error.what());
    }
    reader.reset();
    return navigator.run().quit(code);
}

}  // namespace joist::debugger
