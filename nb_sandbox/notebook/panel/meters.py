"""``Meters``: memory, CPU and the running call's time, each against its limit."""

from __future__ import annotations

import os
import time

from ...core.status import Status
from . import formats, parts

CPU_WINDOW = 0.5
"""The least seconds that CPU use is averaged over. The kernel counts it in steps of 10 ms."""


class Meters:
    """Owns the last sample of CPU time. Only one thread at a time may call ``show``."""

    def __init__(self) -> None:
        self.widget = parts.markup("meters")
        self.cores = 0.0
        self._sample = ("", 0.0, 0.0)

    def show(self, status: Status) -> None:
        self._measure(status)
        policy, live = status.policy, bool(status.protections)
        oldest = max(status.running, key=lambda call: call.elapsed, default=None)
        timeout = oldest.timeout if oldest else policy.timeout
        cpus = f"{policy.cpus:g} {'core' if policy.cpus == 1 else 'cores'}"
        if live and not status.protections["cpus"].enforced:
            cpus += ", not enforced"
        self.widget.value = "".join(
            [
                _meter(
                    "Memory",
                    formats.size(status.memory) if live else "",
                    formats.size(policy.memory) if policy.memory else "",
                    status.memory / policy.memory if policy.memory else 0,
                ),
                _meter(
                    "CPU",
                    f"{self.cores:.1f}" if live else "",
                    cpus if policy.cpus else "",
                    self.cores / (policy.cpus or os.cpu_count() or 1),
                ),
                _meter(
                    "Time",
                    f"{oldest.elapsed:.1f} s" if oldest else "",
                    formats.duration(timeout) if timeout else "",
                    oldest.elapsed / timeout if oldest and timeout else 0,
                ),
            ]
        )

    def _measure(self, status: Status) -> None:
        now, (container, then, used) = time.monotonic(), self._sample
        if container != status.container:
            self.cores = 0.0
        elif now - then < CPU_WINDOW:
            return
        else:
            self.cores = round(max(status.cpu_seconds - used, 0) / (now - then), 1)
        self._sample = (status.container, now, status.cpu_seconds)


def _meter(name: str, value: str, limit: str, share: float) -> str:
    percent = round(min(share, 1) * 100)
    against = f"{'of' if value else 'limit'} {limit}" if limit else "no limit"
    return (
        f'<div class="nbs-meter" role="meter" aria-label="{name}" aria-valuenow="{percent}">'
        f'<div><span class="nbs-dim">{name}</span>'
        f'<span><b>{value}</b> <span class="nbs-dim">{against}</span></span></div>'
        f'<div class="nbs-track"><div class="{"nbs-high" if percent >= 85 else ""}" '
        f'style="width:{percent}%"></div></div></div>'
    )
