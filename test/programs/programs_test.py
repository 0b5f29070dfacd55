"""Runs assembly programs, and compares what they do with what their comments say.

    programs_test.py JOIST PATH...

A path is a folder of .jasm files, or a Markdown page whose ```jasm blocks are whole programs if
they start a module. The comments are:

    % expect: LINE      the next line of standard output, which must hold nothing else
    % error: TEXT       standard error must hold this; without any, it must be empty
    % exit: N           the exit code, by default 0
    % options: WORDS    more for the command line; a number of schedulers there wins
    % real: WHY         it cannot be simulated
    % undisturbed: WHY  it cannot be run with --abandon-always

A file that exports no main/1 is a library for the others.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from support.under_test import IS_SANITIZED, JOIST, SECONDS_TO_HANG

MODES = [
    ["-S", "1"],
    ["-S", "4"],
    ["-S", "2", "--collect-always", "--policy", "shared"],
    ["-S", "2", "--abandon-always"],
]
SIMULATIONS = [
    ["-S", "1", "--sim", "--audit", "--seed", "1"],
    ["-S", "3", "--sim", "--audit", "--seed", "2", "--strategy", "pct"],
    ["-S", "8", "--sim", "--audit", "--seed", "3"],
]
# Under a sanitiser, the programs of these folders run in one mode only.
LONG_RUNNING = ["samples", "memory"]
# ThreadSanitizer is the slowest, so it gets only the runs that have several schedulers on threads.
SEEKS_RACES = os.environ.get("JOIST_SANITIZE") == "thread"


def notes(source, kind):
    return re.findall(rf"^\s*% {kind}: ?(.*)$", source, re.MULTILINE)


def joist(*words):
    return subprocess.run([JOIST, *map(str, words)], capture_output=True,
                          stdin=subprocess.DEVNULL, timeout=SECONDS_TO_HANG)


def options_of(source):
    return " ".join(notes(source, "options")).split()


def mode_for(source, mode):
    """Leaves out the mode's number of schedulers if the program has its own."""
    return tuple(mode[2:] if "-S" in options_of(source) else mode)


def faults_in_run(source, program, mode):
    result = joist("run", *mode_for(source, mode), program, *options_of(source))
    output = result.stdout.decode(errors="replace").splitlines()
    errors = result.stderr.decode(errors="replace")
    faults = []
    if output != notes(source, "expect"):
        expected = notes(source, "expect") + ["(nothing)"]
        at = next(i for i, line in enumerate(output + [None]) if line != expected[i])
        faults.append(f"line {at + 1} is {(output + ['(nothing)'])[at]!r}, not {expected[at]!r}")
    if result.returncode != int((notes(source, "exit") or [0])[0]):
        faults.append(f"exit code {result.returncode}")
    faults += [f"no {text!r} on standard error" for text in notes(source, "error")
               if text not in errors]
    if errors and (not notes(source, "error") or "Sanitizer" in errors):
        faults.append("unexpected standard error")
    return [f"{' '.join(mode)}: {'; '.join(faults)}\n{errors[:4000]}"] if faults else []


def faults_in_round_trip(source, program, scratch):
    """Bytecode, disassembled and assembled again, is the same bytes, and behaves the same."""
    first, text, second = (scratch / name for name in ("first.jbc", "text.jasm", "second.jbc"))
    steps = [joist("asm", program, "-o", first), joist("dis", first)]
    text.write_bytes(steps[-1].stdout)
    steps.append(joist("asm", text, "-o", second))
    if any(step.returncode != 0 for step in steps):
        return ["round trip: " + "".join(step.stderr.decode() for step in steps)]
    if first.read_bytes() != second.read_bytes():
        return ["the disassembly assembles to other bytes"]
    # Short slices put preemption in places that the other modes do not.
    mode = ["-S", "3", "--reductions", "37", "-L", str(program.parent)]
    return faults_in_run(source, second, mode)


def programs_in(path, scratch):
    if path.is_dir():
        return [(str(program), program) for program in sorted(path.glob("*.jasm"))]
    found = []
    for block in re.findall(r"^```jasm\n(.*?)^```", path.read_text(), re.MULTILINE | re.DOTALL):
        if module := re.search(r"^\.module (\w+)", block, re.MULTILINE):
            program = scratch / f"{module[1]}.jasm"
            program.write_text(block)
            found.append((f"{path}, module {module[1]}", program))
    return found


def main():
    passed = failed = 0
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for name, program in (p for path in sys.argv[1:] for p in programs_in(Path(path), scratch)):
            source = program.read_text(encoding="utf-8-sig")
            if "main/1" not in source:
                continue
            is_brief = IS_SANITIZED and program.parent.name in LONG_RUNNING
            modes = MODES[1:2] if is_brief else MODES
            if notes(source, "undisturbed"):
                modes = [mode for mode in modes if "--abandon-always" not in mode]
            if not notes(source, "real") and not is_brief and program.parent.name != "samples":
                modes = modes + SIMULATIONS[:: 2 if IS_SANITIZED else 1]
            if SEEKS_RACES:
                modes = [mode for mode in modes if mode[1] != "1" and "--sim" not in mode]
            # Two modes may then be the same, and one run does for both.
            modes = {mode_for(source, mode): mode for mode in modes}.values()
            faults = [fault for mode in modes for fault in faults_in_run(source, program, mode)]
            if notes(source, "exit") != ["2"] and not is_brief and not SEEKS_RACES:
                faults += faults_in_round_trip(source, program, scratch)
            if not notes(source, "expect") and not notes(source, "error"):
                faults.append("it expects nothing")
            for fault in faults:
                print(f"{name}: {fault}")
            failed += bool(faults)
            passed += not faults
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
