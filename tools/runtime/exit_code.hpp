// The exit codes of a run, which programs rely on. A tool may add its own: docs/command-line.md has
// them all.
#pragma once

namespace joist::exit_code {

constexpr int success = 0;
constexpr int failure = 1;  // a crash, a deadlock, or output that could not be written
constexpr int bad_input = 2;
constexpr int interrupted = 130;
constexpr int flush_timed_out = 255;  // as from `erl`, after the flush_timeout of erlang:halt/2

}  // namespace joist::exit_code
