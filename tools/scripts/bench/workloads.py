"""The Erlang programs in workloads/, on Joist and on each peer. Joist runs OTP 29's code."""

import functools
import json
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path

import peers
from measure import Figure, alternate, counted, wall_ms

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
BUILD = ROOT / "build"
HEAD = ["`.beam` workload", "Joist", "OTP 23", "ratio", "OTP 29", "ratio"]

# The programs of each kind, with the checksum that each must print.
GROUPS = {
    "sequential": {
        "fib": 39088169, "tak": 180, "list_sort": 162634565, "binary_trees": 89538546890,
        "nbody": 19709, "map_ops": 8436509002, "binary_parse": 114061051, "parallel_fib": 59456730,
        "json_text": 4036917, "graph_search": 46258597, "calculator": 1710671502,
        "ray_spheres": 5255669,
    },
    "concurrent": {
        "ring": 600000, "ping_pong": 245001050000, "skynet": 499999500000, "fan_in": 11326500000,
        "big_messages": 228800, "selective_receive": 165000450000, "timers": 12500750000,
        "ets_contention": 42528631484, "tcp_echo": 5132800, "server_calls": 1800359808,
        "supervision": 200020000, "pipeline": 100000000,
    },
    "big integers": {"bignum": 9990660},
    "fairness": {"wakeup_latency": 400},
    "memory": {"idle_memory": 1000000},
}
CHECKSUMS = {name: value for group in GROUPS.values() for name, value in group.items()}
NAMES = {*CHECKSUMS, "hello"}
RELEASES = (23, 29)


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


def figure_of(name: str) -> Figure:
    return wall_ms if name == "hello" else counted(CHECKSUMS[name])


def compare(name: str, joist: Path, rounds: int) -> tuple[list[str], list[float]]:
    commands = [peer_command(peers.install(release), name) for release in RELEASES]
    ours, *theirs = alternate(figure_of(name), rounds, [joist_command(joist, name), *commands])
    ratios = [ours.median / peer.median for peer in theirs]
    cells = (cell for peer, ratio in zip(theirs, ratios) for cell in (str(peer), f"{ratio:.2f}"))
    return [name, str(ours), *cells], ratios


def rows(names: set[str], joist: Path, rounds: int) -> Iterator[list[str]]:
    for title, group in GROUPS.items():
        all_ratios = []
        for name in (name for name in group if name in names):
            cells, ratios = compare(name, joist, rounds)
            all_ratios.append(ratios)
            yield cells
        if len(all_ratios) == len(group) > 1:
            means = [statistics.geometric_mean(column) for column in zip(*all_ratios)]
            yield [f"**{title}, geometric mean**", "",
                   *(cell for mean in means for cell in ("", f"**{mean:.2f}**"))]
    if "hello" in names:
        yield compare("hello", joist, rounds)[0]
