"""The Erlang programs in workloads/, on Joist and on each peer. Joist runs OTP 29's code."""

import functools
import json
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path

import peers
from measure import alternate, counted, wall_ms

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
HEAD = ["`.beam` workload", "Joist", "OTP 23", "ratio", "OTP 29", "ratio"]

GROUPS = {
    "sequential": {
        "fib": 39088169, "tak": 180, "list_sort": 162634565, "binary_trees": 89538546890,
        "nbody": 19709, "map_ops": 8436509002, "binary_parse": 114061051, "parallel_fib": 59456730,
    },
    "concurrent": {
        "ring": 600000, "ping_pong": 245001050000, "skynet": 499999500000, "fan_in": 11326500000,
        "big_messages": 228800, "selective_receive": 165000450000, "timers": 12500750000,
        "ets_contention": 42528631484,
    },
    "": {"tcp_echo": 5132800, "bignum": 9990660, "wakeup_latency": 400, "idle_memory": 1000000},
}
CHECKSUMS = {name: checksum for group in GROUPS.values() for name, checksum in group.items()}
NAMES = {*CHECKSUMS, "hello"}


@functools.cache
def compiled(peer: peers.Peer, name: str) -> Path:
    folder = BUILD / "bench" / f"otp{peer.release}"
    peer.compile(HERE / "workloads" / f"{name}.erl", folder)
    return folder / f"{name}.beam"


def peer_command(peer: peers.Peer, name: str, arguments: Sequence[str] = ()) -> list[str]:
    # Room for a million processes makes `erl` slower to start.
    room = ["+P", "2000000"] if name in CHECKSUMS else []
    call = f"{name}:main({json.dumps(arguments)}), halt()."
    return peer.command(call, *room, "-pa", str(compiled(peer, name).parent))


def joist_command(joist: Path, name: str, *options: str) -> list[str]:
    peer = peers.install(29)
    return [str(joist), "run", *options, "--otp", peer.root(), str(compiled(peer, name))]


def rows(names: set[str], joist: Path, rounds: int) -> Iterator[list[str]]:
    for group, members in GROUPS.items():
        ratios: list[list[float]] = []
        for name in (name for name in [*members, *([] if group else ["hello"])] if name in names):
            commands = [peer_command(peers.install(release), name) for release in (23, 29)]
            figure = wall_ms if name == "hello" else counted(CHECKSUMS[name])
            ours, *theirs = alternate(figure, rounds, [joist_command(joist, name), *commands])
            ratios.append([ours.median / peer.median for peer in theirs])
            yield [name, str(ours), *(cell for peer, ratio in zip(theirs, ratios[-1])
                                      for cell in (str(peer), f"{ratio:.2f}"))]
        if group and len(ratios) == len(members):
            means = (f"**{statistics.geometric_mean(column):.2f}**" for column in zip(*ratios))
            yield [f"**{group}, geometric mean**", "", *(cell for mean in means
                                                         for cell in ("", mean))]
