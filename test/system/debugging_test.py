"""Tests of `joist debug` on real runs:  debugging_test.py JOIST"""

import os
import pty
import select
import signal
import socket
import termios
import time
import unittest

from support.assembly import ACCEPT, program
from support.debug_case import PROMPT, DebugCase, line_of, lines_shown
from support.under_test import IS_SANITIZED, JOIST, SECONDS_TO_HANG

SUMS = """\
.module sums
.export main/1, sum_test/0

fn main(Args)
    Numbers = [3, 4]
    Total = call sum(Numbers, unused)
    call console:print(f"total {Total}")
    Twice = call lists:map(fun double/1, Numbers)
    ret {Args, Twice}
end

fn sum(Numbers, _Note)
    Total = 0
    for N in Numbers
        Total = add Total, N
    end
    ret Total
end

fn double(N)
    Doubled = mul N, 2
    ret Doubled
end

fn sum_test()
    Numbers = call lists:seq(1, 3)
    7 = call sum(Numbers, unused)
    ret ok
end
"""

SERVER = """\
.module app
.export main/1, init/1, handle_call/3
fn main(_)
    {ok, Pid} = call gen_server:start({local, store}, app, [], [])
    tail gen_server:call(Pid, {fetch, pear})
end
fn init(_)
    ret {ok, #{apple => 1}}
end
fn handle_call({fetch, Key}, _From, Stock)
    {ok, Count} = call maps:find(Key, Stock)
    ret {reply, Count, Stock}
end
"""

ERLANG = """\
-module(app).
-export([main/1]).
main(Args) ->
    N = erlang:list_to_integer(lists:append(["4" | Args])),
    Half = half(N),
    io:format("half ~p~n", [Half]),
    {ok, _} = file:read_file("missing").
half(0) ->
    erlang:error(zero);
half(N) ->
    N div 2.
"""


class Stepping(DebugCase):
    def setUp(self):
        super().setUp()
        self.write("sums.jasm", SUMS)

    def test_next_stays_in_the_function_and_shows_output_as_it_is_written(self):
        answers = self.debug("next; next; next; next; next", "sums.jasm")
        self.assertEqual(answers[0],
                         "<0.0.0> in sums:main/1 (sums.jasm:5)\n    5 |     Numbers = [3, 4]\n")
        self.assertEqual(lines_shown(answers[1:5]), [6, 7, 8, 9])
        self.assertEqual([answer.count("total 7") for answer in answers], [0, 0, 0, 1, 0, 0])
        self.assertEqual(answers[5], "the run has ended, with exit code 0\n")

    def test_step_goes_into_calls_and_callbacks_but_not_into_libraries(self):
        answers = self.debug(";".join(["step"] * 15), "sums.jasm")
        self.assertEqual(lines_shown(answers),
                         [5, 6, 13, 14, 15, 14, 15, 14, 17, 7, 8, 21, 22, 21, 22, 9])

    def test_finish_and_a_count_of_steps(self):
        self.assertEqual(lines_shown(self.debug("step 4; finish", "sums.jasm")), [5, 15, 7])

    def test_breakpoints_are_set_listed_hit_and_deleted(self):
        answers = self.debug("break 11; break sums.jasm:15; break double/1; break lists:map; break;"
                             "c; c; c; delete 2 4; c; delete; c", "sums.jasm")
        self.assertEqual(answers[5], "breakpoint 1 at sums.jasm:13\nbreakpoint 2 at sums.jasm:15\n"
                                     "breakpoint 3 at sums:double/1\nbreakpoint 4 at lists:map\n")
        self.assertEqual(lines_shown([*answers[6:9], answers[10]]), [13, 15, 15, 21])
        self.assertIn("breakpoint 3: <0.0.0> in sums:double/1", answers[10])
        self.assertIn("has ended", answers[12])

    def test_a_library_is_stepped_once_a_breakpoint_is_in_it(self):
        answers = self.debug("break lists:map/2; c; print X1; up; print Args", "sums.jasm",
                             "--", "a")
        self.assertRegex(answers[2], r"breakpoint 1: <0.0.0> in lists:map/2 \(lists.erl:\d+\)")
        self.assertEqual(answers[3], "X1 = [3,4]\n")
        self.assertEqual(answers[5], 'Args = [<<"a">>]\n')

    def test_registers_have_their_names_in_every_frame(self):
        answers = self.debug("break 15; c; c; print; stack; up; print Numbers; down; print N",
                             "sums.jasm")
        self.assertEqual(answers[4], "N = 4\nNumbers = [3,4]  (as on line 13)\nTotal = 3\n"
                                     "_Note = unused  (as on line 12)\n")
        self.assertEqual(answers[5], ">   0  sums:sum/2 (sums.jasm:15)\n"
                                     "    1  sums:main/1 (sums.jasm:6)\n")
        self.assertEqual([answers[7], answers[9]], ["Numbers = [3,4]\n", "N = 4\n"])

    def test_floats_that_are_kept_off_the_heap_are_read(self):
        app = self.app("N = call erlang:length(Args)\nHalf = 0.5\nA = add N, Half\nB = mul A, 3.0\n"
                       "C = add A, B\nret C")
        answers = self.debug("n 2; print Half; n 2; print A B; n; print C", app, "--", "x")
        self.assertEqual(answers[2::2], ["Half = 0.5\n", "A = 1.5\nB = 4.5\n", "C = 6.0\n"])

    def test_a_large_value_is_shown_whole_only_while_it_is_held(self):
        app = self.app("Long = call lists:seq(1, 5000)\nN = call lists:sum(Long)\nret N")
        answers = self.debug("n; print; print Long; n; print Long", app)
        self.assertLess(len(answers[2]), 500)
        self.assertTrue(answers[3].endswith(",4999,5000]\n"))
        self.assertEqual(answers[5], "Long = (too large to keep)  (as on line 5)\n")

    def test_list_shows_the_source_however_it_was_saved(self):
        clean = self.debug("list; list; list double; break 15; c", "sums.jasm")
        self.assertIn(">   5 |     Numbers = [3, 4]\n", clean[1])
        self.assertEqual(lines_shown(clean[1:3]), [15, 29])
        self.assertIn("   20 | fn double(N)\n", clean[3])
        self.write("sums.jasm", "\ufeff" + SUMS.replace("\n", "\r\n"))
        self.assertEqual(self.debug("list; list; list double; break 15; c", "sums.jasm"), clean)

    def test_bytecode_has_lines_and_has_names_beside_its_source(self):
        self.joist("asm", "sums.jasm", "-o", "sums.jbc")
        self.joist("build", "sums.jasm", "-o", "all.jbc")
        self.assertEqual(self.debug("break 15; c; print N", "sums.jbc")[3], "N = 3\n")
        self.assertEqual(lines_shown(self.debug("break 15; c", "all.jbc")[2:]), [15])
        (self.folder / "sums.jasm").unlink()
        answers = self.debug("break 17; c; print", "sums.jbc")
        self.assertEqual(answers[2], "breakpoint 1: <0.0.0> in sums:sum/2 (sums.jasm:17)\n")
        self.assertRegex(answers[3], r"\AX\d = 7\n\Z")

    def test_erlang_is_stepped_by_line(self):
        beam = self.erlc(self.write("app.erl", ERLANG))
        for file in [beam] if IS_SANITIZED else [beam, "app.erl"]:
            answers = self.debug("break app.erl:11; c; print X0; stack; next; next; c", file)
            self.assertEqual(lines_shown([answers[0], answers[2], *answers[5:]]), [3, 11, 6, 7, 7])
            self.assertEqual(answers[3], "X0 = 4\n")
            self.assertIn("app:main/1 (app.erl:5)", answers[4])
            self.assertIn("half 2\n", answers[6])
            self.assertIn("fails a match: the value is {error,enoent}", answers[7])

    def test_a_mistake_is_named_and_the_session_goes_on(self):
        mistakes = {"jump": "no command `jump`", "break 900": "no code at line 900",
                    "break nothing": "no function nothing", "break x.jasm:1": "no file or module",
                    "break ets:insert": "is a native", "break :": "is no place",
                    "print Nope": "Nope has no value in sums:main/1", "step 0": "not a number",
                    "delete 4": "no breakpoint 4", "process <0.9.0>": "is not alive",
                    "process <9>": "is no pid", "mailbox nobody": "no process is registered",
                    "up": "no frame 1", "back": "with --sim", "continue 2": "write it as",
                    "x" * 5000: "at most 4096 bytes"}
        answers = self.debug(";".join([*mistakes, "% a comment", "next"]), "sums.jasm", code=2)
        for said, expected in zip(self.errors.splitlines(), mistakes.values(), strict=True):
            self.assertIn(expected, said)
        self.assertEqual(lines_shown(answers[-1:]), [6])

    def test_wrong_usage_is_refused(self):
        for words, saying in [(["-S", 2], "add --sim"), (["--test", "x"], "are sums:sum_test/0"),
                              (["--input", "none"], "cannot read none"), (["--seed", 1], "--sim"),
                              (["--test", "sum_test", "--", "a"], "no arguments")]:
            self.refuses("debug", "sums.jasm", *words, saying=saying, input="")
        self.refuses("debug", self.app("goto @nowhere"), saying="unknown label", input="")


class Failures(DebugCase):
    def test_a_failed_match_shows_its_value_and_the_registers(self):
        answers = self.debug("c; print; c", self.write("sums.jasm", SUMS), "--test", "sum_test",
                             code=1)
        self.assertIn("fails a match: the value is 6\n<0.0.0> in sums:sum_test/0", answers[1])
        self.assertEqual(answers[2], "Numbers = [1,2,3]\n")
        self.assertIn("the test has failed", answers[3])

    def test_a_crash_in_a_callback_pauses_before_the_library_catches_it(self):
        answers = self.debug("c; print Key Stock; c; c", self.write("app.jasm", SERVER), code=1)
        self.assertRegex(answers[1], r"\(store\) fails a match: the value is error")
        self.assertEqual(lines_shown(answers[1:2]), [line_of(SERVER, "maps:find")])
        self.assertEqual(answers[2], "Key = pear\nStock = #{apple => 1}\n")
        self.assertIn("<0.0.0> crashes: exit:", answers[3])
        self.assertIn("exit code 1", answers[4])

    def test_only_what_the_program_does_not_catch_is_a_crash(self):
        app = self.app("try\ncall erlang:error(caught)\ncatch\nerror:_ -> ok\nend\n"
                       "Last = call lists:last(Args)\nret Last")
        answers = self.debug("c; print Args", app)
        self.assertIn("crashes: error:function_clause\n    with the arguments [[]]\n"
                      "    raised in lists:last/1", answers[1])
        self.assertEqual((lines_shown(answers[1:2]), answers[2]), ([9], "Args = []\n"))

    def test_at_a_deadlock_every_process_can_be_read(self):
        app = self.app("Pid = spawn wait(self())\ncall erlang:register(other, Pid)\n"
                       "send Pid, {wrong, 1}\nsend Pid, stray\nreceive\n{^Pid, _} -> ret ok\nend",
                       "fn wait(Parent)\nreceive\ngo -> ret Parent\nend\nend\n")
        answers = self.debug("c; print Pid; processes; mailbox other; process other; print", app,
                             code=1)
        self.assertIn("deadlock", self.errors)
        self.assertEqual((lines_shown(answers[1:2]), answers[2]), ([8], "Pid = <0.1.0>\n"))
        self.assertRegex(answers[3], r"<0.1.0> \(other\) +waiting +2  app:wait/1 \(app.jasm:13\)")
        self.assertEqual(answers[4],
                         "<0.1.0> (other) has 2 messages\n    1  {wrong,1}\n    2  stray\n")
        self.assertEqual(answers[6], "Parent = <0.0.0>\n")


class RealWorld(DebugCase):
    def test_a_step_follows_one_process_until_it_ends(self):
        app = self.app("Pid = spawn echo(self())\nsend Pid, 1\nreceive\nN -> call timer:sleep(N)\n"
                       "end\nret ok",
                       "fn echo(To)\nreceive\nN -> send To, N\nend\nret ok\nend\n")
        answers = self.debug("n 2; process <0.1.0>; print; mailbox; n; n; n; n", app)
        self.assertEqual(answers[3:5], ["To = <0.0.0>\n", "<0.1.0> has 1 message\n    1  1\n"])
        self.assertEqual(lines_shown(answers[5:8]), [12, 13, 15])
        self.assertEqual(answers[8], "<0.1.0> ends\n")

    def test_it_is_interrupted_while_idle_and_breaks_on_a_real_request(self):
        body = ACCEPT + "{ok, Bytes} = call gen_tcp:recv(S, 4)\ncall gen_tcp:send(S, Bytes)\nret ok"
        child, say = self.converse(self.app(body))
        say(f"break {line_of(program(body), 'gen_tcp:send')}\ncontinue\n", "continue")
        port = int(child.stdout.readline())
        child.send_signal(signal.SIGINT)
        self.assertIn("app:main/1", say("", "interrupted: "))
        client = self.connect(port)
        client.sendall(b"ping")
        self.assertEqual(say("continue\nprint Bytes\n", "Bytes ="), 'Bytes = <<"ping">>\n')
        say("continue\n", "has ended")
        self.assertEqual(client.recv(4, socket.MSG_WAITALL), b"ping")

    def test_the_clock_stands_still_during_a_pause(self):
        """Both clocks are read around a pause, and only the wall clock counts it."""
        _, say = self.converse(self.app(
            "Start = call os:system_time(nanosecond)\n"
            "Before = call erlang:monotonic_time(nanosecond)\n"
            "After = call erlang:monotonic_time(nanosecond)\n"
            "End = call os:system_time(nanosecond)\n"
            "Wall = sub End, Start\nOwn = sub After, Before\nLag = sub Wall, Own\n"
            'tail console:print(f"lag {Lag}")'))
        say("next 2\n", "After =")
        paused = time.time_ns()
        time.sleep(0.05)
        paused = time.time_ns() - paused
        self.assertGreater(int(say("continue\n", "lag ").split()[1]), paused // 2)

    def test_quitting_runs_no_more_of_the_program(self):
        app = self.app('call file:write_file("one", "")\ncall file:write_file("two", "")\nret ok')
        self.debug("next; quit; next", app)
        self.assertEqual([(self.folder / name).exists() for name in ("one", "two")], [True, False])

    def test_the_program_reads_its_own_input_and_never_the_commands(self):
        app = self.app('Line = call io:get_line("")\nret Line')
        self.assertEqual(self.debug("next; print Line", app)[2], "Line = eof\n")
        self.write("typed", "hello\n")
        for more in [], ["--sim"]:
            answers = self.debug("next; print Line" + "; back; next; print Line" * len(more), app,
                                 "--input", "typed", *more)
            self.assertEqual({answers[2], answers[-1]}, {'Line = "hello\\n"\n'})


class Terminal(DebugCase):
    def setUp(self):
        super().setUp()
        self.terminal, self.far_end = pty.openpty()
        self.addCleanup(os.close, self.terminal)
        self.addCleanup(os.close, self.far_end)
        self.unread = b""

    def expect(self, text):
        """Reads up to that text, and gives what came before it."""
        while text.encode() not in self.unread:
            self.assertTrue(select.select([self.terminal], [], [], SECONDS_TO_HANG)[0], self.unread)
            self.unread += os.read(self.terminal, 4096)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()

    def type(self, keys, answer):
        """Waits until the editor has the terminal, since the kernel would edit the keys itself."""
        self.expect(PROMPT)
        deadline = time.monotonic() + SECONDS_TO_HANG
        while termios.tcgetattr(self.far_end)[3] & termios.ICANON:
            self.assertLess(time.monotonic(), deadline)
            os.sched_yield()
        os.write(self.terminal, keys.encode())
        return self.expect(answer)

    def test_lines_are_edited_recalled_completed_and_repeated(self):
        app = self.app('A = call erlang:abs(-1)\nB = add A, 1\ncall console:print(f"spins {B}")\n'
                       "call timer:sleep(1)\n@again:\ngoto @again")
        modes = termios.tcgetattr(self.far_end)
        child = self.launch(JOIST, "debug", app, stdin=self.far_end, stdout=self.far_end,
                            stderr=self.far_end, env={**os.environ, "TERM": "xterm", "EDITRC": ""})
        self.type("ext\x01n\r", "5 | B = add")  # Ctrl-A goes to the start of the line
        self.type("\r", "6 | call console")
        self.type("pri\tB\r", "B = 2")
        self.type("\x1b[A\x7fA\r", "A = 1")  # the up arrow, and then a backspace
        self.type("nonsense\r", "no command `nonsense`")
        self.type("continue\r", "spins 2")
        child.send_signal(signal.SIGINT)
        self.expect("interrupted: <0.0.0> in app:main/1")
        self.type("\x04", "\n")
        self.assertEqual(child.wait(SECONDS_TO_HANG), 0)
        self.assertEqual(termios.tcgetattr(self.far_end), modes)


if __name__ == "__main__":
    unittest.main()
