"""Connections and cookies in load tests:  sessions_test.py JOIST"""

import collections
import os
import socket
import threading
import time
import unittest

from support.http_server import OK, reply, reset
from support.load_case import GET, PATIENT, LoadCase, script
from support.web_servers import reserve_port

# Makes the name `many.test` stand for 127.0.0.1, 127.0.0.2 and 127.0.0.3.
RESOLVER = """#define _GNU_SOURCE
#include <dlfcn.h>
#include <netdb.h>
#include <string.h>
int getaddrinfo(const char* name, const char* port, const struct addrinfo* hints,
                struct addrinfo** found) {
    __typeof__(getaddrinfo)* real = dlsym(RTLD_NEXT, "getaddrinfo");
    if (strcmp(name, "many.test") != 0) return real(name, port, hints, found);
    for (char address[] = "127.0.0.1"; address[8] <= '3'; ++address[8]) {
        if (real(address, port, hints, found) != 0) return EAI_FAIL;
        found = &(*found)->ai_next;
    }
    return 0;
}"""


class Resending(LoadCase):
    def test_only_an_idempotent_request_is_sent_again(self):
        closing = reply(status=408, headers="Connection: close\r\n")
        for ending in reset, lambda peer: None, lambda peer: closing:

            def answer(request):
                return time.sleep(0.05) or ending(request.peer) if request.number == 2 else OK

            for method, failed in ("GET", 0), ("PUT", 0), ("POST", 1), ("PATCH", 1):
                server = self.serve(answer)
                report = self.load(server.url, "-X", method, "-u", 1, "-n", 4, code=99 * failed)
                self.assertEqual(
                    [report["failed"], report["resent"], len(server.requests)],
                    [failed, 1 - failed, 5 - failed],
                )
                self.assertGreaterEqual(report["latency_ms"]["max"], 50)

    def test_nor_is_a_post_to_a_server_that_never_answers_twice(self):
        server = self.serve(lambda request: reset(request.peer) if request.number % 2 else OK)
        report = self.load(server.url, "--body", "x", "-u", "1", "-n", "4", code=99)
        self.assertEqual([report["errors"], len(server.requests)], [{"connection_reset": 2}, 4])

    def test_there_is_no_third_try(self):
        server = self.serve(lambda request: None if request.number else OK)
        report = self.load(server.url, "-u", "1", "-n", "2", code=99)
        self.assertEqual([report["errors"], len(server.requests)], [{"connection_closed": 1}, 3])


class Uploads(LoadCase):
    SIZE = 20_000_000

    def upload(self, status, reads, code):
        """The server answers after the first byte. Gives the report, and the bytes that it read."""
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        sizes = []

        def serve():
            with listener.accept()[0] as peer:
                sizes.append(len(peer.recv(1)))
                peer.sendall(reply(status=status))
                time.sleep(0.1)
                while reads and sizes[-1]:
                    sizes.append(len(peer.recv(1 << 20)))

        server = threading.Thread(target=serve, daemon=True)
        server.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        body = self.write("body", bytes(self.SIZE))
        report = self.load(url, "-n", "1", "--body-file", body, "--timeout", "1m", code=code)
        server.join()
        return report, sum(sizes)

    def test_an_early_success_does_not_cut_the_body_short(self):
        report, size = self.upload(200, reads=True, code=0)
        self.assertEqual(size, report["bytes_sent"])
        self.assertGreater(size, self.SIZE)

    def test_a_body_that_is_not_taken_is_a_failure(self):
        self.assertEqual(self.upload(200, False, 99)[0]["errors"], {"connection_reset": 1})
        self.assertEqual(self.upload(413, False, 99)[0]["status"], {"413": 1})


class Addresses(LoadCase):
    def setUp(self):
        super().setUp()
        self.shared_library("many.so", self.write("many.c", RESOLVER))
        self.environment = {
            **os.environ,
            "LD_PRELOAD": str(self.folder / "many.so"),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }
        self.port = reserve_port(self)
        self.url = f"http://many.test:{self.port}/"
        self.last_server = self.serve(host="127.0.0.3", port=self.port)

    def connect(self, target, *words):
        return self.load(target, "-u", "1", "-H", "Connection: close", *PATIENT, *words,
                         env=self.environment)

    def test_connections_take_turns_over_those_that_are_alive(self):
        second = self.serve(host="127.0.0.2", port=self.port)
        self.connect(self.url, "-n", 12)
        self.assertEqual([len(second.requests), len(self.last_server.requests)], [6, 6])

    def test_a_silent_one_is_passed_over(self):
        # The first has a full backlog, and so ignores a SYN. The second connects, and is mute.
        full = self.enterContext(socket.create_server(("127.0.0.1", self.port), backlog=0))
        for _ in range(3):
            filler = self.enterContext(socket.socket())
            filler.setblocking(False)
            filler.connect_ex(full.getsockname())
        self.enterContext(socket.create_server(("127.0.0.2", self.port)))
        source = script("call http:get(first, Base, #{timeout => 2s})\n" + f"{GET}\n" * 9)
        report = self.connect(self.write("app.jasm", source), "-e", f"base={self.url}",
                              "-t", "failed <= 1")
        self.assertEqual([report["errors"], len(self.last_server.requests)], [{"timeout": 1}, 9])


class Cookies(LoadCase):
    def test_an_arrival_is_a_new_visitor(self):
        for words, strangers in ([], 6), (["--cookies", "keep"], 1):
            server = self.serve(lambda _: reply(headers="Set-Cookie: id=1\r\n"))
            self.run_script(
                server, f"{GET}\n{GET}", *words, settings="rate 100/s, iterations 6, users 1"
            )
            cookies = collections.Counter(r.headers.get("cookie") for r in server.requests)
            self.assertEqual(cookies, {None: strangers, "id=1": 12 - strangers})

    def kept(self, attributes, options="#{}"):
        lines = "".join(f"Set-Cookie: {i}=x; {text}\r\n" for i, text in enumerate(attributes))
        server = self.serve(lambda _: reply(headers=lines))
        self.run_script(server, f"call http:get(a, Base, {options})\n" * 2)
        sent = server.requests[1].headers.get("cookie", "").split("; ")
        return [text for i, text in enumerate(attributes) if f"{i}=x" in sent]

    def test_every_form_of_date_is_read(self):
        past = [
            "Expires=Sun, 06 Nov 1994 08:49:37 GMT",
            "Expires=Sunday, 06-Nov-94 08:49:37 GMT",
            "Expires=Sun Nov  6 08:49:37 1994",
            "Expires=6 november 1994 8:49:37",
            'Expires="Thu 01/Jan/70 00:00:01 +0000"',
            "Expires=Sun, 06 Nov 1994 08:49:37 GMT; Expires=never",
            "Max-Age=-99999999999999999999",
        ]
        lasting = [
            "Expires=Fri, 31 Dec 9999 23:59:59 GMT",
            "Expires=Tue, 01-Jan-69 00:00:00 GMT",
            "Expires=30 Feb 1994 08:49:37",
            "Max-Age=0s",
            "Max-Age=99999999999999999999; Expires=Sun, 06 Nov 1994 08:49:37 GMT",
        ]
        self.assertEqual(self.kept(past + lasting), lasting)

    def test_a_domain_is_matched_against_the_given_host(self):
        domains = ["Domain=shop.test", "Domain=.WWW.shop.test", "Domain=test", "Domain=127.0.0.1"]
        host = '#{headers => #{host => "www.shop.test:8080"}}'
        self.assertEqual(self.kept(domains, host), domains[:2])
        self.assertEqual(self.kept([*domains, "Domain=0.0.1"]), domains[3:])


if __name__ == "__main__":
    unittest.main()
