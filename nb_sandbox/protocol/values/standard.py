"""The standard library's value types. A time zone crosses as its IANA name or its offset."""

from __future__ import annotations

import pathlib
import re
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import ItemsView, KeysView, ValuesView
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from fractions import Fraction
from typing import Any, Callable
from uuid import UUID

from .nodes import NEAREST, Budget, NoneType, Record, Refusal, Unsendable, builds, require

# Reducing a fraction, sizing a range and most uses of a decimal take quadratic time.
_MAX_BITS = 1 << 16
_MAX_DECIMAL_DIGITS = 100_000
_MAX_PATH = 1 << 15
_FACTORIES = {cls.__name__: cls for cls in (bool, dict, float, int, list, set, str, tuple, Counter)}

# With no dot and no leading slash, a name can't leave the zone database.
_ZONE_NAME = re.compile(r"[A-Za-z][\w+-]{0,30}(/[A-Za-z][\w+-]{0,30}){0,3}", re.ASCII)
_ZONE_LIBRARIES = ("zoneinfo", "backports", "pytz", "dateutil")


def describe(value: Any) -> Record | None:
    cls = type(value)
    if cls is complex:
        return Record("python.complex", value.real, value.imag)
    if cls is range:
        if not _modest(value.start, value.stop, value.step):
            raise Refusal(f"a range with bounds of over {_MAX_BITS:,} bits", "Send its bounds")
        return Record("python.range", value.start, value.stop, value.step)
    if cls is slice:
        return Record("python.slice", value.start, value.stop, value.step)
    if value is Ellipsis:
        return Record("python.ellipsis")
    if cls is Decimal:
        if len(str(value)) > _MAX_DECIMAL_DIGITS:
            raise Refusal(f"a Decimal of over {_MAX_DECIMAL_DIGITS:,} digits", "Send str(...)")
        return Record("python.decimal", str(value))
    if cls is Fraction:
        if not _modest(value.numerator, value.denominator):
            what = f"a Fraction of over {_MAX_BITS:,} bits"
            raise Refusal(what, "Send its numerator and denominator")
        return Record("python.fraction", value.numerator, value.denominator)
    if cls is UUID:
        return Record("python.uuid", value.bytes)
    if isinstance(value, pathlib.PurePath) and cls.__module__.startswith("pathlib"):
        if len(str(value)) > _MAX_PATH:
            raise Refusal(f"a path of over {_MAX_PATH:,} characters", "Send str(...)")
        windows = isinstance(value, pathlib.PureWindowsPath)
        return Record("python.path", str(value), windows, isinstance(value, pathlib.Path))
    return _describe_time(value) or _describe_collection(value)


def _describe_collection(value: Any) -> Record | None:
    cls = type(value)
    if cls is OrderedDict:
        return Record("python.ordered_dict", dict(value.items()))
    if cls is Counter:
        return Record("python.counter", dict(value))
    if cls is deque:
        return Record("python.deque", list(value), value.maxlen)
    if cls is defaultdict:
        for name, factory in (*_FACTORIES.items(), (None, None)):
            if value.default_factory is factory:
                return Record("python.defaultdict", name, dict(value))
        return Record(NEAREST, dict(value))
    if isinstance(value, tuple) and hasattr(cls, "_fields"):
        return Record(NEAREST, tuple(value))
    if isinstance(value, (KeysView, ValuesView, ItemsView)):
        return Record(NEAREST, list(value))
    return None


def _modest(*numbers: int) -> bool:
    return all(number.bit_length() <= _MAX_BITS for number in numbers)


def _builds_by_call(kind: str, make: Callable[..., object], *part_types: Any) -> None:
    """For a kind whose parts need no check but of their types, and no further charge."""
    builds(kind, *part_types)(lambda budget, *parts: make(*parts))


_builds_by_call(NEAREST, lambda value: value, (dict, list, tuple, datetime))
_builds_by_call("python.complex", complex, float, float)
_builds_by_call("python.slice", slice, object, object, object)
_builds_by_call("python.ellipsis", lambda: Ellipsis)
_builds_by_call("python.uuid", lambda data: UUID(bytes=data), bytes)
_builds_by_call("python.counter", Counter, dict)
_builds_by_call("python.date", date.fromordinal, int)
_builds_by_call("python.timedelta", timedelta, int, int, int)


@builds("python.range", int, int, int)
def _range(budget: Budget, start: int, stop: int, step: int) -> range:
    require(_modest(start, stop, step), "a range's bounds are too long to divide")
    return range(start, stop, step)


@builds("python.decimal", str)
def _decimal(budget: Budget, text: str) -> Decimal:
    require(len(text) <= _MAX_DECIMAL_DIGITS, "a Decimal is too long")
    return Decimal(text)


@builds("python.fraction", int, int)
def _fraction(budget: Budget, numerator: int, denominator: int) -> Fraction:
    require(_modest(numerator, denominator), "a Fraction is too long")
    return Fraction(numerator, denominator)


@builds("python.path", str, bool, bool)
def _path(budget: Budget, text: str, windows: bool, concrete: bool) -> pathlib.PurePath:
    require(len(text) <= _MAX_PATH, "a path is too long")
    budget.charge(200 + 64 * (text.count("/") + text.count("\\")))
    if windows:
        return pathlib.PureWindowsPath(text)
    return pathlib.Path(text) if concrete else pathlib.PurePosixPath(text)


@builds("python.ordered_dict", dict)
def _ordered_dict(budget: Budget, items: dict[Any, Any]) -> object:
    budget.charge(64 * len(items))
    return OrderedDict(items)


@builds("python.deque", list, (int, NoneType))
def _deque(budget: Budget, items: list[Any], maxlen: int | None) -> object:
    budget.charge(640)
    return deque(items, maxlen)


@builds("python.defaultdict", (str, NoneType), dict)
def _defaultdict(budget: Budget, factory: str | None, items: dict[Any, Any]) -> object:
    return defaultdict(None if factory is None else _FACTORIES[factory], items)


def is_zone_name(name: str) -> bool:
    # pandas and Arrow hand what follows "dateutil/" to a library that opens any file.
    return bool(_ZONE_NAME.fullmatch(name)) and not name.startswith("dateutil/")


def _describe_time(value: Any) -> Record | None:
    cls = type(value)
    if cls is datetime:
        offset = value.utcoffset()
        if offset is None:
            return Record("python.datetime", value.isoformat(), value.fold)
        zone = _describe_zone(value.tzinfo)
        if zone is None:
            return Record(NEAREST, value.replace(tzinfo=timezone(offset)))
        wall = value.replace(tzinfo=None).isoformat()
        return Record("python.aware_datetime", wall, value.fold, offset, zone)
    if cls is date:
        return Record("python.date", value.toordinal())
    if cls is time:
        wall = value.replace(tzinfo=None).isoformat()
        return Record("python.time", wall, value.fold, value.tzinfo)
    if cls is timedelta:
        return Record("python.timedelta", value.days, value.seconds, value.microseconds)
    if isinstance(value, tzinfo):
        zone = _describe_zone(value)
        if zone is None:
            advice = "Convert to a zone such as ZoneInfo('Europe/Paris') or UTC"
            raise Refusal(f"in a time zone with no IANA name ({cls.__name__})", advice)
        return zone
    return None


def _describe_zone(zone: Any) -> Record | None:
    if type(zone) is timezone:
        offset, label = zone.utcoffset(None), zone.tzname(None)
        return Record("python.offset", offset, None if label == str(timezone(offset)) else label)
    library = type(zone).__module__.partition(".")[0]
    if library not in _ZONE_LIBRARIES:
        return None
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    name = name or getattr(zone, "_filename", "").rpartition("zoneinfo/")[2]
    if is_zone_name(name) and (library, name) != ("pytz", "UTC"):
        return Record("python.zone", name)
    offset = zone.utcoffset(None)
    return None if offset is None else Record("python.offset", offset, None)


@builds("python.zone", str)
def named_zone(budget: Budget, name: str) -> Any:
    require(is_zone_name(name), "a time zone's name is not valid")
    try:
        return _find_zone(name)
    except (ImportError, KeyError, OSError, ValueError):
        raise Unsendable(
            f"the receiving side doesn't know the time zone {name}. "
            "Install tzdata there (pytz on Python 3.8), or convert to UTC"
        ) from None


def _find_zone(name: str) -> Any:
    try:
        from zoneinfo import ZoneInfo

        return ZoneInfo(name)
    except (ImportError, KeyError):
        import pytz  # type: ignore[import-untyped, unused-ignore]

        return pytz.timezone(name)


@builds("python.offset", timedelta, (str, NoneType))
def _offset(budget: Budget, offset: timedelta, name: str | None) -> tzinfo:
    return timezone(offset) if name is None else timezone(offset, name)


@builds("python.datetime", str, int)
def _datetime(budget: Budget, wall: str, fold: int) -> datetime:
    return datetime.fromisoformat(wall).replace(fold=fold)


@builds("python.aware_datetime", str, int, timedelta, tzinfo)
def _aware_datetime(
    budget: Budget, wall: str, fold: int, offset: timedelta, zone: tzinfo
) -> datetime:
    naive = datetime.fromisoformat(wall)
    value = naive.replace(tzinfo=zone, fold=fold)
    if value.utcoffset() == offset:
        return value
    # pytz has no fold, and two zone databases can disagree. The instant is what must hold.
    return naive.replace(tzinfo=timezone(offset)).astimezone(zone)


@builds("python.time", str, int, (tzinfo, NoneType))
def _time(budget: Budget, wall: str, fold: int, zone: tzinfo | None) -> time:
    return time.fromisoformat(wall).replace(tzinfo=zone, fold=fold)
