"""Simulated runs, and the search for races:  simulation_test.py JOIST"""

import hashlib
import json
import os
import re
import shlex
import signal
import unittest

from support.assembly import PRINTS_FOR_EVER, program
from support.case import Case
from support.under_test import IS_SANITIZED, ROOT, SAMPLES, SECONDS_TO_HANG

RACES = SAMPLES / "races"
# Leaves the two ends of a connection in C and S.
PAIR = (
    "R = call gen_tcp:listen(0, [binary, {active, false}])\nmatch R, {ok, L}\n"
    "R = call inet:port(L)\nmatch R, {ok, Port}\n"
    "R = call gen_tcp:connect(\"localhost\", Port, [binary, {active, false}])\n"
    "match R, {ok, C}\nR = call gen_tcp:accept(L)\nmatch R, {ok, S}\n"
)
CHATTER = """-module(chatter). -export([main/1]).
main(_) ->
    Table = ets:new(table, [public]),
    Main = self(),
    Pids = [spawn(fun() ->
                [ets:insert(Table, {K, N}) || K <- [a, b, c]],
                Main ! {N, rand:uniform(1000), erlang:monotonic_time()}
            end) || N <- lists:seq(1, 6)],
    [receive Said -> erlang:display(Said) end || _ <- Pids],
    erlang:display({ets:tab2list(Table), make_ref(), erlang:localtime(), os:getenv(), os:getpid(),
                    erlang:system_info(schedulers), inet:gethostname()})."""


class SimulationCase(Case):
    def simulate(self, body, *words, more="", seed=1, **options):
        source = self.app(body, more)
        return self.joist("run", "--sim", "--seed", seed, "--audit", source, *words, **options)


class Replay(SimulationCase):
    def test_a_seed_gives_the_same_output_and_trace_wherever_it_runs(self):
        self.erlc(self.write("chatter.erl", CHATTER))

        def outcome(seed, strategy, **options):
            result = self.joist(
                "run",
                "--sim",
                "--seed",
                seed,
                "--strategy",
                strategy,
                "--stats",
                "--trace",
                "trace.json",
                "chatter.beam",
                **options,
            )
            return result.stdout, result.stderr, (self.folder / "trace.json").read_bytes()

        elsewhere = {
            "env": {**os.environ, "TZ": "JST-9", "MALLOC_PERTURB_": "85"},
            "preexec_fn": lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]),
        }
        for strategy in "random", "pct":
            first = outcome(1, strategy)
            self.assertEqual(first, outcome(1, strategy, **elsewhere))
            self.assertNotEqual(first[0], outcome(2, strategy)[0])

    def test_every_build_gives_the_same_trace(self):
        """A change to what things cost changes the digest, but then for every build alike."""
        digest = hashlib.sha256()
        for seed in range(4):
            for name in "whole_message_mended", "mutual_call_mended":
                self.joist(
                    "run", "--sim", "--seed", seed, "--trace", "trace.json", RACES / f"{name}.jasm"
                )
                digest.update((self.folder / "trace.json").read_bytes())
        self.assertEqual(digest.hexdigest()[:16], "44c62ebb88183215")

    def test_a_seed_that_was_picked_is_told(self):
        source = self.app("T = call os:system_time()\ntail console:print(T)")
        first = self.joist("run", "--sim", source)
        seed = re.search(r"--seed (\d+)", first.stderr)[1]
        self.assertEqual(self.joist("run", "--sim", "--seed", seed, source).stdout, first.stdout)
        self.refuses("run", "--seed", "1", source, saying="--seed requires --sim")

    def test_time_is_virtual(self):
        result = self.simulate(
            "A = call erlang:monotonic_time(second)\ncall timer:sleep(1000h)\n"
            "B = call erlang:monotonic_time(second)\nB = sub B, A\ntail console:print(B)"
        )
        self.assertEqual(result.stdout, "3600000\n")

    @unittest.skipIf(IS_SANITIZED, "its trace is too large")
    def test_a_large_machine_spreads_its_load_and_then_compacts_it(self):
        self.joist(
            "run",
            "--sim",
            "--seed",
            "1",
            "-S",
            "64",
            "--reductions",
            "40",
            "--trace",
            "trace.json",
            self.write(
                "app.jasm",
                program(
                    "N = 100\n@more:\nspawn spin(self(), 150_000)\n"
                    "N = sub N, 1\nif N > 0 goto @more\n"
                    "@await:\nreceive\ndone -> @one\nend\n@one:\n"
                    "N = add N, 1\nif N < 100 goto @await\n"
                    "tail spin(self(), 1_000_000)",
                    more="fn spin(To, N)\n@again:\nN = sub N, 1\nif N > 0 goto @again\n"
                    "send To, done\nret ok\nend\n",
                ),
            ),
        )
        events = json.loads((self.folder / "trace.json").read_text())["traceEvents"]
        plans = [
            e["args"]["active schedulers"]
            for e in sorted(events, key=lambda e: e.get("ts", 0))
            if e["name"] == "plan"
        ]
        self.assertEqual(len({e["tid"] for e in events if e.get("cat") == "slice"}), 64)
        self.assertLessEqual(plans[-1], 2)

    def test_an_interrupt_stops_it(self):
        child = self.start(PRINTS_FOR_EVER, "--sim", "--seed", "1")
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        child.communicate(timeout=SECONDS_TO_HANG)
        self.assertEqual(child.returncode, 130)


class Exploring(SimulationCase):
    def test_each_race_is_found_and_replays_and_its_twin_passes(self):
        twins = sorted(RACES.glob("*_mended.jasm"))
        self.assertGreaterEqual(len(twins), 8)
        runs = 20 if IS_SANITIZED else 1000
        for twin in twins:
            race = twin.with_name(twin.name.replace("_mended", ""))
            with self.subTest(race.name):
                report = self.joist("explore", race, code=1).stdout
                replay = self.joist(
                    *shlex.split(report.splitlines()[-1])[1:], "--events", "25", code=1
                )
                for line in replay.stderr.splitlines():
                    self.assertIn(line, report)
                self.assertIn(
                    f"no failure in {runs} runs",
                    self.joist("explore", "--audit", "--runs", runs, twin).stdout,
                )

    def test_either_strategy_finds_a_race_between_two_calls_even_on_one_scheduler(self):
        for strategy in "random", "pct":
            for count in 1, 4:
                words = ["explore", "--strategy", strategy, "-S", count, RACES / "lost_update.jasm"]
                report = self.joist(*words, code=1).stdout
                self.assertRegex(
                    report, r"calls ets:insert\(counters, \{hits,1\}\) \(lost_update.jasm:\d+\)"
                )
                self.assertEqual(report, self.joist(*words, "-j", "3", code=1).stdout)

    def test_a_native_that_is_applied_may_go_to_a_dirty_thread(self):
        source = ROOT / "test" / "programs" / "processes" / "save_calls.jasm"
        self.assertIn("no failure in 40 runs",
                      self.joist("explore", "--abandon-always", "--runs", 40, source).stdout)

    def explore_worker(self, start, ending, *words, code):
        """The worker ends only once whatever `start` does to it is in place."""
        source = self.write("app.jasm", program(
            f"{start}\nsend Pid, go\ntail timer:sleep(1s)",
            more=f"fn work()\nreceive\ngo -> @go\nend\n@go:\n{ending}\nend\n"
                 "fn relay()\nPid = spawn_link work()\nsend Pid, go\n"
                 "tail timer:sleep(1h)\nend\n"))
        return self.joist("explore", "--runs", 10, *words, source, code=code).stdout

    def test_a_crash_that_nothing_observes_fails_the_run_and_its_replay(self):
        crash = "tail erlang:error(oops)"
        for start, ending in [
            ("Pid = spawn work()", crash),
            ("Pid = spawn work()", "tail erlang:throw(oops)"),
            ("Pid = spawn work()", "tail erlang:exit({oops, {gen_server, call, [a, b]}})"),
            ("Pid = spawn work()", "call erlang:put('$initial_call', a)\ntail erlang:exit(oops)"),
            ("Pid = spawn work()", f'call file:open("app.jasm", [read])\n{crash}'),
            ("Pid = spawn relay()", crash),
        ]:
            with self.subTest(start=start, ending=ending):
                report = self.explore_worker(start, ending, code=1)
                self.assertIn("no link or monitor observes", report)
                replay = self.joist(*shlex.split(report.splitlines()[-1])[1:], code=1)
                self.assertIn("oops", replay.stderr)
        self.explore_worker("Pid = spawn work()", crash, "--on-crash", "continue", code=0)

    def test_a_crash_that_is_observed_or_an_exit_on_purpose_is_no_failure(self):
        crash = "tail erlang:error(oops)"
        for start, ending in [
            ("Pid = spawn work()\ncall erlang:monitor(process, Pid)", crash),
            ("call erlang:process_flag(trap_exit, true)\nPid = spawn_link work()", crash),
            ("call erlang:process_flag(trap_exit, true)\nPid = spawn_link relay()", crash),
            ("Pid = spawn work()", "tail erlang:exit(done)"),
            ("Pid = spawn work()",
             "call erlang:put('$initial_call', a)\ntail erlang:exit({shutdown, done})"),
        ]:
            with self.subTest(start=start, ending=ending):
                self.assertIn("no failure", self.explore_worker(start, ending, code=0))

    def test_the_replay_has_the_options_and_the_arguments(self):
        source = self.write(
            "my app.jasm",
            program(
                'match Args, ["it\'s", "--runs"] else @ok\n' "call erlang:halt(7)\n@ok:\nret ok"
            ),
        )
        report = self.joist(
            "explore", "--runs", "5", "--audit", "-S3", source, "--", "it's", "--runs", code=1
        )
        self.assertIn("halted with 7", report.stdout)
        words = shlex.split(report.stdout.splitlines()[-1])
        self.assertIn("--schedulers 3", " ".join(words))
        self.joist(*words[1:], code=7)

    def test_an_endless_run_and_a_wait_for_a_silent_socket_are_failures(self):
        for body, saying in [
            ("@again:\ncall timer:sleep(1s)\ngoto @again", "after 500 steps"),
            (PAIR + "tail gen_tcp:recv(S, 0)", "deadlock"),
        ]:
            source = self.app(body)
            self.assertIn(
                saying, self.joist("explore", "--max-steps", "500", source, code=1).stdout
            )

    def test_a_process_may_act_after_it_has_been_sent_a_kill(self):
        body = """T = call ets:new(counts, [public])
            call ets:insert(T, {n, 0})
            P = spawn count(T)
            call erlang:yield()
            call erlang:exit(P, kill)
            Before = call ets:lookup(T, n)
            call timer:sleep(10ms)
            After = call ets:lookup(T, n)
            match After, ^Before
            ret ok"""
        more = "fn count(T)\ncall ets:update_counter(T, n, 1)\ntail count(T)\nend\n"
        source = self.app(body, more)
        self.assertIn("badmatch", self.joist("explore", source, code=1).stdout)
        self.joist("explore", "-S", "1", "--runs", "50", source)

    def test_a_process_that_polls_starves_nobody(self):
        source = self.write(
            "app.jasm",
            program(
                "spawn enter()\n@look:\nP = call erlang:whereis(late)\n"
                "if P =:= undefined goto @look\nret ok",
                more="fn enter()\ncall erlang:register(late, self())\n"
                "tail timer:sleep(infinity)\nend\n",
            ),
        )
        self.joist("explore", "--runs", "40", source)


class Network(SimulationCase):
    def test_a_stream_arrives_whole_through_back_pressure_and_then_ends(self):
        body = (
            PAIR
            + """T = call binary:copy("0123456789", 70_000)
            call gen_tcp:send(C, T)
            call gen_tcp:close(C)
            R = call gen_tcp:recv(S, 700_000)
            match R, {ok, ^T}
            R = call gen_tcp:recv(S, 0)
            match R, {error, closed}
            call gen_tcp:close(L)
            R = call gen_tcp:connect({127, 0, 0, 1}, Port, [])
            match R, {error, econnrefused}
            ret ok"""
        )
        source = self.app(body)
        self.joist("explore", "--runs", "20", "--audit", source)
        self.assertIn(
            "{error,closed}", self.joist("explore", "--resets", "5%", source, code=1).stdout
        )

    def test_datagrams_are_lost_and_overtake_each_other(self):
        body = """R = call gen_udp:open(0, [binary])
            match R, {ok, U}
            R = call inet:port(U)
            match R, {ok, Port}
            N = 0
            @send:
            call gen_udp:send(U, {127, 0, 0, 1}, Port, <<N>>)
            N = add N, 1
            if N < 200 goto @send
            @next:
            receive
                {udp, ^U, {127, 0, 0, 1}, ^Port, <<N>>} -> @got
            after 1s -> @done
            end
            @got:
            call console:print(N)
            goto @next
            @done:
            ret ok"""
        usual, whole = (
            [*map(int, self.simulate(body, *words).stdout.split())]
            for words in ([], ["--loss", "0"])
        )
        self.assertIn(len(usual), range(170, 200))
        self.assertEqual(sorted(whole), [*range(200)])
        self.assertNotEqual(whole, sorted(whole))


class Refusals(SimulationCase):
    def test_what_is_not_simulated_stops_the_run_by_name(self):
        self.write("kept", "text")
        for call, saying in [
            ('os:cmd("touch made")', "a child program"),
            ('erlang:open_port({spawn, "touch made"}, [])', "a child program"),
            ('file:write_file("made", "x")', "writing to the file made"),
            ('file:open("kept", [read, write])', "writing to the file kept"),
            ('file:delete("kept")', "delete of kept"),
            ('file:make_dir("made")', "make_dir of made"),
            ('file:read_file("/dev/null")', "reading /dev/null"),
            ("gen_tcp:connect({192, 0, 2, 1}, 80, [])", "the outside address {192,0,2,1}"),
            ('inet:getaddr("example.invalid", inet)', "the outside host example.invalid"),
            ('ssl:connect("localhost", 1, [])', "TLS"),
        ]:
            result = self.simulate(
                f"try\ncall {call}\ncatch\n_:_ -> @on\nend\n@on:\nret ok", code=2
            )
            self.assertRegex(result.stderr, "cannot simulate .*" + re.escape(saying))
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["app.jasm", "kept"])
        self.refuses("explore", "app.jasm", saying="cannot simulate TLS")
        self.refuses("run", "--sim", "--plugin", "x.so", "app.jasm", saying="the plug-in x.so")

    def test_files_and_standard_input_can_be_read(self):
        self.write("kept", "text")
        body = 'A = call file:read_file("kept")\nB = call console:read_line()\n'
        body += "tail console:print({A, B})"
        self.assertEqual(self.simulate(body, input="line").stdout, '{{ok,<<"text">>},<<"line">>}\n')
        self.refuses("explore", "app.jasm", saying="standard input")


if __name__ == "__main__":
    unittest.main()
