"""Runs real programs on a build that counts operations, and rewrites the list of superinstructions.

No benchmark is among the programs, so that the benchmarks show what other code gains.
"""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import counts
from choosing import Run, Stretch, choose, dispatches_per_operation

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
FOLDER = ROOT / "build" / "tune"
LIST = ROOT / "vm" / "interp" / "fusion" / "counted.inc"
CHOSEN = 1600
ALWAYS_BUILT = 60
IDIOMS = "recursion numbers lists trees floats binaries maps library messages behaviours".split()

sys.path.append(str(ROOT / "tools" / "scripts" / "bench"))
import peers  # noqa: E402


def programs() -> Iterator[tuple[str, float, list[str | Path]]]:
    """Each with its name and weight, and the arguments of `joist run`."""
    for release, weight in ((25, 0.4), (29, 1.0)):
        peer = peers.install(release)
        folder = FOLDER / f"otp{release}"
        peer.compile(HERE / "idioms.erl", folder)
        otp = ["--otp", peer.root()]
        for name in IDIOMS:
            yield f"{name}_{release}", weight, [*otp, folder / "idioms.beam", "--", name]
        yield f"compiler_{release}", 6, [*otp, HERE / "idioms.erl", "--", "behaviours"]
    libraries = Path(shutil.which("elixir") or "").resolve().parents[1] / "lib"
    subprocess.run(["elixirc", "--ignore-module-conflict", "-o", FOLDER, HERE / "phrases.ex"],
                   check=True)
    yield "elixir", 1.5, ["-L", libraries / "elixir" / "ebin", FOLDER / "Elixir.Phrases.beam"]
    for sample in ("counter", "parallel_map", "restarts"):
        yield sample, 0.05, [ROOT / "samples" / f"{sample}.jasm"]


def count(joist: Path, name: str, arguments: list[str | Path]) -> Path:
    file = FOLDER / f"{name}.counts"
    subprocess.run([joist, "run", "-S", "1", *arguments], check=True, capture_output=True,
                   env={**os.environ, "JOIST_COUNT_OPERATIONS": str(file)})
    return file


def write_list(chosen: list[Run]) -> None:
    lines = [f"fusion<{', '.join(run)}>," for run in chosen]
    lines.insert(ALWAYS_BUILT, "#ifdef JOIST_EVERY_FUSION")
    heading = "// Written by `tools/dev tune`, the most useful first."
    LIST.write_text("\n".join([heading, *lines, "#endif\n"]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev tune", description=__doc__)
    parser.add_argument("--joist", type=Path, default=ROOT / "build" / "counting" / "joist")
    joist = parser.parse_args().joist
    names = counts.operation_names(joist)
    runs = list(programs())
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        files = list(pool.map(lambda run: count(joist, run[0], run[2]), runs))
    results = [counts.read(file, names) for file in files]
    families = results[0][1]
    weighed = [Stretch(one.operations, tuple(weight * part for part in one.jumps_in), one.going_on)
               for (_, weight, _), (stretches, _) in zip(runs, results) for one in stretches]
    chosen = choose(weighed, families, CHOSEN)
    write_list(chosen)
    for (name, _, _), (stretches, _) in zip(runs, results):
        share = dispatches_per_operation(stretches, {*families, *chosen})
        print(f"{name}: {share:.2f} dispatches an operation")


if __name__ == "__main__":
    main()
