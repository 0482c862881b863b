"""Words a failed test twice: for the student without its secrets, and for the teacher in full."""

from __future__ import annotations

import builtins
import re
import traceback

import pytest

from ..api.remote import RemoteAttributeError
from ..cli.batch.summary import Score
from ..errors import RemoteError
from .answers import BadAnswer, BlankAnswer

MAX_TEXT = 600

_PROXY = re.compile(r"<Proxy of __main__(\S*) \((?:function|method|module)\)>")
_NOISE = re.compile(
    r"(?m)^(?: \+ +where student\S* = student.*| *|  Use -v to get more diff)(?:\n|\Z)"
)


def failed(test: Score, error: BaseException, path: str) -> Score:
    """``path`` is the teacher's file."""
    outcome, message = "failed", ""
    detail = _text(error)
    if isinstance(error, RemoteError):
        outcome, message = "error", _raised(error)
    elif isinstance(error, BadAnswer):
        message = detail
        if isinstance(error, BlankAnswer):
            detail += " If that can be right, mark the test with @pytest.mark.allow_empty."
    elif isinstance(error, pytest.skip.Exception):
        outcome, detail = "skipped", f"Skipped. {detail}"
    elif isinstance(error, AssertionError | pytest.fail.Exception):
        message = _teachers_words(error, path)
    elif isinstance(error, pytest.FixtureLookupError):
        outcome, detail = "error", f"There is no fixture {error.argname!r}."
    else:
        detail = f"{type(error).__name__}: {detail}"
    detail = _PROXY.sub(r"student\1", detail[: MAX_TEXT * 4]).replace("of __main__.", "of student.")
    detail = _NOISE.sub("", detail)
    if line := line_in(error, path):
        detail = f"line {line}: {detail}"
    return Score(test.name, test.points, 0, outcome, message[:MAX_TEXT], detail[:MAX_TEXT].strip())


def line_in(error: BaseException, path: str) -> int | None:
    steps = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in steps if frame.f_code.co_filename == path]
    return lines[-1] if lines else None


def _text(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return ""


def _raised(error: RemoteError) -> str:
    """The student's code chose the error's name and message, and could put the inputs in them."""
    if isinstance(error, RemoteAttributeError):
        return "A name that the test needs is not defined, or your code raised AttributeError."
    known = getattr(builtins, error.name, None)
    is_builtin = isinstance(known, type) and issubclass(known, BaseException)
    return f"Your code raised {error.name if is_builtin else 'an exception'}."


def _teachers_words(error: BaseException, path: str) -> str:
    """Return the message of an ``assert`` or a ``pytest.fail`` in the teacher's own file.

    One from a library, such as ``numpy.testing``, would quote the expected value.
    """
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if frames and frames[-1].f_globals.get("__name__") == "_pytest.outcomes":
        frames.pop()
    if not frames or frames[-1].f_code.co_filename != path:
        return ""
    # pytest adds its account of the comparison on a line that starts so, and indents the message.
    return f"\n{_text(error)}".partition("\nassert ")[0].replace("\n  ", "\n").strip()
