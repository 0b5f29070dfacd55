"""One run of a benchmark program, and the figures that can be taken from it."""

import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Run:
    command: list[str]
    output: str
    seconds: float
    peak_bytes: int

    def reported(self, checksum: int) -> int:
        """The figure on the program's second line, if its first has the right checksum."""
        found = re.fullmatch(r"\{result,(\d+)\}\s+\{(?:micros|bytes),(\d+)\}\s*", self.output)
        if found is None or int(found[1]) != checksum:
            sys.exit(f"{' '.join(self.command)} printed {self.output!r}, not the result {checksum}")
        return int(found[2])


def run(command: list[str]) -> Run:
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          text=True) as child:
        assert child.stdout is not None
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        sys.exit(f"{' '.join(command)} ended with {child.returncode}")
    return Run(command, output, seconds, usage.ru_maxrss * 1024)
