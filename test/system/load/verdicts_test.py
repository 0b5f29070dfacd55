"""No verdict flatters a server, and no report gives a secret away:  verdicts_test.py JOIST"""

import json
import time
import unittest

from support.http_server import OK, reply
from support.load_case import GET, LoadCase
from support.under_test import ROOT

REPORTS = ROOT / "test" / "frozen" / "load_reports"


def by_target(request):
    return reply(status=int(request.target[1:] or 200))


def get(step, status, options="#{}"):
    return f'call http:get({step}, f"{{Base}}/{status}", {options})\n'


def rulings(report):
    return {ruling["rule"]: ruling["passed"] for ruling in report["thresholds"]}


def thresholds(rules):
    return [word for rule in rules for word in ("-t", rule)]


class Failures(LoadCase):
    def test_errors_and_checks_have_thresholds_by_default(self):
        server = self.serve(by_target)
        body = get("a", 200) + get("b", 500)
        report = self.run_script(server, body, code=99)
        self.assertEqual(rulings(report), {"error_rate < 0.01": False})
        self.assertIn("MISSED error_rate < 0.01 (50%), by default", self.last.stdout)
        for own in "error_rate < 0.6", "failed < 2":
            self.assertEqual(rulings(self.run_script(server, body, "-t", own)), {own: True})
        checks = GET + "\ncall load:check(c, false)\ncall load:check(d, true)"
        report = self.run_script(server, checks, code=99)
        self.assertEqual(rulings(report), {"error_rate < 0.01": True, "check_rate > 0.99": False})
        self.run_script(server, checks, "-t", "c check_rate >= 0")
        self.run_script(server, checks, "-t", "d check_rate >= 0", code=99)

    def test_a_threshold_on_one_step_excuses_no_other(self):
        server = self.serve(by_target)
        self.run_script(server, get("a", 200) + get("b", 500), "-t", "b error_rate <= 1")
        self.run_script(server, get("a", 200) + get("b", 500), "-t", "a error_rate <= 1", code=99)

    def test_statuses_can_be_expected(self):
        server = self.serve(by_target)
        for expected in "401", "[200, {400, 404}]", '"4xx"':
            self.run_script(server, get("a", 401, f"#{{expect => {expected}}}"))
        self.run_script(server, get("a", 200, "#{expect => 201}"), code=99)
        self.run_script(server, get("a", 200, "#{expect => 20}"), code=3)
        body = get("a", 204) + get("b", 401) + get("c", 404, "#{expect => 404}")
        self.run_script(server, body, head=".expect 200-299, 401")
        report = self.run_script(server, body, "--expect", "2xx", head=".expect 401", code=99)
        self.assertEqual([step["failed"] for step in report["steps"].values()], [0, 1, 0])
        self.load(server.url + "/404", "-n", "2", "--expect", "200,404")
        self.refuses("load", server.url, "--expect", "ok", saying="not a list of statuses")

    def test_a_script_can_fail_a_200(self):
        more = f"fn wrong()\nBase = param base\n{GET}\nret {{error, empty}}\nend\n"
        for body in GET + "\ncall load:fail(empty)", "call load:step(group, fun wrong/0)":
            report = self.run_script(self.serve(), f"{body}\n{GET}", more=more, code=99)
            self.assertEqual(
                [report[key] for key in ("succeeded", "failed", "status", "errors")],
                [1, 1, {"200": 2}, {"empty": 1}],
            )
        report = self.run_script(self.serve(), "call load:fail(early)", code=3)
        self.assertEqual(report["crashes"][0]["reason"], "no_request_to_fail")

    def test_quick_failures_improve_nothing(self):
        server = self.serve(lambda r: reply(status=503) if r.number % 10 else time.sleep(0.1) or OK)
        rules = {"p50 > 99ms": True, "mean > 99ms": True, "rate > 20/s": False}
        report = self.load(server.url, "-u", "1", "-n", "20", *thresholds(rules), code=99)
        self.assertEqual(rulings(report), {**rules, "error_rate < 0.01": False})
        for times in report["latency_ms"], report["success_latency_ms"]:
            self.assertGreaterEqual(times["p50"], 100)
        self.assertRegex(self.last.stdout, r"- successes +2 ")

    def test_a_step_without_a_success_keeps_no_limit_on_time(self):
        rules = thresholds(["b max < 1h", "error_rate < 1"])
        report = self.run_script(self.serve(by_target), GET + "\n" + get("b", 503), *rules, code=99)
        self.assertEqual(rulings(report), {"b max < 1h": False, "error_rate < 1": True})

    def test_a_timeout_is_above_any_limit(self):
        server = self.serve(lambda r: OK if r.target == "/" else r.peer.recv(1) and None)
        rules = {"p50 < 1h": True, "p51 < 1h": False, "max < 1h": False, "mean < 1h": False}
        body = GET + "\n" + get("slow", "x", "#{timeout => 50ms}")
        report = self.run_script(server, body, *thresholds(rules), code=99)
        self.assertEqual(rulings(report), {**rules, "error_rate < 0.01": False})


class Rates(LoadCase):
    def test_neither_a_hop_nor_the_last_wait_is_counted(self):
        def answer(request):
            if request.target == "/":
                return reply(status=302, headers="Location: /next\r\n")
            return time.sleep(1) or OK

        report = self.load(self.serve(answer).url, "-R", "50/s", "-d", "200ms")
        self.assertEqual([report["requests"], report["succeeded"]], [20, 10])
        self.assertAlmostEqual(report["rate"], 10 / report["sending_s"])
        self.assertGreaterEqual(report["sending_s"], 0.2)
        self.assertGreaterEqual(report["duration_s"] - report["sending_s"], 0.9)

    def test_users_are_no_faster_than_their_replies(self):
        report = self.load(self.serve(lambda _: time.sleep(0.2) or OK).url, "-u", "4", "-n", "4")
        self.assertLessEqual(report["rate"], 20)


class Journeys(LoadCase):
    def test_the_grace_lets_a_journey_end(self):
        body = f"{GET}\ncall load:think(2600ms)\n{GET}"
        report = self.run_script(self.serve(), body, settings="rate 1/s, duration 100ms")
        self.assertEqual([report["iterations"], report["requests"]], [1, 2])

    def test_each_scenario_must_finish_once(self):
        more = ".scenario long/0, users 1, duration 100ms\nfn long()\ntail load:think(1h)\nend\n"
        report = self.run_script(self.serve(), GET, more=more, code=3)
        self.assertEqual(report["scenarios"], {"long/0": 0, "visit/0": 1})
        self.assertIn("long/0 finished no iteration", self.last.stdout)


class StoredReports(LoadCase):
    """Each pair is of two shards at 20/s for 1 s, which ran together, with one 503 and a check."""

    def read(self, name):
        return json.loads((REPORTS / name).read_text())

    def merged(self, *files, code=0):
        return json.loads(self.joist("report", *files, "--json", "-", code=code).stdout)

    def test_every_format_opens_whole_and_merges(self):
        for number in 1, 2:
            names = [f"format-{number}-shard-{shard}.json" for shard in (0, 1)]
            stored, again = self.read(names[0]), self.merged(REPORTS / names[0], code=3)
            self.assertEqual(list(rulings(stored)), list(rulings(again)))
            judged_anew = {"verdict", "reasons", "notes", "thresholds", "format", "histograms"}
            for key in stored.keys() - judged_anew:
                self.assert_within(stored[key], again[key], key)
            whole = self.merged(*(REPORTS / name for name in names))
            self.assertEqual([whole["requests"], whole["status"]], [20, {"200": 19, "503": 1}])
            self.assertEqual(self.merged(self.write("whole.json", json.dumps(whole))), whole)
        self.assertEqual(self.read("format-1-shard-0.json")["format"], 1)

    def assert_within(self, part, whole, key):
        if isinstance(part, (dict, list)):
            for name in part if isinstance(part, dict) else range(len(part)):
                self.assert_within(part[name], whole[name], f"{key}.{name}")
        else:
            self.assertEqual(part, whole, key)

    def test_shards_must_overlap(self):
        for number in 1, 2:
            for delay, saying in (60_000, "never all ran"), (900, "only because the shards"):
                late = self.read(f"format-{number}-shard-1.json")
                late["started_at_ms"] += delay
                for key in late.get("overlap", []):
                    late["overlap"][key] += delay
                files = REPORTS / f"format-{number}-shard-0.json", "late.json"
                self.write("late.json", json.dumps(late))
                self.assertIn(saying, self.merged(*files, code=3)["reasons"][0])


class Secrets(LoadCase):
    def assert_kept(self):
        pages = [(self.folder / name).read_text() for name in ("out.json", "out.html")]
        for text in self.last.stdout, self.last.stderr, *pages:
            self.assertNotRegex(text, "hunter2|104,117,110|2718281828")

    def test_a_crash_shows_only_the_shape_of_its_terms(self):
        server = self.serve(lambda _: reply(b"hunter2", headers="Set-Cookie: id=hunter2\r\n"))
        for body, shown in [
            (f"R = {GET}\nmatch R, wrong", "status => 200"),
            (get("a", 200, "#{headers => #{authorization => hunter2}, typo => 1}"), "typo"),
            (get("a", 200, '#{headers => #{x => "hunter2\\n"}}'), "bad_header_value"),
            ('call http:get(a, "ftp://ada:hunter2@127.0.0.1/")', "bad_url"),
            ('L = call erlang:binary_to_list("hunter2")\nraise error, {no, L, 2718281828}', "{no,"),
            ('call erlang:binary_to_integer("hunter2")', "binary_to_integer(<<...>>)"),
            ("raise error, #{password => hunter2}", "password"),
        ]:
            self.run_script(server, body, "--html", "out.html", code=3)
            self.assertIn(shown, self.last.stdout)
            self.assert_kept()
        self.run_script(server, 'raise error, "plain"', "--debug", code=3)
        self.assertIn("plain", self.last.stderr)

    def test_a_url_is_shown_without_its_secrets(self):
        server = self.serve()
        report = self.load(server.url + "/?q=1&api_key=hunter2", "-n", "1", "--html", "out.html")
        self.assertEqual(report["target"], server.url + "/?q=1&api_key=...")
        self.assertEqual(server.requests[0].target, "/?q=1&api_key=hunter2")
        self.assert_kept()

    def test_none_follows_a_redirect_to_another_origin(self):
        other = self.serve()
        server = self.serve(lambda _: reply(status=307, headers=f"Location: {other.url}/\r\n"))
        names = "Authorization", "Proxy-Authorization", "Cookie", "X-Api-Key", "X-Trace"
        self.load(server.url, "-n", "1", *(word for name in names for word in ("-H", name + ": a")))
        self.assertEqual(set(other.requests[0].headers), {"host", "user-agent", "x-trace"})
        for body in ('{"password":"hunter2"}', "user=ada&password=hunter2", "a=1&pass=x",
                     "user%5Bpassword%5D=x", "password1=x", '{"passphrase" : "x"}',
                     'Content-Disposition: form-data; name="password"\r\n\r\nx'):
            report = self.load(server.url, "-n", "1", "--body", body, code=99)
            self.assertEqual([report["errors"], len(other.requests)], [{"unsafe_redirect": 1}, 1])
        self.load(server.url, "-n", "1", "--body", '{"kind":"token","passengers":2}')
        self.assertEqual(len(other.requests), 2)


if __name__ == "__main__":
    unittest.main()
