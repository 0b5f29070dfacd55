"""The base of the whole-system tests: each runs `joist` in an empty folder of its own."""

import os
import socket
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path

from support.assembly import program
from support.under_test import IS_SANITIZED, JOIST, ROOT, SECONDS_TO_HANG

MIB = 1 << 20


def make_certificate(folder, subject, *more):
    """Writes key.pem and cert.pem there. `more` is for `openssl req`."""
    subprocess.run([*"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(),
                    "-nodes", "-keyout", "key.pem", "-out", "cert.pem", "-subj", f"/CN={subject}",
                    *more], cwd=folder, check=True, capture_output=True)


def wait_for(condition):
    """Gives the condition's first true value. It is for what no event tells of."""
    deadline = time.monotonic() + SECONDS_TO_HANG
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return value


def hold_port():
    """A socket that keeps a port on every address, and does not listen. Connections to that port
    are refused, and only a server which is told its number, and reuses addresses, can take it."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("", 0))
    return holder


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def app(self, body, more=""):
        """Writes a program whose main/1 has that body, and gives the name of its file."""
        return self.write("app.jasm", program(body, more=more))

    def erlc(self, source):
        """Compiles an Erlang module into the folder, and gives the name of its .beam file."""
        subprocess.run(["erlc", source], cwd=self.folder, check=True)
        return f"{Path(source).stem}.beam"

    def shared_library(self, name, source, *flags):
        """Compiles a C file, which may include the header for plug-ins, into the folder."""
        subprocess.run(["cc", "-shared", "-fPIC", *flags, "-I", ROOT / "ports" / "plugins",
                        "-o", name, source], cwd=self.folder, check=True)

    def joist(self, *words, code=0, **options):
        """Runs a command to its end, which must come with that exit code."""
        options.setdefault("stdout", subprocess.PIPE)
        result = subprocess.run([JOIST, *map(str, words)], cwd=self.folder, text=True,
                                stderr=subprocess.PIPE, timeout=SECONDS_TO_HANG, **options)
        self.assertEqual(result.returncode, code, result.stderr)
        self.assertNotIn("Sanitizer", result.stderr)
        return result

    def output_of(self, body, *words, more="", **options):
        return self.joist("run", self.app(body, more), *words, **options).stdout

    def refuses(self, *words, saying, **options):
        result = self.joist(*words, code=2, **options)
        self.assertEqual(result.stdout, "")
        self.assertIn(saying, result.stderr)

    def measure(self, *words, most, code=0):
        """Gives standard output and error. Without a sanitiser, which keeps what is freed, the
        resident size must stay under `most` bytes."""
        with open(self.folder / "errors", "w+") as errors, subprocess.Popen(
                [JOIST, *words], cwd=self.folder, text=True, stdout=subprocess.PIPE,
                stderr=errors) as child:
            watchdog = threading.Timer(SECONDS_TO_HANG, child.kill)
            watchdog.start()
            output = child.stdout.read()
            watchdog.cancel()
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            errors.seek(0)
            said = errors.read()
        self.assertEqual(child.returncode, code, said)
        if not IS_SANITIZED:
            self.assertLess(usage.ru_maxrss * 1024, most)
        return output, said

    def launch(self, *command, **options):
        """Starts any command, with pipes for its output. It is killed when the test ends."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        child = self.enterContext(subprocess.Popen(command, cwd=self.folder, text=True, **options))
        self.addCleanup(child.kill)
        return child

    def start(self, source, *words):
        """Starts the assembly program with that text."""
        return self.launch(JOIST, "run", *words, self.write("app.jasm", source))

    def start_server(self, file):
        """Starts a sample that ends its first line with the port it listens on, and gives that."""
        return int(self.launch(JOIST, "run", file, stderr=None).stdout.readline().split()[-1])

    def connect(self, port):
        return self.enterContext(socket.create_connection(("127.0.0.1", port), SECONDS_TO_HANG))

    def connect_to(self, child):
        """Connects to the port whose number the child prints next."""
        return self.connect(int(child.stdout.readline()))
