"""Runs of benchmark programs, and the figures that can be taken from them."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO


@dataclass(frozen=True)
class Run:
    command: list[str]
    output: str
    seconds: float
    cpu_seconds: float
    peak_bytes: int

    def reported(self, checksum: int) -> tuple[float, str]:
        """The figure on the program's second line, if its first has the right checksum."""
        found = re.fullmatch(r"\{result,(\d+)\}\s+\{(micros|bytes),(\d+)\}\s*", self.output)
        if found is None or int(found[1]) != checksum:
            sys.exit(f"{' '.join(self.command)} printed {self.output!r}, not the result {checksum}")
        return (int(found[3]) / 1000, "ms") if found[2] == "micros" else (int(found[3]), "bytes")


def run(command: list[str]) -> Run:
    with tempfile.TemporaryFile("w+") as errors:
        return _run(command, errors)


def _run(command: list[str], errors: IO[str]) -> Run:
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=errors, text=True) as child:
        assert child.stdout is not None
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        errors.seek(0)
        sys.exit(f"{' '.join(command)} ended with {child.returncode}:\n{errors.read()}")
    return Run(command, output, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


# Runs a command, and gives a number with its unit.
Figure = Callable[[list[str]], tuple[float, str]]


def counted(checksum: int) -> Figure:
    return lambda command: run(command).reported(checksum)


def resident_bytes(processes: int) -> Figure:
    """For each process. Nothing is subtracted for the VM itself."""
    def figure(command: list[str]) -> tuple[float, str]:
        result = run(command)
        result.reported(processes)
        return result.peak_bytes / processes, "bytes"
    return figure


def wall_ms(command: list[str]) -> tuple[float, str]:
    return run(command).seconds * 1000, "ms"


def cpu_share(command: list[str]) -> tuple[float, str]:
    result = run(command)
    return 100 * result.cpu_seconds / result.seconds, "% of a core"


@dataclass(frozen=True)
class Summary:
    median: float
    spread: float  # half of the range, over the median
    unit: str

    def __str__(self) -> str:
        return f"{self.median:,.{int(self.median < 100)}f} {self.unit} ±{self.spread:.0%}"


def alternate(figure: Figure, rounds: int, commands: list[list[str]]) -> list[Summary]:
    """The commands take turns, so that whatever else the machine is doing falls on all."""
    summaries = []
    for results in zip(*([figure(command) for command in commands] for _ in range(rounds))):
        numbers = [number for number, _ in results]
        median = statistics.median(numbers)
        spread = (max(numbers) - min(numbers)) / median / 2 if median else 0
        summaries.append(Summary(median, spread, results[0][1]))
    return summaries
