"""Sizes and times, as the panel writes them."""

from __future__ import annotations

import time


def size(count: float) -> str:
    unit = "B"
    for larger in ("kB", "MB", "GB", "TB"):
        if count < 1000:
            break
        count, unit = count / 1024, larger
    return f"{round(count, 1 if count < 10 else None):g} {unit}"


def duration(seconds: float) -> str:
    if 0 < seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    return f"{round(seconds, 1 if seconds < 10 else None):g} s"


def clock(when: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(when))
