"""Runs other people's test suites on `erl` and on Joist, and prints a table and the failures.

Only cases that pass on `erl` count. What `erl` gave is kept, so later runs are of Joist alone.
"""

import argparse
import json
import os
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from catalogue import GROUPS, HERE
from running import PASSED, Job, run

BUILD = HERE.parents[2] / "build"


def passing_on_erl(jobs: list[Job], kept: Path, pool: ThreadPoolExecutor) -> dict[str, list[str]]:
    known: dict[str, list[str]] = json.loads(kept.read_text()) if kept.exists() else {}
    new = [job for job in jobs if job.key not in known]
    for job, outcome in zip(new, pool.map(lambda job: run(job, None), new)):
        known[job.key] = [case for case, cause in outcome.cases.items() if cause == PASSED]
    kept.write_text(json.dumps(known))
    return known


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev suites", description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"some of: {', '.join(GROUPS)}; by default all")
    parser.add_argument("--only", default="", help="only suites whose names start with this")
    parser.add_argument("--joist", type=Path, default=BUILD / "release" / "joist")
    parser.add_argument("--verbose", action="store_true", help="say how each case ends, as it does")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"there is no group {', '.join(sorted(unknown))}")
    folder = BUILD / "suites"
    folder.mkdir(parents=True, exist_ok=True)
    joist = options.joist.resolve()

    failures: dict[str, list[str]] = defaultdict(list)
    print("| group | cases that pass on `erl` | of those, pass on Joist | share |")
    print("|---|---|---|---|")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for group in options.groups or GROUPS:
            jobs = [job for job in GROUPS[group](folder) if job.suite.startswith(options.only)]
            counted = passing_on_erl(jobs, folder / f"{group}.json", pool)
            jobs = [job for job in jobs if counted[job.key]]
            total = passed = 0
            for job, outcome in zip(jobs, pool.map(lambda job: run(job, joist), jobs)):
                for case in counted[job.key]:
                    cause = outcome.cases.get(case, outcome.ending)
                    total += 1
                    passed += cause == PASSED
                    if cause != PASSED:
                        failures[cause].append(f"{job.suite}:{case}")
                    if options.verbose:
                        print(f"{outcome.seconds:5.1f} s {job.suite}:{case} {cause}",
                              file=sys.stderr)
            print(f"| {group} | {total} | {passed} | {passed / max(total, 1):.1%} |", flush=True)
    print()
    for cause, cases in sorted(failures.items(), key=lambda item: (-len(item[1]), item[0])):
        print(f"{len(cases):4} {cause}: {' '.join(cases)}")


if __name__ == "__main__":
    main()
