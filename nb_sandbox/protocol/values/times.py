"""Dates, times and time zones. A zone of any library crosses as its IANA name or its offset."""

from __future__ import annotations

import re
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from typing import Any

from .budget import Budget
from .errors import Unsendable, require
from .nodes import NEAREST, NoneType, Record, Refusal, builds

# With no dot and no leading slash, a name can't leave the zone database.
_ZONE_NAME = re.compile(r"[A-Za-z][\w+-]{0,30}(/[A-Za-z][\w+-]{0,30}){0,3}", re.ASCII)
_ZONE_LIBRARIES = ("zoneinfo", "backports", "pytz", "dateutil")


def is_zone_name(name: str) -> bool:
    # pandas and Arrow hand what follows "dateutil/" to a library that opens any file.
    return bool(_ZONE_NAME.fullmatch(name)) and not name.startswith("dateutil/")


def describe(value: Any) -> Record | None:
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


@builds("python.date", int)
def _date(budget: Budget, ordinal: int) -> date:
    return date.fromordinal(ordinal)


@builds("python.time", str, int, (tzinfo, NoneType))
def _time(budget: Budget, wall: str, fold: int, zone: tzinfo | None) -> time:
    return time.fromisoformat(wall).replace(tzinfo=zone, fold=fold)


@builds("python.timedelta", int, int, int)
def _timedelta(budget: Budget, days: int, seconds: int, microseconds: int) -> timedelta:
    return timedelta(days, seconds, microseconds)
