"""A loopback HTTP server that answers as a test tells it to, and keeps the requests."""

import socket
import struct
import threading
from dataclasses import dataclass

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"


def reply(body=b"", status=200, headers=""):
    return f"HTTP/1.1 {status} X\r\n{headers}Content-Length: {len(body)}\r\n\r\n".encode() + body


def reset(peer):
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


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
