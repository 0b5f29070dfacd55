"""What the reports of a run say, alone and merged:  reports_test.py JOIST"""

import base64
import hashlib
import json
import re
import unittest
from html.parser import HTMLParser
from xml.etree import ElementTree

from support.http_server import reply
from support.load_case import GET, LoadCase
from support.under_test import ROOT

FROZEN = ROOT / "test" / "frozen" / "load_reports"
HOSTILE = "</script><img src=x onerror='alert(1)'>&"


def by_path(request):
    return reply(status=503 if request.target.startswith("/down") else 200)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


class OneRun(LoadCase):
    def test_only_a_new_connection_has_the_first_phases(self):
        body = f"call http:get(first, Base)\n{GET}"
        report = self.run_script(self.serve(), body, settings="users 1, iterations 3")
        for step, connects in ("first", 1), ("page", 0):
            phases = report["steps"][step]["phases_ms"]
            names = "connect", "tls", "first_byte", "download"
            self.assertEqual([phases[name]["count"] for name in names], [connects, 0, 3, 3])
            self.assertIsNone(phases["tls"]["p50"])
            self.assertLessEqual(phases["first_byte"]["max"],
                                 report["steps"][step]["latency_ms"]["max"])
        self.assertEqual(report["phases_ms"]["first_byte"]["count"], 6)
        self.assertEqual(report["protocols"], {"HTTP/1.1": 6})
        self.assertRegex(self.last.stdout, r"lookup +connect +TLS +first byte +download")

    def test_each_cause_of_failure_has_an_example_without_secrets(self):
        server = self.serve(by_path)
        body = f"""Key = param api_key
            call http:get(a, f"{{Base}}/down/{{Key}}/a1b2c3d4e5f6a7b8c9d0e1?p=hunter2&hunter2")
            {GET}
            call load:fail(wrong_total)"""
        report = self.run_script(server, body, "--html", "out.html", "--junit", "out.xml", code=99,
                                 head='.param api_key = "hunter2"',
                                 settings="users 1, iterations 2")
        [(cause, failures)] = report["steps"]["a"]["failures"].items()
        self.assertEqual([cause, failures["count"]], ["status 503", 2])
        example = failures["example"]
        self.assertEqual([example[key] for key in ("request", "status", "user", "iteration")],
                         [f"GET {server.url}/down/.../...?p=...&...", 503, 1, 0])
        example = report["steps"]["page"]["failures"]["wrong_total"]["example"]
        self.assertEqual(example["request"], f"GET {server.url}/")
        self.assertIn("a: 2 with status 503", self.last.stdout)
        for name in "out.json", "out.html", "out.xml":
            text = (self.folder / name).read_text()
            self.assertIn("/down/...", text)
            self.assertNotRegex(text, "hunter2|a1b2c3")

    def test_the_page_is_one_file_with_the_verdict_first(self):
        body = f'{GET}\ncall http:get("{HOSTILE}", f"{{Base}}/down")'
        self.run_script(self.serve(by_path), body, "--html", "out.html", code=99)
        html = (self.folder / "out.html").read_text()
        page = Page(html)
        tags = [tag for tag, _ in page.tags]
        self.assertEqual(page.tags[tags.index("body") + 1][1], {"class": "verdict red"})
        self.assertFalse([tag for tag, names in page.tags if names.keys() & {"src", "href"}])
        self.assertIn(HOSTILE, page.texts)
        for text in ("p95", "Latency against rate", "Distribution", "succeeded", "status 503",
                     "first byte", "Each step"):
            self.assertIn(text, page.texts)
        points = [names["data-points"] for _, names in page.tags if "data-points" in names]
        self.assertRegex(points[0], r"\tfrom 0 s, \d\d:\d\d:\d\d UTC\t")
        [script] = re.findall("<script>(.*?)</script>", html, re.DOTALL)
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        self.assertIn(f"script-src 'sha256-{digest}'", html)

    def junit(self, body, *words, code):
        self.run_script(self.serve(by_path), body, *words, "--junit", "out.xml", code=code)
        suite = ElementTree.parse(self.folder / "out.xml").find("testsuite")
        cases = {case.get("name"): [part.tag for part in case if part.tag != "system-out"]
                 for case in suite.iter("testcase")}
        counts = [sum(kind in parts for parts in cases.values()) for kind in ("failure", "error")]
        self.assertEqual([int(suite.get(name)) for name in ("tests", "failures", "errors")],
                         [len(cases), *counts])
        return {name: parts for name, parts in cases.items() if parts}

    def test_junit_agrees_with_the_exit_code(self):
        down = 'call http:get(a, f"{Base}/down")'
        self.assertEqual(self.junit(GET, "-t", "max < 1h", code=0), {})
        self.assertEqual(self.junit(GET, "-t", "max > 1h", code=99), {"max > 1h": ["failure"]})
        self.assertEqual(self.junit(down, "-t", "error_rate <= 1", code=99),
                         {"the run passes": ["failure"]})
        self.assertEqual(self.junit(GET + "\nraise error, no", code=3),
                         {"the run is valid": ["error"]})
        self.refuses("load", self.serve().url, "--junit", "x", "--json", "x", saying="same file")


class Merged(LoadCase):
    """The frozen pair is of two shards at 20/s for 2 s, with a step that gets a 503 at times, a
    counter and a timer."""

    def shard(self, index):
        return json.loads((FROZEN / f"format-2-phases-shard-{index}.json").read_text())

    def merged(self, *reports, code=0):
        files = [self.write(f"{i}.json", json.dumps(report)) for i, report in enumerate(reports)]
        words = "report", *files, "--json", "-", "--html", "out.html"
        return json.loads(self.joist(*words, code=code).stdout)

    def test_all_that_a_shard_measured_adds_up(self):
        shards = self.shard(0), self.shard(1)
        whole = self.merged(*shards)
        for path in (["phases_ms", "connect", "count"], ["protocols", "HTTP/1.1"],
                     ["steps", "buy", "phases_ms", "first_byte", "count"],
                     ["steps", "buy", "failures", "status 503", "count"],
                     ["steps", "buy", "series", 1, "requests"],
                     ["counters", "items", "count"], ["timers", "queue", "count"]):
            values = [whole, *shards]
            for key in path:
                values = [value[key] for value in values]
            self.assertEqual(values[0], values[1] + values[2], path)
            self.assertGreater(values[0], 0)
        self.assertIn("/buy", whole["steps"]["buy"]["failures"]["status 503"]["example"]["request"])
        self.assertEqual(self.merged(whole), whole)

    def test_a_shard_that_starts_late_is_drawn_late(self):
        first, late = self.shard(0), self.shard(1)
        late["overlap"] = {key: time + 1000 for key, time in first["overlap"].items()}
        whole = self.merged(first, late)
        for part in (lambda report: report), (lambda report: report["steps"]["buy"]):
            counts = [[second["requests"] for second in part(report)["series"]]
                      for report in (whole, first, late)]
            self.assertEqual(counts[0][:2], [counts[1][0], counts[1][1] + counts[2][0]])

    def test_thresholds_on_counters_and_timers_are_of_the_whole(self):
        shards = self.shard(0), self.shard(1)
        items = sum(shard["counters"]["items"]["count"] for shard in shards)
        rules = {f"items count == {items}": True, "queue p50 < 1h": True, "queue max < 1us": False,
                 "never count == 0": True, "never p50 < 1h": False}
        for shard in shards:
            shard["thresholds"] = [{"rule": rule} for rule in [*rules, "error_rate < 1"]]
        judged = self.merged(*shards, code=99)["thresholds"]
        self.assertEqual({one["rule"]: one["passed"] for one in judged[:len(rules)]}, rules)

    def test_an_old_report_still_has_its_failures(self):
        for number in 1, 2:
            files = [FROZEN / f"format-{number}-shard-{shard}.json" for shard in (0, 1)]
            whole = self.merged(*(json.loads(file.read_text()) for file in files))
            self.assertEqual(whole["failures"], {"an unexpected status": {"count": 1}})

    def test_damage_is_refused(self):
        for key, value in ("interval_s", 0), ("series", 1), ("failures", {"x": {"count": -1}}):
            shard = self.shard(0)
            shard["steps"]["buy"][key] = value
            self.refuses("report", self.write("x.json", json.dumps(shard)), saying="not a summary")


if __name__ == "__main__":
    unittest.main()
