"""Server-sent events in load tests:  events_test.py JOIST"""

import unittest

from support.http_server import reply
from support.load_case import LoadCase
from support.web_servers import start_node

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: Text/Event-Stream; charset=utf-8\r\n"
CONNECT = "{ok, S} = call sse:connect(connect, Base)\n"
EVENTS = (b"\xef\xbb\xbfdata: one\n\n: a comment\r\nevent: tick\r\nid: 7\r\n"
          b"data:  two\r\ndata\r\n\r\n"
          b"event: empty\rretry: 5\r\rdata:three\r\rdata: never ended\n")
NODE = """
const server = require('http2').createServer((request, response) => {
  response.writeHead(200, {'content-type': 'text/event-stream'});
  request.on('data', body => response.write(`data: ${request.method} ${body}\\n\\n`));
  request.on('end', () => response.end('data: [DONE]\\n\\n'));
});
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
"""


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def then_closing(data):
    return lambda request: request.peer.sendall(data)


class Events(LoadCase):
    def test_every_form_is_read_whole_and_byte_by_byte(self):
        def answer(request):
            if request.number == 0:
                return request.peer.sendall(HEAD + b"\r\n" + EVENTS)
            request.peer.sendall(HEAD + b"Transfer-Encoding: chunked\r\n\r\n")
            for byte in EVENTS:
                request.peer.sendall(chunk(bytes([byte])))
            return chunk(b"")

        server = self.serve(answer)
        summary = self.run_script(server, CONNECT + """
            {ok, #{event := "message", data := "one", id := ""}} = call sse:await(first, S)
            {ok, [Tick, Last]} = call sse:finish(rest, S)
            #{event := "tick", data := " two\\n", id := "7"} = Tick
            #{event := "message", data := "three", id := "7"} = Last
            """, settings="users 1, iterations 2")
        self.assertEqual(summary["succeeded"], 6)
        self.assertEqual(server.requests[0].headers["accept"], "text/event-stream")

    def test_a_wait_matches_and_the_end_fails_it_unless_it_may_end(self):
        events = b'data: {"n": 1}\n\nevent: a\ndata: {"n": 1}\n\ndata: {"n": 2}\n\ndata: x\n\n'
        summary = self.run_script(self.serve(then_closing(HEAD + b"\r\n" + events)), CONNECT + """
            {ok, #{event := "a"}} = call sse:await(typed, S, #{event => a})
            {ok, _} = call sse:await(second, S, #{match => #{n => 2}})
            done = call sse:await(optional, S, #{match => "y", may_end => true})
            {error, stream_ended} = call sse:await(needed, S)""", code=99)
        self.assertEqual((summary["succeeded"], summary["errors"]), (4, {"stream_ended": 1}))

    def test_a_post_in_http2(self):
        self.url = f"http://127.0.0.1:{start_node(self, NODE)}"
        self.run_script(self, """
            {ok, S} = call sse:connect(ask, Base, #{json => [1]})
            {ok, [#{data := "POST [1]"}, #{data := "[DONE]"}]} = call sse:finish(answer, S)
            """, "--http", "2", "--debug")
        self.assertIn("< POST [1]", self.last.stderr)

    def test_what_is_no_stream_of_events_fails(self):
        answers = {
            "{bad_status,404}": reply(b"no", 404),
            "not_event_stream": reply(b"<p>", headers="Content-Type: text/html\r\n"),
            "unknown_encoding": HEAD + b"Content-Encoding: gzip\r\n\r\n",
            "message_too_large": HEAD + b"\r\n" + b"data: 0123456789\n" * 200,
            "connection_closed": HEAD + b"Transfer-Encoding: chunked\r\n\r\n" + chunk(b"data"),
            "bad_reply": HEAD + b"Transfer-Encoding: chunked\r\n\r\n" + chunk(b"data") + b"x\r\n",
        }
        server = self.serve(
            lambda request: request.peer.sendall(list(answers.values())[request.number]))
        summary = self.run_script(server, """
            R = call sse:connect(connect, Base)
            {ok, S} = R else @show
            R = call sse:await(first, S)
            @show:
            {error, Why} = R
            call console:print(Why)
            """, "--max-body", "1KiB", settings=f"users 1, iterations {len(answers)}", code=99)
        self.assertEqual(self.printed(), list(answers))
        self.assertEqual(summary["failed"], len(answers))

    def test_a_silent_stream_times_out_and_is_kept(self):
        summary = self.run_script(self.serve(lambda request: HEAD + b"\r\n"), """
            {ok, S} = call sse:connect(connect, Base, #{keep => true})
            {error, timeout} = call sse:await(first, S, #{timeout => 20ms})
            """, settings="users 1, iterations 2", code=99)
        self.assertEqual((summary["errors"], summary["connections"]), ({"timeout": 2}, 1))


if __name__ == "__main__":
    unittest.main()
