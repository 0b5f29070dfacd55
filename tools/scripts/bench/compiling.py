"""A large real program: each release's compiler on all of that release's stdlib, in one VM."""

from collections.abc import Iterator
from pathlib import Path

import peers
from measure import alternate, counted
from workloads import compiled, peer_command

HEAD = ["compiling stdlib", "modules", "Joist", "the same OTP, with its JIT", "ratio"]
RELEASES = (25, 29)
NAMES = {f"stdlib_{release}" for release in RELEASES}


def rows(names: set[str], joist: Path, rounds: int) -> Iterator[list[str]]:
    for release in RELEASES:
        if f"stdlib_{release}" not in names:
            continue
        peer = peers.install(release)
        sources = sorted((peer.library("stdlib") / "src").glob("*.erl"))
        includes = ":".join(str(peer.library(name) / "include") for name in ("stdlib", "kernel"))
        arguments = [includes, *map(str, sources)]
        program = str(compiled(peer, "compile_library"))
        ours, theirs = alternate(counted(len(sources)), rounds, [
            [str(joist), "run", "--otp", peer.root(), program, "--", *arguments],
            peer_command(peer, "compile_library", arguments)])
        ratio = ours.median / theirs.median
        yield [peer.name, str(len(sources)), str(ours), str(theirs), f"{ratio:.2f}"]
