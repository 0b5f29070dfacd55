"""A loopback server of HTTP/2 in clear text that sends just the frames that a test tells it to. It
does not decode headers."""

import socket
import struct
import threading
from dataclasses import dataclass

DATA, HEADERS, RST_STREAM, SETTINGS, GOAWAY, WINDOW_UPDATE = 0, 1, 3, 4, 7, 8
END_STREAM = ACK = 1
END_HEADERS = 4
NO_ERROR, INTERNAL_ERROR, REFUSED_STREAM, CANCEL, ENHANCE_YOUR_CALM = 0, 2, 7, 8, 11


def frame(kind, flags=0, stream=0, payload=b""):
    return len(payload).to_bytes(3, "big") + struct.pack("!BBI", kind, flags, stream) + payload


def fields(*pairs):
    """As literals of HPACK, of under 127 bytes each."""
    return b"".join(b"\0" + b"".join(bytes([len(text)]) + text.encode() for text in pair)
                    for pair in pairs)


def head(stream, status=200, *pairs, ends=False):
    return frame(HEADERS, END_HEADERS | ends, stream, fields((":status", str(status)), *pairs))


def ok(stream):
    return head(stream) + frame(DATA, END_STREAM, stream, b"ok")


def reset_stream(stream, code):
    return frame(RST_STREAM, 0, stream, struct.pack("!I", code))


def open_windows(stream, size):
    return b"".join(frame(WINDOW_UPDATE, 0, each, struct.pack("!I", size)) for each in (0, stream))


def goaway(last_stream, code=NO_ERROR):
    return frame(GOAWAY, 0, 0, struct.pack("!II", last_stream, code))


@dataclass
class Stream:
    id: int
    number: int  # among the requests to the server
    connection: int
    has_body: bool
    peer: socket.socket


class Http2Server:
    """`answer` is called with the head of each request. It gives frames, or None to close, and so
    does `on_reset` when the client resets a stream. The server opens no window unless they do."""

    def __init__(self, answer, on_reset=lambda: b""):
        self.answer, self.on_reset = answer, on_reset
        self.requests, self.resets, self.threads = [], [], []
        self.body_bytes = 0
        self.lock = threading.Lock()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def join(self):
        """Waits until it has read all that a client which has ended had sent."""
        for thread in self.threads:
            thread.join()

    def accept(self):
        try:
            while True:
                words = [self.listener.accept()[0], len(self.threads)]
                self.threads.append(threading.Thread(target=self.serve, args=words, daemon=True))
                self.threads[-1].start()
        except OSError:
            pass

    def serve(self, peer, connection):
        try:
            with peer, peer.makefile("rb") as incoming:
                peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                peer.sendall(frame(SETTINGS))
                incoming.read(len("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"))
                while len(start := incoming.read(9)) == 9:
                    payload = incoming.read(int.from_bytes(start[:3], "big"))
                    data = self.take(*struct.unpack("!BBI", start[3:]), payload, connection, peer)
                    if data is None:
                        # Closing with bytes unread would be a reset.
                        peer.shutdown(socket.SHUT_WR)
                        incoming.read()
                    elif data:
                        peer.sendall(data)
        except OSError:
            pass

    def take(self, kind, flags, stream, payload, connection, peer):
        if kind == HEADERS:
            with self.lock:
                request = Stream(stream, len(self.requests), connection, not flags & END_STREAM,
                                 peer)
                self.requests.append(request)
            return self.answer(request)
        if kind == RST_STREAM:
            self.resets.append((stream, int.from_bytes(payload, "big")))
            return self.on_reset()
        if kind == DATA:
            self.body_bytes += len(payload)
        return frame(SETTINGS, ACK) if kind == SETTINGS and not flags & ACK else b""
