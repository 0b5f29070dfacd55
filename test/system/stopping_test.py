"""Signals, stopping in order, standard input and the search for OTP:  stopping_test.py JOIST"""

import os
import re
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from support.assembly import program
from support.case import Case
from support.skips import need_of_kernel
from support.under_test import JOIST, SECONDS_TO_HANG

WITHOUT_OTP = {**os.environ, "PATH": ""}
WAITS = 'call console:print("ready")\ntail timer:sleep(1h)'

SERVICE = """-module(service).
-compile([export_all, nowarn_export_all]).

main(["read"]) ->
    open(),
    io:write({dets:lookup(d, key), element(2, disk_log:chunk(l, start))});
main([How]) ->
    [begin
         ok = application:load({application, Name, [{mod, {?MODULE, Name}}]}),
         ok = application:start(Name, permanent)
     end || Name <- [first, second]],
    % The files would close with their owner, so that is not the main process.
    Main = self(),
    spawn(fun() -> open(), Main ! opened, timer:sleep(infinity) end),
    receive opened -> ok end,
    ok = disk_log:log(l, entry),
    case How of
        "stop" -> init:stop(3), init:stop(4);
        "crash" -> exit(whereis(second), kill), timer:sleep(infinity);
        "wait" -> io:format("ready~n"), timer:sleep(3600000);
        "handle" ->
            ok = os:set_signal(sighup, handle),
            ok = os:set_signal(sigusr2, ignore),
            ok = gen_event:swap_handler(erl_signal_server, {erl_signal_handler, []}, {?MODULE, x}),
            io:format("ready~n"),
            timer:sleep(infinity)
    end.

open() ->
    {ok, d} = dets:open_file(d, [{file, "d.dets"}]),
    {ok, l} = disk_log:open([{name, l}, {file, "l.log"}]).

start(normal, Name) -> supervisor:start_link({local, Name}, ?MODULE, {top, Name}).
stop(_) -> ok.

init({top, Name}) ->
    {ok, {#{}, [#{id => w, start => {gen_server, start_link, [?MODULE, Name, []]}}]}};
init({x, _}) -> {ok, handler};
init(Name) -> process_flag(trap_exit, true), {ok, Name}.

terminate(_, handler) -> ok;
terminate(killed, _) -> ok;
terminate(Reason, Name) -> ok = dets:insert(d, {key, Name}), io:format("~w ~w~n", [Name, Reason]).

handle_event(sigterm, State) -> init:stop(5), {ok, State};
handle_event(Signal, State) -> io:format("~w~n", [Signal]), {ok, State}.
"""
IN_ORDER = "second shutdown\nfirst shutdown\n"


def without_times(log):
    return re.sub("==== .* ===", "", log)


class Started(Case):
    def ready(self, *command, **options):
        child = self.launch(*command, **options)
        self.assertEqual(child.stdout.readline(), "ready\n")
        return child

    def assert_ends(self, child, code, output=""):
        printed, errors = child.communicate(timeout=SECONDS_TO_HANG)
        self.assertEqual((child.returncode, printed), (code, output), errors)


class WithOtp(Started):
    def setUp(self):
        super().setUp()
        self.erlc(self.write("service.erl", SERVICE))

    def assert_nothing_lost(self):
        result = self.joist("run", "service.beam", "--", "read")
        self.assertEqual((result.stdout, result.stderr), ("{[{key,first}],[entry]}", ""))

    def test_init_stop_outlasts_the_main_process(self):
        self.assertEqual(self.joist("run", "service.beam", "--", "stop", code=3).stdout, IN_ORDER)
        self.assert_nothing_lost()

    def test_the_end_of_a_permanent_application_stops_the_others(self):
        self.assertEqual(self.joist("run", "service.beam", "--", "crash", code=1).stdout,
                         "first shutdown\n")
        self.assert_nothing_lost()

    def test_sigterm_stops_in_order(self):
        child = self.ready(JOIST, "run", "service.beam", "--", "wait")
        child.terminate()
        self.assert_ends(child, 0, IN_ORDER)
        self.assert_nothing_lost()

    def test_a_program_may_wait_for_signals_alone(self):
        child = self.ready(JOIST, "run", "service.beam", "--", "handle")
        child.send_signal(signal.SIGUSR2)
        child.send_signal(signal.SIGHUP)
        self.assertEqual(child.stdout.readline(), "sighup\n")
        child.terminate()
        self.assert_ends(child, 5, IN_ORDER)


class WithoutOtp(Started):
    def test_signals_do_what_is_set(self):
        for setting, number, code in [("", signal.SIGTERM, 0), ("", signal.SIGHUP, -signal.SIGHUP),
                                      ("call os:set_signal(sigterm, default)\n", signal.SIGTERM,
                                       -signal.SIGTERM)]:
            child = self.ready(JOIST, "run", self.app(setting + WAITS),
                               env=WITHOUT_OTP)
            child.send_signal(number)
            self.assert_ends(child, code)

    def test_the_default_can_be_had_for_a_signal_that_was_inherited_as_ignored(self):
        source = self.app("call os:set_signal(sighup, default)\n" + WAITS)
        child = self.ready(JOIST, "run", source, env=WITHOUT_OTP,
                           preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
        child.send_signal(signal.SIGHUP)
        self.assert_ends(child, -signal.SIGHUP)

    def test_process_1_gets_signals(self):
        apart = ["unshare", "--map-root-user", "--pid", "--fork", "--kill-child"]
        works = shutil.which("unshare") and subprocess.run([*apart, "true"],
                                                           capture_output=True).returncode == 0
        need_of_kernel(works, "a namespace of process ids")
        for number, code in (signal.SIGTERM, 0), (signal.SIGINT, 130):
            child = self.ready(*apart, JOIST, "run", self.app(WAITS))
            os.kill(int(Path(f"/proc/{child.pid}/task/{child.pid}/children").read_text()), number)
            self.assert_ends(child, code)

    def test_logger_writes(self):
        body = ('call logger:error("broken")\ncall logger:warning(c"at ~p", [1])\n'
                'call logger:info("unseen")\ntail logger:notice(#{a => 1})')
        result = self.joist("run", self.app(body), env=WITHOUT_OTP)
        self.assertEqual(without_times(result.stderr),
                         "=ERROR REPORT\nbroken\n=WARNING REPORT\nat 1\n"
                         "=NOTICE REPORT\n    a: 1\n")

    def test_a_filter_that_fails_is_named_and_removed(self):
        body = ('call logger:add_primary_filter(broken, {fun fail/2, []})\n'
                'call logger:error("one")\ntail logger:error("two")')
        source = self.app(body, more="fn fail(_, _)\nraise error, no\nend\n")
        self.assertEqual(without_times(self.joist("run", source, env=WITHOUT_OTP).stderr),
                         "joist: the log filter broken failed with no, and is removed\n"
                         "=ERROR REPORT\none\n=ERROR REPORT\ntwo\n")

    def test_a_simulation_takes_no_signals(self):
        source = self.app("tail os:set_signal(sighup, handle)")
        self.assertIn("notsup", self.joist("run", "--sim", source, code=1).stderr)


class Zones(Case):
    def test_a_zone_without_summer_time_ignores_the_flag(self):
        source = self.write("app.jasm", program(
            "Time = call erlang:localtime_to_universaltime({{2021, 7, 1}, {12, 0, 0}}, true)\n"
            "tail console:print(Time)"))
        self.assertEqual(self.joist("run", source, env={**os.environ, "TZ": "UTC0"}).stdout,
                         "{{2021,7,1},{12,0,0}}\n")


class Input(Case):
    def test_input_that_is_not_utf8_goes_on_as_latin1(self):
        for request, expected in [
                ("get_line('')", "[233,10]\n[97,255,195,169,10]\n[195,169,10]\n"),
                ("get_chars('', 3)", "[233,10,97]\n[255,195,169]\n[10,195,169]\n"),
                ("get_chars('', 4)", "[233,10,97,255]\n[195,169,10,195]\n[169,10]\n")]:
            body = ("call io:setopts([unicode])\n"
                    + f'Text = call io:{request}\ncall io:format("~w~n", [Text])\n' * 3 + "ret ok")
            self.write("input", b"\xc3\xa9\na\xff\xc3\xa9\n\xc3\xa9\n")
            with open(self.folder / "input", "rb") as source:
                result = self.joist("run", self.app(body), stdin=source)
            self.assertEqual(result.stdout, expected)


class FindingOtp(Case):
    def install(self, root, *versions):
        for version in versions:
            folder = self.folder / root / "lib" / f"stdlib-{version}" / "ebin"
            folder.mkdir(parents=True)
            (folder / "which.jasm").write_text(program(f'tail console:print("{version}")', "which"))
        self.script(f"{root}/bin", "exit 1")

    def script(self, folder, text):
        (self.folder / folder).mkdir(parents=True)
        (self.folder / self.write(f"{folder}/erl", f"#!/bin/sh\n{text}\n")).chmod(0o755)

    def found(self, *folders):
        path = ":".join(str(self.folder / folder) for folder in folders)
        source = self.app("tail which:main([])")
        return self.joist("run", source, env={**os.environ, "PATH": path}).stdout

    def test_the_newest_version_wins(self):
        self.install("otp", "3.9", "3.10", "3.10.1", "3.2")
        self.assertEqual(self.found("otp/bin"), "3.10.1\n")

    def test_a_wrapper_is_asked_and_otherwise_passed_over(self):
        self.install("chosen", "1")
        self.install("later", "2")
        self.script("shims", f"echo a warning; printf 'root={self.folder}/chosen\\0'")
        self.script("broken", "echo no version is set >&2; exit 1")
        self.assertEqual(self.found("shims", "later/bin"), "1\n")
        self.assertEqual(self.found("broken", "later/bin"), "2\n")

    def test_a_wrapper_of_a_real_erl_leads_to_it(self):
        self.script("shims", f'PATH="{os.environ["PATH"]}" exec erl "$@"')
        source = self.write("app.jasm", program("Root = call code:root_dir()\n"
                                                "tail console:print(Root)"))
        through_shim = {**os.environ, "PATH": str(self.folder / "shims")}
        self.assertEqual(self.joist("run", source, env=through_shim).stdout,
                         self.joist("run", source).stdout)


if __name__ == "__main__":
    unittest.main()
