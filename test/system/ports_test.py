"""Ports against real peers on the loopback interface:  ports_test.py JOIST

What `erl` can do too is compared with it, by the programs in test/erlang.
"""

import os
import pty
import resource
import socket
import ssl
import subprocess
import time
import unittest
from pathlib import Path

from support.assembly import ACCEPT, LISTEN, SPIN, program
from support.case import Case, make_certificate
from support.skips import need_ipv6
from support.under_test import SAMPLES, SECONDS_TO_HANG

PORTS = SAMPLES / "ports"
PLUGIN = SAMPLES / "plugin"


class Samples(Case):
    def test_echo(self):
        peer = self.connect(self.start_server(PORTS / "echo.jasm"))
        peer.sendall(b"hello")
        peer.shutdown(socket.SHUT_WR)
        with peer.makefile("rb") as echoed:
            self.assertEqual(echoed.read(), b"hello")

    def test_chat(self):
        port = self.start_server(PORTS / "chat.jasm")
        first, second = (self.enterContext(self.connect(port).makefile("rwb", 0)) for _ in "ab")
        self.assertEqual([first.readline(), second.readline()], [b"welcome\n"] * 2)
        first.write(b"one\n")
        self.assertEqual(second.readline(), b"one\n")
        second.write(b"two\n")
        self.assertEqual(first.readline(), b"two\n")

    def test_http(self):
        address = f"http://127.0.0.1:{self.start_server(PORTS / 'http.jasm')}/"
        answers = subprocess.check_output(
            ["curl", "-s", "--noproxy", "*", "-w", "%{http_code} %{num_connects}\n", address,
             address + "other"], timeout=SECONDS_TO_HANG)
        self.assertEqual(answers, b"hello\n200 1\n404 0\n")

    def test_word_count_reads_a_pipe_a_file_and_a_terminal(self):
        text = "one two\r\n\n" + "three " * 30000 + "\nfour"
        count = ("run", PORTS / "word_count.jasm")
        self.assertEqual(self.joist(*count, input=text).stdout, "3 30003 180015\n")
        with open(self.folder / self.write("text", text)) as file:
            self.assertEqual(self.joist(*count, stdin=file).stdout, "3 30003 180015\n")
        keyboard, device = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, device)
        os.write(keyboard, b"one two\n\4")
        self.assertEqual(self.joist(*count, stdin=device).stdout, "1 2 8\n")


class Plugins(Case):
    def build(self, source):
        self.shared_library("demo.so", source, "-Wall", "-Wextra", "-Werror")
        return "run", "--plugin", "demo.so", PLUGIN / "use_demo.jasm"

    def test_the_sample(self):
        command = self.build(PLUGIN / "demo.c")
        for options in ([], ["--reductions", "37", "--collect-always"]):
            self.assertEqual(self.joist(*command, *options).stdout,
                             "{1.5,300000,rested}\nHELLO\n.\nnormal\n")

    def test_what_is_no_plug_in_of_this_version_is_refused(self):
        other = (PLUGIN / "demo.c").read_text().replace("{JOIST_PLUGIN_VERSION", "{99")
        self.refuses(*self.build(self.write("a.c", other)),
                     saying="plug-in demo.so: it was built for version 99")
        command = self.build(self.write("b.c", "int other;"))
        self.refuses(*command, saying="does not define joist_plugin_entry")
        self.write("demo.so", "text")
        self.refuses(*command, saying="cannot load the plug-in demo.so")


class Tls(Case):
    def setUp(self):
        super().setUp()
        make_certificate(self.folder, "localhost", "-addext", "subjectAltName=DNS:localhost")

    def test_a_server(self):
        child = self.start(program(
            'R = call ssl:listen(0, [binary, {packet, line}, {ip, loopback},\n'
            '{certfile, "cert.pem"}, {keyfile, "key.pem"}])\nmatch R, {ok, L}\n'
            "R = call inet:port(L)\nmatch R, {ok, Port}\ncall console:print(Port)\n"
            "R = call ssl:transport_accept(L)\nmatch R, {ok, S}\nR = call ssl:handshake(S)\n"
            "receive\n{ssl, ^S, Line} -> @got\nend\n"
            "@got:\nLong = call binary:copy(Line, 200_000)\ncall ssl:send(S, Long)\n"
            "tail ssl:close(S)"))
        context = ssl.create_default_context(cafile=self.folder / "cert.pem")
        with context.wrap_socket(self.connect_to(child), server_hostname="localhost") as peer:
            peer.sendall(b"ping\n")
            with peer.makefile("rb") as answer:
                self.assertTrue(answer.read() == b"ping\n" * 200000)
        self.assertEqual(child.wait(SECONDS_TO_HANG), 0)

    def client_says(self, host, options):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.folder / "cert.pem", self.folder / "key.pem")
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        listener.settimeout(SECONDS_TO_HANG)
        child = self.start(program(
            f"R = call ssl:connect({host}, {listener.getsockname()[1]}, "
            f"[binary, {{active, false}} | {options}])\nmatch R, {{ok, S}} else @done\n"
            "R = call ssl:recv(S, 2)\n@done:\ntail console:print(R)"))
        try:
            with context.wrap_socket(listener.accept()[0], server_side=True) as peer:
                peer.sendall(b"hi")
        except (ssl.SSLError, ConnectionError):
            pass
        return child.stdout.read()

    def test_a_client_verifies_the_certificate_and_the_name(self):
        trusting = '[{cacertfile, "cert.pem"}]'
        self.assertEqual(self.client_says('"localhost"', trusting), '{ok,<<"hi">>}\n')
        self.assertIn("{tls_alert,{bad_certificate,", self.client_says('"localhost"', "[]"))
        self.assertIn("mismatch", self.client_says("{127, 0, 0, 1}", trusting))
        self.assertEqual(self.client_says("{127, 0, 0, 1}", "[{verify, verify_none}]"),
                         '{ok,<<"hi">>}\n')

    def test_a_missing_key_is_named(self):
        self.assertIn("{error,{options,{keyfile,", self.output_of(
            'R = call ssl:listen(0, [{certfile, "cert.pem"}, {keyfile, "none"}])\n'
            "tail console:print(R)"))


class Faults(Case):
    def test_ipv6(self):
        need_ipv6()
        self.assertEqual(self.output_of(
            LISTEN.replace("[binary", "[inet6") + 'R = call gen_tcp:connect("::1", Port, [inet6])\n'
            "match R, {ok, S}\nR = call inet:peername(S)\nmatch R, {ok, {Peer, ^Port}}\n"
            "tail console:print(Peer)"), "{0,0,0,0,0,0,0,1}\n")

    def with_descriptors(self, body, most):
        def limit():
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        return self.output_of(body, "-S", "2", preexec_fn=limit)

    def test_running_out_of_descriptors_is_an_error_that_passes(self):
        self.assertEqual(self.with_descriptors(
            "Last = none\n@more:\nR = call gen_udp:open(0, [{ip, loopback}])\n"
            "match R, {ok, Last} else @full\ngoto @more\n@full:\ncall gen_udp:close(Last)\n"
            "Again = call gen_udp:open(0, [{ip, loopback}])\nmatch Again, {ok, _}\n"
            "tail console:print(R)", 64), "{error,emfile}\n")

    def test_no_descriptor_leaks(self):
        self.assertEqual(self.with_descriptors(
            "N = 100_000\n@more:\nR = call gen_udp:open(0, [{ip, loopback}])\nmatch R, {ok, S}\n"
            "call gen_udp:close(S)\nN = sub N, 1\nif N > 0 goto @more\n" + LISTEN +
            "N = 300\n@pair:\nR = call gen_tcp:connect({127, 0, 0, 1}, Port, [{active, false}])\n"
            "match R, {ok, A}\nR = call gen_tcp:accept(L)\nmatch R, {ok, B}\n"
            'call gen_tcp:close(A)\ncall gen_tcp:close(B)\nR = call file:write_file("f", "")\n'
            "match R, ok\nN = sub N, 1\nif N > 0 goto @pair\ntail console:print(done)", 64),
            "done\n")

    def test_a_closed_program_leaves_no_zombie(self):
        child = self.start(program(
            'P = call erlang:open_port({spawn, "cat"}, [])\nR = call erlang:port_info(P, os_pid)\n'
            "match R, {os_pid, Pid}\ncall erlang:port_close(P)\ncall console:print(Pid)\n"
            "tail timer:sleep(1h)"))
        process = Path("/proc") / str(int(child.stdout.readline()))
        deadline = time.monotonic() + SECONDS_TO_HANG
        while process.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        self.assertFalse(process.exists())

    def test_accepted_bytes_are_flushed_at_exit(self):
        child = self.start(program(
            ACCEPT + "call inet:setopts(S, [{high_watermark, 100_000_000}])\n"
            'All = call binary:copy("0123456789", 1_500_000)\ncall gen_tcp:send(S, All)\n'
            "tail console:print(sent)"))
        with self.connect_to(child).makefile("rb") as stream:
            self.assertEqual(child.stdout.readline(), "sent\n")
            self.assertEqual(len(stream.read()), 15000000)
        self.assertEqual(child.wait(SECONDS_TO_HANG), 0)

    def test_a_pending_read_of_standard_input_holds_up_neither_output_nor_the_end(self):
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        self.addCleanup(os.close, writing)
        self.assertEqual(self.output_of(
            "spawn console:read_line()\ncall timer:sleep(50ms)\n"
            'tail file:write(standard_io, "done")', stdin=reading), "done")

    def test_busy_processes_do_not_starve_a_socket(self):
        child = self.start(program(
            "N = 100\n@more:\nspawn spin()\nN = sub N, 1\nif N > 0 goto @more\n" + ACCEPT +
            "R = call gen_tcp:recv(S, 0)\ntail console:print(R)", more=SPIN), "-S", "1")
        self.connect_to(child).sendall(b"x")
        self.assertEqual(child.stdout.readline(), '{ok,<<"x">>}\n')

    def test_a_flooded_socket_does_not_starve_processes(self):
        child = self.start(program(
            ACCEPT + "call gen_tcp:recv(S, 0)\nspawn stop()\n"
            "call inet:setopts(S, [{active, true}])\n@drop:\nreceive\n_ -> @drop\nend",
            more="fn stop()\ncall timer:sleep(100ms)\ntail erlang:halt(7)\nend\n"), "-S", "1")
        peer = self.connect_to(child)
        deadline = time.monotonic() + SECONDS_TO_HANG
        with self.assertRaises(ConnectionError):
            while time.monotonic() < deadline:
                peer.sendall(bytes(65536))
        self.assertEqual(child.wait(SECONDS_TO_HANG), 7)


if __name__ == "__main__":
    unittest.main()
