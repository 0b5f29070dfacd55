"""HTTP/2 and requests in parallel, in load tests:  http2_test.py JOIST"""

import json
import socket
import threading
import time
import types
import unittest

from support import http2_server as h2
from support.case import make_certificate
from support.http_server import OK, reply
from support.load_case import GET, PATIENT, LoadCase, killed_in_request
from support.web_servers import reserve_port, start_nginx, start_node

TWO = ("--http", "2")
ONE_USER = ("-u", "1")
SLOW = '#{body => "x", timeout => 300ms}'
NODE = """
const http2 = require("http2"), zlib = require("zlib");
let held = [], sessions = 0;
const server = http2.createServer({settings: {maxConcurrentStreams: 4}});
server.on("session", () => ++sessions);
server.on("stream", (stream, headers) => {
    const path = headers[":path"];
    stream.on("error", () => {});
    if (path === "/echo") {
        stream.respond();
        stream.pipe(stream);
    } else if (path.startsWith("/four")) {
        if (held.push([stream, path]) < 4) return;
        for (const [each, text] of held.splice(0).reverse()) {
            each.respond();
            each.end(text);
        }
    } else if (path === "/in") {
        stream.additionalHeaders({":status": 103, "set-cookie": "hint=1"});
        stream.respond({":status": 303, location: "/show", "set-cookie": ["a=1", "b=2"]},
                       {waitForTrailers: true});
        stream.on("wantTrailers", () => stream.sendTrailers({"set-cookie": "trailer=1"}));
        stream.resume().end("moved");
    } else {
        stream.respond({"content-encoding": "gzip"});
        stream.resume().end(zlib.gzipSync(JSON.stringify({...headers, sessions})));
    }
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
"""
PRINT_BODY = "match R, {ok, #{body := B}}\ncall console:print(B)\n"


def batch(*entries):
    return f"Outcomes = call http:batch([{', '.join(entries)}])\n"


def gets(count, path=""):
    return batch(*(f'{{page, f"{{Base}}{path}/{number}"}}' for number in range(count)))


def posts(count):
    return batch(*['{page, post, Base, #{body => "x"}}'] * count)


def print_bodies(count):
    names = [f"B{number}" for number in range(count)]
    pattern = ", ".join(f"{{ok, #{{body := {name}}}}}" for name in names)
    return f"match Outcomes, [{pattern}]\n" + "".join(f"call console:print({n})\n" for n in names)


def site(url):
    return types.SimpleNamespace(url=url)


class Nginx(LoadCase):
    def setUp(self):
        super().setUp()
        make_certificate(self.folder, "test", "-addext", "subjectAltName=IP:127.0.0.1")
        clear, both, old, brief = (reserve_port(self) for _ in range(4))
        start_nginx(self, f"""
            ssl_certificate cert.pem; ssl_certificate_key key.pem;
            root .;
            server {{ listen 127.0.0.1:{clear} http2; listen 127.0.0.1:{both} ssl http2;
                      location / {{ return 200 $server_protocol; }} location /big {{}} }}
            server {{ listen 127.0.0.1:{old} ssl; return 200 $server_protocol; }}
            server {{ listen 127.0.0.1:{brief} http2; keepalive_requests 3;
                      http2_max_concurrent_streams 2; return 200 $connection_requests; }}""")
        self.clear, self.brief = (site(f"http://127.0.0.1:{port}") for port in (clear, brief))
        self.both, self.old = (site(f"https://127.0.0.1:{port}") for port in (both, old))

    def test_the_protocol_is_negotiated_or_chosen_and_reported(self):
        for server, words, protocol in [(self.both, (), "HTTP/2"), (self.old, (), "HTTP/1.1"),
                                        (self.both, ("--http", "1.1"), "HTTP/1.1"),
                                        (self.clear, TWO, "HTTP/2")]:
            report = self.run_script(server, f"R = {GET}\n{PRINT_BODY}", "-n", 3, *words,
                                     "--cacert", "cert.pem", *PATIENT)
            self.assertEqual([line.removesuffix(".0") for line in self.printed()], [protocol] * 3)
            self.assertEqual([report["protocols"], report["connections"]], [{protocol: 3}, 1])

    def test_a_server_without_http2_is_named(self):
        for url in self.old.url, self.serve().url:
            report = self.load(url, "-k", "-n", 1, *TWO, *PATIENT, code=99)
            self.assertEqual(report["errors"], {"http2_unsupported": 1})
        self.refuses("load", self.old.url, "--http", "3", saying="--http: `3` is not 1.1 or 2")

    def test_a_batch_shares_the_connection_that_tls_negotiates(self):
        report = self.run_script(self.both, gets(20), "-k", "-n", 2, *PATIENT)
        self.assertEqual([report["status"], report["connections"], report["resent"]],
                         [{"200": 40}, 1, 0])
        report = self.run_script(self.old, gets(20), "-k", "-n", 2, *PATIENT)
        self.assertEqual([report["status"], report["connections"] <= 6], [{"200": 40}, True])

    def test_a_download_passes_many_windows(self):
        self.write("big", bytes(10_000_000))
        for words in (), ("--http", "1.1"):
            report = self.load(self.both.url + "/big", "-k", *ONE_USER, "-n", 2, *words, *PATIENT)
            self.assertEqual([report["status"], report["connections"]], [{"200": 2}, 1])
            self.assertGreater(report["bytes_received"], 20_000_000)
        report = self.load(self.both.url + "/big", "-k", *ONE_USER, "-n", 2, "--max-body", "1MiB",
                           *PATIENT, code=99)
        self.assertEqual(report["errors"], {"body_too_large": 2})
        report = self.load(self.both.url + "/big", "-k", "-X", "HEAD", "-n", 1, "--max-body",
                           "1MiB", *PATIENT)
        self.assertEqual(report["status"], {"200": 1})

    def test_no_request_is_lost_to_a_goaway(self):
        report = self.run_script(self.brief, gets(12) + print_bodies(12), *TWO, *PATIENT)
        self.assertEqual(sorted(self.printed()), sorted("123" * 4))
        self.assertEqual([report["status"], report["connections"]], [{"200": 12}, 4])
        report = self.load(self.brief.url, "--body", "x", *ONE_USER, "-n", 9, *TWO, *PATIENT)
        self.assertEqual([report["status"], report["resent"]], [{"200": 9}, 0])


class Node(LoadCase):
    def setUp(self):
        super().setUp()
        self.server = site(f"http://127.0.0.1:{start_node(self, NODE)}")

    def test_a_large_body_goes_both_ways(self):
        self.run_script(
            self.server,
            'T = call binary:copy("0123456789", 600_000)\n'
            'R = call http:post(big, f"{Base}/echo", #{body => T})\nmatch R, {ok, #{body := ^T}}',
            "-n", 2, *TWO, *PATIENT)

    def test_a_batch_keeps_its_order_and_the_servers_limit(self):
        body = gets(12, "/four") + print_bodies(12) + f"R = {GET}\n{PRINT_BODY}"
        report = self.run_script(self.server, body, *TWO, *PATIENT)
        *bodies, last = self.printed()
        self.assertEqual(bodies, [f"/four/{number}" for number in range(12)])
        self.assertEqual([json.loads(last)["sessions"], report["resent"]], [1, 0])

    def test_headers_cookies_redirects_and_codings_are_as_in_http1(self):
        headers = ('#{host => "shop.test", "X-Case" => " padded ", connection => "keep-alive", '
                   'te => gzip, upgrade => h2c}')
        body = f'R = call http:post(a, f"{{Base}}/in", #{{body => "x", headers => {headers}}})\n'
        report = self.run_script(self.server, body + PRINT_BODY, *TWO, *PATIENT)
        seen = json.loads(self.printed()[0])
        del seen["sessions"]
        self.assertEqual(seen, {":method": "GET", ":scheme": "http", ":authority": "shop.test",
                                ":path": "/show", "user-agent": "joist", "x-case": "padded",
                                "cookie": "a=1; b=2"})
        self.assertEqual(report["status"], {"200": 1, "303": 1})

    def test_a_request_may_ask_for_a_close(self):
        report = self.load(self.server.url, "-H", "Connection: close", *ONE_USER, "-n", 3, *TWO,
                           *PATIENT)
        self.assertEqual([report["status"], report["connections"]], [{"200": 3}, 3])


class Frames(LoadCase):
    def serve_frames(self, answer, **options):
        server = h2.Http2Server(answer, **options)
        self.addCleanup(server.close)
        return server

    def ask(self, server, count, *words, code=0):
        return self.load(server.url, *TWO, *ONE_USER, "-n", count, *words, code=code)

    def test_a_refused_stream_is_sent_again_once_whatever_its_method(self):
        def refuse(request):
            time.sleep(0.05)
            return h2.reset_stream(request.id, h2.REFUSED_STREAM)

        server = self.serve_frames(lambda r: h2.ok(r.id) if r.number else refuse(r))
        report = self.ask(server, 1, "-X", "POST")
        self.assertEqual([report["status"], report["resent"]], [{"200": 1}, 1])
        self.assertGreaterEqual(report["service_ms"]["max"], 50)
        for answer in refuse, lambda request: h2.goaway(0):
            server = self.serve_frames(answer)
            report = self.ask(server, 1, "-X", "POST", code=99)
            self.assertEqual([report["errors"], len(server.requests)], [{"stream_refused": 1}, 2])

    def test_a_goaway_moves_only_the_streams_past_it(self):
        spared = []

        # The spared stream is answered only once the others have reached a new connection.
        def answer(request):
            if request.number == 0:
                return h2.ok(request.id)
            if request.connection == 0:
                spared.append(request)
                return h2.goaway(spared[0].id) if len(spared) == 3 else b""
            if request.number == 5:
                spared[0].peer.sendall(h2.ok(spared[0].id))
            return h2.ok(request.id)

        server = self.serve_frames(answer)
        report = self.run_script(server, f"{GET}\n{posts(3)}", *TWO, *PATIENT)
        self.assertEqual([report["status"], report["resent"], len(server.requests)],
                         [{"200": 4}, 2, 6])

    def test_only_an_idempotent_request_survives_a_lost_connection(self):
        for method, errors, seen in ("GET", {}, 4), ("POST", {"connection_closed": 1}, 3):
            server = self.serve_frames(lambda r: None if r.number == 1 else h2.ok(r.id))
            report = self.ask(server, 3, "-X", method, code=99 * len(errors))
            self.assertEqual([report["errors"], len(server.requests)], [errors, seen])
        server = self.serve_frames(lambda r: None if r.number else h2.ok(r.id))
        report = self.ask(server, 2, code=99)
        self.assertEqual([report["errors"], len(server.requests)], [{"connection_closed": 1}, 3])

    def test_a_broken_reply_is_named_and_not_sent_again(self):
        def then_close(data):
            return lambda request: request.peer.sendall(data)

        part = h2.head(3) + h2.frame(h2.DATA, 0, 3, b"o")
        hint = h2.head(3, 103, *[("link", "x" * 100)] * 100)
        for cause, answer in [
            ("stream_reset", lambda _: h2.reset_stream(3, h2.INTERNAL_ERROR)),
            ("stream_reset", lambda _: part + h2.reset_stream(3, h2.NO_ERROR)),
            ("stream_reset", lambda _: part + h2.reset_stream(3, h2.REFUSED_STREAM)),
            ("connection_closed", then_close(part)),
            ("goaway", then_close(h2.goaway(3, h2.ENHANCE_YOUR_CALM))),
            ("bad_reply", lambda _: h2.head(3, 200, ("content-length", "5"), ends=True)),
            ("bad_reply", lambda _: h2.head(3, 200, ("a", "b\nc: d"), ends=True)),
            ("bad_reply", lambda _: h2.frame(h2.DATA, h2.END_STREAM, 3, b"no head")),
            ("bad_reply", lambda _: h2.frame(h2.HEADERS, h2.END_HEADERS, 3, b"\xff" * 9)),
            ("header_too_large", lambda _: hint * 10),
        ]:
            with self.subTest(cause):
                server = self.serve_frames(lambda r: answer(r) if r.number == 1 else h2.ok(r.id))
                report = self.ask(server, 2, code=99)
                self.assertEqual([report["errors"], len(server.requests)], [{cause: 1}, 2])

    # In these two the slow request is the one with a body. On a busy machine it may time out before
    # it is sent.
    def test_a_timeout_cancels_only_its_stream(self):
        held = []

        # The request beside the slow one is answered only once that has been reset.
        def answer(request):
            if not request.has_body and (not held or server.resets):
                return h2.ok(request.id)
            held.append(request.id)
            return b""

        server = self.serve_frames(answer, on_reset=lambda: b"".join(map(h2.ok, held[1:])))
        both = batch(f"{{slow, put, Base, {SLOW}}}", "{page, Base}")
        report = self.run_script(server, f"{GET}\n{both}", *TWO, *PATIENT, code=99)
        self.assertEqual([report["errors"], report["status"], report["connections"]],
                         [{"timeout": 1}, {"200": 2}, 1])
        self.assertEqual(server.resets, [(stream, h2.CANCEL) for stream in held[:1]])
        self.assertGreaterEqual(report["steps"]["slow"]["latency_ms"]["max"], 300)

    def test_a_silent_connection_is_given_up(self):
        server = self.serve_frames(lambda r: b"" if r.has_body else h2.ok(r.id))
        body = f"{GET}\ncall http:put(slow, Base, {SLOW})\n{GET}"
        report = self.run_script(server, body, *TWO, *PATIENT, code=99)
        server.join()
        ignored = sum(request.has_body for request in server.requests)
        self.assertEqual([report["errors"], report["connections"]], [{"timeout": 1}, 1 + ignored])

    def test_an_early_reply_ends_an_upload_only_if_the_server_says_so(self):
        size = 1_000_000
        words = "--body-file", self.write("body", bytes(size)), *PATIENT
        server = self.serve_frames(lambda _: h2.ok(1) + h2.open_windows(1, size))
        self.ask(server, 1, *words)
        server.join()
        self.assertEqual(server.body_bytes, size)

        def early(data, code):
            return self.ask(self.serve_frames(lambda _: data), 1, *words, code=code)

        self.assertEqual(early(h2.head(1, 413, ends=True), 99)["status"], {"413": 1})
        self.assertEqual(early(h2.ok(1) + h2.reset_stream(1, h2.CANCEL), 99)["errors"],
                         {"stream_reset": 1})
        report = early(h2.ok(1) + h2.reset_stream(1, h2.NO_ERROR), 0)
        self.assertEqual([report["uploads_stopped"], report["bytes_sent"] < size], [1, True])


class Phases(LoadCase):
    def phases(self, report):
        """The count of each phase that was met, and the longest time of each."""
        met = {name: phase for name, phase in report["phases_ms"].items() if phase["count"]}
        return [{name: phase[key] for name, phase in met.items()} for key in ("count", "max")]

    def test_the_wait_and_the_download_are_told_apart_in_both_versions(self):
        def in_two_parts(peer, first, rest):
            time.sleep(0.05)
            peer.sendall(first)
            time.sleep(0.05)
            return rest

        one = self.serve(lambda r: in_two_parts(r.peer, OK[:5], OK[5:]))
        two = h2.Http2Server(lambda r: in_two_parts(r.peer, h2.head(r.id),
                                                    h2.frame(h2.DATA, h2.END_STREAM, r.id)))
        self.addCleanup(two.close)
        for url, words in (one.url, ()), (two.url, TWO):
            report = self.load(url, *ONE_USER, "-n", 2, *words, *PATIENT)
            counts, times = self.phases(report)
            self.assertEqual(counts, {"lookup": 1, "connect": 1, "first_byte": 2, "download": 2})
            self.assertGreaterEqual(times["first_byte"], 50)
            # A client that is slow to see the first part takes some of the download for the wait.
            self.assertGreaterEqual(times["first_byte"] + times["download"], 100)

    def test_a_timeout_has_the_phase_that_it_was_in(self):
        mute = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        report = self.load(f"https://127.0.0.1:{mute.getsockname()[1]}/", "-k", "-n", 1,
                           "--timeout", "1s", code=99)
        counts, times = self.phases(report)
        self.assertEqual(counts, {"lookup": 1, "connect": 1, "tls": 1})
        self.assertLessEqual(sum(times.values()), report["service_ms"]["max"] + 0.01)


class Batches(LoadCase):
    def test_six_go_at_once_in_http1_and_the_wait_of_the_rest_counts(self):
        together = threading.Barrier(6)

        def answer(request):
            together.wait()
            time.sleep(0.1)
            return reply(request.target.encode())

        report = self.run_script(self.serve(answer), gets(12) + print_bodies(12), *PATIENT)
        self.assertEqual(self.printed(), [f"/{number}" for number in range(12)])
        self.assertEqual(report["connections"], 6)
        self.assertGreaterEqual(report["latency_ms"]["max"], 200)

    def test_each_has_its_own_step_options_and_outcome(self):
        other = self.serve(lambda _: reply(b"other"))
        server = self.serve(lambda r: reply(status=404) if r.method == "PUT" else
                            reply(status=302, headers=f"Location: {other.url}/\r\n"))
        body = batch("{moved, Base}", "{gone, put, Base, #{expect => 404}}",
                     f'{{shut, "http://127.0.0.1:{reserve_port(self)}/"}}')
        body += ('match Outcomes, [{ok, #{body := "other"}}, {ok, #{status := 404}}, '
                 "{error, connection_refused}]\nNone = call http:batch([])\nmatch None, []")
        steps = self.run_script(server, body, *PATIENT, code=99)["steps"]
        self.assertEqual({name: [step["requests"], step["failed"]] for name, step in steps.items()},
                         {"moved": [2, 0], "gone": [1, 0], "shut": [1, 1]})

    def test_more_servers_than_a_user_keeps_connections_to(self):
        servers = [self.serve() for _ in range(18)]
        body = batch(*(f'{{page, "{server.url}/"}}' for server in servers))
        report = self.run_script(servers[0], body, "-n", 2, *PATIENT)
        self.assertEqual([report["status"], report["connections"]], [{"200": 36}, 20])

    def test_a_request_that_times_out_while_it_waits_is_not_sent(self):
        server = self.serve(lambda request: request.peer.recv(1) and OK)
        report = self.run_script(server, gets(8), "--timeout", "200ms", code=99)
        self.assertEqual([report["errors"], report["connections"] <= 6], [{"timeout": 8}, True])

    def test_a_wrong_entry_sends_nothing(self):
        server = self.serve()
        many = "L = call lists:duplicate(1001, {page, Base})\ncall http:batch(L)"
        for body, reason in [(batch("{page, Base}", "{page}"), "bad_request"),
                             (batch("{page, Base}", '{page, "x"}'), "bad_url"),
                             (many, "too_many_requests")]:
            self.assertIn(reason, self.run_script(server, body, code=3)["crashes"][0]["reason"])
        self.assertEqual(server.requests, [])

    def test_a_user_that_is_killed_abandons_them_all(self):
        answer, die = killed_in_request()
        report = self.run_script(self.serve(answer), "spawn_link die()\n" + gets(8, "/held"),
                                 *PATIENT, more=die, code=3)
        self.assertEqual([report["errors"], report["in_flight"]], [{"abandoned": 8}, 0])


if __name__ == "__main__":
    unittest.main()
