"""pandas scalars and frequencies. A frequency crosses by class: its alias varies by version."""

from __future__ import annotations

from datetime import date, time, timedelta, timezone, tzinfo
from typing import Any

import numpy as np
import pandas as pd

from .nodes import Budget, NoneType, Record, all_are, builds, require
from .standard import is_zone_name, named_zone

Offset = pd.offsets.BaseOffset
FIXED_OFFSETS = ("Day", "Hour", "Minute", "Second", "Milli", "Micro", "Nano")
_SPANS = (
    "Month",
    "SemiMonth",
    "BusinessMonth",
    "CustomBusinessMonth",
    "Quarter",
    "BQuarter",
    "Year",
    "BYear",
)
_OFFSETS = (
    *FIXED_OFFSETS,
    *("DateOffset", "Week", "WeekOfMonth", "LastWeekOfMonth", "Easter"),
    *("BusinessDay", "BusinessHour", "CustomBusinessDay", "CustomBusinessHour"),
    *(span + edge for span in _SPANS for edge in ("Begin", "End")),
)
# Applying a calendar offset can loop once for each of its steps.
_MAX_STEPS = 10_000
_SETTING_TYPES = (int, float, str, NoneType, timedelta, time, date, np.datetime64, np.integer)


def describe(value: Any) -> Record | None:
    cls = type(value)
    if value is pd.NA or value is pd.NaT:
        return Record("pandas.missing", value is pd.NaT)
    if cls is pd.Timestamp:
        return Record("pandas.timestamp", value.asm8, zone_part(value.tzinfo))
    if cls is pd.Timedelta:
        return Record("pandas.timedelta", value.asm8)
    if cls is pd.Period:
        return Record("pandas.period", value.ordinal, value.freq)
    if cls is pd.Interval:
        return Record("pandas.interval", value.left, value.right, value.closed)
    return describe_offset(value) if isinstance(value, Offset) else None


def describe_offset(offset: Any) -> Record | None:
    name = type(offset).__name__
    if name not in _OFFSETS:
        return None
    settings = {key: value for key, value in offset.kwds.items() if key != "calendar"}
    if not _is_plain(name, offset.n, settings):
        return None
    return Record("pandas.offset", name, int(offset.n), bool(offset.normalize), settings)


def _is_plain(name: str, steps: int, settings: dict[Any, Any]) -> bool:
    flat = (value if type(value) in (tuple, list) else [value] for value in settings.values())
    plain = all(all_are(values, *_SETTING_TYPES) for values in flat)
    return plain and (name in FIXED_OFFSETS or abs(steps) <= _MAX_STEPS)


def zone_part(zone: tzinfo | None) -> tzinfo | str | None:
    """The zone's name, if that is all pandas needs: each version has its own zone library."""
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    if name and is_zone_name(name) and type(pd.DatetimeTZDtype(tz=name).tz) is type(zone):
        return str(name)
    return zone


def zone_from(budget: Budget, part: tzinfo | str) -> Any:
    if isinstance(part, str):
        named_zone(budget, part)  # pandas gets no name that is not in the zone database.
    return pd.DatetimeTZDtype(tz=part).tz


def has_pandas_unit(dtype: Any) -> bool:
    return np.datetime_data(dtype) in (("s", 1), ("ms", 1), ("us", 1), ("ns", 1))


@builds("pandas.offset", str, int, bool, dict)
def _offset(budget: Budget, name: str, steps: int, normalize: bool, settings: Any) -> Any:
    require(name in _OFFSETS and _is_plain(name, steps, settings), "a frequency is not valid")
    require("calendar" not in settings, "a frequency is not valid")
    return getattr(pd.offsets, name)(n=steps, normalize=normalize, **settings)


@builds("pandas.missing", bool)
def _missing(budget: Budget, is_time: bool) -> Any:
    return pd.NaT if is_time else pd.NA


@builds("pandas.timestamp", np.datetime64, (tzinfo, str, NoneType))
def _timestamp(budget: Budget, instant: Any, zone: tzinfo | str | None) -> Any:
    require(has_pandas_unit(instant.dtype), "a timestamp's unit is not valid")
    naive = pd.Timestamp(instant)
    if zone is None:
        return naive
    return naive.tz_localize(timezone.utc).tz_convert(zone_from(budget, zone))


@builds("pandas.timedelta", np.timedelta64)
def _timedelta(budget: Budget, span: Any) -> Any:
    require(has_pandas_unit(span.dtype), "a timedelta's unit is not valid")
    return pd.Timedelta(span)


@builds("pandas.period", int, Offset)
def _period(budget: Budget, ordinal: int, freq: Any) -> Any:
    return pd.Period(ordinal=ordinal, freq=freq)


_BOUNDS = (int, float, np.number, pd.Timestamp, pd.Timedelta)


@builds("pandas.interval", _BOUNDS, _BOUNDS, str)
def _interval(budget: Budget, left: Any, right: Any, closed: str) -> Any:
    return pd.Interval(left, right, closed)
