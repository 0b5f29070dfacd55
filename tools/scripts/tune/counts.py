"""Reads the files that a counting build writes: see vm/interp/ops/operation_counts.cpp."""

import re
import subprocess
from pathlib import Path

from choosing import Run, Stretch

# A place that is run less than this share of the time is not worth looking at.
LEAST_SHARE = 2e-7
TYPES = """integer flonum number atom boolean reference function port pid tuple map list nil cons
    binary bitstring""".split()


def operation_names(joist: Path) -> dict[str, str]:
    """The C++ type of each operation, by the number that the files have for its handler."""
    listing = subprocess.check_output(["nm", "--demangle", joist], text=True)
    origin = re.search(r"^(\w+) T joist::operation_counts::add_function\(", listing, re.MULTILINE)
    assert origin is not None
    names = {}
    pattern = r"^(\w+) \w void joist::(execute|slow_path)<(.*?) ?>\(joist::Word const\*, [^)]*\)$"
    for address, kind, name in re.findall(pattern, listing, re.MULTILINE):
        name = re.sub(r"joist::(ops::)?", "", name).replace(" >", ">")
        name = re.sub(r"&\(?([\w:]+)(\(Machine&, Word const\*\)\))?", r"\1", name)
        name = re.sub(r"\b(\d+)ul\b", r"\1", name)
        name = re.sub(r"\(TypeTest\)(\d+)", lambda test: f"TypeTest::{TYPES[int(test[1])]}", name)
        number = str(int(address, 16) - int(origin[1], 16))
        names[number] = name if kind == "execute" else f"Bare<{name}>"
    return names


def read(file: Path, names: dict[str, str]) -> tuple[list[Stretch], set[Run]]:
    """What ran, and the superinstructions that are there in any case."""
    lines = [line.split() for line in file.read_text().splitlines()]
    families = {tuple(names[part] for part in parts) for kind, *parts in lines if kind == "family"}
    functions = [[(names[handler], int(runs), int(falls))
                  for handler, runs, falls in (part.split(":") for part in parts)]
                 for kind, *parts in lines if kind == "function"]
    total = sum(runs for function in functions for _, runs, _ in function)
    stretches = []
    for function in functions:
        steps: list[tuple[str, float, float]] = []
        fallen = 0
        for name, runs, falls in function:
            steps.append((name, max(runs - fallen, 0) / total, min(falls / max(runs, 1), 1)))
            fallen = falls
            if falls == 0:
                if sum(share for _, share, _ in steps) > LEAST_SHARE:
                    operations, jumps_in, going_on = zip(*steps)
                    stretches.append(Stretch(operations, jumps_in, going_on))
                steps = []
    return stretches, families
