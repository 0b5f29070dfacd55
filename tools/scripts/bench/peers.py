"""The programs that Joist is compared with. As a script, it installs those that the tests use."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# OTP 23 is the last release that only interprets. A release that is on PATH is used as it is.
CONDA_VERSIONS = {23: "23.3.4.10", 25: "25", 29: "29.0.1"}
TOOL_VERSIONS = {"k6": "1.2.3", "gleam": "1.14"}
SERVICES = ("etcd", "kubernetes-client", "kubernetes-server", "prometheus")


@dataclass(frozen=True)
class Peer:
    release: int
    programs: Path

    @property
    def name(self) -> str:
        return f"OTP {self.release}"

    def compile(self, source: Path, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run([self.programs / "erlc", "-o", folder, source], check=True)

    def command(self, expression: str, *flags: str) -> list[str]:
        return [str(self.programs / "erl"), *flags, "-noshell", "-eval", expression]

    def root(self) -> str:
        return str((self.programs / "erl").resolve().parents[1])

    def library(self, name: str) -> Path:
        return max(Path(self.root()).glob(f"lib/{name}-*"))


def _on_path(release: int) -> Peer | None:
    erl = shutil.which("erl")
    if erl is None:
        return None
    peer = Peer(release, Path(erl).parent)
    ask = peer.command("io:put_chars(erlang:system_info(otp_release)), halt().")
    return peer if subprocess.check_output(ask, text=True) == str(release) else None


def _prefix(name: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    return Path(os.environ.get("JOIST_PEERS", cache / "joist-peers")) / name


def _fetch(prefix: Path, *packages: str) -> None:
    package = ", ".join(packages)
    installer = next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)
    if installer is None:
        sys.exit(f"{package} is needed. Install micromamba, mamba or conda, so that it can be "
                 f"fetched from conda-forge, or put it in {prefix}.")
    print(f"installing {package} in {prefix}", file=sys.stderr)
    subprocess.run([installer, "create", "-q", "-y", "-p", prefix, "-c", "conda-forge", *packages],
                   check=True, stdout=sys.stderr)


def _is_cached(release: int) -> bool:
    return (_prefix(f"otp{release}") / "bin" / "erl").exists()


def _install_in_cache(release: int) -> Peer:
    prefix = _prefix(f"otp{release}")
    if not _is_cached(release):
        _fetch(prefix, f"erlang={CONDA_VERSIONS[release]}")
    return Peer(release, prefix / "bin")


def install(release: int) -> Peer:
    """Finds that release, or gets it from conda-forge in $JOIST_PEERS or the user's cache."""
    if not _is_cached(release) and (peer := _on_path(release)):
        return peer
    return _install_in_cache(release)


def install_tool(name: str) -> Path:
    program = _prefix(name) / "bin" / name
    if not program.exists():
        _fetch(_prefix(name), f"{name}={TOOL_VERSIONS[name]}")
    return program


if __name__ == "__main__":
    _install_in_cache(29)
    if not (_prefix("services") / "bin" / "kube-apiserver").exists():
        _fetch(_prefix("services"), *SERVICES)
