"""The standard library inside Joist, and when an installed OTP is used:  library_test.py JOIST"""

import os
import re
import shutil
import unittest

from support.assembly import program
from support.case import Case
from support.under_test import NO_ERLANG, ROOT

SERVICE = """.module service
.export main/1, init/1, start_link/0, handle_call/3, handle_cast/2

fn main(_)
    call supervisor:start_link(service, supervisor)
    First = call erlang:whereis(service)
    call gen_server:cast(service, crash)
@wait:
    call timer:sleep(1)
    Now = call erlang:whereis(service)
    if Now =:= First goto @wait
    if Now =:= undefined goto @wait
    Answer = call gen_server:call(service, 21)
    tail io:format("restarted, ~b~n", [Answer])
end

fn init(Role)
    if Role =:= worker goto @worker
    ret {ok, {#{}, [#{id => one, start => {service, start_link, []}}]}}
@worker:
    ret {ok, some_state}
end

fn start_link()
    tail gen_server:start_link({local, service}, service, worker, [])
end

fn handle_call(N, _, State)
    N = mul N, 2
    ret {reply, N, State}
end

fn handle_cast(_, _)
    tail erlang:hd([])
end
"""


class WithoutErlang(Case):
    def values_of(self, *calls):
        body = "".join(f'V = call {call}\ncall io:format("~0p~n", [V])\n' for call in calls)
        return self.output_of(body + "ret ok", env=NO_ERLANG).splitlines()

    def test_the_common_modules_work(self):
        self.write("terms", "{a, 1}.\n")
        cases = {
            "lists:map(fun erlang:abs/1, [-1, 2])": "[1,2]",
            "maps:get(a, #{}, none)": "none",
            'string:uppercase("straße")': '<<"STRASSE">>',
            "queue:from_list([1])": "{[1],[]}",
            "calendar:system_time_to_rfc3339(86400)": '"1970-01-02T00:00:00+00:00"',
            "rand:uniform(1)": "1",
            'os:cmd("echo one")': '"one\\n"',
            'file:consult("terms")': "{ok,[{a,1}]}",
            'inet:parse_address(c"10.0.0.1")': "{ok,{10,0,0,1}}",
            're:replace("a-b", "-", "+", [{return, binary}])': '<<"a+b">>',
            "timer:apply_after(0, erlang, self, [])": None,
            'json:decode("{\\"a\\": [1, null]}")': '#{<<"a">> => [1,null]}',
        }
        values = self.values_of(*cases)
        self.assertEqual(len(values), len(cases))
        for (call, expected), value in zip(cases.items(), values):
            self.assertRegex(value, f"^{re.escape(expected)}$" if expected else "^{ok,", call)

    def test_a_supervisor_restarts_a_server_and_the_crash_is_reported(self):
        for options in [], ["--sim", "--seed", "1"]:
            result = self.joist("run", *options, self.write("service.jasm", SERVICE), env=NO_ERLANG)
            self.assertEqual(result.stdout, "restarted, 42\n")
            for text in ("Generic server service terminating", "some_state", "CRASH REPORT",
                         "not a nonempty list", "SUPERVISOR REPORT"):
                self.assertIn(text, result.stderr)
            self.assertNotIn("FORMATTER", result.stderr)

    def test_a_compiled_module_runs(self):
        source = self.write("app.erl", "-module(app). -export([main/1]).\n"
                                       "main(_) -> io:write(lists:seq(1, 3)).")
        self.assertEqual(self.joist("run", self.erlc(source), env=NO_ERLANG).stdout, "[1,2,3]")

    def test_check_names_a_missing_function_at_its_line(self):
        for call, name, hint in [("lists:fold(1, 2, 3)", "lists:fold/3", "lists:fold"),
                                 ("queue:new(1)", "queue:new/1", "queue:new/0 exists"),
                                 ("json:decod(1)", "json:decod/1", "json:decode/1")]:
            said = self.joist("check", self.app(f"tail {call}"), code=2, env=NO_ERLANG).stderr
            self.assertRegex(said, f"app.jasm:4:.*{name} is not in the standard library")
            self.assertIn(hint, said.split("standard library")[1])

    def test_the_manual_lists_only_modules_that_are_there(self):
        page = (ROOT / "docs" / "library.md").read_text()
        table = page.split("## What there is")[1].split("\n## ")[0]
        names = re.findall(r"`(\w+)`", "".join(re.findall(r"^\|.*", table, re.MULTILINE)))
        self.assertGreater(len(names), 40)
        self.assertEqual(self.values_of(f"code:ensure_modules_loaded([{', '.join(names)}])"),
                         ["ok"])

    def test_json_has_a_limit_on_nesting(self):
        body = 'Text = call file:read_file("text")\nmatch Text, {ok, Text}\ntail json:decode(Text)'
        own = ROOT / "tools" / "standard_library" / "json.jasm"
        self.write("text", "[" * 10_000 + "]" * 10_000)
        self.joist("run", self.app(body), own, env=NO_ERLANG)
        self.write("text", '[{"a":' * 1_000_000)
        self.assertIn("system_limit",
                      self.joist("run", self.app(body), own, code=1, env=NO_ERLANG).stderr)


class OneSource(Case):
    """The installed OTP here is a false one, whose `queue` can be told from the real one."""

    def setUp(self):
        super().setUp()
        library = self.folder / "otp" / "lib" / "stdlib-1" / "ebin"
        library.mkdir(parents=True)
        for module, function in ("queue", "new"), ("extra", "f"), ("lists", "novel"):
            (library / f"{module}.jasm").write_text(
                f".module {module}\n.export {function}/0\nfn {function}()\nret installed\nend\n")
        (self.folder / self.write("otp/bin/erl", "#!/bin/sh\nexit 1\n")).chmod(0o755)
        self.installed = {**os.environ, "PATH": str(self.folder / "otp" / "bin")}

    def queue_of(self, *words, before="", more=""):
        body = f"Queue = call queue:new()\n{before}\ntail console:print(Queue)"
        return self.output_of(body, *words, more=more, env=self.installed).strip()

    def test_an_installed_otp_is_not_used_unless_it_is_needed(self):
        self.assertEqual(self.queue_of(), "{[],[]}")

    def test_what_joist_lacks_takes_every_module_from_the_installed_otp(self):
        for call in "extra:f()", "lists:novel()", "code:root_dir()":
            self.assertEqual(self.queue_of(before=f"call {call}"), "installed", call)
        self.assertEqual(self.queue_of(more=".import extra:f/0\n"), "installed")
        self.assertEqual(self.queue_of("--otp", "otp"), "installed")
        self.write("helper.jasm", program("tail extra:f()", "helper"))
        self.assertEqual(self.queue_of(before="call helper:main([])"), "installed")

    def test_a_compiled_module_takes_every_module_from_the_installed_otp(self):
        self.erlc(self.write("helper.erl", "-module(helper). -export([f/0]). f() -> ok."))
        self.assertEqual(self.queue_of(before="call helper:f()"), "installed")

    def test_what_the_installed_otp_lacks_is_not_taken_from_joist(self):
        self.refuses("run", self.app("call extra:f()\ntail sets:new()"), env=self.installed,
                     saying="no module sets was found")

    def test_a_module_that_is_first_named_at_run_time_does_not_change_the_source(self):
        app = self.app("Module = extra\ntail Module:f()")
        said = [self.joist("run", app, code=1, env=env).stderr
                for env in (self.installed, NO_ERLANG)]
        self.assertEqual(said[0], said[1])
        self.assertRegex(said[0], "no module extra was found.*--otp")

    def test_asm_accepts_a_function_of_the_installed_otp(self):
        app = self.app("tail lists:novel()")
        self.joist("asm", app, "-o", "app.jbc", env=self.installed)
        self.refuses("asm", app, "-o", "app.jbc", env=NO_ERLANG, saying="lists:novel/0")

    def test_a_module_of_the_program_comes_before_the_library(self):
        shutil.copy(self.folder / "otp/lib/stdlib-1/ebin/queue.jasm", self.folder)
        self.installed = NO_ERLANG
        self.assertEqual(self.queue_of(), "installed")


if __name__ == "__main__":
    unittest.main()
