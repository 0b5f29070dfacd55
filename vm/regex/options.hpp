// The options of re:compile/2 and re:run/3. For the thread that owns the terms.
#pragma once

#include "vm/regex/regex.hpp"
#include "vm/term/atom.hpp"

namespace joist {

struct RegexOptions {
    // False unless it is a list of options.
    bool read(Term list);

    RegexSource source;  // without its pattern
    bool has_compile_options = false;
    bool has_run_options = false;

    std::uint32_t match_flags = 0;
    std::size_t offset = 0;
    std::optional<std::uint32_t> match_limit;
    std::optional<std::uint32_t> depth_limit;
    bool is_global = false;
    bool reports_errors = false;
    Term captured = "all"_atom;
    Term capture_type = "index"_atom;

private:
    bool read_flag(Term name);
    bool read_tuple(Term option);
};

}  // namespace joist
