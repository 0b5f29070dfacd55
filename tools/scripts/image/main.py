"""Writes an OCI image of Joist with umoci, from the files of this Debian system.

It needs no daemon, no network and no root. `tools/dev image` builds Joist and then runs this."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterable
from pathlib import Path

# Joist opens these when it first needs them, so ldd does not list them.
OPENED_LIBRARIES = ("libssl.so.3", "libwslay.so.1")
CERTIFICATES = Path("/etc/ssl/certs/ca-certificates.crt")
# Debian's packages may use these without depending on them, and Erlang's scripts do.
ESSENTIAL_PACKAGES = ("dash", "coreutils", "sed")
USER = "65532:65532"


def output_of(*words: str | Path) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


class Root:
    """The root folder of the image. A file keeps the place that it has on this system."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def inside(self, path: Path) -> Path:
        return self.folder / path.relative_to("/")

    def add(self, path: Path) -> None:
        """Copies a file or makes a folder, with each link on the way to it."""
        place = Path("/")
        for part in path.parts[1:]:
            place = place.resolve() / part
            copy = self.inside(Path(os.path.normpath(place)))
            if os.path.lexists(copy) or not place.exists():
                continue
            if place.is_symlink():
                copy.symlink_to(os.readlink(place))
                self.add(place.parent / os.readlink(place))
            elif place.is_dir():
                copy.mkdir()
            else:
                shutil.copy(place, copy)


def libraries_of(programs: Iterable[Path]) -> set[Path]:
    return {Path(name) for program in programs
            for name in re.findall(r"(/\S+) \(0x", output_of("ldd", program))}


def opened_libraries() -> list[Path]:
    known = dict(re.findall(r"(\S+) \(.*\) => (\S+)", output_of("/sbin/ldconfig", "-p")))
    return [Path(known[name]) for name in OPENED_LIBRARIES]


def packages_with(files: Iterable[Path]) -> set[str]:
    patterns = [f"*/{file.resolve().name}" for file in files]
    found = subprocess.run(["dpkg-query", "-S", *patterns], capture_output=True, text=True).stdout
    return set(re.findall(r"^([^\s:,]+)\S*: /", found, re.MULTILINE))


def with_dependencies(packages: Iterable[str]) -> set[str]:
    """Those packages, and the installed ones that they depend on."""
    fields = "${db:Status-Status}\t${Package}\t${Depends},${Pre-Depends}\n"
    rows = [line.split("\t") for line in output_of("dpkg-query", "-W", "-f", fields).splitlines()]
    needs = {name: re.findall(r"(?:^|[,|])\s*([\w.+-]+)", wanted)
             for state, name, wanted in rows if state == "installed"}
    found: set[str] = set()
    waiting = list(packages)
    while waiting:
        name = waiting.pop()
        if name in needs and name not in found:
            found.add(name)
            waiting += needs[name]
    return found


def fill(root: Root, build: Path, packages: list[str]) -> None:
    installed = root.inside(Path("/usr/local"))
    output_of("cmake", "--install", build, "--strip", "--prefix", installed)
    opened = opened_libraries()
    own = [installed / "bin" / "joist", *installed.rglob("*.so")]
    libraries = libraries_of([*own, *opened]) | set(opened)
    for path in [*libraries, CERTIFICATES, Path("/usr/lib/ssl/certs")]:
        root.add(path)
    root.inside(Path("/usr/lib/ssl/cert.pem")).symlink_to(CERTIFICATES)
    for package in packages_with(libraries) | {"ca-certificates"}:
        root.add(Path("/usr/share/doc") / package / "copyright")
    for licence in Path("/usr/share/common-licenses").iterdir():
        root.add(licence)
    if packages:
        everything = with_dependencies([*packages, *ESSENTIAL_PACKAGES])
        for name in output_of("dpkg-query", "-L", *everything).splitlines():
            # What is under /etc has been changed to suit this machine, and may be private.
            if name.startswith("/") and not re.match(r"/(etc|var|usr/share/(locale|man))/", name):
                root.add(Path(name))
        for shell in "/bin/sh", "/usr/bin/sh":
            root.add(Path(shell))
    for folder in "dev", "proc", "tmp":
        (root.folder / folder).mkdir(exist_ok=True)
    (root.folder / "tmp").chmod(0o1777)


def owned_by_root(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry


def write_image(root: Root, scratch: Path, output: Path) -> None:
    layer, layout = scratch / "layer.tar", scratch / "layout"
    with tarfile.open(layer, "w") as archive:
        archive.add(root.folder, ".", filter=owned_by_root)
    image = ("--image", f"{layout}:latest")
    output_of("umoci", "init", "--layout", layout)
    output_of("umoci", "new", *image)
    output_of("umoci", "raw", "add-layer", *image, layer)
    output_of("umoci", "config", *image, "--config.user", USER, "--config.workingdir", "/tmp",
              "--config.env", "PATH=/usr/local/bin:/usr/bin:/bin", "--config.env", "LANG=C.UTF-8",
              "--config.entrypoint", "joist", "--config.cmd", "help")
    output_of("umoci", "gc", "--layout", layout)
    with tarfile.open(scratch / "image.tar", "w") as archive:
        for entry in sorted(layout.iterdir()):
            archive.add(entry, entry.name, filter=owned_by_root)
    (scratch / "image.tar").replace(output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that Joist was built in")
    parser.add_argument("output", type=Path, help="the archive to write")
    parser.add_argument("packages", nargs="*", metavar="PACKAGE",
                        help="an installed Debian package to add, such as elixir")
    options = parser.parse_args()
    output = options.output.resolve()
    os.umask(0o022)
    try:
        with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
            root = Root(Path(scratch) / "root")
            fill(root, options.build, options.packages)
            write_image(root, Path(scratch), output)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"tools/dev image: {error}")


if __name__ == "__main__":
    main()
