"""What runs before, between and after iterations, and early ends:  lifecycle_test.py JOIST"""

import json
import signal
import threading
import time
import unittest

from support.http_server import OK, reply
from support.load_case import LENIENT, ScriptCase
from support.under_test import JOIST, SECONDS_TO_HANG

VISIT = 'fn visit()\ntail http:get(page, "/page")\nend\n'
FINISH = ('.teardown finish/0\nfn finish()\ncall load:think(1ms)\n'
          'tail http:get(finish, "/finish")\nend\n')


class TearDown(ScriptCase):
    def test_it_runs_last_with_the_value_of_the_set_up_and_is_outside_the_totals(self):
        server = self.serve(lambda request: OK if request.target == "/page" else reply(status=500))
        report = self.run_text(server, VISIT + """
            .setup prepare/0
            .teardown finish/1
            .scenario visit/0, rate 100/s, duration 100ms
            fn prepare()
                ret "sale"
            end
            fn finish(Name)
                tail http:delete(finish, f"/{Name}")
            end""")
        self.assertEqual(self.targets(server), ["/page"] * 10 + ["/sale"])
        self.assertEqual([report[key] for key in ("requests", "failed", "setup_requests")],
                         [10, 0, 1])
        self.assertEqual(report["steps"]["finish"]["failed"], 1)

    def test_a_crash_in_it_makes_the_test_invalid(self):
        report = self.run_text(self.serve(), VISIT + """
            .scenario visit/0, iterations 1
            fn finish()
                raise error, not_undone
            end""", "--teardown", "finish", code=3)
        self.assertIn("not_undone", report["crashes"][0]["reason"])

    def test_it_follows_an_interrupt_and_a_second_one_ends_it(self):
        for is_answered in True, False:
            loaded, finishing = threading.Event(), threading.Event()

            def answer(request):
                (loaded if request.target == "/page" else finishing).set()
                return OK if request.target == "/page" or is_answered else request.peer.recv(1)

            source = self.source(self.serve(answer), VISIT + FINISH
                                 + ".scenario visit/0, users 1, duration 1h, think 1h, timeout 1h")
            child = self.launch(JOIST, "load", source, "--json", "-")
            self.assertTrue(loaded.wait(SECONDS_TO_HANG))
            child.send_signal(signal.SIGINT)
            self.assertTrue(finishing.wait(SECONDS_TO_HANG))
            if not is_answered:
                child.send_signal(signal.SIGTERM)
            report = json.loads(child.communicate(timeout=SECONDS_TO_HANG)[0])
            self.assertEqual([child.returncode, report["verdict"], "finish" in report["steps"]],
                             [130, "interrupted", is_answered])


class UserSetUp(ScriptCase):
    SCRIPT = """
        .user_setup log_in/0
        fn log_in()
            {ok, #{status := 200, body := Token}} = call http:get(login, "/login") else @refused
            call http:set_header(authorization, Token)
            ret [Token]
        @refused:
            ret {error, refused}
        end
        fn visit([Token])
            tail http:get(page, f"/{Token}")
        end
        """

    def test_it_runs_once_a_user_and_hands_on_its_value_and_headers(self):
        for words, logins in ([], 1), (["-R", "50/s"], 1), (["--cookies", "clear"], 4):
            server = self.serve(lambda request: reply(b"t%d" % request.number))
            report = self.run_text(server, self.SCRIPT + ".scenario visit/1, iterations 4",
                                   "-u", "1", "-t", "user_setup failed == 0", *words)
            self.assertEqual([report["requests"], report["steps"]["user_setup"]["requests"]],
                             [4 + logins, logins])
            for request in server.requests:
                token = None if request.target == "/login" else request.target[1:]
                self.assertEqual(request.headers.get("authorization"), token)

    def test_after_an_error_the_next_iteration_tries_again(self):
        server = self.serve(lambda request: reply(b"t", 200 if request.number else 202))
        report = self.run_text(server, self.SCRIPT + ".scenario visit/1, users 1, iterations 3",
                               code=99)
        self.assertEqual(self.targets(server), ["/login", "/login", "/t", "/t"])
        self.assertEqual(report["errors"], {"refused": 1})

    def test_at_a_rate_its_time_is_in_the_latency_of_the_first_request(self):
        server = self.serve(lambda request: time.sleep(0.2 * (request.number == 0)) or OK)
        report = self.run_text(server, self.SCRIPT + ".scenario visit/1, rate 1/s, iterations 1")
        page = report["steps"]["page"]
        self.assertGreaterEqual(page["latency_ms"]["max"], 200)
        self.assertLess(page["service_ms"]["max"], page["latency_ms"]["max"])


class BetweenIterations(ScriptCase):
    def test_a_pace_keeps_their_starts_apart(self):
        report = self.run_text(self.serve(),
                               VISIT + ".scenario visit/0, users 1, iterations 4, pace 100ms")
        self.assertEqual(report["requests"], 4)
        self.assertGreaterEqual(report["duration_s"], 0.3)

    def test_each_can_have_a_new_connection(self):
        for words, connections in ([], 3), (["--connections", "keep"], 1):
            server = self.serve()
            self.run_text(server, VISIT + """
                .scenario twice/0, users 1, iterations 3, connections new
                fn twice()
                    call visit()
                    tail visit()
                end""", *words)
            self.assertEqual([len(server.requests), len({id(r.peer) for r in server.requests})],
                             [6, connections])


class EarlyEnds(ScriptCase):
    def test_a_missed_threshold_stops_the_run_and_the_tear_down_follows(self):
        server = self.serve(lambda _: reply(status=500))
        report = self.run_text(server, VISIT + FINISH + """
            .scenario visit/0, users 2, duration 1h, think 10ms
            .threshold failed < 3, stop after 100ms
            .threshold max > 1h, stop after 1h""", code=99)
        self.assertEqual([report["stopped_by"], self.targets(server)[-1]],
                         [["failed < 3"], "/finish"])
        self.assertEqual(report["requests"], len(server.requests) - 1)

    def test_shards_do_not_pass_if_one_of_them_stopped(self):
        servers = self.serve(), self.serve(lambda _: time.sleep(0.1) or reply(status=500))
        source = self.source(servers[0], VISIT + """
            .scenario visit/0, users 2, iterations 1000, timeout 1m
            .threshold error_rate < 0.9999, stop""")
        for shard, code in enumerate([0, 99]):
            self.joist("load", source, *LENIENT, "--base", servers[shard].url,
                       "--shard", f"{shard}/2", "--json", f"{shard}.json", code=code)
        report = json.loads(self.joist("report", "0.json", "1.json", "--json", "-", code=3).stdout)
        self.assertEqual(report["stopped_by"], ["error_rate < 0.9999"])
        self.assertIn("cut the load short", " ".join(report["reasons"]))

    def test_rows_that_run_out_make_the_test_invalid(self):
        self.write("rows.jsonl", "1\n2\n3\n")
        server = self.serve()
        report = self.run_text(server, FINISH + """
            .feeder rows = "rows.jsonl", once
            .scenario visit/0, users 1, duration 1h
            fn visit()
                tail load:step(row, fun use_row/0)
            end
            fn use_row()
                Row = call load:next(rows)
                tail http:get(page, f"/{Row}")
            end""", code=3)
        self.assertEqual(self.targets(server), ["/1", "/2", "/3", "/finish"])
        self.assertIn("the feeder rows ran out of its 3 rows", report["reasons"][0])
        self.assertIn("ran out", self.joist("report", "out.json", code=3).stdout)


class CountersAndTimers(ScriptCase):
    def test_thresholds_judge_them(self):
        rules = {"sold count == 12": True, "sold count > 12": False, "never count == 0": True,
                 "wait max < 3ms": True, "wait p50 > 3ms": False, "taken count == 4": True}
        report = self.run_text(self.serve(), VISIT + """
            .scenario sell/0, iterations 4
            fn sell()
                Start = call load:now()
                call load:count(sold)
                call load:count(sold, 2)
                call load:count(never, 0)
                call load:time(wait, 2.5)
                End = call load:now()
                Taken = sub End, Start
                call load:time(taken, Taken)
                tail visit()
            end
            """ + "".join(f".threshold {rule}\n" for rule in rules), code=99)
        self.assertEqual({t["rule"]: t["passed"] for t in report["thresholds"]
                          if "default" not in t}, rules)


if __name__ == "__main__":
    unittest.main()
