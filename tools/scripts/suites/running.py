"""Runs one program of a suite on `erl` or on Joist, and reads what it says of its cases.

A program prints `case NAME: passed` or `case NAME: CAUSE` for each.
"""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PASSED = "passed"
# Joist is an interpreter, and so is given longer.
SECONDS_ON_ERL = 20
SECONDS_ON_JOIST = 60
# Some cases take all the memory that they can get.
MAX_BYTES = 8 << 30
LONGEST_CAUSE = 160


@dataclass(frozen=True)
class Job:
    suite: str
    module: Path  # a .beam file with main/1
    arguments: tuple[str, ...]
    libraries: tuple[Path, ...] = ()
    folder: Path | None = None  # to run in; by default a scratch one
    otp: Path | None = None  # by default that of the `erl` on PATH

    @property
    def key(self) -> str:
        return " ".join([self.suite, *self.arguments])


@dataclass(frozen=True)
class Outcome:
    cases: dict[str, str]
    ending: str  # the cause of failure for any case that it did not come to
    seconds: float


def command_for(job: Job, joist: Path | None) -> list[str]:
    folders = [str(folder) for folder in (job.module.parent, *job.libraries)]
    if joist is None:
        erl = str(job.otp / "bin" / "erl") if job.otp else "erl"
        return [erl, "-noshell", "-pa", *folders, "-run", job.module.stem, "main", *job.arguments,
                "-s", "erlang", "halt"]
    # `erl` always has the working folder on its path, and some suites compile into it.
    options = [word for folder in (".", *folders) for word in ("-L", folder)]
    options += ["--otp", str(job.otp)] if job.otp else []
    return [str(joist), "run", *options, str(job.module), "--", *job.arguments]


def run(job: Job, joist: Path | None) -> Outcome:
    command = ["prlimit", f"--data={MAX_BYTES}", *command_for(job, joist)]
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as output:
        with subprocess.Popen(command, cwd=job.folder or scratch, stdout=output,
                              stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT,
                              start_new_session=True) as child:
            try:
                code = child.wait(SECONDS_ON_JOIST if joist else SECONDS_ON_ERL)
                ending = f"VM CRASH by signal {-code}" if code < 0 else f"exit code {code}"
            except subprocess.TimeoutExpired:
                ending = "OUT OF TIME"
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
        output.seek(0)
        text = output.read().decode(errors="replace")
    if "joist: deadlock" in text:
        ending = "deadlock"
    cases = dict(re.findall(r"^case (.*): ((?:(?!: ).)*)$", text, re.MULTILINE))
    cases = {case: cause[:LONGEST_CAUSE] for case, cause in cases.items()}
    return Outcome(cases, ending, time.monotonic() - start)
