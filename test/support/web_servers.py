"""Real servers for the tests of load protocols: nginx, Node and tinyproxy, on loopback."""

import os
import shutil
import socket
import subprocess
import time

from support.skips import need_program
from support.under_test import SECONDS_TO_HANG

NGINX = """daemon off; master_process off; pid nginx.pid; error_log errors.log;
events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    ssl_protocols TLSv1.2 TLSv1.3;
    %s
}
"""


def find_program(name, what):
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    need_program(path, what)
    return path


def reserve_port(case):
    """A port that nothing listens on. It stays bound, so that only a server which is told its
    number, and reuses addresses, can take it."""
    holder = case.enterContext(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]


def _wait_until(case, child, is_ready):
    end = time.monotonic() + SECONDS_TO_HANG
    while not is_ready():
        if child.poll() is not None or time.monotonic() > end:
            child.kill()
            case.fail(f"{child.args[0]} did not start: {child.stderr.read()}")
        time.sleep(0.005)


def start_nginx(case, servers):
    """`servers` goes in the block `http`. It writes its pid once it is listening."""
    case.write("nginx.conf", NGINX % servers)
    child = case.launch(find_program("nginx", "nginx"), "-e", "stderr", "-p", case.folder,
                        "-c", "nginx.conf")
    _wait_until(case, child, (case.folder / "nginx.pid").exists)


def start_node(case, source):
    """The script prints the port that it listens on, which this gives."""
    child = case.launch(find_program("node", "Node.js"), case.write("server.js", source),
                        stderr=None)
    return int(child.stdout.readline())


def start_tinyproxy(case, more=""):
    """Gives its port. Its log is proxy.log, and `more` goes in its configuration."""
    port = reserve_port(case)
    case.write("proxy.conf", f'Port {port}\nListen 127.0.0.1\nLogLevel Connect\n'
                             f'LogFile "{case.folder}/proxy.log"\n{more}\n')
    child = case.launch(find_program("tinyproxy", "tinyproxy"), "-d", "-c", "proxy.conf")

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    _wait_until(case, child, is_listening)
    return port
