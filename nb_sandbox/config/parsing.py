"""Readers of a setting's value. Each takes it as Python or as text, and raises ``ValueError``."""

from __future__ import annotations

import datetime
import difflib
import math
import numbers
import os
import re
import shlex
from collections.abc import Iterable, Mapping
from types import MappingProxyType

_UNITS = "bkmgt"
_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*(?:([kmgt])i?b?|b)?", re.IGNORECASE)
_SECONDS_IN = {
    "ms": 0.001,
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
}
_DURATION_PART = re.compile(r"(\d+(?:\.\d*)?|\.\d+)\s*([a-z]+)\s*")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_SWITCHES = {
    **dict.fromkeys(("1", "true", "yes", "on"), True),
    **dict.fromkeys(("0", "false", "no", "off"), False),
}


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return " Did you mean ...?" for the nearest choice, or nothing."""
    near = difflib.get_close_matches(word, list(choices), n=1)
    return f" Did you mean {near[0]!r}?" if near else ""


def size(value: object) -> int:
    """Read a number of bytes. Units are powers of 1024, as in Docker."""
    match = _SIZE.fullmatch(str(value).strip())
    if not match:
        raise ValueError("it is not a size such as '512m' or '2g'.")
    return int(float(match[1]) * (1 << 10 * _UNITS.index((match[2] or "b").lower())))


def show_size(count: float) -> str:
    """Write a number of bytes so that ``size`` reads it back, to three digits or so."""
    power = min(max(int(count).bit_length() - 1, 0) // 10, len(_UNITS) - 1)
    return f"{round(count / (1 << 10 * power), 1):g}{_UNITS[power]}"


def number(value: object) -> float:
    try:
        result = float(str(value))
    except ValueError:
        result = math.nan
    if not 0 <= result < math.inf:
        raise ValueError("it must be a number, 0 or more.")
    return result


def duration(value: object) -> float:
    """Read a time as seconds: a number, a ``timedelta``, or text such as "30s" or "1h30m"."""
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    written = str(value).strip().lower()
    parts = _DURATION_PART.findall(written)
    if parts and not _DURATION_PART.sub("", written) and all(u in _SECONDS_IN for _, u in parts):
        value = sum(float(amount) * _SECONDS_IN[unit] for amount, unit in parts)
    try:
        return number(value)
    except ValueError:
        raise ValueError(
            "it must be a number of seconds, 0 or more, or a time such as '30s', '5m' or '1.5h'."
        ) from None


def count(value: object) -> int:
    if not str(value).strip().isdecimal():
        raise ValueError("it must be a whole number, 0 or more.")
    return int(str(value))


def is_switch(value: object) -> bool:
    return str(value).strip().lower() in _SWITCHES


def switch(value: object) -> bool:
    if not is_switch(value):
        raise ValueError("it must be true or false.")
    return _SWITCHES[str(value).strip().lower()]


def text(value: object) -> str:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if not isinstance(value, str) or not value.strip() or re.search(r"[\x00-\x1f]", value):
        raise ValueError("it must be one line of text.")
    return value.strip()


def path(value: object) -> str:
    return os.path.abspath(os.path.expanduser(text(value)))


def items(value: object) -> list[object]:
    """Read a list, or text with commas between the items."""
    if isinstance(value, str):
        # The comma of a version range such as "numpy>=1,<3" separates nothing.
        parts = re.split(r",(?!\s*[<>=!~]=?\s*\d)(?![^\[]*\])", value)
        return [part.strip() for part in parts if part.strip()]
    return list(value) if isinstance(value, Iterable) else [value]


def texts(value: object) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text(item) for item in items(value)))


def variable_name(name: object) -> str:
    if not isinstance(name, str) or not _VARIABLE.fullmatch(name):
        raise ValueError(
            f"{name!r} is not a variable's name. Use letters, digits and '_', with no digit first."
        )
    return name


def variables(value: object) -> Mapping[str, str]:
    """Read a mapping, a list of ``NAME=value``, or such words in one text, quoted as in a shell."""
    if not isinstance(value, Mapping):
        words = [
            str(word) for word in (shlex.split(value) if isinstance(value, str) else items(value))
        ]
        if not all("=" in word for word in words):
            raise ValueError("write each as NAME=value. To pass one of yours on, use forward_env.")
        value = dict(word.split("=", 1) for word in words)
    result = {}
    for name, content in value.items():
        if not _is_scalar(content) or "\0" in str(content):
            kinds = "text with no NUL character, a number, a date or a path"
            raise ValueError(f"the value of {name} must be {kinds}.")
        result[variable_name(name)] = str(content)
    return MappingProxyType(result)


def _is_scalar(value: object) -> bool:
    """Whether ``str`` gives what a program would expect to read."""
    if isinstance(value, str | numbers.Number | os.PathLike):
        return True
    if isinstance(value, datetime.date | datetime.time):
        return True
    # NumPy's bool and datetime64 are of none of those types.
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    return getattr(value, "shape", None) == () and kind in ("b", "i", "u", "f", "M")
