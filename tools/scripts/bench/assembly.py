"""Programs in Joist's assembly, beside the same programs in Erlang."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import peers
from measure import Figure, alternate, counted, resident_bytes, wall_ms
from workloads import CHECKSUMS, HERE, peer_command

HEAD = ["assembly program", "Joist", "peer", "its figure", "ratio"]


@dataclass(frozen=True)
class Benchmark:
    name: str
    program: str  # in programs/ and, if it is a workload, in workloads/
    release: int
    figure: Figure


BENCHMARKS = [
    Benchmark("fib(38)", "fib", 23, counted(CHECKSUMS["fib"])),
    Benchmark("ring", "ring", 29, counted(CHECKSUMS["ring"])),
    Benchmark("skynet", "skynet", 29, counted(CHECKSUMS["skynet"])),
    Benchmark("idle process, counted", "idle_memory", 29, counted(CHECKSUMS["idle_memory"])),
    Benchmark("idle process, resident", "idle_memory", 29,
              resident_bytes(CHECKSUMS["idle_memory"])),
    Benchmark("start and exit", "nothing", 25, wall_ms),
    Benchmark("a supervised server prints a line", "supervised", 25, wall_ms),
]
NAMES = {benchmark.program for benchmark in BENCHMARKS}


def rows(names: set[str], joist: Path, rounds: int) -> Iterator[list[str]]:
    for benchmark in (benchmark for benchmark in BENCHMARKS if benchmark.program in names):
        peer = peers.install(benchmark.release)
        is_workload = (HERE / "workloads" / f"{benchmark.program}.erl").exists()
        ours, theirs = alternate(benchmark.figure, rounds, [
            [str(joist), "run", str(HERE / "programs" / f"{benchmark.program}.jasm")],
            peer_command(peer, benchmark.program) if is_workload else peer.command("halt()."),
        ])
        ratio = ours.median / theirs.median
        yield [benchmark.name, str(ours), peer.name, str(theirs), f"{ratio:.3f}"]
