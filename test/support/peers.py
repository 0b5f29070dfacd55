"""The programs that `tools/dev peers` installs."""

import os
from pathlib import Path

from support.skips import need_program

_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
PEERS = Path(os.environ.get("JOIST_PEERS", _CACHE / "joist-peers"))


def service(name):
    """The path of etcd, prometheus or a program of Kubernetes. Without it the test is skipped."""
    path = PEERS / "services" / "bin" / name
    need_program(path.exists(), f"{name}, which `tools/dev peers` installs")
    return path
