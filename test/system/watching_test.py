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
