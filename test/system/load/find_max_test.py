"""`joist load --find-max`:  find_max_test.py JOIST

The servers here fail by the number of an iteration, and not by its speed. A trial of 100 ms has a
tenth as many iterations as its rate, so where the search ends is known.
"""

import json
import signal
import threading
import unittest

from support.http_server import OK, reply
from support.load_case import LENIENT, LoadCase, script
from support.under_test import JOIST, SECONDS_TO_HANG

NUMBERED = 'N = call load:iteration()\nReply = call http:get(page, f"{Base}/{N}")'


def up_to(count):
    return lambda request: OK if int(request.target[1:]) < count else reply(status=503)


class FindMax(LoadCase):
    def search(self, server, *words, body=NUMBERED, code=0):
        return self.run_script(server, body, "--find-max", "-d", "100ms", *words, code=code)

    def test_it_closes_in_from_below_and_from_above(self):
        for first in "100/s", "500/s":
            server = self.serve(up_to(30))
            report = self.search(server, "-R", first, "--html", "out.html", "--log", "log")
            self.assertTrue(300 / 1.05 <= report["max_rate"] <= 300, report["trials"])
            for trial in report["trials"]:
                self.assertEqual(trial["outcome"], "held" if trial["rate"] <= 300 else "failed")
            self.assertEqual(report["load"], f"{report['max_rate']:g}/s for 0.1 s")
            self.assertEqual([report["verdict"], report["failed"]], ["passed", 0])
            self.assertRegex(self.last.stdout, r"max rate +\d+/s; at 3\d\d/s, the default")
            self.assertIn("max rate", (self.folder / "out.html").read_text())
            lines = (self.folder / "log").read_text().splitlines()
            self.assertEqual(len(lines), len(server.requests))
        self.assertIn("cannot show a growing backlog", report["notes"][0])
        again = self.joist("report", "out.json", "--json", "-")
        self.assertEqual(json.loads(again.stdout), report)
        self.write("old.json", json.dumps(report))
        self.search(self.serve(up_to(15)), "-R", "100/s")
        compared = self.joist("compare", "old.json", "out.json", code=99)
        self.assertIn("max_rate went", compared.stdout)

    def test_it_stops_at_the_ceiling(self):
        report = self.search(self.serve(), "-R", "100/s", "--max-rate", "250/s")
        self.assertEqual([trial["rate"] for trial in report["trials"]], [100, 200, 250])
        self.assertIn("at least 250/s", self.last.stdout)

    def test_no_rate_may_hold(self):
        report = self.search(self.serve(up_to(0)), "-R", "400/s", code=99)
        self.assertEqual([report["max_rate"], len(report["trials"])], [None, 1])
        report = self.search(self.serve(up_to(5)), "-R", "400/s", code=99)
        self.assertEqual([trial["rate"] for trial in report["trials"]], [400, 200, 100])

    def test_an_invalid_trial_is_no_limit_of_the_server(self):
        body = NUMBERED + "\nmatch Reply, {ok, #{status := 200}}"
        report = self.search(self.serve(up_to(15)), "-R", "100/s", body=body, code=3)
        self.assertIn("the server may sustain more than", report["reasons"][0])
        self.assertLessEqual(report["max_rate"], 150)

    def test_ctrl_c_keeps_what_is_known(self):
        second_trial = threading.Event()
        server = self.serve(lambda request: request.number >= 10 and second_trial.set() or OK)
        child = self.launch(JOIST, "load", self.write("app.jasm", script(NUMBERED)), *LENIENT,
                            "-e", f"base={server.url}", "--find-max", "-R", "10/s", "-d", "1s",
                            "--max-rate", "5000/s", "--json", "-")
        self.assertTrue(second_trial.wait(SECONDS_TO_HANG))
        child.send_signal(signal.SIGINT)
        report = json.loads(child.communicate(timeout=SECONDS_TO_HANG)[0])
        self.assertEqual([child.returncode, report["verdict"]], [130, "interrupted"])
        self.assertGreaterEqual(report["max_rate"], 10)

    def test_what_it_cannot_do_is_refused(self):
        server = self.serve()
        for words, saying in [(["-n", "5"], "excludes"), (["--ramp", "1s:5/s"], "excludes"),
                              (["-t", "rate > 5/s"], "asks for more load"),
                              (["-R", "9/s", "--max-rate", "5/s"], "above --max-rate")]:
            self.refuses("load", server.url, "--find-max", *words, saying=saying)
        self.refuses("load", server.url, "--max-rate", "5/s", saying="requires --find-max")
        self.assertEqual(server.requests, [])


if __name__ == "__main__":
    unittest.main()
