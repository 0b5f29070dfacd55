"""How soon `joist explore` finds each sample race, and how fast it runs."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import alternate, run
from workloads import ROOT

RACES = ROOT / "samples" / "races"
NAMES = {"explore"}
HEAD = ["race", "of 1,000 ordinary runs, those that fail", "first failing seed", "the twin's runs"]
RUNS = 1000


def runs_a_second(command: list[str]) -> tuple[float, str]:
    return RUNS / run(command).seconds, "a second"


def rows(_: set[str], joist: Path, rounds: int) -> Iterator[list[str]]:
    for twin in sorted(RACES.glob("*_mended.jasm")):
        race = twin.with_name(twin.name.replace("_mended", ""))
        failures = sum(subprocess.run([joist, "run", race], capture_output=True).returncode != 0
                       for _ in range(RUNS))
        report = subprocess.run([joist, "explore", race], capture_output=True, text=True).stdout
        found = re.search(r"--seed (\d+)", report)
        if found is None:
            sys.exit(f"explore did not find the race in {race}")
        speed, = alternate(runs_a_second, rounds, [[str(joist), "explore", str(twin)]])
        yield [race.stem, str(failures), found[1], str(speed)]
