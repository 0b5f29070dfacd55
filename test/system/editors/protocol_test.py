"""`joist lsp` keeps to the protocol, whatever it is sent:  protocol_test.py JOIST"""

import json
import unittest

from support.assembly import program
from support.case import MIB
from support.editor import EditorCase, edited, framed, position_after, text_in
from support.under_test import SECONDS_TO_HANG

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS = -32700, -32600, -32601, -32602
NOT_INITIALIZED, REQUEST_FAILED = -32002, -32803
START = {"line": 0, "character": 0}


class Protocol(EditorCase):
    def code_of(self, method, **params):
        return self.request(method, **params)["error"]["code"]

    def refusal_of(self, data):
        self.send(data)
        response = self.response()
        return response["id"], response["error"]["code"]

    def ends_with(self, code):
        self.assertEqual(self.server.wait(SECONDS_TO_HANG), code)
        return self.server.stdout.read(), self.server.stderr.read().decode()


class Lifecycle(Protocol):
    def test_from_start_to_end(self):
        self.start_lsp("--stdio")
        self.type("early.jasm", "nonsense")
        self.assertEqual(self.code_of("shutdown"), NOT_INITIALIZED)
        self.assertEqual(self.code_of("initialize"), INVALID_PARAMS)
        result = self.result("initialize", capabilities={})
        self.assertEqual(result["capabilities"]["positionEncoding"], "utf-16")
        self.assertIn(result["serverInfo"]["version"], self.joist("--version").stdout)
        self.assertEqual(self.code_of("initialize", capabilities={}), INVALID_REQUEST)
        self.assertIsNone(self.result("shutdown"))
        self.type("late.jasm", "nonsense")
        self.assertEqual(self.code_of("textDocument/hover"), INVALID_REQUEST)
        self.notify("exit")
        self.assertEqual(self.ends_with(0), (b"", ""))
        self.assertEqual(self.published, {})

    def test_to_leave_without_a_shutdown_is_a_failure(self):
        self.start_lsp()
        self.notify("exit")
        self.assertEqual(self.ends_with(1), (b"", ""))
        self.initialize()
        self.send(b"Content-Length: 100\r\n\r\n{")
        self.server.stdin.close()
        self.assertEqual(self.ends_with(1), (b"", ""))

    def test_wrong_options_are_refused_at_once(self):
        self.refuses("lsp", "--otp", ".", input="", saying="there is no Erlang/OTP")
        self.refuses("lsp", "app.jasm", input="", saying="app.jasm")

    def test_it_asks_to_hear_of_files_if_the_editor_can_watch_them(self):
        watches = {"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}}}
        self.initialize(capabilities=watches)
        request = self.receive()
        self.assertEqual(request["params"]["registrations"][0]["method"],
                         "workspace/didChangeWatchedFiles")
        self.send(framed({"id": request["id"], "result": None}))
        self.assertIsNone(self.result("shutdown"))


class Messages(Protocol):
    def setUp(self):
        super().setUp()
        self.initialize()

    def test_unknown_methods(self):
        self.notify("workspace/unheardOf")
        self.notify("$/cancelRequest", id=1)
        self.assertEqual(self.code_of("textDocument/rename"), METHOD_NOT_FOUND)
        self.assertEqual(self.code_of("$/unheardOf"), METHOD_NOT_FOUND)
        self.assertEqual(self.refusal_of(framed({"id": "é", "method": "x"})),
                         ("é", METHOD_NOT_FOUND))

    def test_what_is_no_request_is_refused(self):
        for body in b"", b"{", b'{"id": 1} x', b"\xff", b"[" * 100_000:
            self.assertEqual(self.refusal_of(framed(body)), (None, PARSE_ERROR))
        for body in b"[]", b"7", b"null", {"id": None, "method": "x"}, {"id": [], "method": "x"}:
            self.assertEqual(self.refusal_of(framed(body)), (None, INVALID_REQUEST))
        for body in b'{"id": 4, "method": "shutdown"}', {"id": 4}, {"id": 4, "method": 5}:
            self.assertEqual(self.refusal_of(framed(body)), (4, INVALID_REQUEST))

    def test_wrong_parameters_are_named(self):
        document = {"uri": self.uri("app.jasm")}
        for position in None, [], {"line": -1, "character": 0}, {"line": 0, "character": 0.5}:
            code = self.code_of("textDocument/hover", textDocument=document, position=position)
            self.assertEqual(code, INVALID_PARAMS)
        self.assertEqual(self.code_of("textDocument/formatting", textDocument=3), INVALID_PARAMS)
        self.assertEqual(self.code_of("textDocument/hover", textDocument=document, position=START),
                         REQUEST_FAILED)
        self.notify("textDocument/didClose", textDocument=document)
        self.assertIn("app.jasm is not open", self.receive()["params"]["message"])

    def test_headers(self):
        body = json.dumps({"jsonrpc": "2.0", "id": 9, "method": "x"}).encode()
        typed = b"content-type: application/vscode-jsonrpc; charset=%s\r\n"
        for byte in typed % b"utf8" + framed(body).replace(b"Content-Length", b"CONTENT-LENGTH"):
            self.send(bytes([byte]))
        self.assertEqual(self.response()["id"], 9)
        self.send(typed % b"utf-16" + framed(body) + typed % b"UTF-8" + framed(body))
        self.assertEqual([self.response()["id"], self.response()["id"]], [None, 9])

    def test_too_large_a_message_is_refused_before_it_comes_and_then_skipped(self):
        size = 64 * MIB + 1
        self.assertEqual(self.refusal_of(b"Content-Length: %d\r\n\r\n" % size),
                         (None, INVALID_REQUEST))
        self.send(bytes(size))
        self.assertIsNone(self.result("shutdown"))

    def test_a_header_without_a_length_ends_the_session(self):
        for header in b"Content-Length: -1\r\n\r\n", b"Other: 1\r\n\r\n", b"x" * 8192:
            self.assertEqual(self.refusal_of(header), (None, PARSE_ERROR))
            self.assertIn("not the Language Server Protocol", self.ends_with(2)[1])
            self.start_lsp()

    def test_text_that_json_cannot_hold_is_still_checked(self):
        text = program('ret {Args, "\ud800", "LATIN", "\\\\ud800", Unset}')
        self.send(framed(json.dumps({"jsonrpc": "2.0", "method": "textDocument/didOpen", "params": {
            "textDocument": {"uri": self.uri("app.jasm"), "version": 1, "text": text}}
        }).encode().replace(b"LATIN", b"caf\xe9!")))
        found, = self.next_diagnostics("app.jasm")
        self.assertEqual(text_in(text.replace("\ud800", "?"), found["range"]), "Unset")


class Documents(Protocol):
    def setUp(self):
        super().setUp()
        self.initialize()

    def test_positions_count_utf16_with_any_line_ending(self):
        plain = program('Text = "é€😀"\nret {"😀😀", Text, Args, Unset}')
        for text in plain, plain.replace("\n", "\r\n"), "\ufeff" + plain.replace("\n", "\r"):
            found, = self.check("app.jasm", text)
            self.assertEqual(text_in(text, found["range"]), "Unset")
            place, = self.ask("definition", text.replace(", Text", ", ‸Text"))
            self.assertEqual(text_in(text, place["range"]), "Text")
        text = "\ufeff.modul app\n.module app"
        self.assertEqual(text_in(text, self.check("app.jasm", text)[0]["range"]), ".modul")
        hover = self.ask("hover", "\ufeff.modul‸e app")
        self.assertEqual(text_in("\ufeff.module app", hover["range"]), ".module")

    def test_a_position_past_the_end_stands_for_the_end(self):
        self.type("app.jasm", program("goto @a\r\n@a: ret Args"))
        document = {"uri": self.uri("app.jasm")}
        for line, expected in (3, 1), (2**31 - 1, 0):
            places = self.result("textDocument/definition", textDocument=document,
                                 position={"line": line, "character": 2**31 - 1})
            self.assertEqual(len(places or []), expected)

    def test_changes_of_ranges_apply_in_turn(self):
        text = program('ret {"😀", Wrong}').replace("\n", "\r\n")
        self.check("app.jasm", text)
        start, end = (position_after(text[:text.index(mark)]) for mark in ("Wrong", "}"))
        changes = [{"range": {"start": start, "end": end}, "text": "rgs"},
                   {"range": {"start": start, "end": start}, "text": "A"}]
        self.notify("textDocument/didChange", contentChanges=changes,
                    textDocument={"uri": self.uri("app.jasm"), "version": 99})
        self.assertEqual(self.next_diagnostics("app.jasm"), [])
        self.assertEqual(self.published[self.uri("app.jasm")]["version"], 99)

    def test_uris(self):
        part = self.write("a b%#é/p?.jasm", "fn f()\nret Unset\nend\n")
        text = program("tail f()", more='.include "p?.jasm"\n')
        plain = self.uri("a b%#é/app.jasm")
        for uri in (plain.replace("%C3%A9", "%c3%a9").replace("app", "%61pp"),
                    plain.replace("file://", "file://localhost"), plain.replace("://", ":")):
            self.type(uri, text)
            self.assertIn("Unset", self.next_diagnostics(part)[0]["message"])
            self.close(uri)
            self.assertEqual(self.next_diagnostics(part), [])
            self.assertIn(uri, self.published)

    def test_a_document_need_not_be_a_file(self):
        for uri in "untitled:Untitled-1", "git:/app.jasm?ref=1":
            found, = self.check(uri, program("tail lists:sortt(Args)"))
            self.assertIn("lists:sortt/1", found["message"])
            place, = self.ask("definition", program("tail ma‸in(Args)"), uri)
            self.assertEqual(place["uri"], uri)

    def test_a_file_need_not_be_open(self):
        text = program("ret  ok")
        document = {"uri": self.uri(self.write("app.jasm", "\ufeff" + text))}
        edits = self.result("textDocument/formatting", textDocument=document, options={})
        self.assertEqual(edited(text, edits), program("    ret ok"))


if __name__ == "__main__":
    unittest.main()
