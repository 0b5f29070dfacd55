"""What stalls or kills BEAM: long operations beside a ticker, and ten times the usual size."""

from collections.abc import Callable, Iterator
from pathlib import Path

import peers
from measure import Figure, alternate, counted, run, wall_ms
from workloads import BUILD, joist_command, peer_command

STALLS = {
    "dividing 4-megabit integers": ["divide"],
    "sending a 400 MB term": ["send"],
    "putting one in ETS": ["insert"],
    "asking `process_info/2` for one": ["ask_dictionary"],
}
STALL_NAMES = {"stalls"}
STALL_HEAD = ["a 1 ms ticker's worst gap, beside", "Joist", "OTP 29"]


def both(joist: Path, name: str, arguments: list[str], schedulers: int) -> list[list[str]]:
    erl, *rest = peer_command(peers.install(29), name, arguments)
    return [[*joist_command(joist, name, "-S", str(schedulers)), "--", *arguments],
            [erl, "+S", str(schedulers), "+P", "2000000", *rest]]


def stall_rows(_: set[str], joist: Path, rounds: int) -> Iterator[list[str]]:
    for title, cases in STALLS.items():
        yield [title, *map(str, alternate(counted(1), rounds, both(joist, "stalls", cases, 1)))]
    everything = both(joist, "stalls", [], 1)[0]
    yield ["the worst of the other cases in `stalls.erl`, once",
           str(alternate(counted(1), 1, [everything])[0]), ""]


KINDS = {
    "monitors": "monitors on one process, which dies",
    "watchers": "the same, each monitor from a process of its own",
    "processes": "processes", "timers": "timers", "mailbox": "messages in a mailbox",
    "links": "links", "rows": "ETS rows",
}
USUAL = 100_000
GROWTH_NAMES = {"growth"}
GROWTH_HEAD = ["100,000, and ten times that", "Joist", "time", "memory", "OTP 29", "time"]
SOURCES: dict[str, Callable[[int], str]] = {
    "lines in a function, assembled":
        lambda count: "fn main(N)\n" + "".join(
            f"@l{i}:\nN = add N, {i}\nif N < 0 goto @l{i // 2}\n" for i in range(count // 6))
        + "ret N\nend\n",
    "lines in short functions, assembled":
        lambda count: "fn main(N)\nret N\nend\n" + "".join(
            f"fn f{i}(N)\ntail f{i // 2}(N)\nend\n" for i in range(count // 6)),
}


def peak_mebibytes(command: list[str]) -> tuple[float, str]:
    return run(command).peak_bytes / 2**20, "MiB"


def growth(figure: Figure, rounds: int, commands: list[list[str]]) -> list[str]:
    usual, large = alternate(figure, rounds, commands)
    return [str(large), f"{large.median / usual.median:.1f} times"]


def growth_rows(_: set[str], joist: Path, rounds: int) -> Iterator[list[str]]:
    for kind, title in KINDS.items():
        pairs = [both(joist, "growth", [kind, str(count)], 2) for count in (USUAL, 10 * USUAL)]
        ours, theirs = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        yield [title, *growth(counted(1), rounds, ours), growth(peak_mebibytes, 1, ours)[1],
               *growth(counted(1), rounds, theirs)]
    for title, write in SOURCES.items():
        commands = []
        for count in USUAL, 10 * USUAL:
            file = BUILD / "bench" / f"source_{count}.jasm"
            file.write_text(".module source\n.export main/1\n" + write(count))
            commands.append([str(joist), "check", str(file)])
        yield [title, *growth(wall_ms, rounds, commands), growth(peak_mebibytes, 1, commands)[1],
               "", ""]


SHARING_NAMES = {"sharing"}
SHARING_HEAD = ["sending and comparing a term shared", "Joist", "OTP 29"]


def sharing_rows(_: set[str], joist: Path, rounds: int) -> Iterator[list[str]]:
    for levels in 24, 26:
        commands = both(joist, "growth", ["shared", str(levels)], 1)
        yield [f"{levels} levels deep", *map(str, alternate(counted(1), rounds, commands))]
