// What `--help` shows below the options of each command.
#pragma once

namespace joist {

constexpr const char* main_examples = R"(Examples:
  joist run samples/ring.jasm              run a program on all cores
  joist run -S 1 samples/fib.jasm -- 35    on one scheduler, with an argument
  joist run app.beam                       run a module that erlc compiled
  joist load http://127.0.0.1:8080/ -u 50  put a server under load
  joist explore app.beam                   look for races, under many seeds
  joist asm samples/fib.jasm -o fib.jbc    assemble to bytecode
  joist dis fib.jbc                        print bytecode as assembly
  joist check samples/*.jasm               report mistakes, and run nothing

Exit codes: 0 success; 1 a crash or a deadlock; 2 wrong usage or a bad file;
3 an invalid load test; 99 a failed one; 130 interrupted; N for erlang:halt(N).)";

constexpr const char* run_examples =
    R"(main/1 gets what follows `--`, as a list: of binaries, or of strings in a .beam file.

Examples:
  joist run samples/ring.jasm
  joist run -S 4 app.jasm helpers.jbc -- first second
  joist run -L lib app.jasm
  joist run -L ebin app.beam -- first second
  joist run --stats --trace run.json samples/skynet.jasm
  joist run --sim --seed 7 samples/races/lost_update.jasm)";

constexpr const char* explore_examples =
    R"(A run fails if the main process crashes, if all processes deadlock, or past --max-steps (1000000).
Odd seeds have the strategy random, and even ones pct, unless one is named.

Examples:
  joist explore samples/races/lost_update.jasm
  joist explore --runs 100000 --resets 1% app.beam -- first second)";

constexpr const char* load_examples =
    R"(Flags override what a script declares. Without either, 10 users run for 10s.
Without thresholds of its own on them, a test must keep error_rate < 0.01 and
check_rate > 0.99.

Examples:
  joist load http://127.0.0.1:8080/ -u 50 -d 30s
  joist load http://127.0.0.1:8080/ -R 500/s -d 1m -t 'p99 < 100ms' --html report.html
  joist load http://127.0.0.1:8080/ --ramp 1m:2000/s
  joist load journey.jasm -e base=http://127.0.0.1:8080 --debug
  joist load shop.beam --scenario shop:visit -u 100

Exit codes: 0 passed; 2 wrong usage or a bad file; 3 invalid, since the script
crashed or never finished, or the load was not delivered; 99 a missed threshold,
or no request succeeded; 130 interrupted.)";

}  // namespace joist
