"""The scheduler's options, --stats, --trace, --top and SIGUSR1:  watching_test.py JOIST"""

import json
import os
import pty
import re
import select
import signal
import subprocess
import termios
import time
import unittest

from support.assembly import FIB, SPIN, program
from support.case import Case
from support.under_test import JOIST, SAMPLES, SECONDS_TO_HANG

BALANCE = SAMPLES / "balance.jasm"


class Options(Case):
    def ask(self, item, *options):
        source = program(f"A = call erlang:system_info({item})\ntail console:print(A)")
        return self.joist("run", *options, self.write("app.jasm", source)).stdout.strip()

    def test_what_is_out_of_range_is_refused(self):
        self.refuses("run", "-S", "1025", FIB, saying="from 1 to 1024")
        self.refuses("run", "--online", "0", FIB, saying="from 1 to 1024")
        self.refuses("run", "-S", "2", "--online", "3", FIB, saying="more than the 2 schedulers")
        self.refuses("run", "--policy", "fair", FIB, saying="per-scheduler")
        self.refuses("run", "--policy", "single", "-S", "2", FIB, saying="has one scheduler")
        self.refuses("run", "--trace", "nowhere/t.json", FIB, saying="cannot write nowhere/t.json")
        self.refuses("run", "--top", FIB, saying="terminal")

    def test_the_program_sees_them(self):
        self.assertEqual(self.ask("schedulers_online", "-S", "4", "--online", "3"), "3")
        self.assertEqual(self.ask("schedulers", "--policy", "single"), "1")
        self.assertEqual(self.ask("scheduler_bindings", "-S", "1"), "{unbound}")

    def test_only_one_policy_has_a_plan(self):
        body = "Plan = call joist:migration_plan()\ntail console:print(is_map(Plan))"
        for policy in ["per-scheduler", "shared", "single"]:
            has_plan = str(policy == "per-scheduler").lower()
            self.assertEqual(self.output_of(body, "--policy", policy), f"{has_plan}\n")

    def test_a_long_run_queue_is_counted_whole_and_listed_in_part(self):
        body = ("call erlang:process_flag(priority, high)\nN = 1500\nwhile N > 0\nspawn spin()\n"
                "N = sub N, 1\nend\n[#{queues := #{normal := All}}] = call joist:schedulers()\n"
                "Queue = call joist:run_queue(1)\nListed = call erlang:length(Queue)\n"
                "tail console:print({All, Listed})")
        for policy in ["per-scheduler", "shared", "single"]:
            self.assertEqual(self.output_of(body, "-S", "1", "--policy", policy, more=SPIN),
                             "{1500,1000}\n")

    def test_a_bound_scheduler_may_use_only_its_cpu(self):
        source = program("A = call erlang:system_info(scheduler_bindings)\n"
                         "call console:print(A)\ntail timer:sleep(1h)")
        child = self.start(source, "-S", "1", "--bind")
        first = min(os.sched_getaffinity(0))
        self.assertEqual(child.stdout.readline(), f"{{{first}}}\n")
        self.assertEqual(os.sched_getaffinity(child.pid), {first})


class Reports(Case):
    def test_stats_has_each_scheduler_and_the_busiest_process(self):
        report = self.joist("run", "-S", "2", "--stats", FIB, "--", "20").stderr
        self.assertRegex(report, r"scheduler +busy +reductions +switches +steals +migrations "
                                 r"+sleeps +collections\n +1 .*\n +2 ")
        self.assertRegex(report, r"<0.0.0> +ended +normal +\d{5} .* fib:main/1")

    def trace_of(self, *words):
        result = self.joist("run", "--trace", "t.json", *words)
        return json.loads((self.folder / "t.json").read_text()), result.stderr

    def test_a_trace_has_every_kind_of_event(self):
        trace, _ = self.trace_of("-S", "2", BALANCE)
        kinds = {event.get("cat") for event in trace["traceEvents"]}
        self.assertLessEqual({"slice", "port task", "collection", "steal", "plan", "queue"}, kinds)
        tracks = {event["args"]["name"] for event in trace["traceEvents"] if event["ph"] == "M"}
        self.assertLessEqual({"scheduler 1", "scheduler 2"}, tracks)

    def simulated_events(self, sample, *options):
        trace, _ = self.trace_of("--sim", "--seed", "1", "--strategy", "steady", *options,
                                 SAMPLES / "scheduler" / sample)
        return trace["traceEvents"]

    def counters_in(self, events, key):
        counters = {}
        for event in events:
            if event["ph"] == "C" and key in event["args"]:
                counters.setdefault(event["name"], []).append(event["args"][key])
        return counters

    def test_a_trace_has_the_queue_of_each_priority_and_of_ports(self):
        lengths = self.counters_in(self.simulated_events("queues.jasm", "-S", "1"), "length")
        self.assertEqual(lengths["queue 1: high"], [1, 0])
        self.assertEqual(lengths["queue 1: low"][0], 1)
        self.assertEqual(lengths["queue 1: normal"][0], 1)
        self.assertEqual(lengths["queue 1: port"][:2], [1, 0])
        self.assertEqual(max(lengths["queue 1"]), 3)

    def test_a_trace_follows_timers_down_the_wheel(self):
        timers = self.counters_in(self.simulated_events("timers.jasm", "-S", "1"), "timers")
        self.assertEqual(timers["wheel 1: level 4"][0], 2)
        self.assertEqual(timers["wheel 1: level 4"][-1], 0)
        self.assertLessEqual({f"wheel 1: level {level}" for level in range(1, 5)}, set(timers))

    def test_a_trace_has_the_paths_of_each_plan(self):
        events = self.simulated_events("migration.jasm", "-S", "2", "--reductions", "1000")
        paths = [(event["name"], event["tid"], event["args"]) for event in events
                 if event["name"].endswith(" path") and event["args"]["priority"] == "normal"]
        both = {"priority": "normal", "average": 6, "evacuates": False}
        self.assertCountEqual(paths, [("emigration path", 1, {**both, "to": 2}),
                                      ("immigration path", 2, {**both, "from": 1})])

    def test_a_trace_is_bounded_and_counts_what_it_lost(self):
        source = program("N = 6000\n@l:\nN = sub N, 1\nif N > 0 goto @l\ntail 'a\"\\\\b'()",
                         more="fn 'a\"\\\\b'()\ncall erlang:yield()\nret ok\nend\n")
        trace, errors = self.trace_of("-S", "100", "--reductions", "1",
                                      self.write("app.jasm", source))
        slices = [event["name"] for event in trace["traceEvents"] if event.get("cat") == "slice"]
        lost = trace["otherData"]["lost_events"]
        self.assertLessEqual(len(slices), 5000)
        self.assertGreater(lost, 1000)
        self.assertIn(f"{lost} earlier ones were lost", errors)
        self.assertEqual(slices[-1], "app:'a\"\\\\b'/0")

    def test_a_busy_port_is_reported_to_the_system_monitor(self):
        child = self.start(program(
            "call erlang:system_monitor(self(), [busy_port])\nspawn flood()\n"
            "receive\n{monitor, _, busy_port, Port} -> @told\nend\n"
            "@told:\ncall console:error(Port)\ntail timer:sleep(1h)",
            more="fn flood()\ncall console:print(\"line\")\ntail flood()\nend\n"))
        self.assertEqual(child.stderr.readline(), "#Port<0.0>\n")

    def table_from(self, child, rows):
        self.assertEqual(child.stdout.readline(), "ready\n")
        child.send_signal(signal.SIGUSR1)
        return "".join(child.stderr.readline() for _ in range(2 + rows))

    def test_sigusr1_lists_the_processes_of_a_busy_vm(self):
        child = self.start(program(
            "call erlang:register(boss, self())\nBusy = spawn spin()\nsend Busy, unread\n"
            "call console:print(ready)\ntail timer:sleep(1h)", more=SPIN), "-S", "2")
        table = self.table_from(child, 2)
        self.assertIn("2 processes", table)
        self.assertRegex(table, r"<0.1.0> +(running|runnable) +normal +\d+ +\d+ +1 +app:spin/0\n")
        self.assertRegex(table, r"<0.0.0> .* app:main/1 \(boss\)\n")

    def test_sigusr1_and_ctrl_c_work_on_a_scheduler_that_is_stuck(self):
        # Each comparison is one reduction, so the slice would last for hours.
        child = self.start(program(
            "A = call lists:seq(1, 10000)\nB = call lists:seq(1, 10000)\n"
            "call console:print(ready)\ncall timer:sleep(100ms)\n"
            "@l:\nif A >= B goto @l\nret ok"), "-S", "1", "--reductions", "1000000000")
        table = self.table_from(child, 1)
        deadline = time.monotonic() + SECONDS_TO_HANG
        while not re.search(r"<0.0.0> +running +- ", table):
            self.assertLess(time.monotonic(), deadline, table)
            child.send_signal(signal.SIGUSR1)
            table = "".join(child.stderr.readline() for _ in range(3))
        child.send_signal(signal.SIGINT)
        self.assertEqual(child.wait(SECONDS_TO_HANG), 130)


class Top(Case):
    def open_top(self, body):
        self.screen, device = pty.openpty()
        self.addCleanup(os.close, self.screen)
        self.addCleanup(os.close, device)
        self.device, self.settings, self.seen = device, termios.tcgetattr(device), b""
        source = self.app(f"call console:print(hello)\n{body}", more=SPIN)
        return self.launch(JOIST, "run", "-S", "2", "--top", source,
                           stdin=subprocess.DEVNULL, stdout=device, stderr=device)

    def see(self, pattern):
        while not (found := re.search(pattern, self.seen, re.DOTALL)):
            self.assertTrue(select.select([self.screen], [], [], SECONDS_TO_HANG)[0], self.seen)
            self.seen += os.read(self.screen, 4096)
        self.seen = self.seen[found.end():]

    def assert_restored(self, child, code):
        self.see(rb"\x1b\[\?1049l.*hello")
        self.assertEqual(child.wait(SECONDS_TO_HANG), code)
        self.assertEqual(termios.tcgetattr(self.device), self.settings)

    def test_it_shows_load_and_processes_and_takes_keys(self):
        child = self.open_top("spawn spin()\ntail timer:sleep(1h)")
        self.see("active .*%  [^\n]*[▁▂▃▄▅▆▇█].*app:spin/0".encode())
        os.write(self.screen, b"m")
        self.see(b"by memory")
        os.write(self.screen, b"q")
        self.assert_restored(child, 130)

    def test_it_shows_the_queues_the_plan_and_the_wheels(self):
        child = self.open_top(
            "call erlang:system_flag(schedulers_online, 1)\ncall erlang:send_after(9h, self(), a)\n"
            "call erlang:process_flag(priority, high)\nspawn spin()\nspawn spin()\n"
            "call erlang:spawn_opt(fun spin/0, [{priority, low}])\ncall erlang:yield()\n"
            "tail spin()")
        self.see(rb"max +high +normal +low +ports +timers [^\n]*\n"
                 rb" +1 active +0 +[01] +2 +1 +0 +1 ")
        os.write(self.screen, b"p")
        self.see(rb"paths of plan \d+.*\nnormal +\d\.\d +evacuation 2>1")
        os.write(self.screen, b"w")
        self.see(rb"timers in slots of +16us +1ms [^\n]*\nscheduler 1 +( +0){5,8} +1")
        os.write(self.screen, b"r")
        self.see(b"app:spin/0")
        os.write(self.screen, b"q")
        self.assert_restored(child, 130)

    def test_the_terminal_is_restored_on_every_way_out(self):
        for body, code in [("ret ok", 0), ("raise error, broken", 1), ("tail erlang:halt(7)", 7)]:
            self.assert_restored(self.open_top(body), code)
        for number, code in [(signal.SIGINT, 130), (signal.SIGTERM, 0),
                             (signal.SIGHUP, -signal.SIGHUP)]:
            child = self.open_top("tail timer:sleep(1h)")
            self.see(rb"output held: [1-9]")
            child.send_signal(number)
            self.assert_restored(child, code)


if __name__ == "__main__":
    unittest.main()
