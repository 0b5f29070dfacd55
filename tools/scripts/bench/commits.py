"""The `.beam` workloads on two builds of Joist."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import alternate
from workloads import BUILD, CHECKSUMS, ROOT, figure_of, joist_command


def build_of(commit: str) -> Path:
    """Builds the commit in a folder of its own, once. A program that exists is taken as it is."""
    if Path(commit).is_file():
        return Path(commit).resolve()
    found = subprocess.run(["git", "rev-parse", "--verify", "--quiet", f"{commit}^{{commit}}"],
                           cwd=ROOT, capture_output=True, text=True)
    if found.returncode != 0:
        sys.exit(f"{commit} is neither a commit nor a program")
    folder = BUILD / "commits" / found.stdout.strip()
    if not (folder / "tools" / "dev").exists():
        folder.mkdir(parents=True, exist_ok=True)
        files = subprocess.check_output(["git", "archive", folder.name], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=files, check=True)
    subprocess.run([folder / "tools" / "dev", "build"], check=True)
    return folder / "build" / "release" / "joist"


def rows(names: set[str], before: Path, after: Path, rounds: int) -> Iterator[list[str]]:
    for name in (name for name in [*CHECKSUMS, "hello"] if name in names):
        commands = [joist_command(joist, name) for joist in (before, after)]
        first, second = alternate(figure_of(name), rounds, commands)
        yield [name, str(first), str(second), f"{second.median / first.median:.2f}"]
