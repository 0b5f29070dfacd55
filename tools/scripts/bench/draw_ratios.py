"""Draws the table of `.beam` workloads as SVG:  draw_ratios.py docs/performance.md > PICTURE"""

import math
import sys
from pathlib import Path

from draw_trace import COLOURS, text
from workloads import CHECKSUMS, HEAD, RELEASES

LEVEL, PER_DOUBLING, TOP, ROW = 450, 64, 62, 20


def x_of(ratio: float) -> float:
    return LEVEL + PER_DOUBLING * math.log2(ratio)


def draw(page: str) -> list[str]:
    table = page.split(f"| {HEAD[0]} |")[1].split("\n\n")[0]
    cells = ([cell.strip() for cell in line.split("|")[1:]] for line in table.splitlines())
    rows = {row[0]: (float(row[3]), float(row[5])) for row in cells if row[0] in CHECKSUMS}
    bottom = TOP + ROW * len(rows)
    shapes = [text(10, 18, "Joist's figure over the peer's: left of 1 is a win")]
    for power in range(-4, 3):
        x = x_of(2 ** power)
        shapes += [f'<path stroke="#{"ddd" if power else "333"}" d="M{x:.0f} {TOP - 6}V{bottom}"/>',
                   text(x - 10, TOP - 12, f"{2 ** power:.3g}")]
    for index, (release, colour) in enumerate(zip(RELEASES, COLOURS)):
        shapes += [f'<path fill="{colour}" d="M{400 + 90 * index} 9h10v10h-10z"/>',
                   text(415 + 90 * index, 18, f"OTP {release}")]
    for number, (name, ratios) in enumerate(rows.items()):
        y = TOP + ROW * number
        shapes.append(text(10, y + 12, name))
        shapes += [f'<path fill="{colour}" d="M{LEVEL} {y + 8 * n}H{x_of(ratio):.0f}v7H{LEVEL}z"/>'
                   for n, (ratio, colour) in enumerate(zip(ratios, COLOURS))]
    return [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 620 {bottom + 10}" '
            'font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>"]


if __name__ == "__main__":
    print("\n".join(draw(Path(sys.argv[1]).read_text())))
