"""Simulates the three policies on 1 to 128 schedulers, as SVG:  draw_scaling.py JOIST > PICTURE"""

import math
import sys

from draw_trace import COLOURS, text
from measure import run
from workloads import HERE

COUNTS = [2 ** power for power in range(8)]
LEFT, RIGHT, TOP, BOTTOM = 60, 500, 34, 290
PAIRS = 512


def time_of(policy: str, schedulers: int) -> float:
    count = [] if policy == "single" else ["-S", str(schedulers)]
    return run([sys.argv[1], "run", "--sim", "--seed", "1", "--strategy", "steady", "--policy",
                policy, *count, str(HERE / "programs" / "pairs.jasm")]).reported(PAIRS)[0]


def place(schedulers: int, speed: float) -> tuple[float, float]:
    top = math.log2(COUNTS[-1])
    return (LEFT + (RIGHT - LEFT) * math.log2(schedulers) / top,
            BOTTOM - (BOTTOM - TOP) * math.log2(speed) / top)


def draw() -> list[str]:
    shapes = [text(LEFT, 18, "Simulated: speed over that of the single policy, on message passing"),
              text(240, BOTTOM + 42, "schedulers")]
    for count in COUNTS:
        x, y = place(count, count)
        shapes += [f'<path stroke="#ddd" d="M{LEFT} {y:.0f}H{RIGHT}"/>',
                   text(14, y + 4, f"{count}×"), text(x - 6, BOTTOM + 24, str(count))]
    alone = time_of("single", 1)
    for policy, colour in zip(["per-scheduler", "shared", "single"], COLOURS):
        speeds = [alone / time_of(policy, count) for count in COUNTS]
        points = [place(count, speed) for count, speed in zip(COUNTS, speeds)]
        line = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
        shapes += [f'<polyline fill="none" stroke="{colour}" stroke-width="2" points="{line}"/>',
                   text(RIGHT + 8, points[-1][1] + 4, f"{policy}: {speeds[-1]:.1f}×")]
    return [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 660 {BOTTOM + 52}" '
            'font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>"]


if __name__ == "__main__":
    print("\n".join(draw()))
