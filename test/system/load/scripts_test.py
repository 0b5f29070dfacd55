"""Scripts, feeders, flags and samples of load tests:  scripts_test.py JOIST"""

import collections
import json
import os
import pty
import shutil
import subprocess
import unittest
from pathlib import Path

from support.load_case import GET, LENIENT, LoadCase, script
from support.skips import need_program
from support.under_test import IS_SANITIZED, JOIST, ROOT, SAMPLES

FEEDER = '.feeder rows = "rows.csv"'


def getter(name):
    return f'fn {name}()\nBase = param base\ntail http:get({name}, f"{{Base}}/{name}")\nend\n'


class Scripts(LoadCase):
    def test_weights_are_exact_and_loads_run_side_by_side(self):
        server = self.serve()
        report = self.run_script(
            server,
            GET,
            settings="users 3, iterations 40, weight 7",
            more=".scenario b/0, weight 3\n.scenario c/0, rate 50/s, duration 200ms\n"
            + getter("b")
            + getter("c"),
        )
        self.assertEqual(
            {name: step["requests"] for name, step in report["steps"].items()},
            {"page": 28, "b": 12, "c": 10},
        )

    def test_a_ramp_of_rate_makes_as_many_arrivals_as_its_area(self):
        report = self.run_script(
            self.serve(), GET, settings="ramp 200ms to 200/s, ramp 100ms to 0/s"
        )
        self.assertEqual(report["requests"], 30)

    def test_the_set_up_runs_once_and_hands_on_its_value(self):
        server = self.serve()
        self.write(
            "app.jasm",
            f""".module app
            .setup prepare/0
            .scenario visit/1, users 4, iterations 8
            fn prepare()
                call http:get(prepare, "{server.url}/prepare")
                ret #{{url => "{server.url}/visit"}}
            end
            fn visit(Data)
                match Data, #{{url := Url}}
                tail http:get(visit, Url)
            end""",
        )
        report = self.load("app.jasm")
        self.assertEqual([report["requests"], report["setup_requests"]], [8, 1])
        self.assertEqual([r.target for r in server.requests], ["/prepare"] + ["/visit"] * 8)

    def test_a_seed_gives_the_same_data_however_many_users_draw_it(self):
        def targets(*words):
            server = self.serve()
            self.run_script(
                server,
                """N = call load:random(-5, 5)
                T = call load:text(8)
                U = call load:uuid()
                P = call load:pick([a, b])
                call http:get(page, f"{Base}/{N}/{T}/{U}/{P}")""",
                "-n",
                "20",
                *words,
            )
            return {request.target for request in server.requests}

        first = targets("--seed", "1")
        self.assertEqual([len(first), first], [20, targets("--seed", "1", "-u", "5")])
        self.assertFalse(first & targets("--seed", "2"))
        for target in first:
            self.assertRegex(target, r"^/-?[0-5]/\w{8}/\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}/[ab]$")

    def test_a_param_has_the_type_of_its_default(self):
        self.run_script(
            self.serve(),
            GET + "\nA = param a\nB = param b\nC = param c\ncall console:print({A, B, C})",
            "-e",
            "a=2s",
            "-e",
            "c=x=1",
            head=".param a = 1ms\n.param b = 0.5\n.param c",
        )
        self.assertEqual(self.printed(), ['{2000,0.5,<<"x=1">>}'])

    def test_a_step_round_requests_is_not_counted_again(self):
        server = self.serve()
        more = f"fn both()\nBase = param base\n{GET}\ncall load:think(50ms)\n{GET}\nret ok\nend\n"
        report = self.run_script(server, "call load:step(both, fun both/0)", more=more)
        self.assertEqual([report["requests"], report["steps"]["both"]["requests"]], [2, 1])
        self.assertGreaterEqual(report["steps"]["both"]["latency_ms"]["max"], 50)

    def test_a_process_that_a_user_starts_can_make_requests(self):
        server = self.serve()
        body = "spawn fetch(self())\nspawn fetch(self())\n" + "".join(
            f"receive\ndone -> @{label}\nend\n@{label}:\n" for label in "ab"
        )
        more = f"fn fetch(To)\nBase = param base\n{GET}\nsend To, done\nret ok\nend\n"
        self.assertEqual(self.run_script(server, body, "-n", "5", more=more)["status"], {"200": 10})

    def test_bytecode_keeps_the_declarations(self):
        server = self.serve()
        self.write("rows.csv", "a\n1\n")
        self.write(
            "app.jasm",
            script(
                "call load:next(rows)\n" + GET,
                FEEDER + "\n.threshold p99.9 < 1h",
                "users 2, iterations 3",
            ),
        )
        self.joist("asm", "app.jasm", "-o", "app.jbc")
        self.joist(
            "asm", self.write("again.jasm", self.joist("dis", "app.jbc").stdout), "-o", "again.jbc"
        )
        self.assertEqual(*((self.folder / name).read_bytes() for name in ("app.jbc", "again.jbc")))
        report = self.load("app.jbc", "-e", f"base={server.url}")
        self.assertEqual([report["requests"], report["thresholds"][0]["rule"]], [3, "p99.9 < 1h"])

    def test_a_released_file_still_runs_and_is_still_written(self):
        frozen = ROOT / "test/frozen/bytecode/script-1.jbc"
        self.joist("asm", frozen.with_suffix(".jasm"), "-o", "script.jbc")
        self.assertEqual((self.folder / "script.jbc").read_bytes(), frozen.read_bytes())
        self.assertIn("\n.load_test ", self.joist("dis", frozen).stdout)
        self.joist("fmt", "--check", frozen.with_suffix(".jasm"))
        self.write("rows.csv", "name\nada\n")
        report = self.load(frozen, "-e", f"base={self.serve().url}", "--feeder", "rows=rows.csv")
        self.assertEqual(report["requests"], 3)
        self.assertEqual(report["thresholds"][0]["rule"], "page p99.9 < 1h")

    def test_a_scenario_can_be_erlang(self):
        server = self.serve()
        self.write("rows.csv", "name\nada\n")
        self.write(
            "shop.erl",
            """-module(shop). -export([visit/0]).
            visit() ->
                #{<<"name">> := Name} = load:next(rows),
                {ok, #{status := 200}} =
                    http:post("order", [load:param(base), "/ü"], #{json => #{name => Name}}).""",
        )
        self.erlc("shop.erl")
        self.load(
            "shop.beam",
            "--scenario",
            "shop:visit",
            "-n",
            "2",
            "-e",
            f"base={server.url}",
            "--feeder",
            "rows=rows.csv",
        )
        self.assertEqual(
            [(r.target, r.body) for r in server.requests], [("/%C3%BC", b'{"name":"ada"}')] * 2
        )
        self.refuses("load", "shop.beam", "--scenario", "shop:visti", saying="did you mean visit?")

    @unittest.skipIf(IS_SANITIZED, "it takes long")
    def test_a_scenario_can_be_elixir(self):
        need_program(shutil.which("elixirc"), "Elixir")
        server = self.serve()
        self.write(
            "shop.ex",
            """defmodule Shop do
              def visit do
                order = %{port: URI.parse("https://shop.test").port, note: nil}
                :http.post(:a, :load.param(:base), json: order, query: [q: nil], expect: 200..299)
              end
            end""",
        )
        subprocess.run(["elixirc", "shop.ex"], cwd=self.folder, check=True, capture_output=True)
        library = Path(shutil.which("elixir")).resolve().parents[1] / "lib" / "elixir" / "ebin"
        words = "Elixir.Shop.beam", "--scenario", "visit", "-n", "1", "-e", f"base={server.url}"
        self.load(*words, "-L", library)
        self.assertEqual(
            [(r.target, r.body) for r in server.requests], [("/?q=", b'{"note":null,"port":443}')]
        )

    def test_debugging_shows_one_iteration(self):
        server = self.serve()
        self.run_script(server, GET, "--debug", settings="users 50, duration 1h")
        self.assertEqual(len(server.requests), 1)
        self.assertRegex(self.last.stderr, r"(?s)> GET / HTTP/1.1\n.*< 200 .*< ok\n")

    def test_a_terminal_has_a_line_that_is_drawn_again(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        with subprocess.Popen(
            [JOIST, "load", self.serve().url, "-R", "10/s", "-d", "1h"],
            stdout=subprocess.DEVNULL,
            stderr=theirs,
        ) as child:
            line = os.read(ours, 1000)
            child.kill()
        self.assertRegex(line, rb"^\r(\d+/3600 s +\d+ requests|setting up).*\x1b\[K")


class Mistakes(LoadCase):
    def test_a_script_has_its_mistakes_placed_before_any_traffic(self):
        server = self.serve()
        for parts, saying in [
            (
                {"settings": "users 1, duration 5"},
                "app.jasm:4:29: error: duration: `5` is not a duration",
            ),
            ({"settings": "user 1"}, "app.jasm:4:20: error: user: there is no such setting"),
            ({"settings": "rate 5/s, ramp 1s to 3"}, "every ramp is to a rate"),
            ({"settings": "users 0"}, "app.jasm:4:11: error: there is no load"),
            (
                {"head": ".threshold page p99 < 250"},
                "app.jasm:3:12: error: `250` is not a duration",
            ),
            ({"head": ".threshold page median < 1s"}, "`median` is not a figure"),
            ({"head": ".threshold error_rate < 1%"}, "write one per cent as 0.01"),
            ({"head": ".expect 200, 40"}, "app.jasm:3:9: error: `200,40` is not a list of"),
            ({"head": FEEDER}, "app.jasm:3:16: error: cannot read rows.csv"),
            ({"head": ".param key"}, "app.jasm:3:8: error: `key` has no default"),
            ({"more": ".scenario absent/0"}, "`absent/0` is not defined"),
            ({"more": "fn f()\nX = param bsae\nret X\nend"}, "did you mean `base`?"),
            ({"more": "fn f()\ntail load:next(rows)\nend"}, "there is no `.feeder rows`"),
            ({"more": "fn f()\ntail http:gett(a, b)\nend"}, "did you mean `http:get`?"),
        ]:
            self.refuses(
                "load",
                self.write("app.jasm", script(GET, **parts)),
                "-e",
                f"base={server.url}",
                saying=saying,
            )
        self.assertEqual(server.requests, [])

    def test_so_do_flags(self):
        server = self.serve()
        for words, saying in [
            (["-d", "10"], "--duration: `10` is not a duration, such as"),
            (["-R", "200"], "--rate: `200` is not a rate, such as"),
            (["-u", "-1"], "--users"),
            (["-n", "0"], "--iterations"),
            (["--ramp", "5s"], "30s:100"),
            (["-H", "no colon"], "-H"),
            (["-H", "A: b\r\nC: d"], "control character"),
            (["-X", "GET /"], "not a method"),
            (["-t", "fast"], "--threshold"),
            (["--shard", "4/3"], "--shard"),
            (["--shard", "1/3", "-u", "2"], "too little"),
            (["--json", "absent/out.json"], "cannot write absent/out.json"),
            (["--html", "."], "cannot write ."),
            (["--cacert", "absent.pem"], "--cacert"),
            (["-e", "a=b"], "for a script"),
        ]:
            self.refuses("load", server.url, *words, saying=saying)
        source = self.write("app.jasm", script(GET))
        self.refuses("load", source, "-e", "bsae=x", saying="did you mean base?")
        self.refuses("load", source, "--json", source, saying="would replace")
        self.refuses("load", f"127.0.0.1:{server.port}", saying="a URL starts with http://")
        self.refuses("run", source, saying="run it with `joist load`")
        self.assertEqual(server.requests, [])


class Feeders(LoadCase):
    def test_every_way_to_save_one_gives_the_same_rows(self):
        server = self.serve()
        clean = 'user,note\nada,"a, b; c"\nzoë,"say ""hi"""\nlin,\n'
        forms = [
            clean,
            "\ufeff" + clean,
            clean.replace("\n", "\r\n"),
            clean.replace("\n", "\r"),
            clean[:-1],
            "\n" + clean.replace("\n", "\n\n , \n"),
            clean.replace("\n", ",,\n"),
            '"user";"note"\nada;"a, b; c"\n;\nzoë;"say ""hi"""\nlin;""\n',
            'sep=\t\nuser\tnote\nada\ta, b; c\nzoë\t"say ""hi"""\nlin\t\n',
            'user, note\nada, "a, b; c"\nzoë, "say ""hi"""\nlin, \n',
        ]
        for form in forms:
            self.write("rows.csv", form)
            self.run_script(
                server,
                "R = call load:next(rows)\ncall http:post(a, Base, #{json => R})",
                "-n",
                "4",
                head=FEEDER,
            )
            self.assertEqual(
                [json.loads(request.body) for request in server.requests[-4:]],
                [
                    {"user": user, "note": note}
                    for user, note in [
                        ("ada", "a, b; c"),
                        ("zoë", 'say "hi"'),
                        ("lin", ""),
                        ("ada", "a, b; c"),
                    ]
                ],
                form,
            )

    def test_a_quote_between_tabs_stands_for_itself_unless_it_encloses_the_cell(self):
        server = self.serve()
        for content, rows in [
            ('a\tb\n5" disk\t{"k": 1}\n', [['5" disk', '{"k": 1}']]),
            ('a\tb\n"Hi" she said\t"open\n', [['"Hi" she said', '"open']]),
            ('a\tb\n"x\t1\r\ny\t2"\r\n', [['"x', "1"], ["y", '2"']]),
            ('a\tb\n"x\ty"\t"two\n""lines"""\n', [["x\ty", 'two\n"lines"']]),
            ('size"\tb, c\n1\t2', [["2", "1"]]),
            ('a\n5", or so\n', [['5", or so']]),
        ]:
            self.write("rows.tsv", content)
            self.run_script(
                server,
                "R = call load:next(rows)\ncall http:post(a, Base, #{json => R})",
                "-n",
                len(rows),
                head='.feeder rows = "rows.tsv"',
            )
            sent = [list(json.loads(r.body).values()) for r in server.requests[-len(rows):]]
            self.assertEqual(sent, rows, content)

    def test_a_broken_one_is_refused_by_line(self):
        self.write("app.jasm", script(GET, FEEDER))
        for content, saying in [
            ("", "1: error: a feeder needs"),
            ("a,b\n", "1: error: a feeder needs"),
            ("a,b\n1,2\n\n3\n", "4: error: this row has 1 value"),
            ("a,a\n1,2", "1: error: two columns"),
            ('a\n1\n"x\ny\n', "3: error: a quote is never closed"),
            ('a\n5" disk', "2: error: a quote"),
            ("a,b;c\n1,2;3", "1: error: the names of the columns have more than one"),
            ("a\nzoë".encode("latin-1"), "2: error: this is not UTF-8"),
            ("a\n1".encode("utf-16"), "1: error: this is UTF-16"),
        ]:
            self.write("rows.csv", content)
            self.refuses("load", "app.jasm", saying="rows.csv:" + saying)


class Samples(LoadCase):
    def test_each_runs_against_its_server(self):
        base = f"base=http://127.0.0.1:{self.start_server(SAMPLES / 'load' / 'server.jasm')}"
        port = f"port={self.start_server(SAMPLES / 'ports' / 'echo.jasm')}"
        steps = collections.Counter()
        for name, param in (
            ("smoke", base),
            ("journey", base),
            ("breaking_point", base),
            ("tcp", port),
        ):
            # Their thresholds on time are for a quiet machine.
            result = subprocess.run(
                [
                    JOIST,
                    "load",
                    SAMPLES / "load" / f"{name}.jasm",
                    "-e",
                    param,
                    *LENIENT,
                    "-R",
                    "100/s",
                    "-n",
                    "8",
                    "--timeout",
                    "1m",
                    "--json",
                    "-",
                ],
                capture_output=True,
            )
            report = json.loads(result.stdout)
            self.assertEqual([report["failed"], report["crashes"]], [0, []], result.stderr)
            self.assertFalse(any(check["failed"] for check in report["checks"].values()))
            steps.update({step: tally["requests"] for step, tally in report["steps"].items()})
        self.assertEqual(
            steps, {"home": 14, "search": 14, "login": 2, "orders": 2, "connect": 8, "echo": 8}
        )


if __name__ == "__main__":
    unittest.main()
