"""The sample HTTP server beside the same server in Erlang, busy and idle, over loopback."""

import re
import resource
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import peers
from measure import Figure, alternate
from workloads import ROOT, peer_command

NAMES = {"http"}
HEAD = ["HTTP server", "Joist", "OTP 29"]
CONNECTIONS = 10_000
IDLE_SECONDS = 1


@contextmanager
def server(command: list[str]) -> Iterator[tuple[Path, int]]:
    """Gives the server's folder in /proc, and its port."""
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as child:
        assert child.stdout is not None
        try:
            yield Path(f"/proc/{child.pid}"), int(child.stdout.readline().split()[-1])
        finally:
            child.kill()


def throughput(command: list[str]) -> tuple[float, str]:
    with server(command) as (_, port):
        report = subprocess.check_output(
            ["wrk", "-t1", "-c64", "-d2s", f"http://127.0.0.1:{port}/"], text=True)
    found = re.search(r"Requests/sec: +([\d.]+)", report)
    if found is None or "errors" in report or "Non-2xx" in report:
        sys.exit(f"wrk reported on {' '.join(command)}:\n{report}")
    return float(found[1]), "requests/s"


def visit(port: int) -> socket.socket:
    connection = socket.create_connection(("127.0.0.1", port))
    connection.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
    if not connection.recv(1000).endswith(b"hello\n"):
        sys.exit("a server gave the wrong page")
    return connection


def resident_bytes(process: Path) -> int:
    return int((process / "statm").read_text().split()[1]) * resource.getpagesize()


def cpu_nanoseconds(process: Path) -> int:
    return sum(int(times.read_text().split()[0]) for times in process.glob("task/*/schedstat"))


def idle_figure(is_memory: bool) -> Figure:
    def figure(command: list[str]) -> tuple[float, str]:
        with server(command) as (process, port), ExitStack() as connections:
            connections.enter_context(visit(port))
            before = resident_bytes(process)
            for _ in range(CONNECTIONS):
                connections.enter_context(visit(port))
            memory = (resident_bytes(process) - before) / CONNECTIONS
            before = cpu_nanoseconds(process)
            time.sleep(IDLE_SECONDS)
            cpu = (cpu_nanoseconds(process) - before) / 1000 / IDLE_SECONDS
        return (memory, "bytes") if is_memory else (cpu, "µs of CPU/s")
    return figure


def rows(_: set[str], joist: Path, rounds: int) -> Iterator[list[str]]:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    commands = [[str(joist), "run", str(ROOT / "samples" / "ports" / "http.jasm")],
                peer_command(peers.install(29), "http")]
    for title, figure in [("under `wrk`, 64 connections", throughput),
                          ("each of 10,000 idle connections, resident", idle_figure(True)),
                          ("all 10,000 of those connections, CPU", idle_figure(False))]:
        yield [title, *map(str, alternate(figure, rounds, commands))]
