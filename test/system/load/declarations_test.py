"""What scripts declare, in each language, and what is refused:  declarations_test.py JOIST"""

import json
import os
import shutil
import subprocess
import unittest

from support.load_case import LENIENT, ScriptCase
from support.skips import need_program
from support.under_test import IS_SANITIZED, JOIST, SAMPLES, SECONDS_TO_HANG

POST_ROW = 'Row = call load:next(rows)\ncall http:post(a, "/", #{json => Row})'


class Feeders(ScriptCase):
    def rows(self, name, content, options, count, *words):
        server = self.serve()
        self.write(name, content)
        self.run_once(server, POST_ROW, "-n", count, *words,
                      head=f'.feeder rows = "{name}"{options}')
        return [json.loads(request.body) for request in server.requests]

    def test_json_keeps_its_types_however_it_is_saved(self):
        rows = [{"name": 'zoë, "]\\', "tags": [1, {"a": None}]}, 2.5]
        lines = "".join(json.dumps(row, ensure_ascii=False) + "\n\n" for row in rows)
        for name, content in [("rows.json", json.dumps(rows)), ("rows.ndjson", lines.strip()),
                              ("ROWS.JSON", "\ufeff" + json.dumps(rows, indent=2) + "\r\n"),
                              ("rows.jsonl", "\ufeff" + lines.replace("\n", "\r\n"))]:
            self.assertEqual(self.rows(name, content, "", 3), [*rows, rows[0]])

    def test_a_table_needs_no_header(self):
        for content in ["ada,a;b;c\nlin,\n", '\ufeffada;"a;b;c"\r\n\r\nlin;\r\n',
                        "user,pass word\nada,a;b;c\nlin,\n"]:
            self.assertEqual(self.rows("rows.csv", content, ', columns [user, "pass word"]', 2),
                             [{"user": "ada", "pass word": "a;b;c"},
                              {"user": "lin", "pass word": ""}])
        self.assertEqual(self.rows("rows.txt", "a|b\n", ", columns [id]", 1), [{"id": "a|b"}])

    def test_a_random_order_follows_the_seed_and_shards_share_no_row(self):
        def draw(*words):
            return self.rows("rows.json", str(list(range(40))), ", random, once", 40, *words)

        first = draw("--seed", 1)
        self.assertEqual([sorted(first), first], [list(range(40)), draw("--seed", 1)])
        self.assertNotEqual(first, draw("--seed", 2))
        shards = [draw("-u", 2, "--seed", shard, "--shard", f"{shard}/2") for shard in (0, 1)]
        self.assertEqual(sorted(shards[0] + shards[1]), list(range(40)))

    def test_a_broken_one_is_refused_by_line(self):
        server = self.serve()
        for name, content, options, saying in [
            ("a.json", '{"rows": []}', "", "1: error: a .json feeder is one array"),
            ("a.json", "[]", "", "1: error: a feeder needs at least one row"),
            ("a.json", "[1,\r\n2,\r\n]", "", "3: error: a row is missing"),
            ("a.json", '[1,\n{"a" 2}]', "", "2: error: the row that starts here is not JSON"),
            ("a.json", "[1,\n2", "", "2: error: the array is never closed"),
            ("a.json", "[1]\n[2]", "", "2: error: there is more after"),
            ("a.jsonl", "1\n\n" + "[" * 600 + "]" * 600, "", "3: error: the row that starts here"),
            ("a.jsonl", "1", ", columns [a]", "1: error: `columns` is for a table"),
            ("a.csv", "1,2\n3\n", ", columns [a, b]", "2: error: this row has 1 value, but `col"),
        ]:
            self.write(name, content)
            self.refuses("load", self.source(server, f'.feeder rows = "{name}"{options}'),
                         saying=f"{name}:{saying}")


class Mistakes(ScriptCase):
    SCRIPT = """
        .scenario visit/0, users 1, iterations 1
        fn visit()
            call fetch(login)
            call load:count(sold)
            tail fetch("the basket")
        end
        fn fetch(Step)
            call load:think(0)
            tail http:get(Step, "/")
        end
        """

    def test_a_threshold_or_a_flag_that_can_do_nothing_is_refused(self):
        server = self.serve()
        for head, words, saying in [
            (".threshold logn p99 < 1s", [],
             "app.jasm:3:12: error: the test has no step or timer `logn`; did you mean login?"),
            ("", ["-t", "sold failed < 1"], "no step `sold`; it has login, the basket"),
            ("", ["-t", "login check_rate > 0.5"], "the test has no check `login`"),
            ("", ["-t", "check_rate > 0.5"], "the test has no check"),
            (".threshold sold count > 5, stop", [], "it cannot `stop`"),
            (".threshold p99 < 1s, abort", [], "may come `, stop`"),
            (".scenario visit/0, rate 1/s, pace 1s", [], "`pace` is for users"),
            ('.header "Accept"', [], "app.jasm:3:9: error: `Accept` is not 'Name: value'"),
            ('.feeder a = "a.csv", shuffled', [], "a feeder has no option `shuffled`"),
            ('.asset a = "absent.png"', [], "app.jasm:3:12: error: cannot read absent.png"),
            ("fn f()\ntail load:asset(a)\nend", [], "there is no `.asset a`"),
            ("", ["-R", "1/s", "--think", "1s"], "--think: it has no effect at a rate"),
            ("", ["-R", "1/s", "--pace", "1s"], "--pace: it has no effect at a rate"),
            ("", ["--grace", "1s"], "--grace: it has no effect"),
            ("", ["--connections", "8"], "it is `keep` or `new`"),
            ("", ["--base", "localhost"], "is not a base URL"),
            ("", ["-e", f"base={server.url}"], "give it with --base"),
            ("", ["-e", "pin:1234"], "`pin:...` is not KEY=VALUE"),
            ("", ["-H", "Authorization Bearer a"], "`Authorization ...` is not 'Name: value'"),
            ('fn f()\ntail http:batch([{style, "/"}])\nend', ["-t", "styl max < 1s"],
             "did you mean style?"),
            ("", ["--asset", "a=app.jasm"], "the script has no `.asset a`"),
        ]:
            self.refuses("load", self.source(server, head + self.SCRIPT), *words, saying=saying)
        for words, saying in [(["-t", "home p99 < 1s"], "`home`; it has request"),
                              (["--base", server.url], "for a script"),
                              (["-L", "."], "for a script")]:
            self.refuses("load", server.url, *words, saying=saying)
        self.assertEqual(server.requests, [])

    def test_the_input_of_another_tool_is_named_as_that(self):
        self.refuses("load", self.write("visit.har", "{}"), saying="`joist import` writes one")
        self.refuses("load", self.write("test.js", "// k6"), saying="assembly, Erlang or Elixir")
        self.refuses("load", self.serve().url.replace("http", "grpc"), saying="by a script")

    def test_a_base_may_have_the_scheme_of_a_stream(self):
        for scheme in "ws", "grpc":
            server = self.serve()
            self.run_once(server, 'call http:get(a, "/a")', "--base",
                          server.url.replace("http", scheme))
            self.assertEqual(self.targets(server), ["/a"])

    def test_a_name_that_the_script_may_have_is_not_refused(self):
        self.write("helper.jasm",
                   '.module helper\n.export f/0\nfn f()\ntail http:get(x1, "/")\nend')
        for body in ['N = call load:user()\ncall fetch(f"x{N}")', "call helper:f()",
                     'Get = fun http:get/2\ncall Get(x1, "/")', "Get = fun fetch/1\ncall Get(x1)",
                     "Name = a\ntry\nName = x1\nraise throw, b\n"
                     "catch\n_:_ -> call fetch(Name)\nend"]:
            text = self.SCRIPT.replace("call fetch(login)", body)
            self.run_text(self.serve(), text, "-t", "x1 requests == 1", "-t", "the basket max < 1h")

    def test_a_report_replaces_no_file_that_the_script_reads(self):
        self.write("more.jasm", ".const A = 1\n")
        self.write("photo.png", "")
        source = self.source(self.serve(),
                             '.include "more.jasm"\n.asset a = "photo.png"' + self.SCRIPT)
        for name in "more.jasm", "photo.png":
            self.refuses("load", source, "--json", name, saying="would replace")


class Erlang(ScriptCase):
    def module(self, test, body="ok"):
        return self.write("my/shop.erl", f"""-module(shop).
            -export([load_test/0, visit/0]).
            load_test() -> {test}.
            visit() -> {body}.""")

    def test_source_runs_with_what_it_declares_and_leaves_no_file(self):
        server = self.serve()
        self.write("my/rows.csv", "ada\n")
        (self.folder / "scratch").mkdir()
        source = self.module(
            f"""#{{base => "{server.url}", headers => #{{accept => "text"}},
                   expect => [{{200, 204}}],
                   params => #{{word => "hi", size => 1}}, thresholds => ["order requests == 2"],
                   feeders => #{{rows => #{{file => "rows.csv", columns => [name]}}}},
                   scenarios => [{{visit, #{{users => 1, iterations => 2}}}}]}}""",
            """http:post(order, "/", #{json => [load:next(rows), load:param(word),
                                                load:param(size)]})""")
        self.load(source, "-e", "size=3", env={**os.environ, "TMPDIR": self.folder / "scratch"})
        self.assertEqual([(r.headers["accept"], r.body) for r in server.requests],
                         [("text", b'[{"name":"ada"},"hi",3]')] * 2)
        self.assertEqual([*(self.folder / "scratch").iterdir(), *self.folder.rglob("*.beam")], [])

    def test_another_script_in_its_folder_is_no_part_of_it(self):
        server = self.serve()
        for name in "order", "http":
            self.write(f"my/{name}.jasm",
                       f'.module {name}\n.asset a = "a.png"\n.scenario f/0\n'
                       "fn f()\ntail load:asset(a)\nend")
        test = f'#{{base => "{server.url}", scenarios => [{{visit, #{{iterations => 1}}}}]}}'
        self.load(self.module(test, 'http:get(order, "/a")'))
        self.assertEqual(self.targets(server), ["/a"])

    def test_its_mistakes_are_told_before_the_run(self):
        self.refuses("load", self.module("#{"), saying="shop.erl:3")
        self.refuses("load", self.module('#{base => os:getenv("BASE")}'), saying="a constant")
        self.refuses("load", self.module("#{scenario => []}"), saying="`scenario` in load_test/0")
        self.refuses("load", "my/shop.erl", env={"PATH": ""}, saying="put it on PATH")
        source = self.module(
            '#{scenarios => [visit, {visit, [{duration, 5}]}], thresholds => ["hom p99 < 1s"]}',
            "http:get(home, load:param(url)), http:gett(), load:next(rows)")
        said = self.joist("load", source, "-e", "uri=x", code=2).stderr
        for part in ["shop.erl: error: visit: duration: `5` is not", "did you mean home?",
                     "no function http:gett/0", "uses the feeder `rows`", "did you mean url?"]:
            self.assertIn(part, said)


class Shop(ScriptCase):
    def check(self, name):
        port = self.start_server(SAMPLES / "load" / "shop_server.jasm")
        # Its threshold on time is for a quiet machine, so the verdict is not looked at.
        result = subprocess.run(
            [JOIST, "load", SAMPLES / "load" / name, "--base", f"http://127.0.0.1:{port}", *LENIENT,
             *"-u 1 -n 20 --think 0s --timeout 1m --json -".split()],
            capture_output=True, text=True, timeout=SECONDS_TO_HANG)
        self.assertNotIn("warning", result.stderr)
        report = json.loads(result.stdout)
        steps = report["steps"]
        self.assertEqual([report["failed"], report["crashes"], report["status"]["401"]], [0, [], 2])
        self.assertEqual(report["checks"]["has_price"]["passed"], 15)
        self.assertEqual(
            {step: tally["requests"] - tally["failed"] - tally["status"].get("401", 0)
             for step, tally in steps.items()},
            {"open_sale": 1, "user_setup": 1, "login_form": 1, "login": 1, "products": 15,
             "order": 5, "review_form": 5, "review": 5, "refresh": 2, "close_sale": 1})

    def test_in_assembly(self):
        self.check("shop.jasm")

    @unittest.skipIf(IS_SANITIZED, "it takes long")
    def test_in_elixir(self):
        need_program(shutil.which("elixir"), "Elixir")
        self.check("shop.exs")


if __name__ == "__main__":
    unittest.main()
