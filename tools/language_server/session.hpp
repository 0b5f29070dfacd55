// One conversation with an editor, in the Language Server Protocol 3.17. It takes bytes and gives
// bytes, and does no I/O with the editor itself. One thread at a time may use it.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "tools/runtime/program_sources.hpp"

namespace joist::lsp {

class Session {
public:
    // `sources` is as for a Workspace. `send` is given each message for the editor, with its
    // header.
    Session(ProgramSources sources, std::function<void(std::string_view)> send);
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();

    // Answers every message that these bytes complete. Throws std::runtime_error if they are not
    // of the protocol at all, and the session is then over.
    void receive(std::string_view bytes);

    // Documents are checked only when the caller has no input waiting, so that a burst of typing
    // costs one check.
    bool has_work() const;
    void work();

    // Whether the editor has sent `exit`.
    bool has_ended() const;
    // For the process, at that or at the end of the input: 0 only after `shutdown`.
    int exit_code() const;

private:
    // It is the only part of the server that knows JSON, whose header is slow to compile.
    class Dispatcher;
    std::unique_ptr<Dispatcher> dispatcher_;
};

}  // namespace joist::lsp
