"""`joist test`:  testing_test.py JOIST"""

import os
import re
import signal
import subprocess
import unittest
from pathlib import Path
from xml.etree import ElementTree

from support.assembly import SPIN
from support.case import Case
from support.under_test import JOIST, SAMPLES, SECONDS_TO_HANG

PASSES = "ret ok"
# Two processes each read a counter and write it back, so that an update can be lost.
RACES = """T = call ets:new(counter, [public, named_table])
call ets:insert(T, {n, 0})
call erlang:spawn_monitor(fun bump/0)
call erlang:spawn_monitor(fun bump/0)
call await()
call await()
[{n, 2}] = call ets:lookup(T, n)
ret ok"""
RACERS = """fn bump()
[{n, N}] = call ets:lookup(counter, n)
N = add N, 1
tail ets:insert(counter, {n, N})
end
fn await()
receive
{'DOWN', _, _, _, _} -> ret ok
end
end
"""
WAITS = "receive\nnever -> ret ok\nend"
CRASH = "fn crash()\ntail erlang:error(boom)\nend\n"


def module(name="m", more="", **bodies):
    """A module with a test NAME_test for each body."""
    exports = ", ".join(f"{test}_test/0" for test in bodies)
    functions = "".join(f"fn {test}_test()\n{body}\nend\n" for test, body in bodies.items())
    return f".module {name}\n.export {exports}\n{functions}{more}"


def verdicts(output):
    return re.findall(r"^(ok|FAIL) +(\S+)/0", output, re.MULTILINE)


class Tested(Case):
    def run_tests(self, *words, code=0):
        return self.joist("test", *words, code=code).stdout


class Finding(Tested):
    def test_the_sample_passes(self):
        output = self.run_tests(SAMPLES / "orders.jasm")
        self.assertEqual(verdicts(output), [("ok", "orders:total_test")])
        self.assertTrue(output.endswith("\n1 passed, 0 failed\n"), output)

    def test_folders_are_searched_in_order_and_each_file_is_run_once(self):
        self.write("b.jasm", "\ufeff" + module("b", z=PASSES, a=PASSES).replace("\n", "\r\n"))
        self.write("a/a.jasm", module("a", '.include "part.jasm"\n', one="tail part()"))
        self.write("a/part.jasm", "% It has no .module line.\nfn part()\nret ok\nend\n")
        self.write(".hidden/c.jasm", ".module c\nnonsense\n")
        (self.folder / "a" / "circle").symlink_to(self.folder)
        expected = [("ok", "a:one_test"), ("ok", "b:z_test"), ("ok", "b:a_test")]
        self.assertEqual(verdicts(self.run_tests()), expected)
        self.assertEqual(verdicts(self.run_tests("a", ".", "b.jasm")), expected)
        self.refuses("test", "a/part.jasm", saying="the module has no name")

    def test_it_fails_if_there_are_no_tests(self):
        self.write("m.jasm", ".module m\n.export a_test/1, test/0\nfn a_test(_)\nret 1\nend\n"
                             "fn test()\ntail b_test()\nend\nfn b_test()\nret 1\nend\n")
        self.assertIn("no tests were found", self.joist("test", code=1).stderr)

    def test_a_test_that_cannot_fail_gets_a_warning(self):
        self.write("m.jasm", module(a="ret 1 == 2", b="ret not is_atom(a)", c="ret {ok, 1 < 2}",
                                    more="fn hidden_test()\nret 1 == 1\nend\n"
                                         "fn helper()\nret 1 == 2\nend\n"))
        said = self.joist("test").stderr
        self.assertEqual(re.findall(r"m.jasm:(\d+):1: warning: a test passes whatever", said),
                         ["4", "7", "13"])
        self.assertIn("m:hidden_test/0 is not exported, so it is not run", said)

    def test_a_filter_chooses_by_name(self):
        self.write("m.jasm", module(good=PASSES, bad="tail erlang:error(no)"))
        self.assertIn("1 passed, 0 failed, 1 filtered out", self.run_tests("--filter", "m:go"))
        self.assertIn("no test has `x`", self.joist("test", "--filter", "x", code=1).stderr)

    def test_bad_input_runs_nothing(self):
        self.write("a.jasm", module("a", one=PASSES))
        self.refuses("test", "absent", saying="cannot read absent")
        self.refuses("test", "--junit", "absent/out.xml", saying="cannot write")
        self.refuses("test", "--junit", "a.jasm", saying="the file to write")
        self.refuses("test", "--timeout", "0s", saying="above 0")
        self.refuses("test", "--seed", "3", saying="--explore")
        self.write("b.jasm", module("b", one="nonsense"))
        self.refuses("test", "--junit", "out.xml", saying="b.jasm:4")
        self.assertFalse((self.folder / "out.xml").exists())


class OtherKindsOfCode(Tested):
    def test_bytecode_and_every_module_of_a_bundle(self):
        self.write("src/m.jasm", module(a="tail helper:b_test()"))
        self.write("src/helper.jasm", module("helper", b=PASSES, c="{wanted} = self()\nret ok"))
        self.joist("asm", "src/m.jasm", "-o", "m.jbc")
        self.assertEqual(verdicts(self.run_tests("m.jbc", "-L", "src")), [("ok", "m:a_test")])
        self.joist("build", "src/m.jasm", "-o", "all.jbc")
        self.assertEqual(verdicts(self.run_tests("all.jbc", code=1)),
                         [("ok", "m:a_test"), ("ok", "helper:b_test"), ("FAIL", "helper:c_test")])

    def test_compiled_erlang_and_a_chosen_otp(self):
        beam = self.erlc(self.write("e.erl", """-module(e).
            -export([root_test/0, bad_test/0, all_test_/0]).
            root_test() -> io:format("<~s>", [code:root_dir()]), error(shown).
            bad_test() -> [2] = lists:seq(1, 1).
            all_test_() -> [].
            """))
        result = self.joist("test", beam, code=1)
        self.assertIn("(e.erl:4)\n    the value is [1]", result.stdout)
        self.assertIn("e:all_test_/0 is a generator", result.stderr)
        root = re.search(r"<(/.*)>", result.stdout)[1]
        self.write("m.jasm", module(a=f'Module = code\nc"{root}" = call Module:root_dir()\nret ok'))
        self.run_tests("m.jasm", code=1)
        self.run_tests("m.jasm", "--otp", root, "--explore", 1)

    def test_a_plugin(self):
        self.shared_library("demo.so", SAMPLES / "plugin" / "demo.c")
        self.write("m.jasm", module(a="1.5 = call demo:mean(1.0, 2.0)\nret ok"))
        self.assertIn("1 passed", self.run_tests("--plugin", "demo.so"))
        self.refuses("test", "--plugin", "demo.so", "--explore", 1, saying="cannot simulate")


class Failing(Tested):
    def test_a_failure_shows_the_line_the_pattern_the_value_and_the_output(self):
        self.write("t/m.jasm", module(
            bad='call console:print("loud")\n{ok,\n  [6]} = call lists:seq(1, 2)\nret ok',
            good='tail console:print("quiet")'))
        output = self.run_tests(code=1)
        for part in ["m.jasm:5", "5 | {ok,\n", "6 |   [6]} = call lists:seq(1, 2)\n",
                     "the value is [1,2]\n", "loud", "1 passed, 1 failed"]:
            self.assertIn(part, output)
        self.assertNotIn("quiet", output)

    def test_numbers_that_print_as_text_are_also_shown_as_numbers(self):
        self.write("m.jasm", module(a='ok = {c"some words", #{codes => [50, 60]}}\nret ok'))
        self.assertIn('the value is {"some words",#{codes => "2<"}} (where "2<" is [50,60])\n',
                      self.run_tests(code=1))

    def test_a_failure_in_an_included_file_is_quoted_from_it(self):
        self.write("m.jasm", module(more='.include "sub/part.jasm"\n', a="tail part(1)"))
        self.write("sub/part.jasm", "fn part(N)\n{included} = N\nret ok\nend\n")
        self.assertIn("2 | {included} = N\n", self.run_tests(code=1))

    def test_a_statement_is_quoted_as_the_assembler_reads_it(self):
        body = '{a} = {$%,\n"""\n.include "x/m.jasm"\n"""\n} % {\nret ok'
        self.write("x/m.jasm", '.const TEXT = """\n.module none\n"""\n')
        self.write("m.jasm", module(a=body).replace("\n", "\r\n"))
        self.assertEqual(re.findall(r"\d \| (.*)", self.run_tests(code=1)), body.split("\n")[:-1])

    def test_every_other_end_is_a_failure_and_the_rest_still_run(self):
        ends = {"deadlocks": (WAITS, "deadlock"),
                "halts": ("tail erlang:halt(0)", "halted the VM with 0"),
                "exits": ("tail erlang:exit(normal)", "exited with normal"),
                "throws": ("tail erlang:throw(ball)", "ball"),
                "linked": ("call erlang:spawn_link(fun crash/0)\n" + WAITS, "exit signal")}
        bodies = {name: body for name, (body, _) in ends.items()}
        self.write("m.jasm", module(more=CRASH, **bodies, last=PASSES))
        for words in [], ["--explore", 2]:
            output = self.run_tests(*words, code=1)
            failures = [("FAIL", f"m:{name}_test") for name in ends]
            self.assertEqual(verdicts(output), [*failures, ("ok", "m:last_test")])
            for (_, said), report in zip(ends.values(), output.split("FAIL")[1:]):
                self.assertIn(said, report)

    def test_tests_are_isolated(self):
        body = ("call erlang:register(taken, self())\ncall ets:new(table, [named_table])\n"
                "none = call persistent_term:get(key, none)\ncall persistent_term:put(key, 1)\n"
                'false = call os:getenv(c"LEFT_OVER")\ncall os:putenv(c"LEFT_OVER", c"1")\n'
                "P = call erlang:spawn(fun spin/0)\ntail erlang:register(spinner, P)")
        self.write("m.jasm", module(more=SPIN, first=body, second=body))
        self.assertIn("2 passed, 0 failed", self.run_tests())

    def test_a_test_that_never_ends_times_out(self):
        self.write("m.jasm", module(more=SPIN, loops="tail spin()",
                                    sleeps="tail timer:sleep(3600000)"))
        output = self.run_tests("--timeout", "100ms", code=1)
        self.assertEqual(output.count("timed out after 100 ms"), 2, output)

    def test_an_interruption_stops_the_run_and_writes_no_report(self):
        self.write("m.jasm", module(more=SPIN, first=PASSES, loops="tail spin()", last=PASSES))
        child = self.launch(JOIST, "test", "--junit", "out.xml", "--timeout", "1h")
        self.assertIn("m:first_test", child.stdout.readline())
        child.send_signal(signal.SIGINT)
        self.assertEqual(child.wait(SECONDS_TO_HANG), 130)
        self.assertEqual(child.stdout.read(), "")
        self.assertEqual(os.listdir(self.folder), ["m.jasm"])


class Junit(Tested):
    def report(self, code):
        self.run_tests("--junit", "out.xml", code=code)
        return ElementTree.parse(self.folder / "out.xml").getroot()

    def test_it_has_a_suite_for_each_file(self):
        self.write("a.jasm", module("a", good=PASSES, bad="tail erlang:error(boom)"))
        self.write("b.jasm", module("b", good=PASSES))
        root = self.report(code=1)
        totals = [(e.get("name"), e.get("tests"), e.get("failures")) for e in [root, *root]]
        self.assertEqual(totals, [(None, "3", "1"), ("a", "2", "1"), ("b", "1", "0")])
        self.assertIn("boom", root.find("*/*[@name='bad_test']/failure").get("message"))

    def test_any_text_stays_text(self):
        self.write('<&">.jasm', module(a='call console:print("]]><b>&")\n'
                                         "call console:write(<<1, 27, 255, 239, 191, 191>>)\n"
                                         "tail erlang:error('\"<i>')"))
        case = self.report(code=1).find("*/testcase")
        self.assertEqual(case.get("file"), '<&">.jasm')
        self.assertIn('"<i>', case.find("failure").get("message"))
        self.assertEqual(case.find("system-out").text, "]]><b>&\n\\x01\\x1b\ufffd\ufffd")

    def test_only_the_end_of_long_output_is_kept(self):
        self.write("m.jasm", module(a='Text = call binary:copy("x", 300000)\n'
                                      'call console:print(Text)\ntail console:print("last")'))
        output = self.report(code=0).find("*/*/system-out").text
        self.assertRegex(output, r"\A\[earlier output is left out\]\nx{16378}\nlast\n\Z")


class Exploring(Tested):
    def replay(self, output):
        command = re.search(r"to replay it:\n +(.*)", output)[1]
        path = f"{Path(JOIST).parent}:{os.environ['PATH']}"
        result = subprocess.run(command, shell=True, cwd=self.folder, text=True,
                                env={**os.environ, "PATH": path}, capture_output=True,
                                timeout=SECONDS_TO_HANG)
        self.assertEqual((result.returncode, result.stderr), (1, ""))
        return result.stdout

    def test_a_race_is_found_and_its_command_replays_it(self):
        self.write("my lib/helper.jasm", module("helper", idle=PASSES))
        self.write("it's here/m.jasm", module(more=RACERS, race="call helper:idle_test()\n" + RACES,
                                              race_test=PASSES))
        output = self.run_tests("it's here", "-L", "my lib", "-S", 2, "--explore", 100, code=1)
        self.assertEqual(verdicts(output), [("FAIL", "m:race_test"), ("ok", "m:race_test_test")])
        self.assertIn("the value is [{n,1}]", output)
        failure = output.split("\nok ")[0]
        self.assertEqual(self.replay(output), failure + "\n\n0 passed, 1 failed, 1 filtered out\n")

    def test_time_is_virtual(self):
        self.write("m.jasm", module(a="tail timer:sleep(3600000)"))
        self.assertIn("1 passed", self.run_tests("--explore", 3))

    def test_an_unobserved_crash_and_an_endless_loop_fail(self):
        self.write("m.jasm", module(more=CRASH + SPIN, loops="tail spin()",
                                    crashes="call erlang:spawn(fun crash/0)\ntail timer:sleep(9)"))
        output = self.run_tests("--explore", 3, "--seed", 7, "--max-steps", 500, code=1)
        self.assertIn("no link or monitor observes that", output)
        self.assertIn("--seed 7", output)
        self.assertIn("still going after 500 steps", self.replay(output))


if __name__ == "__main__":
    unittest.main()
