"""What a call gives back: ``Output`` while it runs, and a ``Result`` at its end."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from .displays import plain
from .errors import CellError
from .notices import Notice

Outcome = Literal["ok", "error", "timeout", "interrupted", "oom", "crashed"]


@dataclass(frozen=True)
class Output:
    """One piece of output, as ``on_output`` gets it.

    ``stdout``, ``stderr`` and ``notice`` (a line from nb-sandbox) have ``text``. ``value`` (the
    last expression), ``display`` and ``update`` have a sanitised MIME bundle in ``data``, and its
    plain form in ``text``. ``clear`` clears the output, with ``wait`` only at the next piece.
    """

    kind: Literal["stdout", "stderr", "notice", "value", "display", "update", "clear"]
    text: str = ""
    data: Mapping[str, Any] = field(default_factory=dict)
    metadata: Mapping[str, Any] = field(default_factory=dict)
    display_id: str | None = None
    wait: bool = False
    notice: Notice | None = field(default=None, repr=False, compare=False)
    """What the ``text`` of a ``notice`` was made from."""

    @classmethod
    def of_notice(cls, notice: Notice) -> Output:
        return cls("notice", str(notice), notice=notice)

    def __str__(self) -> str:
        return self.text


OnOutput = Callable[[Output], object]


@dataclass(frozen=True)
class Failure:
    """An exception inside the sandbox."""

    name: str
    message: str
    traceback: str
    coloured_traceback: str = field(default="", repr=False, compare=False)

    @property
    def text(self) -> str:
        """The traceback, or without one, the name and the message."""
        return self.traceback or f"{self.name}: {self.message}"


@dataclass(frozen=True, repr=False, kw_only=True)
class Result:
    """How a call ended, and what it wrote. All of its text comes from untrusted code."""

    status: Outcome
    returncode: int
    """The program's own, or 124 for a timeout, 130 for an interrupt, 128 + N for signal N."""
    stdout: str = ""
    stderr: str = ""
    output: str = ""
    """Both streams, as they arrived."""
    truncated: bool = False
    value_repr: str | None = None
    displays: list[dict[str, Any]] = field(default_factory=list)
    error: Failure | None = None
    notice_data: tuple[Notice, ...] = ()
    """``notices``, each with its code and its fix."""
    command: str = ""
    elapsed: float = 0.0
    cwd: str = ""
    """The session's folder after the call."""
    state_lost: bool = False
    """The Python variables were lost, in this call or since the one before it."""

    @property
    def notices(self) -> tuple[str, ...]:
        """What nb-sandbox has to say of the call: why it stopped, what was blocked or lost."""
        return tuple(map(str, self.notice_data))

    @property
    def success(self) -> bool:
        return self.status == "ok"

    @property
    def timed_out(self) -> bool:
        return self.status == "timeout"

    def check(self) -> Result:
        """Return the result if the code succeeded, else raise ``CellError``."""
        if self.success:
            return self
        if self.status == "error" and self.error:
            reason = self.error.text
        elif self.status == "error":
            reason = (
                f"Exited with status {self.returncode}.\n{(self.stderr or self.stdout)[-2000:]}"
            )
        else:
            reason = ""
        raise CellError(plain("\n".join([reason.rstrip(), *self.notices]).strip()), self)

    def __repr__(self) -> str:
        shown = [f"status={self.status!r}", f"returncode={self.returncode}"]
        for name in ("stdout", "stderr", "value_repr"):
            if text := getattr(self, name):
                shown.append(f"{name}={text if len(text) < 200 else text[:200] + '...'!r}")
        if self.error:
            shown.append(f"error={f'{self.error.name}: {self.error.message[:200]}'!r}")
        return f"Result({', '.join(shown)})"
