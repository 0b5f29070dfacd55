"""The figures that leave a load test while it runs:  exporters_test.py JOIST"""

import json
import os
import resource
import struct
import threading
import unittest
import urllib.error
import urllib.parse
import urllib.request

from support import peers
from support.case import wait_for
from support.http_server import OK, reply
from support.load_case import GET, LENIENT, LoadCase, script
from support.under_test import JOIST, SECONDS_TO_HANG
from support.web_servers import reserve_port

ODD_NAME = 'a "b" \\ ü'
ODD_GET = 'call http:get("a \\"b\\" \\\\ ü", f"{Base}/down")'
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def by_path(request):
    if request.target == "/moved":
        return reply(status=302, headers="Location: /?code=hunter2\r\n")
    return reply(status=503) if request.target == "/down" else OK


def fetch(url):
    with DIRECT.open(url, timeout=SECONDS_TO_HANG) as answer:
        return answer.read().decode()


def fields_of(message):
    """A protocol buffer, as a map from the number of each field to the list of its values."""
    def number():
        nonlocal message
        size = next(i for i, byte in enumerate(message) if byte < 128) + 1
        digits, message = message[:size], message[size:]
        return sum((byte & 127) << 7 * i for i, byte in enumerate(digits))

    fields = {}
    while message:
        field, kind = divmod(number(), 8)
        value = number() if kind != 1 else 8
        if kind != 0:
            value, message = message[:value], message[value:]
        fields.setdefault(field, []).append(value)
    return fields


def attributes_in(pairs):
    return {pair[1][0].decode(): fields_of(pair[2][0])[1][0].decode()
            for pair in map(fields_of, pairs)}


class Log(LoadCase):
    def lines(self):
        return [json.loads(line) for line in (self.folder / "log").read_text().splitlines()]

    def test_a_line_says_what_became_of_a_request(self):
        server = self.serve(by_path)
        body = """call load:step(group, fun inner/0)
            call http:post(b, f"{Base}/moved", #{body => "hunter2"})
            call load:fail(wrong)"""
        more = f"fn inner()\nBase = param base\n{ODD_GET}\nret ok\nend\n"
        report = self.run_script(server, body, "--log", "log", "-S", "1", "-H", "Cookie: hunter2",
                                 more=more, code=99)
        keys = "step", "method", "url", "status", "failed", "error", "redirect"
        lines = self.lines()
        self.assertEqual([[line.get(key) for key in keys] for line in lines], [
            [ODD_NAME, "GET", server.url + "/down", 503, True, None, None],
            ["b", "POST", server.url + "/moved", 302, False, None, True],
            ["b", "GET", server.url + "/?code=...", 200, True, "wrong", None]])
        self.assertEqual([lines[0][key] for key in ("scenario", "user", "iteration", "protocol")],
                         ["visit/0", 1, 0, "HTTP/1.1"])
        self.assertIn("connect", lines[0]["phases_ms"])
        self.assertAlmostEqual(lines[2]["latency_ms"], report["steps"]["b"]["latency_ms"]["max"],
                               delta=0.002)
        self.assertAlmostEqual(lines[0]["time_ms"], report["started_at_ms"],
                               delta=SECONDS_TO_HANG * 1000)
        self.assertNotIn("hunter2", (self.folder / "log").read_text())

    def test_no_request_is_missing(self):
        self.load(self.serve().url, "-n", "1000", "-S", "2", "--log", "log")
        self.assertEqual(sorted(line["iteration"] for line in self.lines()), list(range(1000)))

    def test_lines_that_are_lost_are_counted(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

        words = "load", self.serve().url, "-n", "100", "--log", "log", "--json", "-", *LENIENT
        report = json.loads(self.joist(*words, preexec_fn=limit, code=1).stdout)
        self.assertEqual(report["verdict"], "passed")
        self.assertIn(f"lacks {100 - len(self.lines())} of the requests", report["notes"][0])

    def test_a_reader_that_waits_holds_up_no_request(self):
        all_sent = threading.Event()
        server = self.serve(lambda request: request.number == 999 and all_sent.set() or OK)
        os.mkfifo(self.folder / "log")
        child = self.launch(JOIST, "load", server.url, "-n", "1000", "--log", "log", *LENIENT)
        with open(self.folder / "log") as log:
            self.assertTrue(all_sent.wait(SECONDS_TO_HANG))
            self.assertEqual(len(log.readlines()), 1000)
        self.assertEqual(child.wait(SECONDS_TO_HANG), 0)

    def test_it_replaces_nothing_that_is_needed(self):
        source = self.write("app.jasm", script(GET))
        self.refuses("load", source, "--log", source, saying="is an input")
        self.refuses("load", source, "--log", "x", "--html", "x", saying="the same file")


class Prometheus(LoadCase):
    def start_paused(self):
        """Starts a run whose third request waits for `self.go_on`, and gives its URL."""
        self.go_on = threading.Event()
        self.addCleanup(self.go_on.set)
        server = self.serve(lambda r: (r.number != 2 or self.go_on.wait()) and by_path(r))
        source = self.write("app.jasm", script(f"{GET}\n{ODD_GET}\n{GET}"))
        self.child = self.launch(JOIST, "load", source, "-e", f"base={server.url}", *LENIENT, "-q",
                                 "--timeout", "1h", "--prometheus", "127.0.0.1:0")
        return self.child.stderr.readline().split()[-1]

    def test_it_serves_figures_while_the_test_runs(self):
        url = self.start_paused()
        self.connect(urllib.parse.urlsplit(url).port).sendall(b"GET /met")
        wait_for(lambda: "\njoist_requests_total 2\n" in fetch(url))
        self.assertIn('\njoist_step_requests_total{step="page"} 1\n', fetch(url))
        with self.assertRaisesRegex(urllib.error.HTTPError, "404"):
            fetch(url + "/other")
        self.go_on.set()
        self.assertEqual(self.child.wait(SECONDS_TO_HANG), 99)

    def test_the_real_one_reads_them(self):
        program = peers.service("prometheus")
        target = urllib.parse.urlsplit(self.start_paused()).netloc
        self.write("prometheus.yml", json.dumps({"scrape_configs": [
            {"job_name": "joist", "scrape_interval": "1s",
             "static_configs": [{"targets": [target]}]}]}))
        address = f"127.0.0.1:{reserve_port(self)}"
        self.launch(program, f"--web.listen-address={address}", "--log.level=error", stderr=None)

        def attempt(text):
            try:
                answer = fetch(f"http://{address}/api/v1/query?query={urllib.parse.quote(text)}")
            except OSError:
                return []
            return json.loads(answer)["data"]["result"]

        # A scrape that takes too long hides every series until the next.
        def query(text):
            return wait_for(lambda: attempt(text))

        query("joist_requests_total == 2")
        [failure] = query("joist_step_failures_total")
        labels = failure["metric"]
        self.assertEqual([labels["step"], labels["cause"], failure["value"][1]],
                         [ODD_NAME, "status 503", "1"])
        [median] = query('histogram_quantile(0.5, joist_latency_seconds_bucket{outcome="failed"})')
        self.assertGreater(float(median["value"][1]), 0)

    def test_an_address_that_it_cannot_have_is_refused(self):
        server = self.serve()
        for address, saying in ((f"127.0.0.1:{server.port}", "already in use"),
                                (":9464", "is not HOST:PORT"), ("127.0.0.1:x", "whole number")):
            self.refuses("load", server.url, "--prometheus", address, saying=saying)
        self.assertEqual(server.requests, [])


class Otlp(LoadCase):
    def push_to(self, url, **variables):
        return self.load(self.serve().url + "/?token=hunter2", "-n", "7", "--otlp", url,
                         env=os.environ | variables)

    def test_the_last_push_has_the_totals(self):
        receiver = self.serve(lambda _: reply())
        report = self.push_to(receiver.url, OTEL_EXPORTER_OTLP_HEADERS="a=b%20c, X-Key=d")
        self.assertEqual(report["notes"], [])
        push = receiver.requests[-1]
        self.assertEqual(push.target, "/v1/metrics")
        self.assertEqual([push.headers[key] for key in ("content-type", "a", "x-key")],
                         ["application/x-protobuf", "b c", "d"])
        self.assertNotIn(b"hunter2", push.body)
        whole = fields_of(fields_of(push.body)[1][0])
        self.assertEqual(attributes_in(fields_of(whole[1][0])[1])["service.name"], "joist")
        metrics = {metric[1][0].decode(): metric
                   for metric in map(fields_of, fields_of(whole[2][0])[2])}
        counter = fields_of(metrics["joist.requests"][7][0])
        self.assertEqual([counter[2], counter[3]], [[2], [1]])  # cumulative, and monotonic
        self.assertEqual(fields_of(counter[1][0])[6], [struct.pack("<q", 7)])
        point = fields_of(fields_of(metrics["joist.step.latency"][9][0])[1][0])
        self.assertEqual(attributes_in(point[9]), {"step": "request", "outcome": "succeeded"})
        buckets = [count for count, in struct.iter_unpack("<Q", point[6][0])]
        self.assertEqual([sum(buckets), len(buckets)], [7, len(point[7][0]) // 8 + 1])
        self.assertAlmostEqual(struct.unpack("<d", point[5][0])[0] * 1000 / 7,
                               report["latency_ms"]["mean"], 3)

    def test_a_receiver_that_fails_is_reported_and_changes_no_verdict(self):
        for answer, saying in ((reply(status=401), "status 401"), (None, "connection_closed"),
                               (reply(b"\x0a\x02\x08\x03"), "rejected 3")):
            url = self.serve(lambda _, answer=answer: answer).url.replace("//", "//me:hunter2@")
            [note] = self.push_to(url + "/own?key=hunter2")["notes"]
            self.assertRegex(note, "lacks the final figures: .*" + saying)
            self.assertNotIn("hunter2", self.last.stdout + self.last.stderr)
        self.refuses("load", self.serve().url, "--otlp", "127.0.0.1:1", saying="needs a URL")

    def test_tls_is_verified(self):
        receiver = self.serve_tls()
        self.assertIn("TLS failed", self.push_to(receiver.url)["notes"][0])
        self.assertEqual(receiver.requests, [])
        self.assertEqual(self.push_to(receiver.url, SSL_CERT_FILE="cert.pem")["notes"], [])
        self.assertEqual(receiver.requests[-1].method, "POST")


if __name__ == "__main__":
    unittest.main()
