"""WebSocket in load tests:  websocket_test.py JOIST"""

import base64
import hashlib
import queue
import shutil
import struct
import subprocess
import unittest
from pathlib import Path

from support.case import make_certificate
from support.http_server import reply
from support.load_case import LoadCase
from support.skips import need_program
from support.under_test import SECONDS_TO_HANG
from support.web_servers import start_node, start_tinyproxy

MORE, TEXT, BINARY, CLOSE, PING, PONG = 0, 1, 2, 8, 9, 10
CONNECT = "{ok, S} = call ws:connect(connect, Base)\n"
WS = Path("/usr/share/nodejs/ws")
NODE = """
const fs = require('fs');
const {WebSocketServer} = require('%s');
const read = fs.readFileSync;
const server = fs.existsSync('cert.pem')
  ? require('https').createServer({key: read('key.pem'), cert: read('cert.pem')})
  : require('http').createServer();
const sockets = new WebSocketServer({server, handleProtocols: offered => [...offered].pop()});
sockets.on('headers', headers => headers.push('Set-Cookie: seen=yes'));
sockets.on('connection', (socket, request) => {
  socket.on('error', () => {});
  socket.on('message', (data, binary) => {
    const text = binary ? '' : data.toString();
    if (text === 'who') return socket.send(JSON.stringify({url: request.url, ...request.headers}));
    if (text === 'bye') return socket.close(4001, 'as you wish');
    if (text === 'news') return [1, 2, 3, 4].forEach(id => socket.send(`{"id": ${id}, "a": "b"}`));
    socket.send(data, {binary});
  });
});
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
""" % WS


def frame(opcode, payload=b"", last=True, bits=0):
    size = len(payload)
    length = (bytes([size]) if size < 126 else struct.pack("!BH", 126, size) if size < 65536
              else struct.pack("!BQ", 127, size))
    return bytes([last << 7 | bits << 4 | opcode]) + length + payload


def closing(code, reason=b""):
    return frame(CLOSE, struct.pack("!H", code) + reason)


def upgrade(request, more=""):
    key = request.headers["sec-websocket-key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
    accept = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
    return ("HTTP/1.1 101 Switching\r\nUpgrade: WebSocket\r\nConnection: keep-alive, upgrade\r\n"
            f"Sec-WebSocket-Accept: {accept}\r\n{more}\r\n").encode()


def frames_from(peer):
    """Each opcode and payload, up to a close frame or the end of the connection."""
    with peer.makefile("rb") as incoming:
        while len(start := incoming.read(2)) == 2:
            assert start[1] & 128, "a client's frames are masked"
            size = start[1] & 127
            if size >= 126:
                size = int.from_bytes(incoming.read(2 if size == 126 else 8), "big")
            mask = incoming.read(4)
            yield start[0] & 15, bytes(b ^ mask[i % 4] for i, b in enumerate(incoming.read(size)))
            if start[0] & 15 == CLOSE:
                return


class RawCase(LoadCase):
    def serve_frames(self, greeting=lambda request: b"", answer=lambda opcode, payload: b""):
        """What the client sent on each connection goes in `self.heard`, with that one's number."""
        self.heard = queue.Queue()

        def converse(request):
            heard = []
            try:
                request.peer.sendall(upgrade(request) + greeting(request))
                for got in frames_from(request.peer):
                    heard.append(got)
                    if (data := answer(*got)) is None:
                        break
                    request.peer.sendall(data)
            finally:
                self.heard.put((request.number, heard))

        server = self.serve(converse)
        server.url = server.url.replace("http", "ws")
        return server

    def all_heard(self, count):
        return [heard for _, heard in
                sorted(self.heard.get(timeout=SECONDS_TO_HANG) for _ in range(count))]


def echo(opcode, payload):
    return frame(opcode, payload) if opcode in (TEXT, BINARY) else b""


class WithNode(LoadCase):
    def start_ws(self, scheme="ws"):
        need_program(WS.exists(), "Node's package ws")
        self.url = f"{scheme}://127.0.0.1:{start_node(self, NODE)}"

    def test_a_url_and_a_body_time_round_trips(self):
        self.start_ws()
        summary = self.load(f"{self.url}/echo?token=s3cret", "--body", "hello", "-u", 4, "-n", 200)
        self.assertEqual((summary["requests"], summary["failed"]), (200, 0))
        self.assertEqual(summary["steps"]["request"]["requests"], 200)
        self.assertEqual(summary["steps"]["connect"]["requests"], summary["connections"])
        self.assertLessEqual(summary["connections"], 4)
        self.assertNotIn("s3cret", str(summary) + self.last.stdout)

    def test_tls_through_a_proxy(self):
        make_certificate(self.folder, "ws", "-addext", "subjectAltName=IP:127.0.0.1")
        self.start_ws("wss")
        self.write("body", bytes(range(256)) * 1000)
        words = self.url, "--body-file", "body", "-u", 2, "-n", 6
        proxy = f"http://127.0.0.1:{start_tinyproxy(self)}"
        summary = self.load(*words, "--cacert", "cert.pem", "--proxy", proxy)
        self.assertEqual(summary["succeeded"], 6)
        self.assertEqual(self.load(*words, code=99)["steps"]["request"]["failed"], 6)

    def test_the_handshake_has_headers_cookies_and_subprotocols(self):
        self.start_ws()
        self.run_script(self, CONNECT + """
            Headers = #{"X-User" => ann}
            Options = #{headers => Headers, query => #{q => "a b"}, protocols => [v1, v2]}
            {ok, S} = call ws:connect(connect, f"{Base}/room", Options)
            #{protocol := "v2", headers := #{"upgrade" := "websocket"}} = call ws:info(S)
            {ok, Who} = call ws:request(who, S, "who")
            #{"url" := "/room?q=a%20b", "x-user" := "ann", "cookie" := "seen=yes"} = \
                call http:json(Who)""")

    def test_messages_of_each_kind_and_the_servers_close(self):
        self.start_ws()
        summary = self.run_script(self, """
            {ok, S} = call ws:connect(connect, Base, #{fragment => 50000})
            Long = call load:text(200000)
            {ok, ^Long} = call ws:request(echo, S, Long)
            {ok, ""} = call ws:request(echo, S, "")
            {ok, {binary, <<0, 255>>}} = call ws:request(echo, S, {binary, [0, <<255>>]})
            {ok, "{\\"a\\":null}"} = call ws:request(echo, S, {json, #{a => nil}})
            ok = call ws:ping(ping, S)
            {error, closed_by_server} = call ws:request(bye, S, bye)
            #{close := {4001, "as you wish"}} = call ws:info(S)
            {error, closed_by_server} = call ws:send(S, "more")
            ok = call ws:close(S)
            ok = call ws:close(S)""", code=99)
        self.assertEqual((summary["succeeded"], summary["errors"]), (6, {"closed_by_server": 2}))

    def test_a_wait_passes_over_what_does_not_match(self):
        self.start_ws()
        summary = self.run_script(self, CONNECT + """
            ok = call ws:send(S, "news")
            {ok, Second} = call ws:await(news, S, #{match => #{id => 2, "a" => b}})
            2 = call http:json(Second, "/id")
            {ok, _} = call ws:await(news, S, #{match => fun is_fourth/1})
            {ok, Third} = call ws:request(news, S, "news", #{match => ": 3"})
            3 = call http:json(Third, "/id")
            {error, timeout} = call ws:await(never, S, #{match => "no", timeout => 20ms})
            {ok, "still"} = call ws:request(echo, S, "still", #{match => "still"})
            """, code=99, more='fn is_fourth(M)\nId = call http:json(M, "/id")\nret Id == 4\nend')
        self.assertEqual((summary["succeeded"], summary["errors"]), (5, {"timeout": 1}))

    def test_a_scenario_can_be_elixir(self):
        need_program(shutil.which("elixirc"), "Elixir")
        self.start_ws()
        self.write("chat.ex", """defmodule Chat do
              def visit do
                {:ok, socket} = :ws.connect(:connect, :load.param(:base), keep: true)
                {:ok, _} = :ws.request(:news, socket, "news", match: &(:http.json(&1, "/id") == 4))
              end
            end""")
        subprocess.run(["elixirc", "chat.ex"], cwd=self.folder, check=True, capture_output=True)
        summary = self.load("Elixir.Chat.beam", "--scenario", "visit", "-u", 1, "-n", 3, "-e",
                            f"base={self.url}")
        self.assertEqual((summary["succeeded"], summary["connections"]), (4, 1))


class Protocol(RawCase):
    def test_the_edge_cases_of_the_rfc(self):
        bad = "{error,bad_frame}", 1002
        not_text = "{error,bad_text}", 1007
        cases = {
            frame(TEXT, b"a\xc3", False) + frame(MORE, b"", False) + frame(PONG, b"unasked")
            + frame(MORE, b"\xa5"): ('{ok,<<"aå"/utf8>>}', 1000),
            frame(TEXT, b"x", bits=4): bad,
            frame(3): bad,
            frame(11): bad,
            frame(MORE, b"x"): bad,
            frame(TEXT, b"x", False) + frame(TEXT, b"y"): bad,
            frame(PING, b"", False): bad,
            frame(PING, b"x" * 126): bad,
            b"\x81\x81\0\0\0\0x": bad,
            b"\x81\x7e\0\1x": bad,
            b"\x82\x7f\x80" + bytes(7): bad,
            frame(CLOSE, b"x"): bad,
            closing(999): bad,
            closing(1005): bad,
            frame(TEXT, b"\xed\xa0\x80"): not_text,
            frame(TEXT, b"\xc3"): not_text,
            closing(1000, b"\xff"): not_text,
            b"\x82\x7f\x7f" + bytes(7) + b"x": ("{error,message_too_large}", 1009),
            frame(BINARY, bytes(600), False) + frame(MORE, bytes(600)):
                ("{error,message_too_large}", 1009),
            closing(1000) + frame(TEXT, b"late"): ("{error,stream_ended}", 1000),
            closing(1011): ("{error,closed_by_server}", 1011),
        }
        server = self.serve_frames(lambda request: list(cases)[request.number])
        self.run_script(server, CONNECT + "R = call ws:await(a, S)\ncall console:print(R)",
                        "--max-body", "1KiB", settings=f"users 1, iterations {len(cases)}", code=99)
        self.assertEqual(self.printed(), [outcome for outcome, _ in cases.values()])
        self.assertEqual(self.all_heard(len(cases)),
                         [[(CLOSE, struct.pack("!H", code))] for _, code in cases.values()])

    def test_pings_are_answered_between_fragments_that_come_byte_by_byte(self):
        def converse(request):
            data = (upgrade(request) + frame(TEXT, b"a" * 200, False) + frame(PING, b"one")
                    + frame(PING))
            for byte in data:
                request.peer.send(bytes([byte]))
            frames = frames_from(request.peer)
            pongs = [next(frames), next(frames)]
            are_right = pongs == [(PONG, b"one"), (PONG, b"")]
            request.peer.sendall(frame(MORE, b"!" if are_right else b""))
            list(frames)

        self.run_script(self.serve(converse),
                        CONNECT + '{ok, <<_:200/binary, "!">>} = call ws:await(a, S)')

    def test_a_handshake_that_is_refused_or_wrong(self):
        answers = {
            "{bad_status,401}": lambda request: reply(b"no", 401),
            "{bad_status,200}": lambda request: b"HTTP/1.1 200 OK\r\n\r\nwithout end",
            "bad_handshake": lambda request: upgrade(request).replace(b"Accept: ", b"Accept: x"),
            "bad_handshake ": lambda request: upgrade(request, "Sec-WebSocket-Extensions: zip\r\n"),
            "bad_subprotocol": lambda request: upgrade(request, "Sec-WebSocket-Protocol: b\r\n"),
            "bad_subprotocol ": upgrade,
            "bad_reply": lambda request: b"nonsense",
            "connection_closed": lambda request: None,
        }
        server = self.serve(lambda request: list(answers.values())[request.number](request))
        summary = self.run_script(
            server, "{error, Why} = call ws:connect(a, Base, #{protocols => [a]})\n"
            "call console:print(Why)", settings=f"users 1, iterations {len(answers)}", code=99)
        self.assertEqual(self.printed(), [cause.strip() for cause in answers])
        self.assertEqual(summary["status"], {"101": 4, "200": 1, "401": 1})

    def test_what_the_client_sends(self):
        self.run_script(self.serve_frames(), """
            {ok, S} = call ws:connect(connect, Base, #{fragment => 2})
            call ws:send(S, "abcde")
            call ws:close(S, 4000, "done")""")
        self.assertEqual(self.all_heard(1), [
            [(TEXT, b"ab"), (MORE, b"cd"), (MORE, b"e"), (CLOSE, b"\x0f\xa0done")]])


class Honesty(RawCase):
    def test_a_reply_counts_only_when_it_is_whole_and_a_timeout_ends_the_socket(self):
        server = self.serve_frames(answer=lambda opcode, payload: frame(TEXT, b"part", False))
        summary = self.load(server.url, "--body", "x", "-u", 1, "-n", 2, "--timeout", "100ms",
                            code=99)
        self.assertEqual(summary["steps"]["request"]["errors"], {"timeout": 2})
        self.run_script(server, CONNECT + """
            {error, timeout} = call ws:request(first, S, "x", #{timeout => 20ms})
            {error, connection_closed} = call ws:request(second, S, "x")""", code=99)

    def test_a_message_from_before_a_request_is_not_its_reply(self):
        server = self.serve_frames(lambda request: frame(TEXT, b"welcome"), echo)
        self.run_script(server, CONNECT + '{ok, "x"} = call ws:request(echo, S, "x")')

    def test_nor_is_one_that_had_begun_to_arrive(self):
        def answer(opcode, payload):
            if opcode == PING:
                return frame(TEXT, b"old", False) + frame(PONG, payload)
            return frame(MORE) + frame(TEXT, payload) if opcode == TEXT else b""

        self.run_script(self.serve_frames(answer=answer), CONNECT + """
            ok = call ws:ping(ping, S)
            {ok, "x"} = call ws:request(echo, S, "x")""")

    def test_nor_one_that_is_held_up_behind_unread_messages(self):
        def answer(opcode, payload):
            if opcode != PING:
                return b""
            return frame(BINARY, bytes(1 << 20), False) + frame(MORE) + frame(PONG, payload)

        summary = self.run_script(self.serve_frames(answer=answer), CONNECT + """
            call ws:ping(ping, S)
            call ws:request(echo, S, "x")""", code=3)
        self.assertIn("unread_messages", summary["crashes"][0]["reason"])
        self.assertNotIn("echo", summary["steps"])

    def test_a_socket_that_the_server_drops_fails_one_request_and_is_opened_again(self):
        server = self.serve_frames(lambda request: b"" if request.number else closing(1001), echo)
        summary = self.load(server.url, "--body", "x", "-u", 1, "-n", 5, code=99)
        self.assertEqual((summary["requests"], summary["errors"], summary["connections"]),
                         (5, {"closed_by_server": 1}, 2))

    def test_a_user_is_set_up_again_when_its_socket_fails(self):
        server = self.serve_frames(lambda request: b"" if request.number else closing(1001), echo)
        self.write("app.jasm", """.module app
            .base
            .header "Connection: close"
            .header "X-Team: red"
            .user_setup join/0
            .scenario visit/1, users 1, iterations 4
            fn join()
                tail ws:connect(join, "/room")
            end
            fn visit(Joined)
                {ok, S} = Joined
                tail ws:request(echo, S, "x")
            end
            """)
        summary = self.load("app.jasm", "--base", server.url.replace("ws", "http"), code=99)
        self.assertEqual((summary["steps"]["echo"]["succeeded"], summary["connections"]), (3, 2))
        headers = server.requests[0].headers
        self.assertEqual((headers["connection"], headers["x-team"]), ("Upgrade", "red"))

    def test_a_failure_that_the_script_never_met_still_counts(self):
        server = self.serve_frames(lambda request: closing(1011 if request.number else 1000))
        summary = self.run_script(
            server, CONNECT + "@again:\nInfo = call ws:info(S)\n#{close := _} = Info else @again",
            settings="users 1, iterations 2", code=99)
        self.assertEqual(summary["steps"]["connect"]["errors"], {"closed_by_server": 1})

    def test_messages_that_do_not_match_do_not_put_off_the_timeout(self):
        def flood(request):
            request.peer.sendall(upgrade(request))
            while True:
                request.peer.sendall(frame(TEXT, b"noise") * 1000)

        self.run_script(
            self.serve(flood),
            CONNECT + '{error, timeout} = call ws:await(a, S, #{match => "x", timeout => 50ms})',
            code=99)

    def test_unread_messages_are_the_scripts_fault_unless_it_discards_them(self):
        def greeting(request):
            return frame(BINARY, bytes(100_000)) * 30

        summary = self.run_script(
            self.serve_frames(greeting),
            CONNECT + "@again:\ncall ws:ping(ping, S, #{timeout => 20ms})\ngoto @again", code=3)
        self.assertIn("unread_messages", summary["crashes"][0]["reason"])
        server = self.serve_frames(greeting, lambda opcode, payload: frame(PONG, payload))
        self.run_script(server, "{ok, S} = call ws:connect(connect, Base, #{discard => true})\n"
                        "ok = call ws:ping(ping, S)")

    def test_a_killed_wait_and_a_fun_that_raises_leave_nothing_open(self):
        server = self.serve_frames(lambda request: frame(TEXT, b"x"))
        funs = ("fn die(_)\ntail erlang:exit(self(), kill)\nend\n"
                "fn nest(_, S)\ntail ws:ping(ping, S)\nend")
        summary = self.run_script(server, CONNECT + """
            N = call load:iteration()
            Fun = fun die/1
            if N == 1
                Fun = fun nest/2 with S
            end
            call ws:await(wait, S, #{match => Fun})
            """, settings="users 1, iterations 2", code=3, more=funs)
        self.assertEqual(summary["errors"], {"abandoned": 1, "exception": 1})
        self.assertIn("called_in_match", str(summary["crashes"]))
        self.assertEqual([heard[-1][0] for heard in self.all_heard(2)], [CLOSE, CLOSE])

    def test_debugging_shows_the_conversation(self):
        server = self.serve_frames(answer=echo)
        self.load(server.url + "/chat", "--body", "hello", "-H", "Origin: here", "--debug")
        for text in "> GET /chat HTTP/1.1", "> Origin: here", "< 101", "> hello\n< hello\n":
            self.assertIn(text, self.last.stderr)

    def test_flags_that_would_be_ignored_are_refused(self):
        url = self.serve_frames().url
        self.refuses("load", url, saying="--body")
        for words, saying in [(("-X", "PUT"), "not for a WebSocket"), (("--http", "2"), "HTTP/1.1"),
                              (("-H", "Upgrade: h2c"), "set by the handshake")]:
            self.refuses("load", url, "--body", "x", *words, saying=saying)


if __name__ == "__main__":
    unittest.main()
