"""Measures Joist beside Erlang/OTP, and prints the table of docs/performance.md."""

import argparse
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import peers
from measure import run

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
IDLE_PROCESSES = 1_000_000


@dataclass(frozen=True)
class Benchmark:
    name: str
    program: str  # in programs/ and, if it is a workload, in workloads/
    release: int
    unit: str
    figure: Callable[[list[str]], float]  # runs a command
    most_ratio: float | None = None
    most_figure: float | None = None


def reported_ms(checksum: int) -> Callable[[list[str]], float]:
    return lambda command: run(command).reported(checksum) / 1000


def counted_bytes(command: list[str]) -> float:
    return run(command).reported(IDLE_PROCESSES)


def resident_bytes(command: list[str]) -> float:
    """Nothing is subtracted for the VM itself."""
    result = run(command)
    result.reported(IDLE_PROCESSES)
    return result.peak_bytes / IDLE_PROCESSES


def wall_ms(command: list[str]) -> float:
    return run(command).seconds * 1000


BENCHMARKS = [
    Benchmark("fib(38)", "fib", 23, "ms", reported_ms(39088169), most_ratio=0.7),
    Benchmark("fib(38)", "fib", 29, "ms", reported_ms(39088169)),
    Benchmark("ring", "ring", 29, "ms", reported_ms(600000), most_ratio=0.5),
    Benchmark("skynet", "skynet", 29, "ms", reported_ms(499999500000), most_ratio=0.5),
    Benchmark("idle process, counted", "idle_memory", 29, "bytes", counted_bytes, most_figure=512),
    Benchmark("idle process, resident", "idle_memory", 29, "bytes", resident_bytes,
              most_figure=512),
    Benchmark("start and exit", "nothing", 25, "ms", wall_ms, most_ratio=0.05),
]


def peer_command(peer: peers.Peer, program: str) -> list[str]:
    source = HERE / "workloads" / f"{program}.erl"
    if not source.exists():
        return peer.command("halt().")
    folder = BUILD / "bench" / f"otp{peer.release}"
    peer.compile(source, folder)
    return peer.command(f"{program}:main([]), halt().", "+P", "2000000", "-pa", str(folder))


def summary(figures: list[float], unit: str) -> str:
    middle = statistics.median(figures)
    spread = (max(figures) - min(figures)) / middle / 2
    return f"{middle:,.{1 if unit == 'ms' else 0}f} {unit} ±{spread:.0%}"


def row(benchmark: Benchmark, joist: Path, rounds: int) -> str:
    peer = peers.install(benchmark.release)
    commands = ([str(joist), "run", str(HERE / "programs" / f"{benchmark.program}.jasm")],
                peer_command(peer, benchmark.program))
    # The two take turns, so that whatever else the machine is doing falls on both.
    pairs = [[benchmark.figure(command) for command in commands] for _ in range(rounds)]
    ours, theirs = ([pair[side] for pair in pairs] for side in (0, 1))
    ratio = statistics.median(ours) / statistics.median(theirs)
    target = ""
    if benchmark.most_ratio is not None:
        target = f"{benchmark.most_ratio}: {'met' if ratio <= benchmark.most_ratio else 'MISSED'}"
    if benchmark.most_figure is not None:
        is_met = statistics.median(ours) <= benchmark.most_figure
        target = f"{benchmark.most_figure} {benchmark.unit}: {'met' if is_met else 'MISSED'}"
    cells = [benchmark.name, summary(ours, benchmark.unit), peer.name,
             summary(theirs, benchmark.unit), f"{ratio:.3f}", target]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev bench", description=__doc__)
    names = sorted({benchmark.program for benchmark in BENCHMARKS})
    parser.add_argument("programs", nargs="*", help=f"some of: {', '.join(names)}; by default all")
    parser.add_argument("--rounds", type=int, default=7, help="runs of each (default: 7)")
    parser.add_argument("--joist", type=Path, default=BUILD / "release" / "joist")
    options = parser.parse_args()
    if unknown := set(options.programs) - set(names):
        parser.error(f"there is no benchmark {', '.join(sorted(unknown))}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")

    print("| benchmark | Joist | peer | its figure | ratio | target |\n|---|---|---|---|---|---|")
    for benchmark in BENCHMARKS:
        if not options.programs or benchmark.program in options.programs:
            print(row(benchmark, options.joist, options.rounds))
            sys.stdout.flush()


if __name__ == "__main__":
    main()
