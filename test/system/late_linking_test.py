"""Functions that are linked when they are first called:  late_linking_test.py JOIST"""

import subprocess
import unittest

from support.case import Case

# `bad() -> 1234567.` moves that integer to X0. With X1 in its place, it returns an unset register.
SOUND_MOVE = b"\x40\x39\x12\xd6\x87\x03"
UNSOUND_MOVE = SOUND_MOVE[:-1] + b"\x13"
SIMULATED = ["--sim", "--seed", "1"]


class LateLinking(Case):
    """Only `app` is named on the command line, so every other module is linked late."""

    def compile(self, **modules):
        for name, text in modules.items():
            self.write(f"{name}.erl",
                       f"-module({name}).\n-compile([export_all, nowarn_export_all]).\n{text}\n")
        subprocess.run(["erlc", *(f"{name}.erl" for name in modules)], cwd=self.folder, check=True)

    def output(self, *options):
        result = self.joist("run", *options, "app.beam")
        self.assertEqual(result.stderr, "")
        return result.stdout

    def test_an_unsound_function_never_runs_and_is_named_once(self):
        self.compile(flawed="good() -> fine.\nbad() -> 1234567.",
                     app="""main(_) ->
            Try = fun(F) -> try flawed:F() catch error:undef:Trace -> hd(Trace) end end,
            io:write([Try(F) || F <- [good, bad, bad, good]]).""")
        sound = (self.folder / "flawed.beam").read_bytes()
        self.assertIn(SOUND_MOVE, sound)
        self.write("flawed.beam", sound.replace(SOUND_MOVE, UNSOUND_MOVE))
        saying = "in flawed:bad/0, instruction 1: X0 may be read before it is set"
        for options in [], SIMULATED:
            result = self.joist("run", *options, "app.beam")
            self.assertEqual(result.stdout, "[fine,{flawed,bad,[],[]},{flawed,bad,[],[]},fine]")
            self.assertRegex(result.stderr, f"^[^\n]*flawed.beam: error: [^\n]*{saying}[^\n]*\n$")
        caller = self.app("tail flawed:good()")
        self.joist("run", caller)
        self.refuses("run", caller, "flawed.beam", saying=saying)
        self.refuses("check", caller, saying=saying)
        self.refuses("build", caller, "-o", "out.jbc", saying=saying)
        load = ('{ok, Bytes} = call file:read_file("flawed.beam")\n'
                'Outcome = call code:load_binary(flawed, c"", Bytes)\ntail console:print(Outcome)')
        self.assertEqual(self.output_of(load), "{error,badfile}\n")

    def test_a_module_costs_what_is_used_of_it(self):
        functions = "\n".join(f"f{n}(X) -> {{X + {n}, [X * {n}, X - {n}, X div {n}]}}."
                              for n in range(1, 201))
        self.compile(big=functions, app="""main(_) ->
            Sizes = fun(Names) -> [big:F(1) || F <- Names], erlang:memory(code) end,
            Names = [list_to_atom([$f | integer_to_list(N)]) || N <- lists:seq(1, 200)],
            Before = Sizes([]),
            One = Sizes([f1]),
            All = Sizes(Names),
            Again = Sizes(Names),
            io:write({All - One > One - Before, Again - All}).""")
        self.assertEqual(self.output(), "{true,0}")

    def test_the_first_call_is_like_any_other(self):
        self.compile(work="""count(0) -> [];
count(N) -> [twice(N) | count(N - 1)].
twice(N) -> N * 2.
with_fun(N) -> lists:map(fun(X) -> {X, N} end, count(N)).
fail(N) ->
    {twice(N)}.""", app="""main(_) ->
            {module, _} = code:ensure_loaded(work),
            {module, _} = code:ensure_loaded(lists),
            Cost = fun() ->
                {_, Monitor} = spawn_monitor(fun() ->
                    work:with_fun(20),
                    {'EXIT', {badarith, [_ | Trace]}} = catch work:fail(x),
                    exit({process_info(self(), reductions), Trace})
                end),
                receive {'DOWN', Monitor, _, _, Reason} -> Reason end
            end,
            First = Cost(),
            First = Cost(),
            io:format("~0p", [First]).""")
        for options in [], SIMULATED:
            late = self.output(*options)
            self.assertIn('{work,fail,1,[{file,"work.erl"},{line,8}]}', late)
            self.assertEqual(self.joist("run", *options, "app.beam", "work.beam").stdout, late)

    def test_many_processes_make_the_first_calls_at_once(self):
        # `huge` is linked on a dirty thread, since its scheduler has other processes to run.
        huge = "".join(f"huge({n}) -> {{f{n % 50}({n})}};\n" for n in range(600)) + "huge(_) -> no."
        chain = "".join(f"f{n}(X) -> f{n + 1}(X) + 1.\n" for n in range(50)) + "f50(X) -> X.\n"
        self.compile(shared=chain + huge, app="""main(_) ->
            {module, _} = code:ensure_loaded(shared),
            Main = self(),
            Pids = [spawn_link(fun() ->
                receive go -> ok end,
                Name = list_to_atom([$f | integer_to_list(N)]),
                {Sum} = if N rem 2 == 0 -> {shared:Name(N)}; true -> shared:huge(N) end,
                Main ! {self(), Sum}
            end) || N <- lists:seq(0, 49)],
            [Pid ! go || Pid <- Pids],
            io:write(lists:usort([receive {Pid, Sum} -> Sum end || Pid <- Pids])).""")
        for options in ["-S", "4"], ["-S", "1"], ["-S", "4", "--abandon-always"], SIMULATED:
            self.assertEqual(self.output(*options), "[50]", options)

    def test_old_code_is_linked_late_and_purged(self):
        text = """wait() ->
    receive {From, ask} -> From ! {version(), ?MODULE:version()}, wait() end.
version() -> persistent_term:get(absent, %d).
maker() -> fun() -> {made, version()} end."""
        self.compile(changing=text % 2)
        (self.folder / "changing.beam").rename(self.folder / "second")
        self.compile(changing=text % 1, app="""main(_) ->
            Fun = changing:maker(),
            {Old, Monitor} = spawn_monitor(changing, wait, []),
            % Another scheduler may have taken it, and must start it before the code is replaced.
            Await = fun Again() ->
                timer:sleep(1),
                process_info(Old, [status, current_function]) ==
                    [{status, waiting}, {current_function, {changing, wait, 0}}] orelse Again()
            end,
            Await(),
            {ok, Bytes} = file:read_file("second"),
            {module, _} = code:load_binary(changing, "second", Bytes),
            Runs = erlang:check_process_code(Old, changing),
            Old ! {self(), ask},
            Versions = receive {_, _} = Both -> Both end,
            Made = Fun(),
            true = code:purge(changing),
            Why = receive {'DOWN', Monitor, _, _, Reason} -> Reason end,
            Gone = try Fun() catch error:{badfun, _} -> badfun end,
            % So much is retired that a sweep frees the old code, but not the literals in use.
            [persistent_term:put(filler, {N, binary:copy(<<0>>, 1 bsl 20)}) || N <- [1, 2, 3]],
            timer:sleep(1),
            io:write({Runs, Versions, Made, Why, Gone, changing:version()}).""")
        for options in [], SIMULATED:
            self.assertEqual(self.output(*options), "{true,{1,2},{made,1},killed,badfun,2}")

    def test_on_load_and_funs_that_have_not_been_called(self):
        self.compile(ready="""-on_load(start/0).
start() -> note(started).
note(What) -> persistent_term:put(ready, What).
make(N) -> fun() -> {N, persistent_term:get(ready)} end.""", app="""main(_) ->
            Fun = ready:make(7),
            {name, Name} = erlang:fun_info(Fun, name),
            Copy = binary_to_term(term_to_binary(Fun)),
            io:write({Name, Copy =:= Fun, Copy()}).""")
        self.assertEqual(self.output(), "{'-make/1-fun-0-',true,{7,started}}")


if __name__ == "__main__":
    unittest.main()
