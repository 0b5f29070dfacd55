"""--max-memory holds, whatever runs away, and only the guilty pay:  memory_test.py JOIST"""

import resource
import unittest

from support.assembly import program
from support.case import MIB, Case
from support.under_test import IS_SANITIZED, ROOT

LIMIT = 32 if IS_SANITIZED else 128


class Compiled(Case):
    def compile(self, module):
        return self.erlc(ROOT / "test" / "system" / f"{module}.erl")


class Runaways(Compiled):
    # A sanitiser hides the resident size, and is slow. These show in the counted total alone.
    SANITIZED = {"nested_tuples", "doubling_binary", "one_insert", "encoding",
                 "timers_to_another", "linked_spawn_loop", "spawn_loop", "atoms"}

    def setUp(self):
        super().setUp()
        self.beam = self.compile("runaways")
        self.endings = dict(map(str.split, self.joist("run", self.beam).stdout.splitlines()))

    def check(self, kind, bystander, schedulers=2):
        with self.subTest(kind):
            output, said = self.measure("run", "-S", str(schedulers), "--max-memory", f"{LIMIT}MiB",
                                        self.beam, "--", kind, str(bystander),
                                        most=LIMIT * MIB * 3 // 2)
            self.assertEqual(output.split(), [self.endings[kind], "lived"], said)

    def test_each_is_stopped_and_the_bystander_lives(self):
        self.assertGreater(len(self.endings), 50)
        for kind in self.SANITIZED if IS_SANITIZED else self.endings:
            self.check(kind, LIMIT // 8)

    @unittest.skipIf(IS_SANITIZED, "a sanitiser hides the resident size")
    def test_the_allocator_keeps_little_for_each_of_many_threads(self):
        for kind in "heavy_spawn_loop", "large_messages":
            self.check(kind, LIMIT // 8, schedulers=8)

    def test_a_bystander_that_is_larger_than_the_runaway_lives(self):
        for kind in ["list"] if IS_SANITIZED else ["list", "table_rows", "spawn_loop", "atoms",
                                                   "unread_socket", "doubling_binary"]:
            self.check(kind, LIMIT * 5 // 8, schedulers=1 + len(kind) % 3)


@unittest.skipIf(IS_SANITIZED, "a sanitiser keeps what is freed, and maps terabytes")
class WithinLimits(Compiled):
    def test_nobody_is_killed_for_garbage_or_for_free_memory(self):
        beam = self.compile("within_limits")
        for name in ("garbage_of_a_waiting_process", "garbage_of_another_and_one_request",
                     "own_garbage_and_a_native", "own_garbage_and_an_instruction",
                     "a_heap_near_the_limit", "messages_of_many_sizes"):
            with self.subTest(name):
                self.assertEqual(self.measure("run", "-S", "2", "--max-memory", "128MiB", beam,
                                              "--", name, most=192 * MIB), ("ok\n", ""))

    def test_a_starved_process_does_not_keep_replaced_literals_alive(self):
        self.assertEqual(self.measure("run", "-S", "1", "--max-memory", "128MiB",
                                      self.compile("within_limits"), "--",
                                      "replaced_literals_beside_a_starved_process",
                                      most=192 * MIB), ("ok\n", ""))

    def test_ports_without_owners_are_reset_before_anyone_is_killed(self):
        output, said = self.measure("run", "--max-memory", "128MiB", self.compile("within_limits"),
                                    "--", "unread_orphaned_sockets", most=192 * MIB)
        self.assertEqual(output, "ok\n")
        self.assertIn("ports whose owners have ended were reset", said)

    def test_those_around_a_culprit_go_on(self):
        beam = self.compile("within_limits")
        for name in "supervisor_of_a_spawn_loop", "heir_of_a_culprit", "after_persistent_terms":
            with self.subTest(name):
                output, _ = self.measure("run", "--max-memory", "128MiB", beam, "--", name,
                                         most=192 * MIB)
                self.assertEqual(output, "ok\n")

    def test_free_memory_goes_back_far_from_any_limit(self):
        beam = self.compile("within_limits")
        self.assertEqual(self.joist("run", beam, "--", "given_back").stdout, "ok\n")
        self.assertEqual(self.measure("run", beam, "--", "dropped_streams", most=64 * MIB),
                         ("ok\n", ""))

    def test_running_out_of_the_machine_s_memory_is_an_error_even_within_gmp(self):
        source = self.write("app.jasm", program(
            "Big = bsl 1, 33_000_000\nBig = sub Big, 1\n"
            "@again:\nProduct = mul Big, Big\nArgs = [Product | Args]\ngoto @again"))
        for mebibytes in range(100, 140, 8):
            def limit_addresses():
                resource.setrlimit(resource.RLIMIT_AS, (mebibytes * MIB,) * 2)
            result = self.joist("run", "-S", "1", source, code=1, preexec_fn=limit_addresses)
            self.assertEqual(result.stderr, "joist: error: out of memory\n")


if __name__ == "__main__":
    unittest.main()
