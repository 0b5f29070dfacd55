"""The three run-queue policies, one scheduler against two, and what idling costs."""

from collections.abc import Iterator
from pathlib import Path

import peers
from measure import Figure, alternate, counted, cpu_share
from workloads import CHECKSUMS, joist_command, peer_command

POLICIES = {
    "single": ["--policy", "single"],
    "shared, 1": ["--policy", "shared", "-S", "1"],
    "shared, 2": ["--policy", "shared", "-S", "2"],
    "per-scheduler, 1": ["-S", "1"],
    "per-scheduler, 2": ["-S", "2"],
}
POLICY_NAMES = {"parallel_fib", "ring", "ping_pong", "skynet", "fan_in"}
POLICY_HEAD = ["policy, schedulers", *POLICIES, "2 against 1"]


def policy_rows(names: set[str], joist: Path, rounds: int) -> Iterator[list[str]]:
    for name in sorted(names):
        commands = [joist_command(joist, name, *options) for options in POLICIES.values()]
        results = alternate(counted(CHECKSUMS[name]), rounds, commands)
        yield [name, *map(str, results), f"{results[-2].median / results[-1].median:.2f} times"]


IDLE_NAMES = {"sleeps"}
IDLE_HEAD = ["idling", "Joist", "OTP 29"]
IDLE_ROWS: list[tuple[str, list[str], Figure]] = [
    ("a thousand sleeps of 1 ms: time", ["1000", "1"], counted(1000)),
    ("the same: CPU, start-up included", ["1000", "1"], cpu_share),
    ("one sleep of 3 s: CPU, start-up included", ["1", "3000"], cpu_share),
]


def idle_rows(_: set[str], joist: Path, rounds: int) -> Iterator[list[str]]:
    for title, arguments, figure in IDLE_ROWS:
        commands = [[*joist_command(joist, "sleeps"), "--", *arguments],
                    peer_command(peers.install(29), "sleeps", arguments)]
        yield [title, *map(str, alternate(figure, rounds, commands))]
