"""The base of the tests of `joist load`, and the pieces of their scripts."""

import json
import ssl
import threading

from support.case import Case, make_certificate
from support.http_server import OK, Server
from support.under_test import SECONDS_TO_HANG

GET = "call http:get(page, Base)"
# How well a busy machine keeps time is no part of most tests. Even so, a run is invalid if it
# misses an upper limit on time by less than its own lag, so a rule that is to fail is `max > 1h`.
LENIENT = ("--max-lag", "1h")
PATIENT = ("--timeout", "2m")


def script(body, head="", settings="users 1, iterations 1", more=""):
    return (
        f".module app\n.param base = \"\"\n{head}\n.scenario visit/0, {settings}\n"
        f"fn visit()\nBase = param base\n{body}\nret ok\nend\n{more}"
    )


def killed_in_request():
    """A server's `answer` that holds each request for a path under /held, and the source of die/0,
    which exits as soon as one is held."""
    is_held = threading.Event()

    def answer(request):
        if request.target.startswith("/held"):
            is_held.set()
            return request.peer.recv(1) or None
        return OK if request.target != "/wait" or is_held.wait(SECONDS_TO_HANG) else None

    return answer, ('fn die()\nBase = param base\ncall http:get(wait, f"{Base}/wait")\n'
                    "raise exit, gone\nend\n")


class LoadCase(Case):
    def serve(self, answer=lambda request: OK, **options):
        server = Server(answer, **options)
        self.addCleanup(server.close)
        return server

    def serve_tls(self, answer=lambda request: OK, names="IP:127.0.0.1", **options):
        """Its certificate, which is for those names, is cert.pem."""
        make_certificate(self.folder, "test", "-addext", f"subjectAltName={names}")
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.folder / "cert.pem", self.folder / "key.pem")
        return self.serve(answer, tls=tls, **options)

    def load(self, *words, code=0, **options):
        """Gives the JSON summary, and keeps the run in `self.last`."""
        lag = () if "--max-lag" in words else LENIENT
        self.last = self.joist("load", *words, *lag, "--json", "out.json", code=code, **options)
        return json.loads((self.folder / "out.json").read_text())

    def run_script(self, server, body, *words, code=0, **parts):
        source = self.write("app.jasm", script(body, **parts))
        return self.load(source, "-e", f"base={server.url}", *words, code=code)

    def printed(self):
        """What the script wrote before the summary."""
        return self.last.stdout.split("app.jasm: ")[0].splitlines()


class ScriptCase(LoadCase):
    """For scripts that are written out whole, with the server as their base URL."""

    def source(self, server, text):
        return self.write("app.jasm", f'.module app\n.base "{server.url}"\n{text}')

    def run_text(self, server, text, *words, code=0):
        return self.load(self.source(server, text), *words, code=code)

    def run_once(self, server, body, *words, head="", code=0):
        """Runs one iteration of a scenario with that body."""
        text = f"{head}\n.scenario visit/0, users 1, iterations 1\nfn visit()\n{body}\nret ok\nend"
        return self.run_text(server, text, *words, code=code)

    def targets(self, server):
        return [request.target for request in server.requests]
