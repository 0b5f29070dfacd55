"""What the tests of `joist load` share: a loopback server that does as it is told."""

import json
import socket
import struct
import threading
from dataclasses import dataclass

from command_line_test import Case

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
# How well a busy machine keeps time is no part of most tests.
LENIENT = ("--max-lag", "1h")


def reply(body=b"", status=200, headers=""):
    return f"HTTP/1.1 {status} X\r\n{headers}Content-Length: {len(body)}\r\n\r\n".encode() + body


def reset(peer):
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def script(body, head="", settings="users 1, iterations 1", more=""):
    return (
        f".module app\n.param base = \"\"\n{head}\n.scenario visit/0, {settings}\n"
        f"fn visit()\nBase = param base\n{body}\nret ok\nend\n{more}"
    )


@dataclass
class Request:
    method: str
    target: str
    headers: dict
    body: bytes
    peer: socket.socket
    number: int


class Server:
    """`answer` gives the bytes of a reply, or None to close the connection."""

    def __init__(self, answer, host="127.0.0.1", tls=None, port=0):
        self.answer, self.tls = answer, tls
        self.requests = []
        self.lock = threading.Lock()
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.listener = socket.create_server((host, port), family=family, backlog=1024)
        self.port = self.listener.getsockname()[1]
        name = f"[{host}]" if ":" in host else host
        self.url = f"http{'s' if tls else ''}://{name}:{self.port}"
        threading.Thread(target=self.accept, daemon=True).start()

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self):
        try:
            while True:
                peer, _ = self.listener.accept()
                threading.Thread(target=self.serve, args=[peer], daemon=True).start()
        except OSError:
            pass

    def serve(self, peer):
        try:
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            peer = self.tls.wrap_socket(peer, server_side=True) if self.tls else peer
            with peer.makefile("rb") as lines:
                while (request := self.read(lines, peer)) and (
                    data := self.answer(request)
                ) is not None:
                    peer.sendall(data)
        except OSError:
            pass
        peer.close()

    def read(self, lines, peer):
        words = lines.readline().decode().split(" ")
        if len(words) != 3:
            return None
        headers = {}
        while line := lines.readline().decode().rstrip("\r\n"):
            name, _, value = line.partition(": ")
            headers[name.lower()] = value
        body = lines.read(int(headers.get("content-length", 0)))
        with self.lock:
            self.requests.append(Request(*words[:2], headers, body, peer, len(self.requests)))
            return self.requests[-1]


class LoadCase(Case):
    def serve(self, answer=lambda request: OK, **options):
        server = Server(answer, **options)
        self.addCleanup(server.close)
        return server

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
