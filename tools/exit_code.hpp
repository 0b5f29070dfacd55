// The exit codes of `joist`, which programs rely on.
#pragma once

namespace joist::exit_code {

constexpr int success = 0;
constexpr int failure = 1;  // a crash, a deadlock, or output that could not be written
constexpr int bad_input = 2;
constexpr int invalid_test = 3;  // the script crashed, or the load was not delivered
constexpr int failed_test = 99;
constexpr int interrupted = 130;
constexpr int flush_timed_out = 255;  // as from `erl`, after the flush_timeout of erlang:halt/2

}  // namespace joist::exit_code
