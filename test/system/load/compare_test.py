"""`joist compare`:  compare_test.py JOIST

What it takes for noise is tested on simulated runs, in test/unit/tools/load_comparison_test.cpp.
"""

import json
import unittest
from xml.etree import ElementTree

from support.http_server import reply
from support.load_case import LoadCase
from support.under_test import ROOT

FROZEN = ROOT / "test" / "frozen" / "load_reports"
BASE = FROZEN / "format-2-phases-shard-0.json"


def slowed(part, doublings, bits=7):
    """Makes every time in the histograms of a report that many doublings longer."""
    if isinstance(part, dict) and "first_bucket" in part:
        part["first_bucket"] += doublings << bits
        part["sum_ns"] *= 2 ** doublings
        part["max_ns"] <<= doublings
    elif isinstance(part, dict):
        for key in part.keys() - {"lag", "lateness"}:
            slowed(part[key], doublings, 5 if key == "series" else bits)
    elif isinstance(part, list):
        for item in part:
            slowed(item, doublings, bits)


class Compare(LoadCase):
    def compare(self, old, new, *words, code=0):
        self.last = self.joist("compare", old, new, *words, "--json", "compared.json", code=code)
        return json.loads((self.folder / "compared.json").read_text())

    def test_a_slower_run_is_worse_unless_that_is_tolerated(self):
        report = json.loads(BASE.read_text())
        slowed(report["histograms"], 3)
        slow = self.write("slow.json", json.dumps(report))
        compared = self.compare(BASE, slow, "--html", "out.html", "--junit", "out.xml", code=99)
        figures = {(one["subject"], one["figure"]): one for one in compared["figures"]}
        self.assertEqual([figures[key]["outcome"] for key in (("buy", "p50"), (None, "rate"))],
                         ["worse", "same"])
        self.assertAlmostEqual(figures[None, "p50"]["new"] / figures[None, "p50"]["old"], 8, 2)
        self.assertIn("WORSE\n  p50 went from", self.last.stdout)
        self.assertIn('"verdict red"><b>worse', (self.folder / "out.html").read_text())
        self.assertEqual(len(list(ElementTree.parse(self.folder / "out.xml").iter("failure"))),
                         len(compared["reasons"]))
        self.assertEqual(self.compare(slow, BASE)["verdict"], "better")
        self.assertEqual(self.compare(BASE, slow, "--tolerance", "800%")["verdict"], "same")

    def test_a_server_that_fails_at_once_is_worse(self):
        for name, status, code in ("old.json", 200, 0), ("new.json", 503, 99):
            server = self.serve(lambda _, status=status: reply(status=status))
            self.write(name, json.dumps(self.load(server.url, "-n", "20", code=code)))
        reasons = self.compare("old.json", "new.json", code=99)["reasons"]
        self.assertIn("error_rate went from 0% to 100%", reasons)

    def test_every_format_compares(self):
        for name in "format-1", "format-2", "format-2-phases":
            old, new = (FROZEN / f"{name}-shard-{shard}.json" for shard in (0, 1))
            compared = self.compare(old, new, "--tolerance", "0", "--html", "out.html")
            self.assertEqual(compared["verdict"], "same")
            self.assertIn("error_rate", [one["figure"] for one in compared["figures"]])
            self.assertIn("the old run has only 1 of its 2 shards", compared["notes"])
        self.compare(FROZEN / "format-1-shard-0.json", FROZEN / "format-2-shard-0.json")

    def test_rates_of_different_loads_are_not_compared(self):
        other = self.write("other.json", json.dumps(json.loads(BASE.read_text()) | {"load": "9/s"}))
        self.assertNotIn("rate", [one["figure"] for one in self.compare(BASE, other)["figures"]])
        self.assertIn("the loads differ", self.last.stdout)

    def test_bad_input(self):
        self.refuses("compare", BASE, self.write("x.json", "[]"), saying="x.json is not a summary")
        self.refuses("compare", BASE, BASE, "--tolerance", "10", saying="such as 10%")
        self.refuses("compare", BASE, "x.json", "--json", "x.json", saying="is an input")


if __name__ == "__main__":
    unittest.main()
