"""What `joist load` costs beside wrk, h2load and k6, against an nginx on the loopback interface."""

import json
import re
import resource
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import peers
from measure import Figure, Summary, alternate, run
from servers import server
from workloads import HERE, ROOT

NAMES = {"load"}
HEAD = ["load tests", "Joist", "peer", "its figure", "ratio"]
USERS = 10_000
PHOTO_BYTES = 16 << 10
NGINX = """daemon off; master_process off; pid nginx.pid; error_log stderr;
events { worker_connections %d; }
http {
    access_log off; keepalive_requests 1000000000;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    server {
        listen 127.0.0.1:%d backlog=4096;
        listen 127.0.0.1:%d backlog=4096 http2;
        location / { return 200 'hello\\n'; }
        location /login { return 200 '{"token": "0123456789abcdef"}'; }
    }
}
"""


@contextmanager
def nginx(folder: Path) -> Iterator[list[str]]:
    """Gives its URLs for HTTP/1.1 and for HTTP/2."""
    with socket.create_server(("127.0.0.1", 0)) as one, \
            socket.create_server(("127.0.0.1", 0)) as other:
        ports = [finder.getsockname()[1] for finder in (one, other)]
    (folder / "nginx.conf").write_text(NGINX % (USERS + 1000, *ports))
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    with subprocess.Popen([program, "-e", "stderr", "-p", folder, "-c", "nginx.conf"]) as child:
        try:
            while not (folder / "nginx.pid").exists():
                if child.poll() is not None:
                    sys.exit("nginx did not start")
                time.sleep(0.01)
            yield [f"http://127.0.0.1:{port}" for port in ports]
        finally:
            child.kill()


@contextmanager
def echo_server() -> Iterator[str]:
    """Gives the URL of a WebSocket."""
    with subprocess.Popen(["node", HERE / "programs" / "echo_server.js"],
                          stdout=subprocess.PIPE) as child:
        assert child.stdout is not None
        try:
            yield f"ws://127.0.0.1:{int(child.stdout.readline())}/"
        finally:
            child.kill()


def cpu_per_request(command: list[str]) -> tuple[float, str]:
    result = run(command)
    found = re.search(r'"requests": (\d+)|(\d+) requests in|(\d+) succeeded'
                      r'|(?:http_reqs|ws_msgs_received)\.*: (\d+)', result.output)
    failure = r'Socket errors|Non-2xx|"failed": [1-9]|succeeded, [1-9]'
    if found is None or re.search(failure, result.output):
        sys.exit(f"{' '.join(command)} printed:\n{result.output}")
    return result.cpu_seconds * 1e6 / int(found[found.lastindex or 0]), "µs"


def peak_kilobytes(each: int) -> Figure:
    """The peak that wait4() gives would count this script's memory too, from before the exec."""
    def figure(command: list[str]) -> tuple[float, str]:
        peak = 0
        with subprocess.Popen(command, stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL) as child:
            while child.poll() is None:
                found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text())
                peak = int(found[1]) * 1024 if found else peak
                time.sleep(0.05)
        if child.returncode != 0:
            sys.exit(f"{' '.join(command)} ended with {child.returncode}")
        return peak / 1000 / each, "KB"
    return figure


def lateness(command: list[str]) -> tuple[float, str]:
    return json.loads(run(command).output)["lateness_ms"]["p99"] * 1000, "µs"


def beside(title: str, peer: str, both: list[Summary]) -> list[str]:
    ours, theirs = both
    return [title, str(ours), peer, str(theirs), f"{ours.median / theirs.median:.2f}"]


def websocket_rows(load: list[str], k6: list[str], rounds: int) -> Iterator[list[str]]:
    with echo_server() as url:
        echoes = [*load, url, "--body", "hello"]
        yield beside("CPU a WebSocket round trip", "k6", alternate(cpu_per_request, rounds, [
            [*echoes, "-u", "64", "-d", "3s"],
            [*k6, str(HERE / "programs" / "round_trips.js"), "-u", "64", "-i", "64",
             "-e", f"base={url}"]]))
        idle = [*echoes, "--ramp", f"4s:{USERS}", "-d", "6s", "--think", "5s", "--max-lag", "1s"]
        memory, = alternate(peak_kilobytes(USERS), rounds, [idle])
        yield ["peak memory an idle WebSocket user, of 10,000", str(memory), "", "", ""]


def whole_shop(joist: Path, k6: list[str], folder: Path, rounds: int) -> list[str]:
    """The sample with forms, tokens and uploads, against its own server and with no thinking."""
    samples = ROOT / "samples" / "load"
    photo = folder / "photo"
    photo.write_bytes(bytes(range(256)) * (PHOTO_BYTES // 256))
    shape = ["-u", "64", "-d", "3s"]
    with server([str(joist), "run", "-S", "1", str(samples / "shop_server.jasm")]) as (_, port):
        url = f"http://127.0.0.1:{port}"
        return beside("CPU a request, the shop sample", "k6", alternate(cpu_per_request, rounds, [
            [str(joist), "load", "-q", "--json", "-", str(samples / "shop.jasm"), *shape,
             "--think", "0s", "--base", url, "--asset", f"photo={photo}"],
            [*k6, str(HERE / "programs" / "whole_shop.js"), *shape,
             "-e", f"base={url}", "-e", f"photo={photo}"]]))


def rows(_: set[str], joist: Path, rounds: int) -> Iterator[list[str]]:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    k6 = [str(peers.install_tool("k6")), "run", "-q", "--no-usage-report", "--address", ""]
    load = [str(joist), "load", "-q", "--json", "-"]
    with tempfile.TemporaryDirectory() as folder, nginx(Path(folder)) as (url, http2_url):
        late, = alternate(lateness, rounds, [[*load, url, "-R", "10000/s", "-d", "3s"]])
        yield ["p99 lateness at 10,000 a second", str(late), "", "", ""]
        shape = ["-u", "64", "-d", "3s"]
        yield beside("CPU a request, one URL", "wrk", alternate(
            cpu_per_request, rounds, [[*load, url, *shape], ["wrk", "-t1", "-c64", "-d3s", url]]))
        yield beside("CPU a request, HTTP/2", "h2load", alternate(cpu_per_request, rounds, [
            [*load, http2_url, "--http", "2", *shape], ["h2load", "-c64", "-D3", http2_url]]))
        shape += ["-e", f"base={url}"]
        yield beside("CPU a request, logging in", "k6", alternate(cpu_per_request, rounds, [
            [*load, str(HERE / "programs" / "shop.jasm"), *shape],
            [*k6, str(HERE / "programs" / "shop.js"), *shape]]))
        yield whole_shop(joist, k6, Path(folder), rounds)
        many_users = [*load, url, "-u", str(USERS), "-d", "3s", "--think", "1s",
                      "--max-lag", "1s"]
        memory, = alternate(peak_kilobytes(USERS), rounds, [many_users])
        yield ["peak memory a user, of 10,000", str(memory), "", "", ""]
        steady = [*load, url, "-R", "10000/s", "-u", "64", "-d"]
        yield beside("peak memory of a 20 s run", "a 2 s run", alternate(
            peak_kilobytes(1), 1, [[*steady, "20s"], [*steady, "2s"]]))
    yield from websocket_rows(load, k6, rounds)
