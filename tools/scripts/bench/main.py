"""Measures Joist beside its peers, and prints the tables of docs/performance.md."""

import argparse
from collections.abc import Iterable
from pathlib import Path

import assembly
import commits
import compiling
import load_tests
import scheduling
import servers
import simulation
import survival
import workloads


TABLES = {
    "workloads": (workloads.NAMES, workloads.HEAD, workloads.rows),
    "compiling": (compiling.NAMES, compiling.HEAD, compiling.rows),
    "assembly": (assembly.NAMES, assembly.HEAD, assembly.rows),
    "policies": (scheduling.POLICY_NAMES, scheduling.POLICY_HEAD, scheduling.policy_rows),
    "idling": (scheduling.IDLE_NAMES, scheduling.IDLE_HEAD, scheduling.idle_rows),
    "servers": (servers.NAMES, servers.HEAD, servers.rows),
    "load": (load_tests.NAMES, load_tests.HEAD, load_tests.rows),
    "explore": (simulation.NAMES, simulation.HEAD, simulation.rows),
    "stalls": (survival.STALL_NAMES, survival.STALL_HEAD, survival.stall_rows),
    "growth": (survival.GROWTH_NAMES, survival.GROWTH_HEAD, survival.growth_rows),
    "sharing": (survival.SHARING_NAMES, survival.SHARING_HEAD, survival.sharing_rows),
}


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_table(head: list[str], rows: Iterable[list[str]]) -> None:
    print_row(head)
    print("|---" * len(head) + "|")
    for row in rows:
        print_row(row)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev bench", description=__doc__)
    names = {name for known, _, _ in TABLES.values() for name in known}
    parser.add_argument("programs", nargs="*",
                        help=f"some of: {', '.join(sorted(names))}; by default all")
    parser.add_argument("--table", choices=TABLES, help="only this table")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each (default: 5)")
    parser.add_argument("--joist", type=Path, default=workloads.BUILD / "release" / "joist")
    parser.add_argument("--compare", nargs=2, metavar=("BEFORE", "AFTER"),
                        help="run the .beam workloads on two commits, or two built programs")
    options = parser.parse_args()
    if unknown := set(options.programs) - names:
        parser.error(f"there is no benchmark {', '.join(sorted(unknown))}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")

    if options.compare:
        before, after = map(commits.build_of, options.compare)
        print_table(["`.beam` workload", *options.compare, "ratio"],
                    commits.rows(set(options.programs or names), before, after, options.rounds))
        return
    for table, (known, head, rows) in TABLES.items():
        chosen = known & set(options.programs or known)
        if chosen and options.table in (None, table):
            print_table(head, rows(chosen, options.joist, options.rounds))


if __name__ == "__main__":
    main()
