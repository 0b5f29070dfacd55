"""No process can take the VM down by what it holds or is given:  survival_test.py JOIST"""

import gzip
import re
import struct
import unittest
import zlib

from support.assembly import HELPERS, program
from support.case import MIB, Case
from support.under_test import IS_SANITIZED, ROOT


class Memory(Case):
    LIMIT = 32
    OFFENDERS = {
        "stack": "@l:\nDeeper = call offend(Arg)\nret [Deeper]",
        "heap": "@l:\nArg = [{Arg} | Arg]\ngoto @l",
        "own mailbox": "@l:\nsend self(), {Arg, Arg}\ngoto @l",
        "binaries": "@l:\nArg = [<<0:80_000, 1>> | Arg]\ngoto @l",
        "one growing binary": 'Arg = ""\n@l:\nArg = <<Arg/binary, 0:80_000>>\ngoto @l',
        "table": "T = call ets:new(t, [])\n@l:\nArg = add Arg, 1\n"
                 "call ets:insert(T, {Arg, Arg, Arg, Arg})\ngoto @l",
        "binaries in a table": "T = call ets:new(t, [])\n@l:\nArg = add Arg, 1\n"
                               "call ets:insert(T, {Arg, <<Arg:80_000>>})\ngoto @l",
        "small tables": "Row = call erlang:make_tuple(400, 0)\n@l:\n"
                        "T = call ets:new(t, [private])\ncall ets:insert(T, Row)\ngoto @l",
        "timers": "Arg = call lists:seq(1, 5000)\n@l:\n"
                  "call erlang:send_after(1h, self(), Arg)\ngoto @l",
        "timers to nobody": "Arg = call lists:seq(1, 5000)\n@l:\n"
                            "call erlang:send_after(1h, no_such_name, Arg)\ngoto @l",
        "huge binary": "Arg = <<Arg:16_000_000_000>>\nret Arg",
        "huge tuple": "tail erlang:make_tuple(16_000_000, Arg)",
        "huge list": "tail lists:seq(1, 1_000_000_000_000)",
        "huge copy": 'tail binary:copy("x", 2_000_000_000)',
        "huge text": "N = 40\n@l:\nArg = {Arg, Arg}\nN = sub N, 1\nif N > 0 goto @l\n"
                     'ret f"{Arg}"',
        "huge array": "tail atomics:new(100_000_000, [])",
        "list of a binary": "Arg = <<Arg:64_000_000>>\ntail erlang:binary_to_list(Arg)",
    }
    # The bystander holds 1.6 MB, and must be there afterwards.
    MAIN = """Bystander = spawn keep()
              Offender = spawn wait_to_offend()
              call erlang:register(culprit, Offender)
              Watch = call erlang:monitor(process, Offender)
              call erlang:send_after(1h, self(), never)
              send Offender, go
              %s
              call print_reason_of(Watch)
              send Bystander, self()
              Sum = call next_message()
              tail console:print(Sum)"""
    MORE = HELPERS + """fn keep()
                        List = call lists:seq(1, 100000)
                        Asker = call next_message()
                        Sum = call lists:sum(List)
                        send Asker, Sum
                        ret ok
                        end
                        fn wait_to_offend()
                        call next_message()
                        tail offend(0)
                        end
                        fn flood(Pid)
                        send Pid, {some, self(), "message"}
                        tail flood(Pid)
                        end
                        """

    def survives(self, offence, *options, meanwhile=""):
        source = program(self.MAIN % meanwhile,
                         more=f"{self.MORE}fn offend(Arg)\n{offence}\nend\n")
        output, said = self.measure("run", "--max-memory", f"{self.LIMIT}MiB", *options,
                                    self.write("app.jasm", source), most=3 * self.LIMIT * MIB)
        self.assertEqual(output, "killed\n5000050000\n")
        self.assertRegex(said, r"\Ajoist: process <0.2.0> \(culprit\), started in "
                               r"app:wait_to_offend/0, was killed: memory is past --max-memory "
                               r"\(32 MiB\), and it needs the most \(\d+\.\d MiB\)\n\Z")

    def test_the_offender_is_killed_and_named_and_the_rest_go_on(self):
        ways = [["-S", "3"], ["-S", "1"], ["--sim", "--seed", "1"]]
        for name, offence in self.OFFENDERS.items():
            for options in ways[:1] if IS_SANITIZED else ways:
                with self.subTest(name, options=options):
                    self.survives(offence, *options)

    def test_a_flooded_process_is_killed_and_not_the_flooders(self):
        for schedulers in "1", "3":
            self.survives("tail forever()", "-S", schedulers,
                          meanwhile="spawn flood(Offender)\nspawn flood(Offender)")

    def run_within_limit(self, body, more=""):
        file = self.app(body, more=HELPERS + more)
        return self.measure("run", "-S", "2", "--max-memory", f"{self.LIMIT}MiB", file,
                            most=4 * self.LIMIT * MIB)

    def test_offenders_that_are_mostly_on_dirty_threads_are_found(self):
        output, _ = self.run_within_limit(
            "call erlang:send_after(1h, self(), never)\n"
            + "Pid = spawn hoard([])\ncall erlang:monitor(process, Pid)\n" * 6
            + "call next_message()\n" * 6 + "tail console:print(done)",
            "fn hoard(List)\nSize = 20_000_000\ntail hoard([<<0:Size>> | List])\nend\n")
        self.assertEqual(output, "done\n")

    def test_nobody_is_killed_for_persistent_binaries(self):
        self.assertEqual(self.run_within_limit(
            "N = 500\n@l:\ntry\ncall persistent_term:put(N, <<N:800_000>>)\n"
            "catch\nerror:system_limit -> @full\nend\ncall lists:seq(1, 9000)\n"
            "N = sub N, 1\ngoto @l\n@full:\nIsMany = call erlang:'<'(N, 300)\n"
            "tail console:print(IsMany)"), ("true\n", ""))

    def test_a_large_request_is_met_beside_persistent_binaries(self):
        self.assertEqual(self.run_within_limit(
            "N = 8\n@l:\ncall persistent_term:put(N, <<N:8_388_608>>)\nN = sub N, 1\n"
            "if N > 0 goto @l\ncall erlang:garbage_collect()\n"
            "Size = call erlang:byte_size(<<N:167_772_160>>)\ntail console:print(Size)"),
            (f"{20 * MIB}\n", ""))

    def test_a_table_of_many_parts_of_one_binary_counts_it_once(self):
        output, _ = self.run_within_limit(
            "T = call ets:new(t, [])\nN = 10_000\nWhole = <<N:8_388_608>>\n"
            "@l:\nPart = call binary:part(Whole, N, 100)\ncall ets:insert(T, {N, Part})\n"
            "N = sub N, 1\nif N > 0 goto @l\n"
            "Pid = spawn fill(0)\nWatch = call erlang:monitor(process, Pid)\nsend Pid, go\n"
            "tail print_reason_of(Watch)",
            "fn fill(N)\ncall next_message()\nT = call ets:new(t, [ordered_set])\n@l:\n"
            "N = add N, 1\ncall ets:insert(T, {N, <<N:80_000>>})\ngoto @l\nend\n")
        self.assertEqual(output, "killed\n")

    def test_the_spare_room_of_small_heaps_counts(self):
        source = program("@l:\ntry\nspawn hold(self())\ncatch\nerror:system_limit -> @full\nend\n"
                         "receive\nheld -> @l\nafter 1s -> @l\nend\n"
                         "@full:\ntail console:print(refused)",
                         more=HELPERS + "fn hold(Parent)\nList = call lists:seq(1, 300)\n"
                                        "call erlang:garbage_collect()\nsend Parent, held\n"
                                        "call forever()\nret List\nend\n")
        output, said = self.measure("run", "--max-memory", "16MiB", "--sim", "--seed", "1",
                                    self.write("app.jasm", source), most=64 * MIB)
        self.assertEqual(output, "refused\n")
        # Half of them go. Their lists alone would let 3,300 in.
        self.assertLess(int(re.search(r"so were (\d+) smaller", said)[1]), 850)

    def test_a_process_near_the_limit_answers_a_long_process_info(self):
        source = program("""N = 22
                            @l:
                            Pid = spawn hold(self(), N)
                            Watch = call erlang:monitor(process, Pid)
                            First = call next_message()
                            if First =/= ready goto @next
                            Items = call lists:duplicate(8, dictionary)
                            call erlang:send_after(1h, Pid, never)
                            call erlang:process_info(Pid, Items)
                            call erlang:exit(Pid, kill)
                            call reason_of(Watch)
                            @next:
                            N = add N, 1
                            if N < 37 goto @l
                            tail console:print(done)""",
                         more=HELPERS + """fn hold(Parent, N)
                            Key = 8000
                            @put:
                            call erlang:put(Key, Key)
                            Key = sub Key, 1
                            if Key > 0 goto @put
                            Bytes = []
                            @grow:
                            Bytes = [<<N:3_200_000>> | Bytes]
                            N = sub N, 1
                            if N > 0 goto @grow
                            call erlang:garbage_collect()
                            send Parent, ready
                            call forever()
                            ret Bytes
                            end
                            """)
        output, _ = self.measure("run", "-S", "1", "--max-memory", "14MiB",
                                 self.write("app.jasm", source), most=64 * MIB)
        self.assertEqual(output, "done\n")

    def test_a_process_near_the_limit_may_collect(self):
        self.assertEqual(self.run_within_limit(
            "Tuple = call erlang:make_tuple(3_200_000, 0)\ncall erlang:garbage_collect()\n"
            "Size = call erlang:tuple_size(Tuple)\ntail console:print(Size)"),
            ("3200000\n", ""))

    def test_a_table_keeps_its_rows_when_a_process_is_killed_in_changing_them(self):
        output, _ = self.run_within_limit(
            "T = call ets:new(t, [public, duplicate_bag])\nN = 400\n"
            "@l:\ncall ets:insert(T, {key, N})\nN = sub N, 1\nif N > 0 goto @l\n"
            "Work = fun change/1 with T\nStarted = call erlang:spawn_monitor(Work)\n"
            "match Started, {_, Watch}\ncall print_reason_of(Watch)\n"
            "Size = call ets:info(T, size)\ntail console:print(Size)",
            "fn change(T)\nBig = call erlang:make_tuple(150_000, '$2')\n"
            "tail ets:select_replace(T, [{{'$1', '$2'}, [], [{{'$1', {size, {Big}}}}]}])\nend\n")
        self.assertEqual(output, "killed\n400\n")

    def test_garbage_is_not_held_against_a_process(self):
        source = program("N = 100\n@l:\nList = call lists:seq(1, 200_000)\n"
                         "Bytes = <<N:16_000_000>>\n"
                         "call erlang:put(latest, {List, Bytes})\nN = sub N, 1\nif N > 0 goto @l\n"
                         "tail console:print(done)")
        file = self.write("app.jasm", source)
        self.assertEqual(self.measure("run", "--max-memory", "32MiB", file, most=96 * MIB),
                         ("done\n", ""))

    def test_the_main_process_is_not_spared(self):
        source = program("@l:\nArgs = [{Args} | Args]\ngoto @l")
        _, said = self.measure("run", "--max-memory", "8MiB", self.write("app.jasm", source),
                               most=48 * MIB, code=1)
        self.assertRegex(said, r"main process <0.0.0>, started in app:main/1, was killed: memory")

    def test_many_processes_that_grow_together_are_thinned_out(self):
        source = program("N = 3000\nPids = []\n@l:\nPid = spawn hold()\nPids = [Pid | Pids]\n"
                         "N = sub N, 1\nif N > 0 goto @l\n"
                         "@go:\nmatch Pids, [Pid | Pids] else @done\nsend Pid, go\ngoto @go\n"
                         "@done:\ncall timer:sleep(1s)\n"
                         "Count = call erlang:system_info(process_count)\n"
                         "tail console:print(Count)",
                         more=HELPERS + "fn hold()\ncall next_message()\n"
                                        "List = call lists:seq(1, 500)\n"
                                        "call forever()\nret List\nend\n")
        output, said = self.measure("run", "--max-memory", "16MiB", "--sim", "--seed", "1",
                                    self.write("app.jasm", source), most=64 * MIB)
        self.assertTrue(300 < int(output) < 1500, output)
        self.assertRegex(said, r"so were \d+ smaller ones")


class Atoms(Case):
    @unittest.skipIf(IS_SANITIZED, "it takes a gibibyte without one")
    def test_making_them_without_end_raises_and_modules_still_load(self):
        self.write("late.jasm", ".module late\n.export f/0\nfn f()\nret never_seen_before\nend\n")
        source = program("""N = 0
                            @l:
                            N = add N, 1
                            try
                            call erlang:binary_to_atom(f"{N}")
                            catch
                            error:system_limit -> @full
                            end
                            goto @l
                            @full:
                            Count = call erlang:system_info(atom_count)
                            call attempt(binary_to_term, [<<131, 119, 2, "zq">>])
                            Late = call erlang:apply(late, f, [])
                            tail console:print({Count, Late})""", more=HELPERS)
        self.assertEqual(self.joist("run", self.write("app.jasm", source)).stdout,
                         "{error,system_limit}\n{8388608,never_seen_before}\n")


class Bombs(Case):
    @classmethod
    def setUpClass(cls):
        """Of 4 GiB of zeroes. Each stretch after a full flush packs to the same bytes."""
        packer = zlib.compressobj(9)
        first, later = (packer.compress(bytes(16 * MIB)) + packer.flush(zlib.Z_FULL_FLUSH)
                        for _ in range(2))
        cls.zlib = first + later * 255
        cls.gzip = gzip.compress(b"")[:10] + cls.zlib[2:]

    def call(self, function, data, *options, most):
        self.write("bomb", data)
        source = program('Read = call file:read_file("bomb")\nmatch Read, {ok, Bytes}\n'
                         "Call = fun unpack/1 with Bytes\nCall = fun attempt/1 with Call\n"
                         "Started = call erlang:spawn_monitor(Call)\nmatch Started, {_, Watch}\n"
                         "tail print_reason_of(Watch)",
                         more=f"{HELPERS}fn unpack(Bytes)\ntail {function}(Bytes)\nend\n")
        return self.measure("run", *options, self.write("app.jasm", source), most=most)[0]

    def test_a_term(self):
        for size, reason in (2**32 - 1, "system_limit"), (1000, "badarg"):
            self.assertEqual(self.call("erlang:binary_to_term", b"\x83P" + struct.pack(">I", size)
                                       + self.zlib, most=64 * MIB),
                             f"{{error,{reason}}}\nnormal\n")

    def test_zlib_stops_at_the_limit_on_memory(self):
        for function, data in ("zlib:uncompress", self.zlib), ("zlib:gunzip", self.gzip):
            self.assertEqual(self.call(function, data, "--max-memory", "32MiB", most=128 * MIB),
                             "killed\n")

    def test_a_beam_file(self):
        _, said = self.measure("run", self.write("bomb.beam", self.gzip), most=600 * MIB, code=2)
        self.assertIn("it inflates to more than 256 MiB", said)


class Soak(Case):
    def test_memory_stays_flat_while_everything_is_made_and_dropped(self):
        soak = ROOT / "tools" / "scripts" / "bench" / "programs" / "soak.jasm"
        output = self.joist("run", soak, "--", 200 if IS_SANITIZED else 2000).stdout
        # Counted, and then resident.
        rounds = [[int(n) for n in re.findall(r"\d+", line)] for line in output.splitlines()]
        self.assertEqual(len(rounds), 10)
        self.assertLess(rounds[-1][0] - rounds[1][0], 100_000, output)
        if not IS_SANITIZED:
            self.assertLess(rounds[-1][1] - rounds[1][1], 4 * MIB, output)


if __name__ == "__main__":
    unittest.main()
