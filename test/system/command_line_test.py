"""The `joist` command as a user meets it:  command_line_test.py JOIST"""

import os
import random
import resource
import signal
import unittest

from support.assembly import FIB, PRINTS_FOR_EVER, program
from support.case import Case
from support.under_test import ROOT, SAMPLES, SECONDS_TO_HANG


class Usage(Case):
    def test_help_shows_examples(self):
        names = "run", "asm", "dis", "check", "load", "report", "explore"
        for command in [], *([name] for name in names):
            self.assertRegex(self.joist(*command, "--help").stdout, r"Examples?:\n  joist ")

    def test_wrong_usage(self):
        self.refuses(saying="Usage")
        self.refuses("rnu", saying="rnu")
        self.refuses("run", saying="FILE")
        self.refuses("run", "--fast", FIB, saying="--fast")
        self.refuses("asm", FIB, saying="--output")
        self.refuses("run", "-L", "nowhere", FIB, saying="nowhere")
        for count in ("0", "1025", "two", "1.5", "99999999999999999999999"):
            self.refuses("run", "-S", count, FIB, saying="from 1 to 1024")

    def test_help_is_also_a_word(self):
        self.assertEqual(self.joist("help").stdout, self.joist("--help").stdout)
        self.assertEqual(self.joist("help", "run").stdout, self.joist("run", "--help").stdout)

    def test_ordinary_slips_are_explained(self):
        self.refuses("rnu", FIB, saying="`joist run`?")
        self.refuses(FIB, saying=f"`joist run {FIB}`")
        for stray in "1.5", ".", "-x", "missing.txt", self.write("data.txt", "words"):
            self.refuses("run", FIB, stray, saying="go after `--`")
        other = self.write("other.txt", ".module other")
        self.assertEqual(self.output_of("tail console:print(Args)", other), "[]\n")
        for empty in ["--otp", ""], ["--otp="]:
            self.refuses("run", *empty, FIB, saying="--otp is empty")
        crash = self.joist("run", self.app('tail os:getenv("HOME")'), code=1).stderr
        self.assertIn('os:getenv takes a list of characters, not a binary', crash)

    def test_a_script_gets_every_word_after_its_name(self):
        source = "#!/usr/bin/env joist\n" + program("tail console:print(Args)")
        script = self.write("script", source)
        self.assertEqual(self.joist(script, "-S", "a.jasm", "--").stdout,
                         '[<<"-S">>,<<"a.jasm">>,<<"--">>]\n')

    def test_a_limit_on_memory_is_a_size(self):
        self.refuses("run", "--max-memory", "512", FIB, saying="not a size, such as")
        self.refuses("run", "--max-memory", "4KiB", FIB, saying="at least 1MiB")

    def test_files_that_cannot_be_read(self):
        self.refuses("run", "missing.jasm", saying="missing.jasm: No such file")
        self.refuses("run", ".", saying="Is a directory")
        self.refuses("run", FIB, "30", saying="after `--`")

    def test_arguments_are_binaries_as_given(self):
        app = self.app("tail console:print(Args)")
        self.assertEqual(self.joist("run", app).stdout, "[]\n")
        self.assertEqual(self.joist("run", app, "--", "-S", "", "--", "a b").stdout,
                         '[<<"-S">>,<<>>,<<"--">>,<<"a b">>]\n')

    def test_schedulers_follow_the_flag_or_else_the_affinity(self):
        app = self.write("app.jasm", program("N = call erlang:system_info(schedulers)\n"
                                             "tail console:print(N)"))
        self.assertEqual(self.joist("run", "-S", "040", app).stdout, "40\n")
        one_cpu = {min(os.sched_getaffinity(0))}
        pinned = self.joist("run", app, preexec_fn=lambda: os.sched_setaffinity(0, one_cpu))
        self.assertEqual(pinned.stdout, "1\n")
        self.refuses("run", "-S", "100", app, saying="file descriptors",
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))


class Modules(Case):
    CALLER = program("Text = call helper:text()\ntail console:print(Text)")
    HELPER = '.module helper\n.export text/0\nfn text()\nret "found"\nend\n'

    def test_a_module_is_found_by_name_or_by_folder(self):
        app = self.write("app.jasm", self.CALLER)
        helper = self.write("source/helper.jasm", self.HELPER)
        self.refuses("run", app, saying="app.jasm:4:")
        self.assertIn("warning", self.joist("check", app).stderr)
        self.assertEqual(self.joist("run", app, helper).stdout, "found\n")
        self.assertEqual(self.joist("run", "-L", "source", app).stdout, "found\n")
        self.joist("asm", helper, "-o", "helper.jbc")
        self.assertEqual(self.joist("run", app).stdout, "found\n")

    def test_modules_that_do_not_fit_together(self):
        app = self.write("app.jasm", self.CALLER)
        helper = self.write("helper.jasm", self.HELPER.replace("text", "test"))
        self.refuses("run", app, saying="did you mean helper:test/0?")
        self.refuses("check", app, helper, saying="helper:text/0 is not exported")
        self.refuses("run", helper, saying="does not export main/1")
        self.refuses("run", app, self.write("twin.jasm", self.CALLER), saying="is in both")
        self.write("helper.jasm", self.HELPER.replace("helper", "other"))
        self.refuses("run", app, saying="holds the module other, not helper")

    def test_check_runs_nothing_and_reports_on_every_file(self):
        result = self.joist("check", *sorted((SAMPLES).glob("*.jasm")))
        self.assertEqual(result.stdout + result.stderr, "")
        first = self.write("first.jasm", program("goto @nowhere", "first"))
        second = self.write("second.jasm", program("ret Unset", "second"))
        errors = self.joist("check", first, second, code=2).stderr
        self.assertIn("first.jasm:4:6: error:", errors)
        self.assertIn("second.jasm:4:5: error:", errors)
        self.assertNotIn("\x1b", errors)


class Bytecode(Case):
    def test_the_bytes_depend_on_the_source_alone(self):
        self.joist("asm", FIB, "-o", "there.jbc")
        untidy = b"\xef\xbb\xbf" + FIB.read_bytes().replace(b"\n", b"\r\n").replace(b"    ", b"\t")
        self.joist("asm", self.write("fib.jasm", untidy), "-o", "here.jbc")
        self.assertEqual((self.folder / "here.jbc").read_bytes(),
                         (self.folder / "there.jbc").read_bytes())

    def test_a_failed_asm_leaves_the_output_as_it_was(self):
        self.write("out.jbc", "precious")
        bad = self.write("bad.jasm", program("nonsense"))
        self.refuses("asm", bad, "-o", "out.jbc", saying="bad.jasm:4:1: error:")
        self.refuses("asm", FIB, "-o", "out.jbc", saying="File too large",
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)))
        self.refuses("asm", FIB, "-o", "nowhere/out.jbc", saying="cannot write nowhere/out.jbc")
        self.refuses("asm", bad, "-o", bad, saying="the source itself")
        self.assertEqual((self.folder / "out.jbc").read_text(), "precious")
        self.assertEqual(sorted(os.listdir(self.folder)), ["bad.jasm", "out.jbc"])

    def test_no_output_replaces_a_module(self):
        other = self.write("other.jasm", "precious")
        for words in (["run", "--profile", other, FIB], ["run", "--trace", other, FIB],
                      ["asm", FIB, "-o", other], ["build", FIB, "-o", other],
                      ["report", "--html", other, "shard.json"]):
            self.refuses(*words, saying="would replace the module")
        self.assertEqual((self.folder / "other.jasm").read_text(), "precious")

    def test_check_names_a_fun_of_a_missing_function(self):
        self.write("lib.jasm", program("ret Args", name="lib"))
        app = self.write("app.jasm", program(
            "ret {Args, fun lists:summ/1, fun lib:man/1, fun lib:main/1, fun lists:sum/1}"))
        said = self.joist("check", "--strict", app, code=2).stderr
        self.assertEqual(said.count("warning"), 2, said)
        self.assertIn("app.jasm:4:16: warning: no module exports lists:summ/1", said)
        self.assertIn("did you mean lib:main/1?", said)

    def test_slips_with_help_and_with_an_executable(self):
        self.refuses("help", "tset", saying="Did you mean `joist test`?")
        self.refuses("run", self.write("app", b"\x7fELF\xb1"), saying="machine code")

    def test_damaged_files_are_refused(self):
        self.joist("asm", FIB, "-o", "fib.jbc")
        whole = (self.folder / "fib.jbc").read_bytes()
        chance = random.Random(1)
        for _ in range(20):
            damaged = bytearray(whole)
            damaged[chance.randrange(len(whole))] ^= 1 << chance.randrange(8)
            for content in (bytes(damaged), whole[:chance.randrange(len(whole))]):
                self.refuses("run", self.write("bad.jbc", content), saying="bad.jbc: error:")

    def test_a_released_file_still_runs(self):
        result = self.joist("run", ROOT / "test/frozen/bytecode/counter-1.jbc")
        self.assertEqual(result.stdout, "total 12\nquiet for 20 ms\ncounter died: badarith\n")


class Output(Case):
    def test_all_is_written_in_order_through_a_pipe_that_fills(self):
        body = ('N = 0\n@again:\ncall console:print(f"line {N}")\nN = add N, 1\n'
                "if N < 100000 goto @again\nret ok")
        lines = self.joist("run", self.app(body)).stdout.splitlines()
        self.assertTrue(lines == [f"line {n}" for n in range(100000)])

    def test_a_writer_waits_for_its_reader_while_others_go_on(self):
        writer = 'fn write()\ncall console:print("line")\ntail write()\nend\n'
        body = ("Pid = spawn write()\n@again:\nBefore = call erlang:process_info(Pid, reductions)\n"
                "call timer:sleep(50)\nAfter = call erlang:process_info(Pid, reductions)\n"
                "match {Before, After}, {{_, Before}, {_, After}}\nUsed = sub After, Before\n"
                'if Used > 10 goto @again\ntail console:error("held back")')
        child = self.start(program(body, more=writer))
        self.assertEqual(child.stderr.readline(), "held back\n")
        self.assertLess(len(child.stdout.read()), 1 << 20)
        self.assertEqual(child.wait(SECONDS_TO_HANG), 0)

    def test_a_closed_pipe_ends_the_program_quietly(self):
        child = self.start(PRINTS_FOR_EVER)
        self.assertEqual(child.stdout.readline(), "line\n")
        child.stdout.close()
        self.assertEqual(child.wait(SECONDS_TO_HANG), 1)
        self.assertEqual(child.stderr.read(), "")

    def test_output_that_is_lost_is_a_failure(self):
        with open("/dev/full", "w") as full:
            self.assertIn("No space left", self.joist("run", FIB, code=1, stdout=full).stderr)
        closed = self.joist("run", FIB, code=1, preexec_fn=lambda: os.close(1))
        self.assertIn("cannot write to standard output", closed.stderr)

    def test_an_interrupt_ends_a_busy_a_sleeping_and_a_blocked_program(self):
        started = 'call console:print("line")\n'
        for source in (program(started + "@again:\ngoto @again"),
                       program(started + "tail timer:sleep(1h)"), PRINTS_FOR_EVER):
            child = self.start(source)
            self.assertEqual(child.stdout.readline(), "line\n")
            child.send_signal(signal.SIGINT)
            self.assertEqual(child.wait(SECONDS_TO_HANG), 130)


class Warnings(Case):
    def test_check_gives_them_and_strict_fails_on_them(self):
        for body, saying in (("ret ok", "app.jasm:3:9: warning: the parameter `Args` is never"),
                             ("ret {Args, self}", "`self` is an atom here"),
                             ("tail absent:f(Args)", "no module absent was found")):
            app = self.app(body)
            self.assertEqual(self.joist("check", app).stderr.count(saying), 1)
            self.refuses("check", "--strict", app, saying=saying)
        self.joist("asm", app, "-o", "app.jbc")
        self.refuses("check", "--strict", "app.jbc", saying="no module absent was found")
        self.assertEqual(self.joist("run", self.app("ret ok")).stderr, "")

    def test_strict_takes_a_pipe(self):
        self.joist("check", "--strict", "/dev/stdin", input=program("ret Args"))
        self.refuses("check", "--strict", "/dev/stdin", input=program("ret ok"),
                     saying="the parameter `Args` is never")

    def test_strict_minds_only_the_files_that_it_is_given(self):
        self.write("other.jasm", ".module other\n.export f/1\nfn f(Unused)\ntail absent:f()\nend\n")
        said = self.joist("check", "--strict", self.app("tail other:f(Args)")).stderr
        self.assertIn("no module absent was found", said)
        self.assertNotIn("Unused", said)

    def test_a_file_that_two_include_is_warned_of_once(self):
        self.write("shared.jasm", "fn f(Unused)\nret ok\nend\n")
        files = [self.write(f"{name}.jasm", f'.module {name}\n.include "shared.jasm"')
                 for name in "ab"]
        self.assertEqual(self.joist("check", *files).stderr.count("warning"), 1)

    def test_our_own_programs_have_none(self):
        texts = {file: file.read_text() for folder in ("samples", "test/programs", "tools/scripts")
                 for file in ROOT.glob(f"{folder}/**/*.jasm") if file.parent.name != "plugin"}
        files = [file for file, text in texts.items()
                 if ".module" in text and "% exit: 2" not in text]
        self.assertEqual(self.joist("check", "--strict", *files).stderr, "")

    def test_the_modules_inside_joist_have_none(self):
        files = [*ROOT.glob("tools/builtin_modules/*.jasm"),
                 *ROOT.glob("tools/standard_library/*.jasm")]
        self.assertEqual(self.joist("check", "--strict", *files).stderr, "")
        self.joist("fmt", "--check", *files)


class Formatting(Case):
    TIDY = """\
% Top.
.macro twice(A)
    A = add A, A
.endmacro

fn f(N)
    try
        switch N
            'end' -> @out
            {1,
             "  %  "} -> @out   % stays
        end
        % Before the end of a block.
    catch
        _:_ -> @out
    end
% Before a label.
@out:
    ret N
end
"""

    def test_an_untidy_file_is_laid_out(self):
        lines = self.TIDY.replace("\n\n", "\n\n\n").split("\n")
        untidy = "".join(f"\t{line}  \r\n" for line in lines)
        name = self.write("a.jasm", "\ufeff\r\n" + untidy.replace("    ret", "ret"))
        (self.folder / name).chmod(0o640)
        self.assertEqual(self.joist("fmt", "--check", name, code=1).stdout, "a.jasm\n")
        self.joist("fmt", name)
        self.assertEqual((self.folder / name).read_bytes(), self.TIDY.encode())
        self.assertEqual((self.folder / name).stat().st_mode & 0o777, 0o640)
        self.assertEqual(self.joist("fmt", "--check", name).stdout, "")

    def test_a_file_that_cannot_be_read_as_statements_is_left_alone(self):
        name = self.write("a.jasm", '  ret "open\n')
        self.refuses("fmt", name, saying="a.jasm:1:7: error: this quote is not closed")
        self.assertEqual((self.folder / name).read_text(), '  ret "open\n')
        self.refuses("fmt", self.write("a.erl", ""), saying="a.erl is not a .jasm file")

    def test_our_own_files_are_in_that_layout(self):
        files = [*ROOT.glob("samples/**/*.jasm"), *ROOT.glob("tools/**/*.jasm")]
        self.assertEqual(self.joist("fmt", "--check", *files).stdout, "")


if __name__ == "__main__":
    unittest.main()
