"""What load generators get wrong, and this one must not:  honesty_test.py JOIST

Times are only ever bounded from below, by what the server was made to do.
"""

import json
import os
import resource
import signal
import socket
import subprocess
import threading
import time
import unittest

from support.http_server import OK, reply, reset
from support.load_case import GET, PATIENT, LoadCase, killed_in_request, script
from support.under_test import JOIST, SECONDS_TO_HANG


def never(request):
    request.peer.recv(1)


class Latency(LoadCase):
    def stalling_server(self):
        gate = threading.Lock()

        def answer(request):
            with gate:
                if request.number == 100:
                    time.sleep(1)
            return OK

        return self.serve(answer)

    def test_a_stall_shows_in_full_with_or_without_a_cap(self):
        for cap in ([], ["-u", "2"]):
            server = self.stalling_server()
            report = self.load(server.url, "-R", "200/s", "-d", "2s", "--timeout", "1m", *cap)
            self.assertEqual([report["requests"], len(server.requests)], [400, 400])
            # Half of the arrivals come during the stall, and wait for what is left of it.
            self.assertGreater(report["latency_ms"]["p90"], 750)
            self.assertGreater(report["latency_ms"]["p99"], 950)
            if cap:
                self.assertLess(report["service_ms"]["p90"], report["latency_ms"]["p90"])

    def test_a_timeout_fails_with_the_time_that_it_took(self):
        server = self.serve(lambda request: never(request) if request.target == "/x" else OK)
        report = self.run_script(
            server, GET + '\ncall http:get(slow, f"{Base}/x", #{timeout => 200ms})', code=99
        )
        self.assertEqual([report["failed"], report["errors"]], [1, {"timeout": 1}])
        self.assertGreaterEqual(report["steps"]["slow"]["latency_ms"]["p50"], 200)

    def test_a_server_that_never_answers_fails(self):
        report = self.load(self.serve(never).url, "-n", "3", "--timeout", "100ms", code=99)
        self.assertEqual([report["verdict"], report["errors"]], ["failed", {"timeout": 3}])

    def test_a_refusal_is_named_and_has_no_time(self):
        closed = self.enterContext(socket.socket())
        closed.bind(("127.0.0.1", 0))
        report = self.load(f"http://127.0.0.1:{closed.getsockname()[1]}/", "-n", "5", code=99)
        self.assertEqual(report["errors"], {"connection_refused": 5})
        self.assertIsNone(report["latency_ms"]["p50"])

    def test_a_reset_or_a_close_is_named_and_improves_no_percentile(self):
        for ending, cause in (reset, "connection_reset"), (lambda peer: None, "connection_closed"):

            def answer(request):
                return ending(request.peer) if request.number >= 2 else time.sleep(0.05) or OK

            server = self.serve(answer)
            report = self.load(server.url, "-X", "POST", "-u", "1", "-n", "10", code=99)
            self.assertEqual([report["errors"], len(server.requests)], [{cause: 8}, 10])
            self.assertGreaterEqual(report["latency_ms"]["p50"], 50)

    def test_a_slow_failure_raises_a_percentile(self):
        server = self.serve(lambda request: OK if request.number == 0 else time.sleep(0.2))
        report = self.load(server.url, "-X", "POST", "-u", "1", "-n", "2", code=99)
        self.assertEqual([report["errors"], len(server.requests)], [{"connection_closed": 1}, 2])
        self.assertGreaterEqual(report["latency_ms"]["max"], 200)

    def test_so_does_a_group_that_the_end_cuts_short(self):
        more = (
            "fn journey()\nBase = param base\n" + GET + "\nI = call load:iteration()\n"
            "if I =:= 0 goto @done\ncall timer:sleep(infinity)\n@done:\nret ok\nend\n"
        )
        server = self.serve(lambda _: reply(status=500))
        report = self.run_script(
            server,
            "call load:step(journey, fun journey/0)",
            "-R",
            "10/s",
            "-d",
            "200ms",
            "--grace",
            "1s",
            more=more,
            code=99,
        )
        journey = report["steps"]["journey"]
        self.assertEqual([journey["requests"], journey["failed"]], [1, 1])
        self.assertGreaterEqual(journey["latency_ms"]["max"], 500)

    def test_a_raw_step_has_the_deadline_too(self):
        more = "fn stuck()\ntail timer:sleep(infinity)\nend\n"
        report = self.run_script(
            self.serve(),
            "call load:step(stuck, fun stuck/0)",
            "-n",
            "2",
            "--timeout",
            "50ms",
            more=more,
            code=99,
        )
        self.assertEqual([report["errors"], report["crashes"]], [{"timeout": 2}, []])
        self.assertGreaterEqual(report["latency_ms"]["p50"], 50)

    def test_the_wall_clock_has_no_effect(self):
        # Each reading of it is an hour after the last.
        self.write(
            "clock.c",
            """#include <sys/syscall.h>
            #include <time.h>
            #include <unistd.h>
            int clock_gettime(clockid_t id, struct timespec* now) {
                static long hours;
                int status = syscall(SYS_clock_gettime, id, now);
                if (id == CLOCK_REALTIME) now->tv_sec += 3600 * __sync_add_and_fetch(&hours, 1);
                return status;
            }""",
        )
        self.shared_library("clock.so", "clock.c")
        environment = {
            **os.environ,
            "LD_PRELOAD": str(self.folder / "clock.so"),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }
        report = self.load(self.serve().url, "-R", "100/s", "-d", "300ms", env=environment)
        self.assertGreater(report["started_at_ms"] / 1000, time.time() + 1800)
        self.assertEqual([report["requests"], report["failed"]], [30, 0])
        self.assertLess(report["duration_s"], 3600)


class Verdicts(LoadCase):
    def test_a_crash_is_told_once_with_its_place_and_count(self):
        report = self.run_script(
            self.serve(), GET + "\nmatch Base, wrong", "-n", "25", "-u", "3", code=3
        )
        self.assertEqual([report["verdict"], report["requests"]], ["invalid", 25])
        self.assertEqual(
            [(c["place"], c["count"]) for c in report["crashes"]], [("app.jasm:8", 25)]
        )
        self.assertEqual((self.last.stdout + self.last.stderr).count("badmatch"), 1)

    def test_a_user_that_is_killed_in_a_request_is_a_crash_and_is_replaced(self):
        answer, die = killed_in_request()
        body = ("I = call load:iteration()\nif I > 0 goto @get\nspawn_link die()\n"
                'call http:get(held, f"{Base}/held")\n@get:\n' + GET)
        report = self.run_script(self.serve(answer), body, "-n", "3", *PATIENT, more=die, code=3)
        self.assertEqual([report["steps"]["page"]["succeeded"], report["errors"]],
                         [2, {"abandoned": 1}])
        self.assertIn("gone", report["crashes"][0]["reason"])

    def test_a_crash_in_the_set_up_sends_no_load(self):
        server = self.serve()
        self.run_script(
            server,
            GET,
            head=".setup prepare/0",
            more="fn prepare()\nraise error, no_data\nend\n",
            code=3,
        )
        self.assertIn("no_data", self.last.stdout)
        self.assertEqual(server.requests, [])

    def test_thresholds_decide(self):
        server = self.serve(lambda request: reply(status=500) if request.number % 4 == 0 else OK)
        rules = {
            "page p99.9 < 1h": True,
            "error_rate <= 0.25": True,
            "error_rate < 0.25": False,
            "absent p99 < 1h": False,
            "absent error_rate < 0.5": False,
            "max > 1h": False,
            "page requests == 8": True,
            "rate > 1/h": True,
            "check_rate > 0": False,
        }
        head = "".join(f".threshold {rule}\n" for rule in rules)
        unused = "fn unused()\ncall http:get(absent, a)\ntail load:check(absent, true)\nend\n"
        report = self.run_script(server, GET, "-n", "8", head=head, more=unused, code=99)
        self.assertEqual({t["rule"]: t["passed"] for t in report["thresholds"]}, rules)
        self.assertEqual([report["failed"], report["status"]], [2, {"200": 6, "500": 2}])

    def test_dropped_arrivals_are_the_generators_fault(self):
        server = self.serve(lambda request: time.sleep(0.05) or OK)
        report = self.load(
            server.url, "-R", "100/s", "-u", "1", "-d", "500ms", "--timeout", "200ms", code=3
        )
        self.assertGreater(report["dropped"], 0)
        self.assertEqual(report["dropped"] + report["requests"], 50)
        self.assertIn("generator dropped", self.last.stdout)

    def test_running_out_of_descriptors_is_the_generators_fault(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

        report = self.load(
            self.serve(never).url,
            "-u",
            "100",
            "-n",
            "100",
            "-S",
            "1",
            "--timeout",
            "500ms",
            "--html",
            "out.html",
            preexec_fn=limit,
            code=3,
        )
        self.assertIn("out_of_descriptors", report["errors"])
        self.assertIn("ulimit", (self.folder / "out.html").read_text())

    def under_way(self, server, *words):
        child = self.launch(JOIST, "load", server.url, "--json", "-", *words)
        while len(server.requests) < 5 and child.poll() is None:
            time.sleep(0.005)
        return child

    def test_a_generator_that_stalls_says_so(self):
        for load in ["-R", "100/s"], ["-u", "1", "--think", "10ms"]:
            child = self.under_way(self.serve(), *load, "-n", "100", "-t", "p99 < 100ms")
            child.send_signal(signal.SIGSTOP)
            time.sleep(0.5)
            child.send_signal(signal.SIGCONT)
            self.assertIn("fell behind", child.communicate(timeout=SECONDS_TO_HANG)[1])
            self.assertEqual(child.returncode, 3)

    def test_an_interrupt_gives_the_summary_so_far(self):
        for interrupt in signal.SIGINT, signal.SIGTERM:
            server = self.serve(lambda request: OK if request.number < 4 else never(request))
            child = self.under_way(server, "-u", "1", "-d", "1h", "--timeout", "1h")
            child.send_signal(interrupt)
            report = json.loads(child.communicate(timeout=SECONDS_TO_HANG)[0])
            self.assertEqual([child.returncode, report["verdict"]], [130, "interrupted"])
            self.assertEqual([report["requests"], report["in_flight"]], [4, 1])


class Counts(LoadCase):
    def test_counts_are_the_servers_own(self):
        for load in ["-u", "8"], ["-R", "500/s"], ["--ramp", "200ms:8,100ms:0"]:
            server = self.serve()
            report = self.load(server.url, *load, "-d", "400ms", "-S", "3")
            self.assertEqual(report["requests"], len(server.requests))
            self.assertEqual(report["requests"], sum(s["requests"] for s in report["series"]))

    def test_distinct_urls_share_their_step(self):
        server = self.serve()
        report = self.run_script(
            server, 'I = call load:iteration()\ncall http:get(item, f"{Base}/{I}")', "-n", "300"
        )
        self.assertEqual(len({request.target for request in server.requests}), 300)
        self.assertEqual(list(report["steps"]), ["item"])

    def test_distinct_names_are_limited(self):
        report = self.run_script(
            self.serve(),
            "I = call load:iteration()\ncall load:step(I, fun erlang:self/0)",
            "-n",
            "600",
        )
        self.assertEqual(
            [len(report["steps"]), report["steps"]["(others)"]["requests"]], [501, 100]
        )

    def test_an_endless_iteration_stops_with_the_run(self):
        for rest in "", "call load:think(1h)", "call timer:sleep(infinity)":
            server = self.serve()
            report = self.run_script(
                server,
                f"@again:\n{GET}\n{rest}\nif Base =/= x goto @again",
                "-d",
                "600ms",
                "-u",
                "2",
                "--grace",
                "100ms",
                code=3,
            )
            self.assertEqual([report["cut_short"], report["requests"]], [2, len(server.requests)])

    def test_shards_share_the_work_and_merge_by_histogram(self):
        server = self.serve(lambda request: time.sleep(0.1 * (request.target == "/0/a")) or OK)
        self.write("rows.csv", "id\na\nb\nc\nd\ne\nf\n")
        self.write(
            "app.jasm",
            script(
                'R = call load:next(rows)\nmatch R, #{"id" := Id}\nI = call load:iteration()\n'
                'call http:get(page, f"{Base}/{I}/{Id}")',
                '.feeder rows = "rows.csv"\n.threshold max < 100ms',
                "users 3, rate 60/s, duration 100ms",
            ),
        )
        files = [f"{i}.json" for i in range(3)]
        for i, name in enumerate(files):
            subprocess.run(
                [
                    JOIST,
                    "load",
                    "app.jasm",
                    "-e",
                    f"base={server.url}",
                    "--max-lag",
                    "1h",
                    "--shard",
                    f"{i}/3",
                    "--json",
                    name,
                ],
                cwd=self.folder,
                capture_output=True,
            )
        self.assertEqual(
            sorted(r.target for r in server.requests),
            [f"/{i}/{row}" for i, row in enumerate("abcdef")],
        )
        result = subprocess.run(
            [JOIST, "report", *files, "--json", "-"], cwd=self.folder, capture_output=True
        )
        whole = json.loads(result.stdout)
        parts = [json.loads((self.folder / name).read_text()) for name in files]
        self.assertEqual([whole["requests"], whole["thresholds"][0]["passed"]], [6, False])
        self.assertEqual(
            whole["latency_ms"]["p90"], max(part["latency_ms"]["max"] for part in parts)
        )
        self.assertIn("only 2 of the 3", self.joist("report", *files[1:], code=3).stdout)
        self.refuses("report", files[0], files[0], saying="the same shard")
        self.refuses(
            "report", files[0], self.write("x.json", "{}"), saying="x.json is not a summary"
        )

    def test_a_report_reads_back_whole(self):
        server = self.serve(lambda request: reply(status=404) if request.number == 1 else OK)
        report = self.run_script(
            server,
            GET + "\ncall load:check(fine, true)",
            "-R",
            "100/s",
            "-n",
            "9",
            "-t",
            "p50 < 1h",
            code=99,
        )
        again = self.joist("report", "out.json", "--json", "-", code=99)
        self.assertEqual(json.loads(again.stdout), report)


class FalsePasses(LoadCase):
    STEP = "call load:step(ping, fun erlang:self/0)\n"
    # The first iteration ends, and the second does what follows this.
    SECOND = STEP + "I = call load:iteration()\nif I =:= 0 goto @done\n"

    def reads_back(self, report, code):
        again = self.joist("report", "out.json", "--json", "-", code=code)
        self.assertEqual(json.loads(again.stdout), report)

    def test_a_group_that_fails_by_itself_counts_once_as_an_error(self):
        server = self.serve()
        body = self.STEP + "call load:step(outer, fun outer/0)"
        more = (
            "fn outer()\ntail load:step(put, fun put/0)\nend\n"
            "fn put()\ncall load:think(1)\nret {error, refused}\nend\n"
        )
        report = self.run_script(server, body, more=more, code=99)
        self.assertEqual([report["failed"], report["thresholds"][0]["value"]], [0, 0.5])
        self.reads_back(report, 99)
        for rule in "put failed <= 1", "error_rate < 0.9":
            self.run_script(server, body, "-t", rule, more=more)

    def test_a_timeout_in_a_group_is_not_counted_again(self):
        body = "call load:step(outer, fun outer/0)"
        more = (
            "fn outer()\ncall load:think(1)\n"
            "tail load:step(wait, fun wait/0)\nend\n"
            "fn wait()\ntail timer:sleep(infinity)\nend\n"
        )
        report = self.run_script(self.serve(), body, "--timeout", "1s", more=more, code=99)
        self.assertEqual(report["steps"]["outer"]["errors"], {"timeout": 1})
        self.assertNotIn("failed_alone", report["histograms"]["steps"]["outer"])

    def test_a_script_that_stops_the_run_does_not_exit_with_success(self):
        for call, code in ("erlang:halt(0)", 130), ("init:stop()", 130), ("erlang:halt(7)", 7):
            body = f"{self.STEP}call {call}\ncall timer:sleep(infinity)"
            report = self.run_script(self.serve(), body, code=code)
            self.assertEqual(report["verdict"], "interrupted")

    def cut_short(self, rest, code, more=""):
        words = "-R", "20/s", "-d", "100ms", "--timeout", "1s", "--grace", "2s"
        body = f"{self.SECOND}{rest}\n@done:"
        report = self.run_script(self.serve(), body, *words, more=more, code=code)
        self.assertEqual([report["iterations"], report["cut_short"]], [1, 1])
        return report

    def test_a_stuck_iteration_makes_the_test_invalid(self):
        report = self.cut_short("call timer:sleep(infinity)", 3)
        self.assertIn("1 iteration was stuck", report["reasons"][0])
        self.reads_back(report, 3)

    def test_a_long_journey_is_not_stuck(self):
        self.cut_short("call load:think(1h)", 0)
        more = "fn helper()\ntail load:think(1h)\nend\n"
        self.cut_short("spawn helper()\ncall timer:sleep(infinity)", 0, more)


if __name__ == "__main__":
    unittest.main()
