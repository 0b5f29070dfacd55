"""The editor's side of the Language Server Protocol, for the tests of `joist lsp`."""

import json
import re
import subprocess
import threading

from support.case import Case
from support.under_test import JOIST, SECONDS_TO_HANG

MARKDOWN = {"textDocument": {"hover": {"contentFormat": ["markdown", "plaintext"]}}}
CURSOR = "‸"
LINE_END = re.compile(r"\r\n|\r|\n")


def framed(body):
    body = body if isinstance(body, bytes) else json.dumps({"jsonrpc": "2.0", **body}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def position_after(text):
    lines = LINE_END.split(text)
    return {"line": len(lines) - 1, "character": len(lines[-1].encode("utf-16-le")) // 2}


def offset_in(text, position):
    start = [0, *(end.end() for end in LINE_END.finditer(text))][position["line"]]
    units = text[start:].encode("utf-16-le")[:2 * position["character"]]
    return start + len(units.decode("utf-16-le"))


def text_in(text, span):
    return text[offset_in(text, span["start"]):offset_in(text, span["end"])]


def edited(text, edits):
    for edit in reversed(edits):
        start, end = (offset_in(text, edit["range"][side]) for side in ("start", "end"))
        text = text[:start] + edit["newText"] + text[end:]
    return text


class EditorCase(Case):
    """Each test is the editor of one server. Files are named by their paths in its folder."""

    def start_lsp(self, *words):
        pipe = subprocess.PIPE
        self.server = self.enterContext(subprocess.Popen(
            [JOIST, "lsp", *words], cwd=self.folder, stdin=pipe, stdout=pipe, stderr=pipe))
        self.addCleanup(self.server.kill)
        watchdog = threading.Timer(SECONDS_TO_HANG, self.server.kill)
        watchdog.start()
        self.addCleanup(watchdog.cancel)
        self.count = 0  # for ids and versions
        self.texts = {}
        self.published = {}

    def initialize(self, *words, capabilities=MARKDOWN):
        self.start_lsp(*words)
        result = self.result("initialize", processId=None, rootUri=None, capabilities=capabilities)
        self.notify("initialized")
        return result

    def send(self, data):
        self.server.stdin.write(data)
        self.server.stdin.flush()

    def receive(self):
        header = self.server.stdout.readline() + self.server.stdout.readline()
        length = re.fullmatch(rb"Content-Length: (\d+)\r\n\r\n", header)
        if not length:
            self.server.kill()
            self.fail(header + self.server.stderr.read())
        message = json.loads(self.server.stdout.read(int(length[1])).decode())
        self.assertEqual(message["jsonrpc"], "2.0")
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published[message["params"]["uri"]] = message["params"]
        return message

    def response(self):
        while "method" in (message := self.receive()):
            pass
        return message

    def notify(self, method, **params):
        self.send(framed({"method": method, "params": params}))

    def request(self, method, **params):
        self.count += 1
        self.send(framed({"id": self.count, "method": method, "params": params}))
        response = self.response()
        self.assertEqual(response["id"], self.count)
        return response

    def result(self, method, **params):
        response = self.request(method, **params)
        self.assertNotIn("error", response)
        return response["result"]

    def uri(self, name):
        return name if ":" in name else (self.folder / name).as_uri()

    def type(self, name, text):
        """Opens the document with that text, or changes it to that."""
        self.count += 1
        document = {"uri": self.uri(name), "version": self.count}
        if name in self.texts:
            self.notify("textDocument/didChange", textDocument=document,
                        contentChanges=[{"text": text}])
        else:
            self.notify("textDocument/didOpen",
                        textDocument={**document, "languageId": "jasm", "text": text})
        self.texts[name] = text

    def close(self, name):
        self.notify("textDocument/didClose", textDocument={"uri": self.uri(name)})
        del self.texts[name]

    def next_diagnostics(self, name):
        """Waits until the server next publishes those of that file."""
        self.published.pop(self.uri(name), None)
        while self.uri(name) not in self.published:
            self.receive()
        return self.published[self.uri(name)]["diagnostics"]

    def check(self, name, text):
        self.type(name, text)
        while self.published.get(self.uri(name), {}).get("version") != self.count:
            self.receive()
        return self.published[self.uri(name)]["diagnostics"]

    def ask(self, what, text, name="app.jasm"):
        """Makes a request at the CURSOR in the text."""
        before, after = text.split(CURSOR)
        self.type(name, before + after)
        return self.result(f"textDocument/{what}", textDocument={"uri": self.uri(name)},
                           position=position_after(before))
