"""Tests of `joist debug` on simulated runs, and the story of docs/debugging.md:
debugging_replay_test.py JOIST"""

import json
import re
import shlex
import shutil
import subprocess
import unittest
import urllib.request

from support.debug_case import PROMPT, DebugCase, line_of, lines_shown
from support.under_test import IS_SANITIZED, JOIST, NO_ERLANG, ROOT, SAMPLES, SECONDS_TO_HANG

# What it prints depends on every switch, reduction and collection of the run.
SENSITIVE = """\
.module app
.export main/1
fn main(_)
    for N in [1, 2, 3]
        spawn work(self(), N)
    end
    for _ in [1, 2, 3]
        receive
            Report -> call io:format("~p~n", [Report])
        end
    end
    ret ok
end
fn work(Parent, N)
    Count = mul N, 300
    Sum = 0.5
    Parts = []
    while Count > 0
        Share = mul Sum, 0.25
        Sum = add Share, 1.0
        Parts = [{Count, Sum} | Parts]
        Count = sub Count, 1
    end
    Sorted = call lists:sort(Parts)
    Text = call json:encode(#{sum => Sum})
    Facts = call erlang:process_info(self(), [reductions, total_heap_size])
    Now = call erlang:monotonic_time()
    Random = call rand:uniform(1000)
    Length = call erlang:length(Sorted)
    send Parent, {N, Length, Text, Facts, Now, Random}
    ret ok
end
"""

COUNTS = """\
.module app
.export main/1
fn main(_)
    Total = 0
    for N in [1, 2, 3]
        Total = call add_to(Total, N)
    end
    call console:print(f"total {Total}")
    7 = Total
    ret ok
end
fn add_to(Total, N)
    Sum = add Total, N
    ret Sum
end
"""


def debug_words(report):
    return shlex.split(re.search(r"o debug it:\n *joist debug (.*)", report)[1])


class SameRun(DebugCase):
    def test_a_seed_gives_the_run_that_it_gives_without_the_debugger(self):
        self.write("app.jasm", SENSITIVE)
        seen = set()
        strategies = ["random", "pct"] + ([] if IS_SANITIZED else ["random", "steady"])
        for seed, strategy in enumerate(strategies, 1):
            words = ["app.jasm", "--sim", "--seed", seed, "--strategy", strategy, "--events", 200]
            plain = self.joist("run", *words)
            answers = self.debug("break 21; c; print; step 50; ps; back; delete; c; events;"
                                 "restart; c", *words)
            self.assertEqual(answers[-3], plain.stderr.partition("\n")[2])
            self.assertEqual(answers[-1], plain.stdout + "the run has ended, with exit code 0\n")
            self.assertTrue(answers[-1].endswith(answers[-4]))
            seen.add(plain.stdout)
        self.assertGreater(len(seen), 1)

    def test_explore_prints_the_command_that_opens_its_failure(self):
        for name in "lost_update", "mutual_call", "send_before_register":
            with self.subTest(name):
                report = self.joist("explore", SAMPLES / "races" / f"{name}.jasm", code=1).stdout
                script = "continue\n" * 3 + "events\n"
                shown = subprocess.run([JOIST, "debug", *debug_words(report)], input=script,
                                       text=True, capture_output=True, timeout=SECONDS_TO_HANG)
                self.assertIn("the run has ended, with exit code 1", shown.stdout)
                events = shown.stdout.split(f"{PROMPT}events\n")[1]
                self.assertIn(f"virtual time:\n{events}\n", report)


class Backwards(DebugCase):
    def go(self, commands, code=0):
        return self.debug(commands, self.write("app.jasm", COUNTS), "--sim", "--seed", 1, code=code)

    def test_going_back_retraces_each_step_with_the_same_values(self):
        answers = self.go(";".join(["step; print"] * 9 + ["back; print"] * 8))
        forwards, backwards = answers[1:17], answers[19:]
        self.assertEqual(lines_shown(backwards[::2]), lines_shown(forwards[::2])[::-1])
        self.assertEqual(backwards[1::2], forwards[1::2][::-1])

    def test_it_goes_back_over_calls_out_of_them_and_by_a_count(self):
        answers = self.go("c; back; rn; rn; rn; rs 3; reverse-finish; print N; restart")
        self.assertEqual(lines_shown(answers[1:8] + answers[9:]), [9, 9, 8, 5, 6, 13, 6, 4])
        self.assertEqual(answers[8], "N = 2\n")

    def test_it_runs_back_from_the_end_to_a_crash_a_breakpoint_and_the_start(self):
        answers = self.go("c; c; break add_to; rc; rc; print; rc; rc; rc; delete; c")
        self.assertIn("fails a match: the value is 6", answers[4])
        self.assertEqual(answers[6], "N = 3\nTotal = 3\n")
        self.assertIn("this is the start", answers[9])
        # A replay is silent, and going forwards again is not.
        self.assertEqual([n for n, answer in enumerate(answers) if "total 6" in answer], [1, 11])

    def test_a_move_that_cannot_be_made_changes_nothing(self):
        answers = self.go("back; frame", code=2)
        self.assertIn("ran no line before this one", self.errors)
        self.assertEqual(answers[2], answers[0])

    def test_an_edited_source_is_no_matter_but_changed_data_is_noticed(self):
        self.write("data", "a")
        app = self.app('{ok, Data} = call file:read_file("data")\nif Data == "a"\n'
                       'call console:print(first)\nend\ncall console:print(Data)\nret ok')
        _, say = self.converse(app, "--sim", "--seed", "1")
        say("next 4\n", "9 | ret ok")
        self.write("app.jasm", "no longer a program")
        say("back\n", "8 | call console:print(Data)")
        self.write("data", "b")
        say("back\n", "the replay went another way")
        say("print Data\n", 'Data = <<"a">>')


class Story(DebugCase):
    """From a failing test to one file that serves, with no Erlang on PATH."""

    def test_a_race_is_found_traced_mended_and_shipped(self):
        shutil.copytree(SAMPLES / "tickets", self.folder / "samples" / "tickets")
        seats = self.folder / "samples" / "tickets" / "seats.jasm"
        source = seats.read_text()
        # On one real scheduler, nothing comes between the read and the write.
        tested = self.joist("test", "samples/tickets", "-S", 1, env=NO_ERLANG).stdout
        self.assertIn("5 passed, 0 failed", tested)

        explore = ["test", "samples/tickets", "--filter", "last_seat", "--explore"]
        report = self.joist(*explore, 1000, env=NO_ERLANG, code=1).stdout
        self.assertIn("the value is {201,201}", report)
        write = line_of(source, "call ets:insert(seats, {left, Rest})")
        answers = self.debug(f"continue; break seats.jasm:{write}; reverse-continue; print;"
                             "reverse-continue; print", *debug_words(report), env=NO_ERLANG)
        self.assertIn("fails a match: the value is {201,201}", answers[1])
        sellers = {re.search(r"breakpoint 1: (\S+) in seats:sell/1", answer)[1]
                   for answer in (answers[3], answers[5])}
        self.assertEqual(len(sellers), 2)
        for registers in answers[4], answers[6]:
            self.assertRegex(registers, r"(?m)^Left = 1\b")
        manual = (ROOT / "docs" / "debugging.md").read_text()
        self.assertIn(f"(joist) break seats.jasm:{write}\n", manual)

        fix = "".join(re.findall(r"^% (    .*\n)", source, re.MULTILINE))
        seats.write_text(source.replace("    call ets:insert(seats, {left, Rest})\n", fix))
        seeds = int(re.search(r"--seed (\d+)", report)[1]) + (5 if IS_SANITIZED else 200)
        self.assertIn("1 passed", self.joist(*explore, seeds, env=NO_ERLANG).stdout)

        if IS_SANITIZED:
            return  # a sanitiser's runtime cannot be loaded from memory, as an executable's is
        self.joist("build", "samples/tickets/tickets.jasm", "--executable", "-o", "tickets",
                   env=NO_ERLANG)
        shutil.rmtree(self.folder / "samples")
        port = self.launch("./tickets", env=NO_ERLANG, stderr=None).stdout.readline().split()[-1]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{port}/orders", b'{"seats": 3}',
                         SECONDS_TO_HANG) as reply:
            self.assertEqual((reply.status, json.load(reply)), (201, {"sold": 3, "left": 7}))


if __name__ == "__main__":
    unittest.main()
