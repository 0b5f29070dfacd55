"""The HTTP client of load tests:  http_test.py JOIST"""

import gzip
import json
import socket
import ssl
import time
import unittest
import urllib.parse
import zlib

from support.case import make_certificate
from support.http_server import OK, reply
from support.load_case import LoadCase
from support.skips import need_ipv6

SHOW = (
    "R = call http:get(page, Base)\nmatch R, {ok, #{body := R}} else @show\n"
    "@show:\ncall console:print(R)"
)
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
# "hello", and a mebibyte of zeros, as the two reference encoders write them.
BROTLI = bytes.fromhex("0b028068656c6c6f03")
ZSTD = bytes.fromhex("28b52ffd045829000068656c6c6fa36d9f88")
LARGE_BROTLI = bytes.fromhex("5bffff8f7f02201e0b0472ef1f00")
LARGE_ZSTD = bytes.fromhex(
    "28b52ffd04585400001000000100fbff39c002" + "02001000" * 6 + "03001000f13e16e1"
)
HELLOS = [
    b"HTTP/1.1 200 OK\r\ncOnTeNt-LeNgTh:    5  \r\n\r\nhello",
    b"HTTP/1.1  200  OK\r\nContent-Length : 5\r\nEmpty:\r\n\r\nhello",
    b"HTTP/1.1 200\nContent-Length: 5\n\nhello",
    b"HTTP/1.0 200 OK\r\nConnection: Keep-Alive\r\nContent-Length: 5\r\n\r\nhello",
    b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nLink: <a>\r\n\r\n" + reply(b"hello"),
    b"HTTP/1.1 200 OK\r\ntransfer-encoding:  Chunked\r\n\r\n"
    b"2;a=b\r\nhe\r\n3;c=\"d\"\r\nllo\r\n0\r\n\r\n",
    CHUNKED + b"5\r\nhello\r\n0\r\nSum: 1\r\nOther: 2\r\n\r\n",
    reply(gzip.compress(b"hel") + gzip.compress(b"lo"), headers="Content-Encoding: GZIP\r\n"),
    reply(BROTLI, headers="Content-Encoding: br\r\n"),
    reply(ZSTD, headers="Content-Encoding: zstd\r\n"),
    reply(gzip.compress(BROTLI), headers="Content-Encoding: br,identity, gzip\r\n"),
    reply(zlib.compress(ZSTD), headers="Content-Encoding: zstd\r\nContent-Encoding: deflate\r\n"),
    b"HTTP/1.1 200 OK\r\nTransfer-Encoding: deflate, chunked\r\n\r\nd\r\n"
    + zlib.compress(b"hello")
    + b"\r\n0\r\n\r\n",
    CHUNKED + b"5\r\nhello\r\n0\r\nContent-Encoding: gzip\r\n\r\n",
]


def coded(body, coding):
    return lambda request: reply(body, headers=f"Content-Encoding: {coding}\r\n")


def sending(*parts):
    """Sends the last part for ever, or closes if that is None."""

    def answer(request):
        request.peer.sendall(b"".join(parts[:-1]))
        while parts[-1] is not None:
            request.peer.sendall(parts[-1] * 1000)

    return answer


class Replies(LoadCase):
    def test_every_form_is_read_whole_and_byte_by_byte(self):
        def answer(request):
            data = HELLOS[request.number % len(HELLOS)]
            for byte in data if request.number >= len(HELLOS) else b"":
                request.peer.send(bytes([byte]))
                time.sleep(0.001)
            return b"" if request.number >= len(HELLOS) else data

        count = 2 * len(HELLOS)
        report = self.run_script(self.serve(answer), SHOW, "-n", count, "--timeout", "1m")
        self.assertEqual(self.printed(), ["hello"] * count)
        self.assertEqual([report["status"], report["connections"]], [{"200": count}, 1])

    def test_no_body_is_awaited_where_there_can_be_none(self):
        for method, status in ("HEAD", 200), ("GET", 204), ("GET", 304):
            head = f"HTTP/1.1 {status} X\r\nContent-Length: 99999999999\r\n\r\n".encode()
            report = self.load(
                self.serve(lambda request: head).url, "-X", method, "-u", "1", "-n", "3"
            )
            self.assertEqual([report["status"], report["connections"]], [{str(status): 3}, 1])

    def test_a_large_body_is_decoded_whole(self):
        for answer in coded(LARGE_BROTLI, "br"), coded(LARGE_ZSTD, "zstd"):
            self.run_script(
                self.serve(answer),
                "R = call http:get(a, Base)\nZeros = call binary:copy(<<0>>, 1048576)\n"
                "match R, {ok, #{body := ^Zeros}}",
            )

    def test_a_trailer_is_no_header(self):
        server = self.serve(lambda _: CHUNKED + b"0\r\nSet-Cookie: a=1\r\nSum: 1\r\n\r\n")
        self.run_script(
            server,
            "R = call http:get(a, Base)\nS = call http:header(R, sum)\ncall console:print(S)",
            "-n",
            "2",
        )
        self.assertEqual(self.printed(), ["undefined"] * 2)
        self.assertNotIn("cookie", server.requests[1].headers)

    def test_a_body_may_end_at_the_close(self):
        self.run_script(self.serve(sending(b"HTTP/1.1 200 OK\r\n\r\nhello", None)), SHOW, "-n", "3")
        self.assertEqual(self.printed(), ["hello"] * 3)

    def test_an_idle_connection_that_is_closed_is_no_error(self):
        def closes_soon(request):
            request.peer.settimeout(0.02)
            return OK

        def closes_at_once(request):
            # The reply is held back until the close, so that the two arrive together.
            request.peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 1)
            request.peer.sendall(OK)

        for answer, pause, method in [
            (sending(OK, None), "0s", "PUT"),
            (closes_soon, "100ms", "PUT"),
            (closes_at_once, "0s", "POST"),
        ]:
            server = self.serve(answer)
            report = self.load(server.url, "-u", "1", "-n", "6", "--think", pause, "-X", method)
            self.assertEqual([report["status"], len(server.requests)], [{"200": 6}, 6])

    def test_a_bad_or_endless_reply_is_named(self):
        zipped = "Content-Encoding: gzip\r\n"
        for cause, answer in [
            ("header_too_large", sending(b"HTTP/1.1 200 OK\r\n", b"A: b\r\n")),
            ("header_too_large", sending(b"HTTP/1.1 200 OK", b"K")),
            ("header_too_large", sending(b"HTTP/1.1 100 Continue\r\n\r\n")),
            ("header_too_large", sending(CHUNKED, b"1;", b"x")),
            ("header_too_large", sending(CHUNKED, b"0\r\n", b"A: b\r\n")),
            ("body_too_large", sending(b"HTTP/1.1 200 OK\r\n\r\n", b"x" * 100)),
            ("body_too_large", sending(CHUNKED, b"f\r\n" + b"x" * 15 + b"\r\n")),
            (
                "body_too_large",
                sending(b"HTTP/1.1 200 OK\r\nContent-Length: 9999999\r\n\r\n", b"x"),
            ),
            ("body_too_large", lambda _: reply(gzip.compress(bytes(1 << 20)), headers=zipped)),
            ("bad_encoding", lambda _: reply(gzip.compress(b"hello")[:-4], headers=zipped)),
            ("body_too_large", coded(LARGE_BROTLI, "br")),
            ("body_too_large", coded(LARGE_ZSTD, "zstd")),
            ("bad_encoding", coded(BROTLI[:-2], "br")),
            ("bad_encoding", coded(ZSTD[:-2], "zstd")),
            ("unknown_encoding", coded(b"hello", "compress")),
            ("bad_reply", lambda _: b"SSH-2.0-Server\r\n"),
            ("bad_reply", lambda _: b"HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\n"),
            ("bad_reply", lambda _: CHUNKED + b"zz\r\n"),
            ("connection_closed", sending(OK[:-1], None)),
            ("connection_closed", sending(CHUNKED, b"1\r\nx\r\n", None)),
            ("bad_redirect", lambda _: reply(status=302, headers="Location: ftp://x/\r\n")),
        ]:
            with self.subTest(cause):
                report = self.run_script(self.serve(answer), SHOW, "--max-body", "100KiB", code=99)
                self.assertEqual(
                    [report["errors"], self.printed()], [{cause: 1}, [f"{{error,{cause}}}"]]
                )


class Requests(LoadCase):
    def test_a_range_of_coded_bytes_is_not_decoded(self):
        part = reply(b"the middle of a gzip stream", 206, "Content-Encoding: gzip\r\n")
        self.assertEqual(self.run_script(self.serve(lambda _: part), SHOW)["errors"], {})

    def test_the_flags_make_the_request(self):
        server = self.serve()
        self.load(
            server.url + "/a b?c=ü#d",
            "-n",
            "1",
            "-X",
            "PUT",
            "-H",
            "X-One: 1, 2",
            "-H",
            "Host:other",
            "--body",
            "tëxt",
        )
        (request,) = server.requests
        self.assertEqual(
            [request.method, request.target, request.body],
            ["PUT", "/a%20b?c=%C3%BC", "tëxt".encode()],
        )
        self.assertEqual([request.headers["x-one"], request.headers["host"]], ["1, 2", "other"])

    def test_a_large_body_goes_both_ways(self):
        server = self.serve(lambda request: reply(request.body))
        self.run_script(
            server,
            "T = call binary:copy(\"0123456789\", 1_000_000)\n"
            "R = call http:post(big, Base, #{body => T})\nmatch R, {ok, #{body := ^T}}",
            "-n",
            "2",
            "--timeout",
            "1m",
        )
        self.assertEqual(len(server.requests[1].body), 10_000_000)

    def test_fed_text_stays_text(self):
        text = 'a\r\nX-Evil: 1 "q" <b>&c=%/\\ ü'
        self.write("rows.csv", 'text\n"' + text.replace('"', '""') + '"\n')
        parts = {"head": '.feeder rows = "rows.csv"'}
        row = 'R = call load:next(rows)\nmatch R, #{"text" := T}\n'
        server = self.serve()
        self.run_script(
            server,
            row
            + """E = call http:escape(T)
            call http:post(T, f"{Base}/{T}", #{json => #{T => [T, 1.5, null]}})
            call http:post(b, f"{Base}/{E}", #{form => #{k => T}, query => [{k, T}, {k, 2}]})""",
            "--html",
            "out.html",
            **parts,
        )
        first, second = server.requests
        self.assertEqual(urllib.parse.unquote(first.target), "/" + text)
        self.assertEqual(json.loads(first.body), {text: [text, 1.5, None]})
        path, query = second.target.split("?")
        self.assertEqual(path, "/" + urllib.parse.quote(text, safe=""))
        self.assertEqual(urllib.parse.parse_qs(query), {"k": [text, "2"]})
        self.assertEqual(urllib.parse.parse_qs(second.body.decode()), {"k": [text]})
        self.assertIn("&#60;b&#62;&#38;c", (self.folder / "out.html").read_text())
        self.assertIn("a\\x0d\\x0aX-Evil", self.last.stdout)
        self.run_script(
            server, row + "call http:get(a, Base, #{headers => #{x => T}})", code=3, **parts
        )
        self.assertIn("bad_header_value", self.last.stdout)
        self.assertEqual(len(server.requests), 2)

    def test_values_come_from_json_and_headers(self):
        body = b'{"a": [1, {"b/c": "\\u00e9"}], "big": 123456789012345678901234567890, "n": null}'
        server = self.serve(lambda _: reply(body, headers="X-Id: 7\r\nx-id: 8\r\n"))
        calls = [
            'json(B, "/a/1/b~1c")',
            'json(B, "/big")',
            'json(B, "/a/2")',
            'json(B, "/n")',
            'json("{", "")',
            'json("[true]")',
            'header(R, "X-ID")',
            'header(R, other)',
        ]
        self.run_script(
            server,
            "R = call http:get(a, Base)\nmatch R, {ok, #{body := B}}\n"
            + "".join(f"V = call http:{call}\ncall console:print(V)\n" for call in calls),
        )
        self.assertEqual(
            self.printed(),
            [
                "é",
                "123456789012345678901234567890",
                "undefined",
                "null",
                "undefined",
                "[true]",
                "7, 8",
                "undefined",
            ],
        )

    def test_redirects_are_followed_and_keep_secrets_to_their_site(self):
        other = self.serve()
        places = {
            "/a/start": (307, "next?x=1"),
            "/a/next?x=1": (303, "../away"),
            "/away": (302, other.url + "/end"),
            "/loop": (301, "/loop"),
        }
        server = self.serve(
            lambda r: time.sleep(0.02)
            or reply(status=places[r.target][0], headers=f"Location: {places[r.target][1]}\r\n")
        )
        report = self.run_script(
            server,
            'call http:post(go, f"{Base}/a/start", '
            '#{body => "b", headers => #{authorization => secret}})',
        )
        self.assertEqual(
            [
                (r.method, r.body, r.headers.get("authorization"))
                for r in server.requests + other.requests
            ],
            [("POST", b"b", "secret")] * 2 + [("GET", b"", "secret"), ("GET", b"", None)],
        )
        self.assertEqual([report["requests"], report["redirects"]], [4, 3])
        self.assertGreaterEqual(report["latency_ms"]["p50"], 60)
        report = self.load(server.url + "/loop", "-n", "1", "--redirects", "2", code=99)
        self.assertEqual([report["requests"], report["errors"]], [3, {"too_many_redirects": 1}])
        self.assertEqual(
            self.load(server.url + "/loop", "-n", "1", "--redirects", "0")["status"], {"301": 1}
        )

    def test_each_user_has_its_own_cookies(self):
        cookies = {
            "/in": [
                "id={}; Path=/",
                "deep=1; Path=/in/deep",
                "safe=1; Secure",
                "far=1; Domain=x.test",
                "old=1; Expires=Thu, 01 Jan 1970 00:00:00 GMT",
                "brief=1",
                "later=1; expires=Fri, 01-Jan-2100 00:00:00 GMT",
            ],
            "/out": ["brief=; Max-Age=0"],
        }
        server = self.serve(
            lambda r: time.sleep(0.05)
            or reply(
                headers="".join(
                    f"Set-Cookie: {text.format(r.headers['user'])}\r\n"
                    for text in cookies.get(r.target, [])
                )
            )
        )
        get = 'call http:get(a, f"{{Base}}/{}", #{{headers => #{{user => U}}}})\n'.format
        self.run_script(
            server,
            "U = call load:user()\n"
            + get("in")
            + get("out")
            + get("see")
            + "call http:forget()\n"
            + get("new"),
            "-u",
            "2",
            "-n",
            "2",
        )
        for request in server.requests:
            own = f"id={request.headers['user']}"
            expected = {"/out": f"{own}; brief=1; later=1", "/see": f"{own}; later=1"}
            self.assertEqual(request.headers.get("cookie"), expected.get(request.target))
        self.assertEqual(len(server.requests), 8)


class Hosts(LoadCase):
    def test_a_host_may_have_only_an_ipv6_address(self):
        need_ipv6()
        server = self.serve(host="::1")
        self.assertEqual(self.load(server.url, "-n", "2")["status"], {"200": 2})
        self.assertEqual(server.requests[0].headers["host"], f"[::1]:{server.port}")

    def test_a_name_is_looked_up_during_the_run(self):
        server = self.serve(host=socket.gethostbyname("localhost"))
        report = self.run_script(
            server, f'call http:get(a, "HTTP://LocalHost:{server.port}")', "-n", "3"
        )
        self.assertEqual([report["status"], report["connections"]], [{"200": 3}, 1])

    def test_https_is_verified_unless_told_otherwise(self):
        make_certificate(self.folder, "test", "-addext", "subjectAltName=IP:127.0.0.1")
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.folder / "cert.pem", self.folder / "key.pem")
        server = self.serve(lambda request: reply(b"x" * 100_000), tls=tls)
        for trust in ["--cacert", "cert.pem"], ["-k"]:
            report = self.load(server.url, "-u", "1", "-n", "5", *trust)
            self.assertEqual([report["status"], report["connections"]], [{"200": 5}, 1])
        self.assertEqual(
            self.load(server.url, "-n", "1", code=99)["errors"], {"bad_certificate": 1}
        )
        self.assertEqual(len(server.requests), 10)


if __name__ == "__main__":
    unittest.main()
