"""Bytes that are still queued when a port closes or the program ends:  delivery_test.py JOIST"""

import os
import signal
import time
import unittest

from support.assembly import ACCEPT, LISTEN, program
from support.case import Case
from support.under_test import SECONDS_TO_HANG

# More than the kernel's buffers hold.
SIZE = 20_000_000
FILL = f'All = call binary:copy("x", {SIZE})\n'
SEND = ACCEPT + FILL + "call gen_tcp:send(S, All)\n"
END = "tail console:print(sent)"


def feeding(script):
    return (f'P = call erlang:open_port({{spawn_executable, "/bin/sh"}}, [{{args, ["-c", '
            f'"{script}"]}}])\n{FILL}call erlang:port_command(P, All)\n')


def count_to_end(peer):
    return sum(map(len, iter(lambda: peer.recv(1 << 20), b"")))


class Delivery(Case):
    def sender(self, body):
        child = self.start(program(body), "-S", "3")
        peer = self.connect_to(child)
        self.assertEqual(child.stdout.readline(), "sent\n")
        return child, peer

    def gate(self):
        """A pipe at which a child program waits, with `read x <gate`."""
        os.mkfifo(self.folder / "gate")
        return self.enterContext(open(self.folder / "gate", "r+b", 0))

    def ends(self, child, code, saying=""):
        self.assertEqual(child.wait(SECONDS_TO_HANG), code)
        self.assertRegex(child.stderr.read(), saying or "^$")

    def test_a_reader_may_pause_for_long(self):
        gate = self.gate()
        running, first = self.sender(SEND + "call gen_tcp:close(S)\ncall console:print(sent)\n"
                                            "tail timer:sleep(1h)")
        ended, second = self.sender(feeding("read x <gate; wc -c >&2") + SEND + END)
        time.sleep(5.5)
        gate.write(b"\n")
        self.assertEqual([count_to_end(first), count_to_end(second)], [SIZE, SIZE])
        self.ends(ended, 0, f"^{SIZE}\n$")

    def test_a_reader_that_answers_gets_everything(self):
        child, peer = self.sender(SEND + END)
        count = 0
        while count < SIZE:
            piece = peer.recv(1 << 20)
            self.assertTrue(piece)
            count += len(piece)
            if count < SIZE * 3 // 5:
                peer.sendall(piece)
        self.ends(child, 0)
        child = self.start(program(
            feeding("head -c 9000000; wc -c >&2") + "tail erlang:port_close(P)"))
        self.ends(child, 0, f"^{SIZE - 9000000}\n$")

    def waits_for_reader(self, peer):
        # A socket takes in this much unasked only once it is being wound up.
        peer.sendall(bytes(SIZE))

    def test_a_peer_that_leaves_fails_the_run(self):
        child, peer = self.sender(SEND + END)
        self.waits_for_reader(peer)
        peer.close()
        self.ends(child, 1, r"^joist: error: \d+ bytes could not be delivered to a socket's peer")

    def test_a_signal_ends_the_wait_and_the_peer_sees_a_reset(self):
        for number, code in (signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9):
            child, peer = self.sender(SEND + END)
            self.waits_for_reader(peer)
            child.send_signal(number)
            self.assertEqual(child.wait(SECONDS_TO_HANG), code)
            self.assertRaises(ConnectionResetError, count_to_end, peer)

    def test_halt_may_limit_the_wait(self):
        for option, code, saying in ("{flush, false}", 0, ""), ("{flush_timeout, 9}", 255, "bytes"):
            child, peer = self.sender(
                SEND + f"call console:print(sent)\ntail erlang:halt(0, [{option}])")
            self.ends(child, code, saying)
            self.assertRaises(ConnectionResetError, count_to_end, peer)

    def test_a_program_is_stopped_before_it_takes_a_part_for_the_whole(self):
        self.gate()
        child = self.start(program(feeding("read x <gate; cat >/dev/null; echo whole >&2") +
                                   "tail erlang:halt(0, [{flush, false}])"))
        # Standard error ends only when the program, which shares it, has gone.
        self.assertEqual(child.communicate(timeout=SECONDS_TO_HANG), ("", ""))

    def test_a_program_that_reads_no_further_is_named(self):
        gate = self.gate()
        child = self.start(program(feeding("read x <gate") + SEND + END))
        peer = self.connect_to(child)
        self.waits_for_reader(peer)
        gate.write(b"\n")
        self.assertEqual(count_to_end(peer), SIZE)
        self.ends(child, 0, "could not be delivered to the program /bin/sh")

    def test_a_reader_in_the_same_vm_is_not_waited_for(self):
        connect = "R = call gen_tcp:connect({127, 0, 0, 1}, Port, [{active, false}])\n"
        send = "match R, {ok, S}\ncall gen_tcp:send(S, All)\n"
        self.ends(self.start(program(
            LISTEN + FILL + connect + send + "R = call gen_tcp:accept(L)\n" + send +
            connect + send + "R = call gen_tcp:accept(L)\n" + connect + send + END)), 0)

    def test_both_ends_in_the_vm_may_have_queues_of_different_lengths(self):
        self.ends(self.start(program(
            LISTEN + FILL + "R = call gen_tcp:connect({127, 0, 0, 1}, Port, [{active, false}])\n"
            "match R, {ok, S}\nR = call gen_tcp:accept(L)\nmatch R, {ok, Other}\n"
            "call gen_tcp:send(S, All)\ncall gen_tcp:send(Other, [All, All, All])\n" + END)), 0)


class Programs(Case):
    def test_signals_that_the_vm_was_told_to_ignore(self):
        def ignore():
            for number in signal.SIGCHLD, signal.SIGTERM:
                signal.signal(number, signal.SIG_IGN)
        for script, status in ("exit 3", 3), ("kill $$", 143):
            self.assertEqual(self.output_of(
                f'P = call erlang:open_port({{spawn, "sh -c \'{script}\'"}}, [exit_status])\n'
                "receive\n{^P, {exit_status, N}} -> @got\nend\n@got:\ntail console:print(N)",
                preexec_fn=ignore), f"{status}\n")

    def raised_by(self, call):
        return self.output_of(f"try\nWhy = call {call}\ncatch\nerror:Why -> @done\nend\n"
                              "@done:\ntail console:print(Why)")

    def test_the_name_of_a_driver_is_no_command(self):
        for name in "ram_file_drv", "tcp_inet with words":
            self.assertEqual(self.raised_by(f'erlang:open_port({{spawn, "{name}"}}, [])'),
                             "notsup\n")

    def test_a_command_that_fails_may_raise(self):
        for command, outcome in ("exit 3", "{command_failed,[],3}\n"), ("exit 0", "[]\n"):
            self.assertEqual(
                self.raised_by(f'os:cmd("{command}", #{{exception_on_failure => true}})'), outcome)

    def test_a_command_with_an_open_quote_ends(self):
        self.assertIn("Syntax error", self.raised_by('os:cmd("echo \'a")'))


if __name__ == "__main__":
    unittest.main()
