"""What `joist lsp` tells an editor:  features_test.py JOIST"""

import os
import re
import unittest

from support.assembly import program
from support.editor import CURSOR, EditorCase, edited, text_in
from support.under_test import ROOT, SAMPLES

HELPER = """% Helps.
.module helper
.export twice/1, 'odd one'/0

% Doubles a number.
fn twice(N)
    tail hidden(N)
end
fn hidden(N)
    N = mul N, 2
    ret N
end
fn 'odd one'()
    ret 1
end
"""
PART = """% The most that is allowed.
.const LIMIT = 10
.macro stop_if(Flag, @there)
    if Flag goto @there
.endmacro
fn shared(A, {B, C})
    ret {A, B, C}
end
fn shared(A)
    ret A
end
"""


def app(body):
    return program(body, more='.include "sub/part.jasm"\n'
                              "fn other(Own)\n@done: ret Own\n@own: ret ok\nend\n")


class Project(EditorCase):
    def setUp(self):
        super().setUp()
        self.write("helper.jasm", HELPER)
        self.write("sub/part.jasm", PART)
        self.initialize()


class Diagnostics(Project):
    def test_they_are_those_of_joist_check(self):
        self.write("broken.jasm", ".module broken\nfn f()\nret Unset\nend\n")
        sources = [
            program("ret Args"), program("ret ok\n@idle: ret 1"), "", program("X = ad 1, 2\nret ("),
            program("call lists:sortt(Args)\ncall helper:hidden(1)\ntail absent:f()"),
            program("tail erlang:lenght(Args)"), program("tail broken:f(Args)"),
            program("ret Args", more='.include "absent.jasm"\n'),
            ".module app\n.scenario absent/0, users 3\n.threshold p99.9 < soon\n",
            '.module app\n.scenario f/0\n.threshold p99.9 < 1s\nfn f()\ntail http:get(a, "/")\nend']
        for source in sources:
            self.type("app.jasm", "")
            self.check("app.jasm", source)
            self.result("textDocument/formatting", textDocument={"uri": self.uri("helper.jasm")})
            found = sorted(
                (uri, one["range"]["start"]["line"] + 1, one["range"]["start"]["character"] + 1,
                 ["error", "warning"][one["severity"] - 1], one["message"])
                for uri, file in self.published.items() for one in file["diagnostics"])
            is_valid = all(severity == "warning" for _, _, _, severity, _ in found)
            said = self.joist("check", self.folder / self.write("app.jasm", source),
                              code=0 if is_valid else 2).stderr
            expected = re.findall(r"^(/.*):(\d+):(\d+): (\w+): (.*)(?:\n.*\n *\^~*)?"
                                  r"(?:(\n)hint: (.*))?", said, re.MULTILINE)
            self.assertEqual(found, sorted(
                (self.uri(file), int(line), int(column), severity, "".join(message))
                for file, line, column, severity, *message in expected), source)
            self.assertEqual(bool(found), source not in (sources[0], sources[-1]))

    def test_the_unsaved_text_of_another_module_counts_until_it_is_closed(self):
        self.assertEqual(self.check("app.jasm", program("tail helper:twice(Args)")), [])
        self.type("helper.jasm", HELPER.replace("twice", "double"))
        self.assertIn("twice/1 is not exported", self.next_diagnostics("app.jasm")[0]["message"])
        self.close("helper.jasm")
        self.assertEqual(self.next_diagnostics("app.jasm"), [])

    def test_an_included_file_is_checked_as_part_of_its_module(self):
        self.write("app.jasm", program("tail shared(Args)", more='.include "sub/part.jasm"\n'))
        part = PART.replace("ret A\n", "tail main(A)\n")
        self.assertEqual(self.check("sub/part.jasm", part), [])
        found, = self.check("sub/part.jasm", part.replace("main", "mian"))
        self.assertIn("did you mean `main`?", found["message"])
        self.assertIn("has no name", self.check("sub/alone.jasm", PART)[0]["message"])

    def test_changes_on_disk_are_noticed(self):
        self.assertIn("no module late", self.check("app.jasm", program("tail late:twice(Args)"))
                      [0]["message"])
        self.write("late.jasm", HELPER.replace("helper", "late"))
        self.notify("workspace/didChangeWatchedFiles", changes=[])
        self.assertEqual(self.next_diagnostics("app.jasm"), [])
        (self.folder / "late.jasm").rename(self.folder / "late.beam")
        self.notify("textDocument/didSave", textDocument={"uri": self.uri("app.jasm")})
        self.assertIn("late.beam: ", self.next_diagnostics("app.jasm")[0]["message"])

    def test_a_pipe_is_not_read(self):
        os.mkfifo(self.folder / "pipe")
        for name in "pipe", "/dev/stdin":
            found, = self.check("app.jasm", f'.module app\n.include "{name}"')
            self.assertIn("not a regular file", found["message"])
            self.assertIsNone(self.ask("definition", f'.module app\n.include "‸{name}"'))

    def test_other_folders_and_plugins_can_be_given(self):
        self.shared_library("demo.so", SAMPLES / "plugin" / "demo.c")
        self.initialize("-L", ".", "--plugin", "./demo.so")
        text = program("call helper:twice(1)\ntail demo:nap(Args)")
        self.assertEqual(self.check("sub/app.jasm", text), [])
        place, = self.ask("definition", text.replace("twice", "‸twice"), "sub/app.jasm")
        self.assertEqual(place["uri"], self.uri("helper.jasm"))


class Hover(Project):
    def hover(self, text):
        found = self.ask("hover", text)
        return found and found["contents"]["value"]

    def test_it_has_the_words_of_the_manual(self):
        natives = self.joist("reference", "natives").stdout
        for call in "erlang:len‸gth(Args)", "gen_udp:‸close(Args)", "load:pi‸ck(Args)":
            form, words = re.fullmatch(r"```jasm\n(.*) -> .*\n```\n\n(.*?)(?: \(\w+\))?",
                                       self.hover(app(f"tail {call}"))).groups()
            self.assertEqual(form.split("(")[0], call.replace(CURSOR, "").split("(")[0])
            self.assertRegex(natives, f"`{re.escape(form)}` .* {re.escape(words)} ")
        for body, part in (
                ("N = ‸add 1, 2", "D = add S, S [else @L]\n```\n\nErlang's `+`."),
                ("rece‸ive\n_ -> ok\nend", "If no clause matches: the process waits"),
                ("if is_a‸tom(Args) goto @a", "The type tests are Erlang's"),
                ("if Args go‸to @a", "Jumps to the label."),
                (".con‸st A = 1", "Defines a constant"),
                (".scen‸ario f/0", "Names the function that runs one iteration"),
                ("tail gen_udp:op‸en(0, [])", "on a free one, with options."),
                ("tail lists:fo‸ldl(A, B, C)", "lists:foldl/3"),
                ("tail json:enc‸ode(A)", "encode")):
            self.assertIn(part, self.hover(app(body)))

    def test_it_shows_what_the_user_has_defined(self):
        for body, code in (
                ("tail helper:tw‸ice(1)", "% Doubles a number.\nfn twice(N)"),
                ("tail hel‸per:twice(1)", "% Helps.\n.module helper"),
                ("ret ?LIM‸IT", "% The most that is allowed.\n.const LIMIT = 10"),
                ("tail shared‸({1, 2}, [3,\n4])", "fn shared(A, {B, C})"),
                ("ret fun ‸shared/1", "fn shared(A)")):
            self.assertEqual(self.hover(app(body)), f"```jasm\n{code}\n```")
        self.assertEqual(self.hover(app("tail sh‸ared(")).count("fn shared"), 2)

    def test_an_atom_or_a_comment_has_none(self):
        for body in ("ret {a‸dd, 1}", "ret sh‸ared", "ret ok % a‸dd", 'ret "a‸dd"', "ret se‸nd",
                     "tail helper:hid‸den(1)", "tail Args:tw‸ice(1)", "ret ok\n‸\nret ok"):
            self.assertIsNone(self.hover(app(body)), body)

    def test_a_comment_stays_text(self):
        self.assertEqual(self.hover("% ``` ![a](b)\nfn ‸f()\nend"),
                         "````jasm\n% ``` ![a](b)\nfn f()\n````")
        self.initialize(capabilities={})
        self.assertEqual(self.ask("hover", "% One.\nfn ‸f()\nend")["contents"],
                         {"kind": "plaintext", "value": "% One.\nfn f()"})


class Definitions(Project):
    def test_each_kind_is_found(self):
        for body, file, line in (
                ("tail ot‸her(1)", "app.jasm", "fn other(Own)"),
                ("tail app:ma‸in(1)", "app.jasm", "fn main(Args)"),
                ("goto @do‸ne\n@done: ret 1", "app.jasm", "@done: ret 1"),
                ('Sum = 1\nSum = 2\nret f"is {S‸um}"', "app.jasm", "Sum = 1"),
                ("spawn sh‸ared(1)", "sub/part.jasm", "fn shared(A)"),
                ("ret ‸?LIMIT", "sub/part.jasm", ".const LIMIT = 10"),
                ("?stop_‸if(Args, @a)", "sub/part.jasm", ".macro stop_if(Flag, @there)"),
                ('.include "sub/../sub/pa‸rt.jasm"', "sub/part.jasm", PART.splitlines()[0]),
                ("ret fun helper:tw‸ice/1", "helper.jasm", "fn twice(N)"),
                ("tail helper:'odd‸ one'()", "helper.jasm", "fn 'odd one'()"),
                ("tail he‸lper:twice(1)", "helper.jasm", ".module helper")):
            place, = self.ask("definition", app(body))
            text = self.texts.get(file) or (self.folder / file).read_text()
            self.assertEqual((place["uri"], text.splitlines()[place["range"]["start"]["line"]]),
                             (self.uri(file), line))

    def test_what_has_no_source_here_has_none(self):
        for body in "goto @o‸wn", "tail lists:so‸rt([])", "tail gen_udp:cl‸ose(1)", "ret ?N‸O":
            self.assertIsNone(self.ask("definition", app(body)), body)

    def test_an_included_file_sees_its_module_as_it_is_being_edited(self):
        self.type("app.jasm", "\n" + app("ret ok"))
        place, = self.ask("definition", PART + "fn f()\ntail ma‸in([])\nend", "sub/part.jasm")
        self.assertEqual(text_in(self.texts["app.jasm"], place["range"]), "main")


class Completion(Project):
    def labels(self, body):
        return {item["label"] for item in self.ask("completion", app(body))}

    def test_it_depends_on_the_place(self):
        for body, expected in (
                ("goto @‸\n@done:\n@again: ret 1", {"@done", "@again"}),
                ("ret ?L‸", {"?LIMIT"}), ("?‸", {"?LIMIT", "?stop_if"}),
                ("call helper:‸", {"twice/1", "'odd one'/0"}),
                ("ret ok % call ‸", set()), ('ret "call ‸', set()), ('ret "a ‸ b"', set()),
                ('ret f"a‸"', set()), ("@label:‸", set()), ("ret 1.‸", set()), ("ret 1‸", set())):
            self.assertEqual(self.labels(body), expected, body)
        for body, some, none in (
                ("‸", {"add", "receive", "Args"}, {"Own", "when", "main/1"}),
                ("@a: N = mu‸", {"mul", "call"}, {".const"}),
                ("Total = 1\nret {1,\nTot‸}", {"Total", "is_atom"}, {"Tot", "add"}),
                ('ret f"is {Ar‸}"', {"Args"}, {"add"}),
                (".‸", {".const", ".include", ".scenario"}, {"add"}),
                ("tail ‸", {"main/1", "shared/2", "helper", "lists", "http"}, {"add", "joist_io"}),
                ("N = call lists:fo‸(1)", {"foldl/3", "reverse/2"}, {"main/1"}),
                ("call gen_tcp:‸", {"listen/2"}, set()), ("call erlang:‸", {"'++'/2"}, set())):
            labels = self.labels(body)
            self.assertEqual((some - labels, none & labels), (set(), set()), body)

    def test_a_proposal_replaces_what_has_been_typed(self):
        for body, label, result in (
                ("call helper:tw‸", "twice/1", "call helper:twice"),
                ('ret {"😀", fun helper:tw‸}', "twice/1", 'ret {"😀", fun helper:twice/1}'),
                (".export main/1, ot‸", "other/1", ".export main/1, other/1"),
                ("ret ?LI‸", "?LIMIT", "ret ?LIMIT")):
            item, = (item for item in self.ask("completion", app(body)) if item["label"] == label)
            self.assertEqual(edited(self.texts["app.jasm"], [item["textEdit"]]), app(result))

    def test_the_manual_explains_every_word(self):
        for body in "‸", ".‸", "ret 1 ‸":
            for item in self.ask("completion", f"fn f()\n{body}\nend"):
                self.assertRegex(item.get("documentation", {}).get("value", ""), r"\.$", item)


class Formatting(Project):
    def edits(self, text):
        self.type("app.jasm", text)
        return self.request("textDocument/formatting", textDocument={"uri": self.uri("app.jasm")},
                            options={"tabSize": 8, "insertSpaces": False})

    def test_it_is_that_of_joist_fmt_with_the_line_endings_kept(self):
        for file in SAMPLES / "load" / "journey.jasm", ROOT / "test/programs/language/blocks.jasm":
            messy = "\n\n" + re.sub(r"(?m)^ +", "\t", file.read_text()).replace(", ", " ,")
            messy = messy.replace("\nend\n", "  \nend % é😀  \n\n\n").rstrip()
            self.joist("fmt", self.write("copy.jasm", messy))
            tidy = (self.folder / "copy.jasm").read_text()
            for mark, ending in ("", "\n"), ("\ufeff", "\r\n"):
                text = mark + messy.replace("\n", ending)
                self.assertEqual(edited(text, self.edits(text)["result"]),
                                 mark + tidy.replace("\n", ending))
            self.assertEqual(self.edits(tidy)["result"], [])

    def test_what_cannot_be_formatted_says_why(self):
        self.assertIn("line 4: this quote is not closed",
                      self.edits(program('ret "open'))["error"]["message"])


if __name__ == "__main__":
    unittest.main()
