"""`joist run --profile`:  profile_test.py JOIST

Profiles are decoded by protoc. The workloads run for a given CPU time, and so give about as many
samples on any machine. The bounds on shares are wide, but a sampler with the fault that each test
names would be far outside them.
"""

import gzip
import json
import os
import shutil
import signal
import subprocess
import time
import unittest
from collections import namedtuple
from pathlib import Path

from support.assembly import FIB, SPIN, program
from support.case import Case
from support.skips import need_program
from support.under_test import IS_SANITIZED, SECONDS_TO_HANG

WORKLOADS = Path(__file__).with_name("profiled.jasm")
# The fields of pprof's format that Joist writes.
SCHEMA = """
syntax = "proto3";
message Profile {
  repeated ValueType sample_type = 1; repeated Sample sample = 2; repeated Mapping mapping = 3;
  repeated Location location = 4; repeated Function function = 5; repeated string string_table = 6;
  int64 time_nanos = 9; int64 duration_nanos = 10; ValueType period_type = 11; int64 period = 12;
}
message ValueType { int64 type = 1; int64 unit = 2; }
message Sample { repeated uint64 location_id = 1; repeated int64 value = 2; }
message Mapping {
  uint64 id = 1; int64 filename = 5;
  bool has_functions = 7; bool has_filenames = 8; bool has_line_numbers = 9;
}
message Location { uint64 id = 1; uint64 mapping_id = 2; repeated Line line = 4; }
message Line { uint64 function_id = 1; int64 line = 2; }
message Function { uint64 id = 1; int64 name = 2; int64 filename = 4; int64 start_line = 5; }
"""
# Three processes whose slices are the same in every run, since nothing uses a timer or a thread.
MIXED_WORK = """
fn work(Parent, N, Kept)
    if N =:= 0
        send Parent, done
        ret ok
    end
    Tuple = call erlang:make_tuple(N, N)
    List = call erlang:tuple_to_list(Tuple)
    Reversed = call lists:reverse(List, [])
    Sum = call sum(Reversed)
    try
        raise throw, Sum
    catch
        throw:_ -> send self(), Sum
    end
    receive
        Got -> N = sub N, 1
    end
    tail work(Parent, N, [Got | Kept])
end
fn sum(List)
    [Head | Tail] = List else @empty
    Rest = call sum(Tail)
    Rest = add Head, Rest
    ret Rest
@empty:
    ret 0
end
"""

Frame = namedtuple("Frame", "function file line")


def parse_message(lines):
    """Reads protoc's text, up to the end of one message. Each field has a list of values."""
    fields = {}
    for line in map(str.strip, lines):
        if line == "}":
            break
        if line.endswith("{"):
            name, value = line[:-2], parse_message(lines)
        else:
            name, value = line.split(": ", 1)
            if value.startswith('"'):
                value = value[1:-1].encode().decode("unicode_escape").encode("latin-1").decode()
            else:
                value = json.loads(value)
        fields.setdefault(name, []).append(value)
    return fields


def one(message, field):
    return message.get(field, [0])[0]


def line_with(text):
    return next(number for number, line in enumerate(WORKLOADS.read_text().splitlines(), 1)
                if line.endswith(text))


class ProfileCase(Case):
    def decoded(self):
        need_program(shutil.which("protoc"), "protoc (protobuf-compiler)")
        wire = gzip.decompress((self.folder / "out.pb.gz").read_bytes())
        text = subprocess.run(["protoc", "--decode=Profile", self.write("pprof.proto", SCHEMA)],
                              cwd=self.folder, input=wire, capture_output=True, check=True).stdout
        self.assertNotRegex(text.decode(), r"(?m)^ *\d", "a field is not in the schema")
        return parse_message(iter(text.decode().splitlines()))

    def samples(self):
        """Gives each stack, innermost frame first, with its nanoseconds."""
        profile = self.decoded()
        strings = profile["string_table"]
        functions = {one(each, "id"): each for each in profile.get("function", [])}
        frames = {}
        for location in profile.get("location", []):
            [line] = location["line"]
            function = functions[one(line, "function_id")]
            frames[one(location, "id")] = Frame(strings[one(function, "name")],
                                                strings[one(function, "filename")],
                                                one(line, "line"))
        return [([frames[each] for each in sample["location_id"]], one(sample, "value"))
                for sample in profile.get("sample", [])]

    def share(self, samples, *innermost):
        """The share of the time in stacks that begin so. Each is a whole frame, or a function."""
        def begins_so(stack):
            return len(stack) >= len(innermost) and all(
                wanted in (frame, frame.function) for frame, wanted in zip(stack, innermost))

        return (sum(nanos for stack, nanos in samples if begins_so(stack))
                / sum(nanos for _, nanos in samples))

    def assert_shows(self, samples, *innermost):
        self.assertGreater(self.share(samples, *innermost), 0.05, self.report)

    def profile(self, *words, code=0):
        self.report = self.joist("run", "--profile", "out.pb.gz", *words, code=code).stderr
        return self.samples()

    def workload(self, name):
        return self.profile("-S", "1", WORKLOADS, "--", name, 500)


class Fairness(ProfileCase):
    def test_two_loops_share_the_time_and_have_their_callers(self):
        samples = self.workload("phases")
        shorter = self.share(samples, "profiled:shorter/1", "profiled:both_phases/0")
        self.assertGreater(shorter, 0.03)
        self.assertGreater(self.share(samples, "profiled:longer/1"), shorter)
        self.assert_shows(samples, "profiled:longer/1", "profiled:both_phases/0",
                          "profiled:repeat/2", "profiled:main/1")
        self.assertRegex(self.report, r"own time +own +with calls +function +busiest line\n"
                                      r"(.*\n)*.*% +profiled:longer/1 +profiled.jasm:\d+\n")

    def test_a_loop_whose_period_divides_the_slice_is_seen_all_round(self):
        samples = self.workload("period")
        for name in ["first", "second", "third", "fourth"]:
            self.assertGreater(self.share(samples, f"profiled:{name}/1"), 0.02, name)

    def test_processes_with_equal_reductions_differ_by_their_time(self):
        samples = self.workload("rivals")
        self.assertGreater(self.share(samples, "profiled:slow/1"),
                           2 * self.share(samples, "profiled:quick/0"))

    @unittest.skipIf(IS_SANITIZED, "a sanitiser makes each stop far longer than any stretch")
    def test_functions_with_equal_calls_differ_by_their_time(self):
        samples = self.workload("stretches")
        self.assertGreater(self.share(samples, "profiled:long_body/1", "profiled:call_both/0"),
                           1.5 * self.share(samples, "profiled:short_body/1"))

    def test_a_native_is_under_the_line_that_calls_it(self):
        self.assert_shows(self.workload("native"), ("erlang:md5/1", "", 0),
                          ("profiled:digest/1", "profiled.jasm", line_with("the native")))

    def test_a_long_instruction_has_its_line_on_a_scheduler_and_on_a_dirty_thread(self):
        for name in ["instruction", "dirty"]:
            self.assert_shows(self.workload(name),
                              ("profiled:square/1", "profiled.jasm", line_with("the instruction")),
                              "profiled:repeat/2")

    def test_a_collection_is_under_the_code_that_needed_it(self):
        self.assert_shows(self.workload("garbage"), ("(garbage collection)", "", 0),
                          ("profiled:collect/0", "profiled.jasm", line_with("the collection")))

    def test_a_deep_stack_keeps_its_innermost_calls(self):
        self.assertEqual({(len(stack), stack[-1].function) for stack, _ in self.workload("deep")
                          if stack[0].function == "profiled:longer/1"}, {(65, "(outer calls)")})

    def test_a_call_on_a_dirty_io_thread_has_its_callers(self):
        samples = self.profile(self.app('call file:read_file("app.jasm")\nret ok'))
        caller = ("app:main/1", "app.jasm", 4)
        self.assertIn([("file:read_file/1", "", 0), caller], [stack for stack, _ in samples])

    def test_erlang_has_its_functions_and_lines(self):
        self.write("busy.erl", "-module(busy).\n-export([main/1]).\n"
                               "main(_) -> {T, _} = statistics(runtime), go(T + 400).\n"
                               "go(Until) ->\n"
                               "    fib(24),\n"
                               "    {T, _} = statistics(runtime), T > Until orelse go(Until).\n"
                               "fib(N) when N < 2 -> N; fib(N) -> fib(N - 1) + fib(N - 2).\n")
        self.assert_shows(self.profile(self.erlc("busy.erl")), ("busy:fib/1", "busy.erl", 7),
                          ("busy:go/1", "busy.erl", 5))

    def test_every_slice_and_collection_is_as_it_would_have_been(self):
        name = self.app("spawn work(self(), 700, [])\nspawn work(self(), 600, [])\n"
                        "call work(self(), 800, [])\nret ok", more=MIXED_WORK)

        def events(*options):
            self.joist("run", "-S", "1", "--trace", "t.json", *options, name)
            trace = json.loads((self.folder / "t.json").read_text())["traceEvents"]
            return [[(each["name"], each["args"]) for each in trace if each.get("cat") == kind]
                    for kind in ["slice", "collection"]]

        # Short slices make a long trace, which a sanitiser is slow to write.
        for options in [[], ["--reductions", "397" if IS_SANITIZED else "37"]]:
            plain = events(*options)
            self.assertGreater(min(map(len, plain)), 20)
            self.assertTrue(events(*options, "--profile", "out.pb.gz") == plain)


class File(ProfileCase):
    BUSY = ("{Until, _} = call erlang:statistics(runtime)\nUntil = add Until, 200\nNow = 0\n"
            "while Now < Until\n{Now, _} = call erlang:statistics(runtime)\nend\n")

    def assert_has_main(self, samples):
        self.assertIn("app:main/1", {stack[-1].function for stack, _ in samples})
        self.assertEqual([path.name for path in self.folder.glob(".*")], [])

    def test_it_says_what_it_measures(self):
        before = time.time_ns()
        self.profile(FIB, "--", "1")
        profile = self.decoded()
        strings = profile["string_table"]
        self.assertEqual(strings[0], "")
        for field in ["sample_type", "period_type"]:
            [kind] = profile[field]
            self.assertEqual((strings[one(kind, "type")], strings[one(kind, "unit")]),
                             ("cpu", "nanoseconds"))
        self.assertEqual(profile["period"], [2_000_000])
        # The margin is for a wall clock that is set meanwhile.
        self.assertAlmostEqual(one(profile, "time_nanos"), before, delta=3600 * 10**9)
        self.assertGreater(one(profile, "duration_nanos"), 0)

    def test_it_is_written_after_a_crash_a_halt_and_a_deadlock(self):
        for ending, code in [("raise error, broken", 1), ("tail erlang:halt(7)", 7),
                             ("receive\nnever -> ret ok\nend", 1)]:
            (self.folder / "out.pb.gz").unlink(missing_ok=True)
            self.assert_has_main(self.profile(self.app(self.BUSY + ending), code=code))

    def test_names_are_kept_as_they_are(self):
        name = self.app("call 'é<\\n>'()\nret ok", more=f"fn 'é<\\n>'()\n{self.BUSY}ret ok\nend\n")
        functions = {frame.function for stack, _ in self.profile(name) for frame in stack}
        self.assertIn("app:'é<\\n>'/0", functions)

    def interrupt(self, source, *options):
        """Presses Ctrl-C once the program has used a third of a second since it was ready."""
        child = self.start(source, "--profile", "out.pb.gz", *options)
        self.assertEqual(child.stdout.readline(), "ready\n")

        def cpu_seconds():
            fields = Path(f"/proc/{child.pid}/stat").read_text().rsplit(")", 1)[1].split()
            return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

        enough, deadline = cpu_seconds() + 0.33, time.monotonic() + SECONDS_TO_HANG
        while cpu_seconds() < enough:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)
        child.send_signal(signal.SIGINT)
        self.report = child.communicate(timeout=SECONDS_TO_HANG)[1]
        self.assertEqual(child.returncode, 130, self.report)
        self.assertEqual(self.report.count("joist: profiled"), 1, self.report)
        return self.samples()

    def test_it_is_written_after_ctrl_c(self):
        samples = self.interrupt(program("spawn spin()\ncall console:print(ready)\ntail spin()",
                                         more=SPIN), "-S", "2")
        self.assert_shows(samples, "app:spin/0")

    def test_it_is_written_after_ctrl_c_though_a_scheduler_is_stuck(self):
        # Each comparison is one reduction, so the slice would last for hours.
        samples = self.interrupt(program(
            "A = call lists:seq(1, 10000)\nB = call lists:seq(1, 10000)\n"
            "call console:print(ready)\ncall timer:sleep(10ms)\n@l:\nif A >= B goto @l\nret ok"),
            "-S", "1", "--reductions", "1000000000")
        self.assert_shows(samples, ("app:main/1", "app.jasm", 9))

    def test_what_cannot_be_done_is_refused_before_the_run(self):
        self.refuses("run", "--profile", "nowhere/p", FIB, saying="cannot write nowhere/p")
        self.refuses("run", "--profile", ".", FIB, saying="cannot write .")
        self.refuses("run", "--profile", "p", "--sim", FIB, saying="a simulation's time is virtual")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_failure_to_write_is_an_error(self):
        (self.folder / "gone").mkdir()
        name = self.app('ok = call file:del_dir("gone")\nret ok')
        self.assertIn("cannot write gone/p",
                      self.joist("run", "--profile", "gone/p", name, code=1).stderr)


if __name__ == "__main__":
    unittest.main()
