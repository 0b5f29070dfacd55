"""Replies in HTTP/2 and gRPC, and from proxies, that no well-made server gives:
odd_replies_test.py JOIST"""

import gzip
import struct
import unittest

from support import http2_server as h2
from support.load_case import GET, LoadCase
from support.under_test import IS_SANITIZED

PATIENT = ("--timeout", "5m")
GRPC = ("content-type", "application/grpc")
PROTO = """syntax = "proto3";
    message Note { string text = 1; }
    message Wide { repeated Wide parts = 1; %s }
    service S {
      rpc List(Note) returns (stream Note);
      rpc Chat(stream Note) returns (stream Note);
      rpc Get(Note) returns (Wide);
    }""" % " ".join(f"optional int64 f{number} = {number};" for number in range(2, 1000))
LIST = 'call grpc:call(list, Base, "S/List", #{})'


def message(payload=b"", is_compressed=False):
    return struct.pack("!?I", is_compressed, len(payload)) + payload


def data(stream, body):
    return b"".join(h2.frame(h2.DATA, 0, stream, body[at:at + 16384])
                    for at in range(0, len(body), 16384))


def trailers(stream, code):
    flags = h2.END_HEADERS | h2.END_STREAM
    return h2.frame(h2.HEADERS, flags, stream, h2.fields(("grpc-status", str(code))))


class FramesCase(LoadCase):
    def serve_in_turn(self, *answers):
        """The streams of one connection have the ids 1, 3, 5 and so on."""
        server = h2.Http2Server(lambda request: answers[request.number])
        self.addCleanup(server.close)
        return server

    def call(self, server, body, *words, **options):
        self.write("s.proto", PROTO)
        return self.run_script(server, body, *words, *PATIENT, head='.proto "s.proto"', **options)


class Http2(FramesCase):
    def test_a_status_under_100_is_no_success(self):
        server = self.serve_in_turn(h2.head(1, "099", ends=True))
        summary = self.run_script(server, GET, "--http", "2", *PATIENT, code=99)
        self.assertEqual(summary["errors"], {"bad_reply": 1})

    def test_spaces_around_a_value_are_no_part_of_it(self):
        server = self.serve_in_turn(h2.head(1, 200, ("a", " b c\t"), ends=True))
        self.run_script(server, '{ok, #{headers := #{"a" := "b c"}}} = ' + GET, "--http", "2",
                        *PATIENT)


class Grpc(FramesCase):
    def test_a_status_in_the_head_counts_only_if_nothing_follows(self):
        fine = ("grpc-status", "0")
        server = self.serve_in_turn(
            h2.head(1, 200, GRPC, fine) + data(1, message()) + trailers(1, 13),
            h2.head(3, 200, GRPC, fine) + h2.frame(h2.DATA, h2.END_STREAM, 3, message()),
            h2.head(5, 503, fine, ends=True),
            h2.head(7, 200, fine) + data(7, b"<html>"),
            h2.head(9, 204, ("grpc-status", "14"), ends=True),
            h2.head(11, 200, GRPC, fine) + h2.frame(h2.DATA, h2.END_STREAM, 11))
        summary = self.call(server, LIST, settings="users 1, iterations 6", code=99)
        self.assertEqual(summary["errors"], {"grpc_internal": 1, "bad_reply": 1, "bad_status": 1,
                                             "not_grpc": 1, "grpc_unavailable": 1})
        self.assertEqual(summary["succeeded"], 1)

    def test_a_message_that_had_begun_to_arrive_is_not_a_requests_reply(self):
        old, new = message(b"\n\3old"), message(b"\n\3new")
        server = self.serve_in_turn(h2.head(1, 200, GRPC) + data(1, message() + old[:7]))
        take = server.take
        server.take = lambda kind, *rest: (
            data(1, old[7:] + new) if kind == h2.DATA else take(kind, *rest))
        self.call(server, """
            {ok, S} = call grpc:open(chat, Base, "S/Chat")
            {ok, _} = call grpc:await(first, S)
            {ok, #{text := "new"}} = call grpc:request(second, S, #{})""")

    def test_compressed_messages_that_are_not_taken_cannot_fill_memory(self):
        flood = message(gzip.compress(bytes(1_000_000)), True) * 200
        server = self.serve_in_turn(
            h2.head(1, 200, GRPC, ("grpc-encoding", "gzip")),
            data(1, flood) + h2.head(3, 200, GRPC) + trailers(3, 0))
        summary = self.call(server, '{ok, _} = call grpc:open(chat, Base, "S/Chat")\n' + LIST,
                            "--max-body", "1MiB", code=99)
        self.assertEqual(summary["errors"], {"body_too_large": 1})

    @unittest.skipIf(IS_SANITIZED, "it takes much memory")
    def test_nor_can_a_short_message_of_a_wide_type(self):
        server = self.serve_in_turn(*(
            h2.head(stream, 200, GRPC) + data(stream, message(b"\n\0" * parts))
            + trailers(stream, 0) for stream, parts in ((1, 600), (3, 50_000))))
        summary = self.call(server, 'call grpc:call(get, Base, "S/Get", #{})',
                            settings="users 1, iterations 2", code=99)
        self.assertEqual((summary["succeeded"], summary["errors"]), (1, {"bad_message": 1}))

    def test_the_older_reflection_is_tried_after_a_404(self):
        server = self.serve_in_turn(h2.head(1, 404, ends=True), h2.head(3, 404, ends=True))
        summary = self.run_script(server, LIST, *PATIENT, code=99)
        self.assertEqual((summary["errors"], len(server.requests)), ({"bad_status": 1}, 2))


class Proxies(LoadCase):
    def test_empty_lines_count_towards_the_limit_on_a_head(self):
        proxy = self.serve(lambda _: b"\r\n" * 40_000)
        summary = self.load(self.serve().url, "--http", "2", "--proxy", proxy.url, "-n", 1,
                            *PATIENT, code=99)
        self.assertEqual(summary["errors"], {"proxy_refused": 1})

    def test_the_start_of_a_password_is_not_taken_for_a_port(self):
        proxy = self.serve()
        self.refuses("load", proxy.url, "-n", 1, "--proxy", f"{proxy.url}#x@127.0.0.1:{proxy.port}",
                     saying="not of the form")


if __name__ == "__main__":
    unittest.main()
