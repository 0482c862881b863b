"""Samples that are checked, interleaved and reduced to medians."""

import statistics
import time
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

Key = TypeVar("Key", bound=Hashable)
Sampler = Callable[[], float]
"""Does the work once, checks it, and returns the figure."""


def expect(found: object, wanted: object) -> None:
    """Not an ``assert``: a figure for work that wasn't done must not survive ``python -O``."""
    if found != wanted:
        raise RuntimeError(f"The work was not done: got {found!r:.500}, not {wanted!r:.500}.")


def timed(work: Callable[[], Any], wanted: object) -> float:
    started = time.perf_counter()
    found = work()
    seconds = time.perf_counter() - started
    expect(found, wanted)
    return seconds


def burst(sampler: Sampler, count: int) -> Sampler:
    """The median of ``count`` samples, back to back."""
    return lambda: statistics.median(sampler() for _ in range(count))


def interleave(
    samplers: Mapping[Key, Sampler], rounds: int, warm_up: bool = True, pause: float = 0
) -> dict[Key, float]:
    """Each takes a turn in every round, and the order rotates, so that drift hits all alike.

    ``pause`` lets what one leaves running (a fork, spinning threads) end before the next turn.
    """
    keys = list(samplers)
    samples: dict[Key, list[float]] = {key: [] for key in keys}
    for turn in range(rounds + warm_up):
        first = turn % len(keys)
        for key in keys[first:] + keys[:first]:
            if pause:
                time.sleep(pause)
            samples[key].append(samplers[key]())
    return {key: statistics.median(found[warm_up:]) for key, found in samples.items()}
