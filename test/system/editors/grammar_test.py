"""The TextMate grammar is in step with the language:  grammar_test.py JOIST

Its expressions keep to what Python's and Oniguruma's share, so that this test can apply it.
"""

import json
import re
import unittest

from support.editor import EditorCase
from support.under_test import ROOT

EXTENSION = ROOT / "tools" / "install" / "vscode"
GRAMMAR = json.loads((EXTENSION / "jasm.tmLanguage.json").read_text())
# The protocol's kinds of completion.
FUNCTION, KEYWORD, OPERATOR = 3, 14, 24


def rules_in(parent):
    rules = [GRAMMAR["repository"][entry["include"][1:]] for entry in parent.get("patterns", [])]
    return [(re.compile(rule.get("match") or rule["begin"]), rule) for rule in rules]


def scopes_in(text):
    """Gives each stretch of the text with its innermost scope, which is empty if it has none."""
    outermost = "", rules_in(GRAMMAR)
    around, rules = outermost
    for line in text.splitlines():
        at = 0
        while matches := [(found, rule) for pattern, rule in rules
                          if (found := pattern.search(line, at))]:
            found, rule = min(matches, key=lambda match: match[0].start())
            yield line[at:found.start()], around
            at = found.end()
            for group, capture in rule.get("captures", {}).items():
                yield found[int(group)] or "", capture["name"]
            if "captures" not in rule:
                yield found[0], rule.get("name", around)
            if "begin" in rule:
                end = rule["end"].replace("\\1", found[found.re.groups])
                around, rules = rule["name"], [(re.compile(end), {}), *rules_in(rule)]
            elif not rule:
                around, rules = outermost
        yield line[at:], around


def scope_of(part, text):
    return next(scope for stretch, scope in scopes_in(text) if stretch == part)


class Grammar(EditorCase):
    def test_it_lists_just_the_words_of_the_language(self):
        self.initialize()
        items = [item for body in ("‸", "ret 1 ‸")
                 for item in self.ask("completion", f"fn f()\n{body}\nend")]
        for rule, kind, use, scope in (("keyword", KEYWORD, "{} A", "keyword.control"),
                                       ("instruction", OPERATOR, "D = {} A", "keyword.other"),
                                       ("type-test", FUNCTION, "if {}(A)", "support.function")):
            words = {item["label"] for item in items if item["kind"] == kind}
            listed = re.search(r"\w+(\|\w+){9,}", GRAMMAR["repository"][rule]["match"])[0]
            self.assertEqual(set(listed.split("|")), words)
            for word in words:
                self.assertIn(scope, scope_of(word, use.format(word)))
        for item in self.ask("completion", ".‸"):
            self.assertIn("directive", scope_of(item["label"], item["label"] + " a"))

    def test_it_knows_every_statement_of_the_language_tests(self):
        files = list(ROOT.glob("test/programs/language/*.jasm"))
        self.assertGreater(len(files), 5)
        for file in files:
            stretches = [(text, scope) for text, scope in scopes_in(file.read_text())
                         if text.strip()]
            self.assertEqual(stretches[-1][1].split(".")[0], "keyword", file)
            for (text, scope), (after, next_scope) in zip(stretches, stretches[1:]):
                if not scope:
                    self.assertRegex(text, r"^[][(){},:/\s-]+$", file)
                # An atom is never followed by an operand, so this would be a new keyword.
                if scope == "constant.other.symbol.jasm" and "register" in next_scope:
                    self.assertNotRegex(file.read_text(), rf"(?m)^[^%\"]*\b{text} +{after}\b")

    def test_it_tells_the_parts_of_a_line(self):
        for text, part, scope in (
                ('ret {$%, "%", $"} % why', "% why", "comment"),
                ("ret $\\x{41}", "$\\x{41}", "char"),
                ("ret {add, if}", "add", "symbol"), ("ret {add, if}", "if", "symbol"),
                ("A == add", "add", "symbol"), ("@a: N = add 1, 2", "add", "instruction"),
                ("call m:send(A)", "send", "function"), (".export add/2", "add", "function"),
                ("ret [1e-07, 16#ff]", "1e-07", "numeric"), ("ret 1.5ms", "1.5ms", "numeric"),
                ('ret f"{{ {Sum}"', "Sum", "register"), ('ret "a\\"b" Sum', "Sum", "register"),
                ('A = """"\n  """ % \\\n  """"\nret A', '  """ % \\', "string"),
                ('A = """\n  "\n  """\nret A', "ret", "keyword"),
                ('ret "open\nret A', "A", "register")):
            self.assertIn(scope, scope_of(part, text), text)

    def test_the_extension_has_its_files(self):
        package = json.loads((EXTENSION / "package.json").read_text())
        language, = package["contributes"]["languages"]
        grammar, = package["contributes"]["grammars"]
        self.assertEqual(json.loads((EXTENSION / grammar["path"]).read_text())["scopeName"],
                         grammar["scopeName"])
        settings = json.loads((EXTENSION / language["configuration"]).read_text())
        self.assertEqual(settings["comments"]["lineComment"], "%")
        self.assertIn("LanguageClient", (EXTENSION / package["main"]).read_text())


if __name__ == "__main__":
    unittest.main()
