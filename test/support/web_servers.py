"""Real servers for the tests of load protocols: nginx, Node and tinyproxy, on loopback."""

import os
import shutil
import socket

from support.case import hold_port, wait_for
from support.skips import need_program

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
    """The number of a port that is held until the test ends."""
    return case.enterContext(hold_port()).getsockname()[1]


def _wait_until(case, child, is_ready):
    wait_for(lambda: is_ready() or child.poll() is not None)
    if child.poll() is not None:
        case.fail(f"{child.args[0]} did not start: {child.stderr.read()}")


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
