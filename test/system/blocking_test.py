"""Processes that wait for the operating system, and threads that cannot start:
blocking_test.py JOIST
"""

import os
import socket
import unittest

from support.assembly import HELPERS, SPIN, program
from support.case import Case
from support.under_test import IS_SANITIZED, SAMPLES

FUNCTIONS = HELPERS + """
fn show(Term)
    tail erlang:display(Term)
end

fn read(Path)
    Result = call file:read_file(Path)
    tail erlang:exit(Result)
end

fn until_in(Pid, Function)
    Got = call erlang:process_info(Pid, current_function)
    if Got =:= {current_function, Function} goto @done
    call timer:sleep(1ms)
    tail until_in(Pid, Function)
@done:
    ret ok
end

fn reader(Path)
    Pid = spawn read(Path)
    call erlang:monitor(process, Pid)
    call until_in(Pid, {file, read_file, 1})
    ret Pid
end

fn show_end(Pid)
    receive
        {'DOWN', _, process, ^Pid, Reason} -> @down
    end
@down:
    tail show(Reason)
end
"""


class Blocked(Case):
    def setUp(self):
        super().setUp()
        os.mkfifo(self.folder / "pipe")

    def outputs(self, body, expected, more="", **options):
        source = self.app(body, more=FUNCTIONS + more)
        for count in 1, 3:
            result = self.joist("run", "-S", count, source, **options)
            self.assertEqual(result.stdout.split(), expected)
        return result

    def test_it_answers_and_can_be_killed(self):
        self.outputs("""
            Pid = call reader("pipe")
            Before = call erlang:process_info(Pid, reductions)
            send Pid, hello
            call erlang:link(Pid)
            Got = call erlang:process_info(Pid, [status, messages, links])
            match Got, [{status, running}, {messages, [hello]}, {links, [_]}]
            call erlang:unlink(Pid)
            call erlang:garbage_collect(Pid)
            Got = call erlang:is_process_alive(Pid)
            call show(Got)
            Got = call erlang:check_process_code(Pid, app)
            call show(Got)
            Got = call erlang:process_info(Pid, reductions)
            match Got, ^Before
            call erlang:exit(Pid, kill)
            tail show_end(Pid)""", ["true", "false", "killed"])

    def test_a_suspended_one_keeps_the_result_until_it_is_resumed(self):
        self.outputs("""
            Pid = call reader("pipe")
            call erlang:suspend_process(Pid)
            call file:write_file("pipe", "bytes")
            call timer:sleep(20ms)
            call erlang:garbage_collect(Pid)
            Got = call erlang:process_info(Pid, status)
            call show(Got)
            call erlang:resume_process(Pid)
            tail show_end(Pid)""", ["{status,suspended}", '{ok,<<"bytes">>}'])

    def test_a_pending_line_holds_up_neither_process_info_nor_the_end(self):
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        self.addCleanup(os.close, writing)
        self.outputs("""
            Pid = spawn read_line()
            call erlang:monitor(process, Pid)
        @again:
            call timer:sleep(1ms)
            All = call erlang:processes()
            IsReading = call lists:any(fun is_reading/1, All)
            if IsReading =:= false goto @again
            call erlang:delete_module(lists)
            Got = call code:purge(lists)
            call show(Got)
            call erlang:exit(Pid, kill)
            tail show_end(Pid)""", ["false", "killed"], stdin=reading, more="""
            fn read_line()
                tail console:read_line()
            end
            fn is_reading(Pid)
                Got = call erlang:process_info(Pid, current_function)
                tail erlang:'=:='(Got, {current_function, {joist_internal, read_input, 0}})
            end""")

    def test_many_at_once_leave_the_files_to_others(self):
        self.write("plain", "text")
        self.outputs("""
            N = 45
        @more:
            call reader("pipe")
            N = sub N, 1
            if N > 0 goto @more
            Got = call file:read_file("plain")
            tail show(Got)""", ['{ok,<<"text">>}'])

    def test_the_call_of_a_killed_process_hides_no_deadlock(self):
        result = self.outputs("""
            Pid = call reader("pipe")
            call erlang:exit(Pid, kill)
            call show_end(Pid)
            tail next_message()""", ["killed"], code=1)
        self.assertIn("deadlock", result.stderr)

    def test_a_dirty_cpu_native_of_a_plug_in_can_be_killed(self):
        sample = (SAMPLES / "plugin" / "demo.c").read_text()
        endless = sample.replace("JOIST_DIRTY_IO", "JOIST_DIRTY_CPU").replace(
            "    usleep(", "    for (;;) usleep(")
        self.shared_library("demo.so", self.write("demo.c", endless))
        source = self.write("app.jasm", program("""
            Pid = spawn nap()
            call erlang:monitor(process, Pid)
            call until_in(Pid, {demo, nap, 1})
            call erlang:exit(Pid, kill)
            tail show_end(Pid)""", more=FUNCTIONS + "fn nap()\ntail demo:nap(100)\nend\n"))
        self.assertEqual(self.joist("run", "--plugin", "demo.so", source).stdout, "killed\n")


FEW_THREADS = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

typedef int create(void*, void*, void*, void*);

int pthread_create(void* thread, void* attributes, void* body, void* argument) {
    static _Atomic int started;
    if (started++ >= atoi(getenv("MOST_THREADS"))) return EAGAIN;
    return ((create*)dlsym(RTLD_NEXT, "pthread_create"))(thread, attributes, body, argument);
}
"""


@unittest.skipIf(IS_SANITIZED, "a sanitiser has its own pthread_create")
class Threads(Case):
    def setUp(self):
        super().setUp()
        self.shared_library("few.so", self.write("few.c", FEW_THREADS))

    def run_with_room_for(self, threads, body, *words, **options):
        """The first thread that Joist starts is the one that waits for signals."""
        source = self.app(body, more=SPIN)
        environment = {**os.environ, "LD_PRELOAD": "./few.so", "MOST_THREADS": str(threads)}
        return self.joist("run", *words, source, env=environment, **options)

    def test_the_program_ends_and_says_why(self):
        for threads, schedulers, body, saying in [
            (0, 1, "ret ok", "cannot start a thread"),
            (2, 4, "ret ok", "cannot start a thread for scheduler 3 of 4"),
            (1, 1, 'tail file:read_file("app.jasm")', "cannot start a thread for dirty I/O"),
            (1, 1, "spawn spin()\ntail erlang:make_tuple(900000, a)",
             "cannot start a thread for dirty CPU"),
        ]:
            with self.subTest(saying):
                result = self.run_with_room_for(threads, body, "-S", schedulers, code=1)
                self.assertIn(saying, result.stderr)

    def test_a_load_test_gives_no_verdict(self):
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        url = f"http://127.0.0.1:{server.getsockname()[1]}/"
        environment = {**os.environ, "LD_PRELOAD": "./few.so", "MOST_THREADS": "3"}
        result = self.joist("load", "-S", 8, url, env=environment, code=1)
        self.assertIn("cannot start a thread for scheduler", result.stderr)
        self.assertEqual(result.stdout, "")


if __name__ == "__main__":
    unittest.main()
