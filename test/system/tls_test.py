"""What `ssl` checks and what it refuses, against Python's TLS:  tls_test.py JOIST"""

import os
import resource
import shutil
import socket
import ssl
import tempfile
import unittest
from pathlib import Path

from support.assembly import LISTEN, program
from support.case import Case, make_certificate
from support.under_test import SECONDS_TO_HANG

OWN = '{certfile, "server.pem"}'
STRICT = '{verify, verify_peer}, {cacertfile, "ca.pem"}'
ANNOUNCE = "R = call inet:port(L)\nmatch R, {ok, Port}\ncall console:print(Port)\n"
# Prints `accepted` or the name of the alert, for the outcome R of a handshake.
JUDGE = """fn judge(R)
    switch R
        {ok, _} -> @accepted
        {error, {tls_alert, {R, _}}} -> @print
        _ -> @print
    end
@accepted:
    R = accepted
@print:
    tail console:print(R)
end
"""


def listening(options):
    return (f"R = call ssl:listen(0, [binary, {{ip, loopback}}, {options}])\nmatch R, {{ok, L}}\n" +
            ANNOUNCE)


def setUpModule():
    global CERTIFICATES
    CERTIFICATES = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))

    def issue(name, subject, *more):
        make_certificate(CERTIFICATES, subject, *more)
        (CERTIFICATES / f"{name}.pem").write_text(
            (CERTIFICATES / "cert.pem").read_text() + (CERTIFICATES / "key.pem").read_text())

    issue("ca", "ca")
    issue("middle", "middle", "-CA", "ca.pem")
    names = "subjectAltName=DNS:localhost,DNS:a*.part.test,DNS:*.whole.test,DNS:one.domain.test"
    issue("server", "server", "-CA", "ca.pem", "-addext", names)
    issue("deep", "deep", "-CA", "middle.pem", "-addext", names)
    with open(CERTIFICATES / "deep.pem", "a") as chain:
        chain.write((CERTIFICATES / "middle.pem").read_text())
    issue("common", "localhost", "-CA", "ca.pem")


class TlsCase(Case):
    def setUp(self):
        super().setUp()
        shutil.copytree(CERTIFICATES, self.folder, dirs_exist_ok=True)

    def client(self, certificate=None):
        context = ssl.create_default_context(cafile=self.folder / "ca.pem")
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if certificate:
            context.load_cert_chain(self.folder / certificate)
        return context

    def secure(self, peer, context=None, **settings):
        return self.enterContext(
            (context or self.client()).wrap_socket(peer, server_hostname="localhost", **settings))

    def server(self, certificate="server.pem"):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.folder / certificate)
        return context


class Servers(TlsCase):
    def verdict(self, of_listener, of_handshake, certificate=None):
        child = self.start(program(
            listening(of_listener) + "R = call ssl:transport_accept(L)\nmatch R, {ok, S}\n"
            f"R = call ssl:handshake(S, [{of_handshake}], infinity)\ntail judge(R)", more=JUDGE))
        try:
            self.secure(self.connect_to(child), self.client(certificate))
        except (ssl.SSLError, ConnectionError):
            pass
        return child.stdout.read().strip()

    def test_the_options_of_a_handshake_add_to_those_of_the_listener(self):
        self.assertEqual(self.verdict(STRICT, OWN), "certificate_required")
        self.assertEqual(self.verdict(STRICT, OWN, "common.pem"), "accepted")
        self.assertEqual(self.verdict(OWN, STRICT), "certificate_required")
        self.assertEqual(self.verdict(OWN, "{nodelay, true}"), "accepted")
        optional = f"{OWN}, {STRICT}, {{fail_if_no_peer_cert, false}}"
        self.assertEqual(self.verdict(optional, OWN), "accepted")
        self.assertEqual(self.verdict(optional, "{verify, verify_peer}"), "certificate_required")
        self.assertIn("{error,{options,", self.verdict(OWN, "{crl_check, true}"))

    def test_options_that_would_check_less_than_they_say_are_refused(self):
        calls = [f"listen(0, [{{ip, loopback}}, {OWN}, {options}])" for options in (
            "{verify, verify_peer}", "{fail_if_no_peer_cert, true}", '{cacertfile, "absent"}',
            '{verify, verify_peer}, {cacertfile, ""}', '{server_name_indication, "a"}',
            "{versions, ['tlsv1.3']}", "binary | verify_peer")]
        calls += [f"connect({{127, 0, 0, 1}}, 1, {options})" for options in (
            '[{server_name_indication, ""}]', "[{server_name_indication, []}]",
            "[{server_name_indication, [[]]}]", "[{server_name_indication, undefined}]",
            '[{server_name_indication, "127.0.0.1 other.test"}]',
            '[{server_name_indication, ".domain.test"}]', "[{cacertfile, []}]",
            "[{fail_if_no_peer_cert, true}]", "[{depth, -1}]", "#{verify => verify_peer}")]
        lines = self.output_of("".join(f"R = call ssl:{call}\ncall console:print(R)\n"
                                       for call in calls) + "ret ok").splitlines()
        self.assertEqual([line[:16] for line in lines], ["{error,{options,"] * len(calls), lines)

    def test_nothing_passes_in_clear_before_the_handshake(self):
        child = self.start(program(
            listening(OWN) + "call ssl:setopts(L, [{active, true}])\n"
            "R = call ssl:transport_accept(L)\nmatch R, {ok, S}\n"
            'spawn ssl:send(S, "private")\ncall ssl:setopts(S, [{active, true}])\n'
            "R = call ssl:recv(S, 0)\ncall console:print(R)\ncall timer:sleep(50ms)\n"
            "R = call ssl:handshake(S)\nreceive\nM -> @got\nend\n"
            "@got:\nmatch M, {ssl, ^S, Data}\ntail console:print(Data)"))
        peer = self.secure(self.connect_to(child))
        self.assertEqual(peer.recv(7), b"private")
        peer.sendall(b"reply")
        self.assertEqual(child.stdout.read(), "{error,notsup_on_transport_accept_socket}\nreply\n")

    def test_a_plain_socket_is_no_tls_socket(self):
        self.assertEqual(self.output_of(
            LISTEN + "R = call gen_tcp:connect({127, 0, 0, 1}, Port, [{active, false}])\n"
            'match R, {ok, S}\nA = call ssl:send(S, "private")\nB = call ssl:recv(S, 0)\n'
            "C = call ssl:transport_accept(L)\ntail console:print({A, B, C})"),
            "{{error,enotconn},{error,enotconn},{error,einval}}\n")

    def upgrading(self, before=""):
        return self.start(program(
            LISTEN + "call console:print(Port)\nR = call gen_tcp:accept(L)\nmatch R, {ok, S}\n"
            f'R = call gen_tcp:recv(S, 8)\nmatch R, {{ok, "STARTTLS"}}\n{before}'
            f"R = call ssl:handshake(S, [{OWN}])\ntail judge(R)", more=JUDGE))

    def test_clear_text_behind_a_request_to_upgrade_fails_the_handshake(self):
        child = self.upgrading()
        self.connect_to(child).sendall(b"STARTTLSsent in clear\n")
        self.assertEqual(child.stdout.read(), "handshake_failure\n")

    def test_a_hello_that_was_read_ahead_begins_the_handshake(self):
        child = self.upgrading()
        peer = self.connect_to(child)
        incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        session = self.client().wrap_bio(incoming, outgoing, server_hostname="localhost")
        prefix = b"STARTTLS"
        while True:
            try:
                session.do_handshake()
                break
            except ssl.SSLWantReadError:
                peer.sendall(prefix + outgoing.read())
                prefix = b""
                self.assertTrue(incoming.write(peer.recv(65536)))
        peer.sendall(outgoing.read())
        self.assertEqual(child.stdout.read(), "accepted\n")

    def test_what_was_queued_before_an_upgrade_goes_first(self):
        child = self.upgrading('All = call binary:copy("0123456789", 1_000_000)\n'
                               "call gen_tcp:send(S, All)\ncall console:print(queued)\n")
        peer = self.connect_to(child)
        peer.sendall(b"STARTTLS")
        self.assertEqual(child.stdout.readline(), "queued\n")
        with peer.makefile("rb") as stream:
            self.assertTrue(stream.read(10000000) == b"0123456789" * 1000000)
        self.secure(peer)
        self.assertEqual(child.stdout.read(), "accepted\n")

    def test_a_server_that_verifies_resumes_a_session(self):
        child = self.start(program(
            listening(f"{OWN}, {STRICT}") + "@next:\nR = call ssl:transport_accept(L)\n"
            "match R, {ok, S}\nR = call ssl:handshake(S)\ngoto @next"))
        port = int(child.stdout.readline())
        context = self.client("common.pem")
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        first = self.secure(self.connect(port), context)
        second = self.secure(self.connect(port), context, session=first.session)
        self.assertTrue(second.session_reused)

    def test_the_end_of_the_program_delivers_the_queue_and_says_that_it_is_whole(self):
        child = self.start(program(
            listening(OWN) + "R = call ssl:transport_accept(L)\nmatch R, {ok, S}\n"
            'call ssl:handshake(S)\nAll = call binary:copy("0123456789", 1_500_000)\n'
            "call ssl:send(S, All)\ntail console:print(sent)"))
        context = self.client()
        context.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF
        peer = self.secure(self.connect_to(child), context, suppress_ragged_eofs=False)
        self.assertEqual(child.stdout.readline(), "sent\n")
        with peer.makefile("rb") as stream:
            self.assertEqual(len(stream.read()), 15000000)
        self.assertEqual(child.wait(SECONDS_TO_HANG), 0)


class Clients(TlsCase):
    def calling(self, options, then):
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        listener.settimeout(SECONDS_TO_HANG)
        child = self.start(program(
            f"R = call ssl:connect({{127, 0, 0, 1}}, {listener.getsockname()[1]}, "
            f'[{{cacertfile, "ca.pem"}}, {{active, false}}, {options}])\n{then}', more=JUDGE))
        return child, self.enterContext(listener.accept()[0])

    def verdict(self, name, context=None, more=""):
        child, peer = self.calling(f"{{server_name_indication, {name}}}{more}", "tail judge(R)")
        try:
            self.enterContext((context or self.server()).wrap_socket(peer, server_side=True))
        except (ssl.SSLError, ConnectionError):
            pass
        return child.stdout.read().strip()

    def test_which_names_match(self):
        for name, verdict in {'"x.whole.test"': "accepted", '"localhost."': "accepted",
                              "disable": "accepted", '"ab.part.test"': "bad_certificate",
                              '"x.y.whole.test"': "bad_certificate"}.items():
            self.assertEqual(self.verdict(name), verdict, name)
        self.assertEqual(self.verdict('"localhost"', self.server("common.pem")), "bad_certificate")

    def test_depth(self):
        deep = self.server("deep.pem")
        self.assertEqual(self.verdict('"localhost"', deep, ", {depth, 1}"), "accepted")
        self.assertEqual(self.verdict('"localhost"', deep, ", {depth, 0}"), "bad_certificate")

    def test_a_cipher_that_otp_would_not_use_is_not_offered(self):
        context = self.server()
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        self.assertEqual(self.verdict('"localhost"', context), "accepted")
        context.set_ciphers("ECDHE-ECDSA-AES128-SHA")
        self.assertEqual(self.verdict('"localhost"', context), "handshake_failure")

    def test_unread_tickets_do_not_cut_an_upload_short(self):
        child, peer = self.calling(
            '{server_name_indication, "localhost"}',
            'match R, {ok, S}\nAll = call binary:copy("0123456789", 50_000)\n'
            "call ssl:send(S, All)\ncall ssl:close(S)\ntail console:print(closed)")
        peer = self.enterContext(self.server().wrap_socket(peer, server_side=True))
        self.assertEqual(child.stdout.readline(), "closed\n")
        with peer.makefile("rb") as stream:
            self.assertEqual(len(stream.read()), 500000)
        self.assertEqual(child.wait(SECONDS_TO_HANG), 0)


class Library(TlsCase):
    HASH = ('fn hash()\ntry\nR = call crypto:hash(sha256, "a")\ncatch\nerror:Why -> @failed\nend\n'
            "R = call erlang:byte_size(R)\ntail console:print(R)\n"
            "@failed:\nmatch Why, {Tag, Text}\nText = call erlang:list_to_binary(Text)\n"
            'tail console:print(f"{Tag}: {Text}")\nend\n')

    def test_a_failure_to_load_it_is_not_remembered(self):
        self.assertEqual(self.output_of(
            "Last = none\n@more:\nR = call gen_udp:open(0, [{ip, loopback}])\n"
            "match R, {ok, Last} else @full\ngoto @more\n"
            "@full:\ncall hash()\ncall gen_udp:close(Last)\ntail hash()", "-S", "2", more=self.HASH,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))),
            "openssl_unavailable: Too many open files\n32\n")

    def test_a_missing_function_is_named(self):
        self.shared_library("libssl.so.3", self.write("a.c", "int other;"))
        self.assertIn("openssl_unavailable: libssl.so.3 lacks the function ", self.output_of(
            "tail hash()", more=self.HASH, env={**os.environ, "LD_LIBRARY_PATH": str(self.folder)}))


if __name__ == "__main__":
    unittest.main()
