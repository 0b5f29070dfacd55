"""Compares Joist with one release of Erlang/OTP, or exits with 77 if that is not installed.

    erlang_test.py JOIST RELEASE [unittest's arguments]

RELEASE is `path` for the `erl` on PATH, or the number of one in $JOIST_PEERS or the user's cache,
where `tools/dev peers` puts OTP 29. Every module under programs/ that has a main/1 must print the
same on both. Standard error must hold the text of its `%% error:` comments, or else be empty.
"""

import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support.peers import PEERS
from support.skips import need_program
from support.under_test import IS_SANITIZED, JOIST, ROOT, SECONDS_TO_HANG

SOURCES = Path(__file__).resolve().parent / "programs"
SKIPPED = 77
# A zone with summer time that needs no files.
ENVIRONMENT = {**os.environ, "TZ": "CET-1CEST,M3.5.0,M10.5.0/3", "LC_ALL": "C.UTF-8"}


def find_erl(release):
    if release == "path":
        return shutil.which("erl")
    return shutil.which(PEERS / f"otp{release}" / "bin" / "erl")


def run(*words, **options):
    return subprocess.run([*map(str, words)], capture_output=True, stdin=subprocess.DEVNULL,
                          timeout=SECONDS_TO_HANG, **{"env": ENVIRONMENT, **options})


def erl(expression):
    # The process that `-eval` runs in traps exits, unlike the main process of Joist.
    script = f"process_flag(trap_exit, false), {expression}, halt()."
    result = run(ERL, "-noshell", "-pa", BEAMS, "-eval", script, cwd=BEAMS)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def erlc(*sources, options=()):
    result = run(Path(ERL).with_name("erlc"), "-W0", "-I", SOURCES, *options, *sources, cwd=BEAMS)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()


def compiled(name, text, *options):
    (BEAMS / f"{name}.erl").write_text(f"-module({name}).\n-export([main/1]).\n{text}\n")
    erlc(f"{name}.erl", options=options)
    return BEAMS / f"{name}.beam"


def joist(command, *words, **options):
    return run(JOIST, command, "--otp", OTP_ROOT, *words, **options)


class Programs(unittest.TestCase):
    maxDiff = 4000

    def check_run(self, program, options, expected, errors=()):
        with self.subTest(program=program.name, options=options):
            result = joist("run", *options, program)
            self.assertEqual(result.stdout.decode("latin1").splitlines(),
                             expected.decode("latin1").splitlines(), result.stderr.decode())
            self.assertEqual(result.returncode, 0, result.stderr.decode())
            for text in errors:
                self.assertIn(text, result.stderr.decode())
            if not errors:
                self.assertEqual(result.stderr.decode(), "")

    def test_each_prints_what_erl_prints(self):
        for source in sorted(SOURCES.glob("*.erl")):
            text = source.read_text()
            if "\nmain(" not in text:
                continue
            errors = re.findall(r"^%% error: (.*)$", text, re.MULTILINE)
            expected = erl(f"{source.stem}:main([])")
            self.assertTrue(expected)
            beam = BEAMS / f"{source.stem}.beam"
            if not IS_SANITIZED:
                self.check_run(beam, ["-S", "1"], expected, errors)
            self.check_run(beam, ["-S", "3", "--reductions", "37"], expected, errors)

    def test_natives_can_be_abandoned_at_every_chance(self):
        for module in ("library", "tables", "exceptions"):
            self.check_run(BEAMS / f"{module}.beam", ["-S", "2", "--abandon-always"],
                           erl(f"{module}:main([])"))

    def test_random_expressions_give_what_erl_gives(self):
        seeds = [int(seed) for seed in os.environ.get("JOIST_SEEDS", "1").split()]
        for seed in seeds:
            erl(f'expressions:write({seed}, 400, "random_{seed}.erl")')
            erlc(f"random_{seed}.erl")
            self.check_run(BEAMS / f"random_{seed}.beam", ["--collect-always", "--abandon-always"],
                           erl(f"random_{seed}:main([])"))

    def test_a_module_survives_bytecode_and_assembly(self):
        folder = BEAMS / "converted"
        folder.mkdir()
        first, text, second = (folder / name for name in ("a.jbc", "b.jasm", "c.jbc"))
        for module in ("language", "exceptions"):
            self.assertEqual(joist("asm", BEAMS / f"{module}.beam", "-o", first).returncode, 0)
            text.write_bytes(joist("dis", BEAMS / f"{module}.beam").stdout)
            self.assertEqual(joist("asm", text, "-o", second).stderr, b"")
            self.assertEqual(first.read_bytes(), second.read_bytes())
            self.check_run(second, ["-L", BEAMS, "--collect-always"], erl(f"{module}:main([])"))

    def test_other_compiler_options(self):
        body = ("main(_) -> io:format(\"~w~n\", [[f(N) || N <- [1, 300]]]).\n"
                "f(N) -> B = << <<X:N, X/utf8, 1.5/float, \"s\">> || X <- [N, 2] >>,\n"
                "    {catch <<B/bits, N>>, fun() -> N end() * 0.5}.")
        choices = [["+compressed"], ["+no_copt", "+no_ssa_opt", "+no_postopt"], ["+no_line_info"]]
        choices.append(["+r22"] if RELEASE == 25 else ["+line_coverage", "+beam_debug_info"])
        for number, options in enumerate(choices):
            beam = compiled(f"options_{number}", body, *options)
            self.check_run(beam, [], erl(f"options_{number}:main([])"))


class StoredTerms(unittest.TestCase):
    def test_what_an_earlier_run_stored_is_whole_and_is_not_of_this_run(self):
        # Each run adds its own terms to a sorted list and to a table on disk, which goes by phash2.
        beam = compiled("stores", """main(_) ->
            Own = [self(), list_to_port("#Port<0.1>"), make_ref(), alias(), make_ref()],
            Old = case file:read_file("terms") of {ok, B} -> binary_to_term(B); _ -> [] end,
            {ok, Rows} = dets:open_file(rows, [{file, "rows.dets"}]),
            [Term ! lost || Term <- Old],
            io:write({length(Old), Old =:= lists:sort(Old), Own -- Old =:= Own,
                      [T || T <- Old, dets:lookup(Rows, T) =/= [{T}]],
                      receive lost -> reached after 0 -> apart end}),
            ok = dets:insert(Rows, [{Term} || Term <- Own]),
            ok = dets:close(Rows),
            ok = file:write_file("terms", term_to_binary(lists:sort(Own ++ Old))).""")
        erl("stores:main([])")
        for count in (5, 10, 15):
            result = joist("run", beam, cwd=BEAMS)
            self.assertEqual(result.stdout.decode(), f"{{{count},true,true,[],apart}}",
                             result.stderr.decode())
        self.assertEqual(erl("""{ok, Bytes} = file:read_file("terms"), Old = binary_to_term(Bytes),
                             io:write({length(lists:usort(Old)), Old =:= lists:sort(Old)})"""),
                         b"{20,true}")


class Code(unittest.TestCase):
    def output(self, *words):
        result = joist("run", *words, cwd=BEAMS)
        self.assertEqual(result.returncode, 0, result.stderr.decode())
        return result.stdout.decode()

    def test_a_stored_fun_runs_on_either_vm_with_the_code_that_made_it(self):
        text = """main(["store"]) ->
                      N = length(code:get_path()) * 0 + 40,
                      file:write_file("fun", term_to_binary(fun(X) -> X + N + %d end));
                  main(_) ->
                      {ok, Bytes} = file:read_file("fun"),
                      io:write(try (binary_to_term(Bytes))(1) catch error:{Why, _} -> Why end)."""
        beam = compiled("keeps_fun", text % 1)
        erl('keeps_fun:main(["store"])')
        self.assertEqual(self.output(beam), "42")
        bytecode = BEAMS / "bytecode" / "keeps_fun.jbc"
        bytecode.parent.mkdir()
        joist("asm", beam, "-o", bytecode)
        self.assertEqual(self.output(bytecode), "42")
        self.output(beam, "--", "store")
        self.assertEqual(erl("keeps_fun:main([])"), b"42")
        self.assertEqual(self.output(compiled("keeps_fun", text % 2)), "badfun")

    def test_the_funs_of_two_versions_of_assembly_differ(self):
        for number in 1, 2:
            source = BEAMS / f"version_{number}.jasm"
            source.write_text(".module assembled\n.export make/0\nfn make()\n F = fun own/0\n"
                              f" ret F\nend\nfn own()\n ret {number}\nend\n")
            joist("asm", source, "-o", source.with_suffix(".jbc"))
        beam = compiled("loads_both", """main(_) ->
            [A, B] = [begin
                          {ok, Bytes} = file:read_file(File),
                          {module, Name} = code:load_binary(assembled, File, Bytes),
                          Name:make()
                      end || File <- ["version_1.jbc", "version_2.jbc"]],
            io:write({A =:= B, A(), B()}).""")
        self.assertEqual(self.output(beam), "{false,1,2}")

    def test_a_module_that_could_not_be_loaded_is_tried_again(self):
        compiled("wary", "-on_load(start/0).\nstart() -> persistent_term:get(go, no).\n"
                         "main(_) -> loaded.").rename(BEAMS / "wary.whole")
        (BEAMS / "wary.beam").write_bytes(b"FOR1")
        beam = compiled("persists", """main(_) ->
            Try = fun() -> try wary:main([]) catch error:undef -> undef end end,
            Damaged = Try(),
            ok = file:rename("wary.whole", "wary.beam"),
            Refused = Try(),
            persistent_term:put(go, ok),
            io:write({Damaged, Refused, Try()}).""")
        self.assertEqual(self.output(beam), "{undef,undef,loaded}")

    @unittest.skipIf(IS_SANITIZED, "a sanitiser holds on to freed memory")
    def test_purged_code_is_freed_though_a_literal_of_each_version_is_kept(self):
        text = "a" * 500_000
        compiled("bulky", f'main(0) -> {{"small"}}; main(_) -> <<"{text}">>.')
        beam = compiled("reloads", """main(_) ->
            {_, Beam, File} = code:get_object_code(bulky),
            Round = fun(_) -> {module, _} = code:load_binary(bulky, File, Beam), bulky:main(0) end,
            Round(first),
            Before = erlang:memory(total),
            Kept = lists:map(Round, lists:seq(1, 100)),
            io:write({erlang:memory(total) - Before < 25000000, lists:usort(Kept)}).""")
        self.assertEqual(self.output(beam), "{true,[{[115,109,97,108,108]}]}")

    def test_terms_are_freed_while_dirty_threads_wait_and_compute_with_them(self):
        os.mkfifo(BEAMS / "pipe")
        beam = compiled("is_busy", """main(_) ->
            Row = fun() -> binary:copy(<<1.5/float>>, 150000) end,
            persistent_term:put(name, {"pipe", Row()}),
            persistent_term:put(long, [X || <<X/float>> <= Row()]),
            Main = self(),
            {Name, _} = persistent_term:get(name),
            Reader = spawn(fun() -> Main ! file:read_file(Name) end),
            Own = [X || <<X/float>> <= Row()],
            Long = persistent_term:get(long),
            Compare = fun() -> Main ! {whole, [Long =:= Own || _ <- [1, 2, 3]]} end,
            (fun Wait() ->
                 {_, {Module, _, _}} = process_info(Reader, current_function),
                 Module =:= file orelse begin timer:sleep(1), Wait() end
             end)(),
            [spawn_link(Compare) || _ <- [1, 2]],
            [persistent_term:erase(Key) || Key <- [name, long]],
            Churn = fun(Count) ->
                [persistent_term:put(large, binary:copy(<<N>>, 1000000))
                 || N <- lists:seq(1, Count)]
            end,
            Churn(10),
            Answers = lists:append([receive {whole, Each} -> Each end || _ <- [1, 2]]),
            Churn(100),
            IsFreed = (fun Poll(Tries) ->
                           erlang:memory(binary) < 40000000
                               orelse Tries > 0 andalso begin timer:sleep(10), Poll(Tries - 1) end
                       end)(1000),
            ok = file:write_file("pipe", "read"),
            Read = receive {ok, Bytes} -> binary_to_atom(Bytes) end,
            io:write({IsFreed, Read, lists:usort(Answers)}).""")
        self.assertEqual(self.output("-S", "2", beam), "{true,read,[true]}")

    def test_what_is_known_of_decoded_funs_is_freed_with_the_last_of_them(self):
        beam = compiled("decodes", """main(_) ->
            <<Head:7/binary, _:32, Tail/binary>> = term_to_binary(fun() -> ok end),
            Bytes = fun(N) -> <<Head/binary, N:32, Tail/binary>> end,
            Table = ets:new(funs, []),
            ets:insert(Table, {key, binary_to_term(Bytes(1))}),
            Kept = binary_to_term(Bytes(2)),
            Before = erlang:memory(code),
            [is_function(binary_to_term(Bytes(N))) || N <- lists:seq(3, 60000)],
            io:write({erlang:memory(code) - Before < 2500000, term_to_binary(Kept) =:= Bytes(2),
                      term_to_binary(ets:lookup_element(Table, key, 2)) =:= Bytes(1)}).""")
        self.assertEqual(self.output(beam), "{true,true,true}")


class LargePrograms(unittest.TestCase):
    def source(self, name, text):
        (BEAMS / name).write_text(text)
        return BEAMS / name

    def only_with_the_system_s_release(self):
        """For a long test of a library that was compiled for the `erl` on PATH."""
        if WANTED != "path" or IS_SANITIZED:
            self.skipTest("the plain build runs this, with the `erl` on PATH")

    def test_the_compiler_writes_what_it_writes_on_erl(self):
        # Not the same bytes, since OTP 25 writes the atoms in its literals as Latin-1.
        beam = compiled("compiles", f"""main(_) ->
            {{ok, _, Bytes}} = compile:file("{SOURCES}/applications.erl", [binary, deterministic]),
            io:format("~w", [element(6, beam_disasm:file(Bytes))]).""")
        self.assertEqual(joist("run", beam).stdout, erl("compiles:main([])"))

    def test_erlang_source_is_compiled_and_run(self):
        source = self.source("direct.erl", "-module(direct). -export([main/1]).\n"
                                           "main([Name]) -> Unused = 1, io:put_chars(Name).")
        result = joist("run", source, "--", "ada")
        self.assertEqual((result.returncode, result.stdout), (0, b"ada"))
        self.assertRegex(result.stderr, b"direct.erl:2:.*Warning: variable 'Unused' is unused")
        result = joist("run", self.source("wrong.erl", "-module(wrong).\nf() -> X."))
        self.assertEqual((result.returncode, result.stdout), (2, b""))
        self.assertIn(b"wrong.erl:2:8: variable 'X' is unbound", result.stderr)

    def test_a_main_without_arguments_is_called(self):
        erlc(self.source("bare.erl", "-module(bare). -export([main/0]). main() -> io:write(bare)."))
        self.assertEqual(joist("run", BEAMS / "bare.beam").stdout, b"bare")

    def test_eunit_tells_a_failure_from_a_pass(self):
        beam = compiled("units", '-include_lib("eunit/include/eunit.hrl").\n'
                                 "main(_) -> eunit:test(?MODULE).\n"
                                 "good_test() -> ?assertEqual(2, 1 + 1).\n"
                                 "bad_test() -> ?assertEqual(3, length(os:cmd(\"true\"))).")
        self.assertIn(b"Failed: 1.  Skipped: 0.  Passed: 1.", joist("run", beam).stdout)

    def test_proper_passes_a_property_and_shrinks_a_counterexample(self):
        self.only_with_the_system_s_release()
        need_program(erl("io:write(code:which(proper))") != b"non_existing", "PropEr")
        beam = compiled("properties", """-include_lib("proper/include/proper.hrl").
            main(_) ->
                Keeps = fun(F) -> ?FORALL(L, list(nat()), length(F(L)) =:= length(L)) end,
                io:write({proper:quickcheck(Keeps(fun lists:sort/1), [quiet]),
                          proper:counterexample(?FORALL(N, range(0, 999), N < 42), [quiet])}).""")
        self.assertEqual(joist("run", beam).stdout, b"{true,[42]}")

    def test_elixir_compiles_and_runs_its_own_tests(self):
        self.only_with_the_system_s_release()
        need_program(shutil.which("elixir"), "Elixir")
        libraries = Path(shutil.which("elixir")).resolve().parents[1] / "lib"
        subprocess.run(["elixirc", "-o", BEAMS, self.source("runner.ex", """defmodule Runner do
            def main([file]) do
              ExUnit.start(autorun: false, seed: 1, colors: [enabled: false])
              Code.require_file(to_string(file))
              ExUnit.run()
            end
          end""")], check=True)
        folders = [word for name in ("elixir", "ex_unit", "logger")
                   for word in ("-L", libraries / name / "ebin")]
        result = joist("run", *folders, BEAMS / "Elixir.Runner.beam", "--", SOURCES / "tour.exs")
        self.assertIn(b"5 tests, 1 failure", result.stdout, result.stderr)
        self.assertIn(b"1) test a failure is explained", result.stdout)


class Loading(unittest.TestCase):
    def assert_ends(self, result, code, *texts):
        self.assertEqual(result.returncode, code, result.stderr.decode())
        for text in texts:
            self.assertIn(text, result.stderr.decode())

    def test_every_module_of_the_release_is_imported_and_verified(self):
        files = sorted(Path(OTP_ROOT).glob("**/*.beam"))
        self.assertGreater(len(files), 200)
        result = joist("check", *files[::20 if IS_SANITIZED else 1])
        self.assertEqual((result.stderr.decode(), result.returncode), ("", 0))

    def test_the_built_in_modules_call_only_what_exists(self):
        modules = [*ROOT.glob("tools/builtin_modules/*.jasm"), *ROOT.glob("tools/load/*.jasm")]
        self.assertEqual(joist("check", *modules).stderr, b"")

    def test_assembly_and_erlang_call_each_other(self):
        compiled("callee", "main(Name) -> {caller:twice(21), Name}.")
        (BEAMS / "caller.jasm").write_text(
            ".module caller\n.export main/1, twice/1\nfn twice(N)\n N = mul N, 2\n ret N\nend\n"
            "fn main(Names)\n Both = call lists:map(fun callee:main/1, Names)\n"
            " tail io:format(\"~p~n\", [Both])\nend\n")
        result = joist("run", BEAMS / "caller.jasm", "--", "x")
        self.assertEqual((result.stdout, result.stderr), (b'[{42,<<"x">>}]\n', b""))

    def test_arguments_are_lists_of_characters(self):
        beam = compiled("arguments", "main(Arguments) -> erlang:display(Arguments).")
        self.assertEqual(joist("run", beam, "--", "a", "λ").stdout, b'["a",[955]]\n')

    def test_what_is_missing_is_named(self):
        beam = compiled("misses", "main([M, F]) -> (list_to_atom(M)):(list_to_atom(F))([]), ok.")
        self.assert_ends(joist("run", beam, "--", "absent", "f"), 1,
                         "undef", "absent:f([])", "no module absent was found", "-L")
        self.assert_ends(joist("run", beam, "--", "erlang", "trace_delivered"), 1,
                         "undef", "erlang:trace_delivered([])")
        self.assert_ends(joist("run", beam, "--", "erts_debug", "disassemble"), 1,
                         "undef", "erts_debug:disassemble")
        self.assert_ends(run(JOIST, "run", beam, "--", "compile", "forms", env={"PATH": ""}), 1,
                         "no module compile was found", "--otp")
        self.assert_ends(run(JOIST, "run", "--otp", BEAMS, beam), 2, "no Erlang/OTP in")
        on_path = {**ENVIRONMENT, "PATH": str(Path(ERL).parent)}
        self.assert_ends(run(JOIST, "run", beam, "--", "lists", "usort", env=on_path), 0)

    def test_a_failed_on_load_leaves_the_module_out(self):
        beam = compiled("has_nif", "-on_load(load/0).\nload() -> erlang:load_nif(\"x\", 0).\n"
                                   "main(_) -> ok.")
        self.assert_ends(joist("run", beam), 1, "has_nif is not loaded", "NIF", "undef")

    def test_a_damaged_file_is_refused_or_verified(self):
        whole = (BEAMS / "language.beam").read_bytes()
        code = whole.index(b"Code") + 28
        folder = BEAMS / "damaged"
        folder.mkdir()
        (folder / "unknown.beam").write_bytes(whole[:code] + b"\xfa" + whole[code + 1:])
        self.assert_ends(joist("run", folder / "unknown.beam"), 2,
                         "unknown.beam", "unknown instruction 250", "compile the module again")
        (folder / "short.beam").write_bytes(whole[:len(whole) // 2])
        self.assert_ends(joist("run", folder / "short.beam"), 2, "short.beam", "cut short")

        chance = random.Random(1)
        for number in range(100 if IS_SANITIZED else 400):
            damaged = bytearray(whole)
            for _ in range(chance.randint(1, 3)):
                damaged[chance.randrange(len(whole))] = chance.randrange(256)
            (folder / f"{number}.beam").write_bytes(damaged)
        result = joist("check", *folder.iterdir())
        self.assertEqual(result.returncode, 2)
        self.assertNotRegex(result.stderr, b"Sanitizer|runtime error")


if __name__ == "__main__":
    WANTED = sys.argv.pop(1)
    ERL = find_erl(WANTED)
    try:
        need_program(ERL, "an `erl` on PATH" if WANTED == "path" else
                     f"Erlang/OTP {WANTED}, which `tools/dev peers` installs")
    except unittest.SkipTest as reason:
        print(f"skipped: {reason}")
        sys.exit(SKIPPED)
    with tempfile.TemporaryDirectory() as scratch:
        BEAMS = Path(scratch)
        OTP_ROOT = erl("io:put_chars(code:root_dir())").decode()
        RELEASE = int(erl("io:put_chars(erlang:system_info(otp_release))"))
        erlc(*SOURCES.glob("*.erl"))
        unittest.main()
