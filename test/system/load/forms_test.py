"""Default headers, cookies, uploads and CSS selectors in scripts:  forms_test.py JOIST"""

import email
import email.policy
import json
import random
import unittest

from support.load_case import ScriptCase
from support.under_test import IS_SANITIZED


class Defaults(ScriptCase):
    def test_a_url_that_starts_with_a_slash_goes_after_the_base(self):
        server = self.serve()
        self.run_once(server, 'call http:get(a, "/x y?q")\ncall http:get(a, "//other.test/")',
                      "--base", f"{server.url}/api/")
        self.assertEqual(self.targets(server), ["/api/x%20y?q", "/api//other.test/"])

    def test_the_nearest_header_of_a_name_is_sent(self):
        server = self.serve()
        self.run_once(server, """
            call http:set_header(c, user)
            call http:set_header("D", user)
            call http:post(a, "/", #{headers => #{d => request}, json => 1})
            call http:clear_header("C")
            call http:post(a, "/", #{body => "text"})
            call http:forget()
            call http:get(a, "/")""", "-H", "b: flag", "-H", "C: flag",
                      head="".join(f'.header "{name}: script"\n'
                                   for name in ("A", "B", "C", "D", "Content-Type")))
        self.assertEqual(
            [[r.headers.get(name) for name in (*"abcd", "content-type")] for r in server.requests],
            [["script", "flag", "user", "request", "application/json"],
             ["script", "flag", "flag", "user", "script"],
             ["script", "flag", "flag", "script", None]])

    def test_a_secret_goes_only_to_the_base(self):
        server, other = self.serve(), self.serve()
        self.run_once(server, f"""
            call http:set_header("X-Api-Key", key)
            call http:get(a, "{server.url}")
            call http:get(a, "{other.url}")""", "--basic-auth", "a:b", "-H", "Accept: text")
        names = "authorization", "x-api-key", "accept"
        self.assertEqual(
            [[one.requests[0].headers.get(name) for name in names] for one in (server, other)],
            [["Basic YTpi", "key", "text"], [None, None, "text"]])

    def test_cookies_can_be_set_and_cleared(self):
        server = self.serve()
        self.run_once(server, """
            call http:set_cookie("/", a, 1)
            call http:set_cookie("/", a, "2=x")
            call http:set_cookie("/deep", b, 3)
            call http:set_cookie("http://other.test/", c, 4)
            call http:get(a, "/")
            call http:get(a, "/deep/er")
            call http:clear_cookie(a)
            call http:get(a, "/deep")
            call http:clear_cookies()
            call http:get(a, "/deep")""")
        self.assertEqual([request.headers.get("cookie") for request in server.requests],
                         ["a=2=x", "b=3; a=2=x", "b=3", None])

    def test_text_that_would_end_a_header_or_a_cookie_is_refused(self):
        server = self.serve()
        for call, reason in [
            (r'http:set_header(a, "b\r\nc: d")', "bad_header_value"),
            ('http:set_header("Content-Length", 1)', "bad_header_name"),
            ('http:set_cookie("/", a, "b; c=d")', "bad_cookie_value"),
            ('http:set_cookie("/", "a=b", c)', "bad_cookie_name"),
            (r'http:post(a, "/", #{multipart => #{a => #{body => "", type => "b\nc"}}})',
             "bad_header_value"),
            ('http:post(a, "/", #{multipart => #{a => #{filename => b}}})', "part_without_body"),
            ('http:post(a, "/", #{multipart => [], json => 1})', "second_body"),
        ]:
            report = self.run_once(server, f"call {call}", code=3)
            self.assertIn(reason, report["crashes"][0]["reason"])
        self.assertEqual(server.requests, [])


class Uploads(ScriptCase):
    def test_another_parser_reads_the_same_parts(self):
        server = self.serve()
        photo = bytes(range(256)) * 300 + b"\r\n--\r\n"
        self.write("photo.bin", photo)
        self.run_once(server, r"""
            Photo = call load:asset(photo)
            Parts = [{tag, "zoë"}, {tag, 2}, {photo, #{filename => "a.PNG", body => Photo}},
                     {"x\"\r\ny", [{filename, "b\\"}, {type, "text/x"}, {body, ["c", $d]}]}]
            call http:post(a, "/", #{multipart => Parts})""", head='.asset photo = "photo.bin"')
        request, = server.requests
        message = email.message_from_bytes(
            f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode() + request.body,
            policy=email.policy.HTTP)
        self.assertEqual([message.get_content_type(), message.defects], ["multipart/form-data", []])
        self.assertEqual(
            [(part.get_param("name", header="content-disposition"), part.get_filename(),
              part["content-type"], part.get_payload(decode=True))
             for part in message.iter_parts()],
            [("tag", None, None, "zoë".encode()), ("tag", None, None, b"2"),
             ("photo", "a.PNG", "image/png", photo), ("x%22%0D%0Ay", "b%5C", "text/x", b"cd")])


PAGE = """<!DOCTYPE html><title>Shop</title><meta name=token content='a&amp;b'>
<!-- <input name=csrf value=comment> --><script>"<input name=csrf value=script>"</script>
<form id="f:1" method=POST><INPUT NAME=csrf VALUE=right><input name="user.name" disabled></form>
<ul class="menu wide"><li lang=en-GB>One<li class=on> Two
  <b>&lt;2&gt;</b> <li><a href="/3.html">Three</a><li>Four</ul>
<p>First<my-card>Card</my-card><p>Zoë<template><p>Hidden</template>"""


class Selectors(ScriptCase):
    def select(self, cases):
        """Gives what select_all/2,3 and select/2,3 find for each [page, selector, attribute]."""
        server = self.serve()
        self.write("cases.json", json.dumps([cases]))
        self.run_once(server, """
            Cases = call load:next(cases)
            Found = []
            for Arguments in Cases
                try
                    All = call erlang:apply(http, select_all, Arguments)
                    First = call erlang:apply(http, select, Arguments)
                    Found = [[All, First] | Found]
                catch
                    error:{Reason, _} -> Found = [Reason | Found]
                end
            end
            call http:post(a, "/", #{json => Found})""", head='.feeder cases = "cases.json"')
        found = json.loads(server.requests[0].body)[::-1]
        for one in found:
            if isinstance(one, list):
                self.assertEqual(one[1], (one[0] or ["undefined"])[0])
        return [one[0] if isinstance(one, list) else one for one in found]

    def test_each_kind_finds_what_a_browser_would(self):
        cases = {
            ("input[name=csrf]", "value"): ["right"],
            (r"#f\:1 > input", "name"): ["csrf", "user.name"],
            (r"#f\3a 1[method=post] [name=user.name]", "disabled"): [""],
            ("meta[name='token']", "content"): ["a&b"],
            ("input[value=RIGHT i]", "name"): ["csrf"],
            ("input[value=RIGHT]", "name"): [],
            ("ul.wide.menu .on",): ["Two <2>"],
            ("html > body li b, title",): ["Shop", "<2>"],
            ("body > li",): [],
            (".on + li",): ["Three"],
            (".on ~ *",): ["Three", "Four"],
            ("[lang|=en], [href^='/'][href$=html][href*='3'], [class~=me]",): ["One", "Three"],
            ("li:nth-child(odd)",): ["One", "Three"],
            ("li:nth-child(-n + 2):not(:first-child)",): ["Two <2>"],
            ("li:nth-last-child(2), li:last-child",): ["Three", "Four"],
            ("li:not(.on, [lang]) :only-child",): ["Three"],
            ("p:first-of-type, MY-CARD",): ["FirstCard", "Card"],
            ("p:nth-of-type(n+2)",): ["Zoë"],
        }
        found = self.select([[PAGE, *case] for case in cases])
        self.assertEqual(dict(zip(cases, found)), cases)

    def test_what_is_no_selector_is_refused(self):
        selectors = ["", "a,", "> a", "a >", "[a", "[a=]", "[a='b]", "a..b", "a:hover", "a\\",
                     ":not(:not(a))", ":not(a b)", ":nth-child(n 2)", "a " * 65, "a" * 5000]
        self.assertEqual(self.select([[PAGE, selector] for selector in selectors]),
                         ["bad_selector"] * len(selectors))

    def test_the_scan_of_tags_agrees_with_the_tree(self):
        tags = ("script style title textarea select option table tr td svg desc noscript a b p "
                "template frameset body head form iframe math").split()
        pieces = [*(f"<{end}{tag}>" for tag in tags for end in ("", "/")), "<!--", "-->", "--!>",
                  "<!-->", "<![CDATA[", "]]>", "<?", "<", ">", '"', "'", "</", "<a b='", "x", "\0"]
        draw = random.Random(1)
        pages = ["".join(draw.choice(pieces) if draw.random() < 0.7 else
                         draw.choice(["<input name=a value=%d>", "<INPUT/value='%d'name = \"a\"/>",
                                      "<input type=hidden name=a value=%d&amp;>"]) % place
                         for place in range(draw.randrange(12)))
                 for _ in range(200 if IS_SANITIZED else 2000)]
        # With `:not`, only the tree can answer.
        found = self.select([[page, f"input[name=a]{more}", "value"]
                             for more in ("", ":not(x)") for page in pages])
        self.assertGreater(sum(map(bool, found)), len(pages) / 2)
        for page, scanned, parsed in zip(pages, found, found[len(pages):]):
            self.assertEqual(scanned, parsed, page)

    def test_a_page_that_is_too_much_for_the_parser_has_nothing_to_find(self):
        pages = ["<div>" * 300_000, "<p>" + "a" * (8 << 20),
                 "<table><svg><select><title><select><td>", "<div>" * 2000 + "<p>deep"]
        self.assertEqual(self.select([[page, "p"] for page in pages]), [[], [], [], ["deep"]])


if __name__ == "__main__":
    unittest.main()
