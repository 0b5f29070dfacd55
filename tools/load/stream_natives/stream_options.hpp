// The options of the functions of `ws`, `sse` and `grpc`. For the thread that owns the terms.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "tools/load/grpc/statuses.hpp"
#include "tools/load/http/request.hpp"

namespace joist::load {

struct StreamOptions {
    // Refuses a key that is in neither list. Those of `for_request` are left for
    // Request::read_options(). Throws ArgumentError.
    StreamOptions(Arena& arena, Term options, std::initializer_list<Term> own,
                  std::initializer_list<Term> for_request = {});

    Term request_options = Term::nil();
    std::optional<Duration> timeout;
    std::optional<Duration> deadline;
    Term match = Term::nil();  // or else a binary, a map or a fun
    std::optional<std::string> event;
    Term method = Term::nil();
    std::vector<std::string> subprotocols;
    std::size_t fragment_bytes = 0;
    std::string metadata;  // lines of `name: value`
    GrpcStatuses expected{1};
    bool keeps = false;
    bool discards = false;
    bool may_end = false;
    bool reflects = false;

private:
    bool read(Arena& arena, Term key, Term value);
    bool add_subprotocol(Term name);
    bool expect(Term status);
    void add_metadata(Term key, Term value);
};

// Whether the client sets that metadata itself, or HTTP/2 forbids it. `key` is in lower case.
bool is_reserved_metadata(std::string_view key);

// Calls `visit` with the name, in lower case, and the value of each of a Request's header lines.
void each_header(std::string_view lines, auto visit) {
    while (!lines.empty()) {
        const std::string_view line = lines.substr(0, lines.find('\r'));
        lines.remove_prefix(line.size() + 2);
        const std::size_t colon = line.find(':');
        visit(in_lower_case(line.substr(0, colon)), line.substr(colon + 2));
    }
}

}  // namespace joist::load
