"""Chooses the superinstructions that save the most dispatches in counted runs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

Run = tuple[str, ...]

LONGEST = 6  # Fusion::longest_run
# What a run saves at each place counts by this power, so that one which is useful in many places
# beats one that fits a single hot loop.
BREADTH = 0.55


@dataclass(frozen=True)
class Stretch:
    """Operations in a row, each of which but the last went on to the next at least once."""
    operations: Run
    jumps_in: tuple[float, ...]  # as shares of all that the program ran
    going_on: tuple[float, ...]  # the share of each one's runs that did


def longest_at(operations: Run, start: int, chosen: set[Run]) -> int:
    for length in range(min(LONGEST, len(operations) - start), 1, -1):
        if operations[start:start + length] in chosen:
            return length
    return 1


def dispatches(stretch: Stretch, chosen: set[Run]) -> Iterator[tuple[int, int, float, float]]:
    """For each handler that is reached: its start, its end, how often, and how often it goes on."""
    arrivals = [*stretch.jumps_in, 0.0]
    for start in range(len(stretch.operations)):
        if arrivals[start] > 0:
            end = start + longest_at(stretch.operations, start, chosen)
            onward = arrivals[start]
            for share in stretch.going_on[start:end]:
                onward *= share
            arrivals[end] += onward
            yield start, end, arrivals[start], onward


def dispatches_per_operation(stretches: list[Stretch], chosen: set[Run]) -> float:
    return sum(often for stretch in stretches for _, _, often, _ in dispatches(stretch, chosen))


def best_joins(stretches: list[Stretch], chosen: set[Run], count: int) -> list[Run]:
    gains: dict[Run, float] = defaultdict(float)
    for stretch in stretches:
        operations = stretch.operations
        for start, end, _, onward in dispatches(stretch, chosen):
            if end < len(operations):
                last = end + longest_at(operations, end, chosen)
                if last - start <= LONGEST:
                    gains[operations[start:last]] += onward ** BREADTH
    return sorted(gains, key=lambda run: (-gains[run], run))[:count]


def choose(stretches: list[Stretch], families: set[Run], count: int) -> list[Run]:
    """Joins neighbours in rounds. A short run that longer ones have put out of use still stays,
    since it serves other programs."""
    chosen: list[Run] = []
    while len(chosen) < count:
        joins = best_joins(stretches, {*families, *chosen}, min(count - len(chosen), count // 20))
        if not joins:
            break
        chosen += joins
    return chosen
