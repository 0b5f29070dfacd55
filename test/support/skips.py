"""Skipping a test for want of something, in a way that cannot go unnoticed.

Each such skip adds a line to the file that $JOIST_SKIPS names, which `tools/dev test` prints last.
CI sets $JOIST_NO_SKIPS, and a test that lacks a program then fails.
"""

import os
import socket
import sys
import unittest
from pathlib import Path


def _skip(what):
    if "JOIST_SKIPS" in os.environ:
        with open(os.environ["JOIST_SKIPS"], "a") as skips:
            print(f"{Path(sys.argv[0]).name} needs {what}", file=skips)
    raise unittest.SkipTest(f"it needs {what}")


def need_program(is_installed, what):
    """Skips the running test, class or module unless something that can be installed is there."""
    if not is_installed:
        if "JOIST_NO_SKIPS" in os.environ:
            raise AssertionError(f"this test needs {what}, and JOIST_NO_SKIPS is set")
        _skip(what)


def need_of_kernel(is_allowed, what):
    """The same for what no installation can provide, so this skips in CI too."""
    if not is_allowed:
        _skip(what)


def need_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        need_of_kernel(False, "IPv6")
