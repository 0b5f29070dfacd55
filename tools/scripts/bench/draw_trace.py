"""Draws the slices of a --trace file as SVG:  draw_trace.py TRACE > PICTURE"""

import json
import sys
from html import escape
from pathlib import Path

WIDTH, LEFT, ROW = 760, 100, 34
COLOURS = ["#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377"]
MARKS = {"steal", "evacuation", "plan"}


def text(x: float, y: float, words: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}">{escape(words)}</text>'


def draw(trace: Path) -> list[str]:
    events = [event for event in json.loads(trace.read_text())["traceEvents"] if "ts" in event]
    slices = [event for event in events if event["cat"] == "slice"]
    scale = (WIDTH - LEFT - 10) / max(event["ts"] + event["dur"] for event in slices)
    tracks = sorted({event["tid"] for event in slices})

    # Each column of pixels shows the function that ran for longest in it.
    time: dict[tuple[int, int], dict[str, float]] = {}
    for event in slices:
        column = time.setdefault((event["tid"], int(event["ts"] * scale)), {})
        column[event["name"]] = column.get(event["name"], 0) + event["dur"]
    winners = {place: max(times, key=times.__getitem__) for place, times in time.items()}
    names = sorted(set(winners.values()))

    shapes = []
    for row, track in enumerate(tracks):
        top = 10 + row * 2 * ROW
        shapes.append(text(4, top + 20, f"scheduler {track}"))
        for name, colour in zip(names, COLOURS):
            strokes = "".join(f"M{LEFT + x} {top}v{ROW}" for (tid, x), winner in winners.items()
                              if (tid, winner) == (track, name))
            shapes.append(f'<path stroke="{colour}" stroke-width="1.2" d="{strokes}"/>')
        free_from = 0.0
        for event in (event for event in events if event["tid"] == track and event["cat"] in MARKS):
            x = LEFT + event["ts"] * scale
            if x >= free_from:
                shapes.append(text(x - 3, top + ROW + 14, f"↑{event['cat']}"))
                free_from = x + 8 * (len(event["cat"]) + 1)

    bottom = 10 + len(tracks) * 2 * ROW
    for index, (name, colour) in enumerate(zip(names, COLOURS)):
        x = LEFT + 150 * index
        shapes += [f'<rect x="{x}" y="{bottom}" width="12" height="12" fill="{colour}"/>',
                   text(x + 16, bottom + 11, name)]
    milliseconds = (WIDTH - LEFT - 10) / scale / 1000
    shapes.append(text(WIDTH - 90, bottom + 11, f"{milliseconds:.0f} ms in all"))
    return [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 24}" '
            'font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>"]


if __name__ == "__main__":
    print("\n".join(draw(Path(sys.argv[1]))))
