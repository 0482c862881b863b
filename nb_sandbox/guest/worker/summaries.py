"""A value as one line of text, made without its own code, since a ``__repr__`` can mutate or hang.

A value is written by the rule of the nearest class among its bases that has one, with that class's
own methods. Text is cut only at its very end, where the host can still mask a part of a secret.
"""

from __future__ import annotations

from types import GetSetDescriptorType, MemberDescriptorType
from typing import Any, Callable, Iterable, Iterator

from ...protocol.worker_messages import MAX_EXCERPT

Rule = Callable[[Any, Any, int], Iterable[str]]
"""Takes the class that it is for, the value, and how deep that lies. Gives the text in pieces."""

MAX_DEPTH = 3
_TYPED = ("numpy.ndarray", "pandas.Series", "pandas.Index", "polars.Series")
_WITH_SHAPES = ("numpy", "pandas", "polars", "pyarrow", "torch", "scipy", "xarray")


def name_of(kind: type) -> str:
    """As everywhere here, it asks ``type`` itself, and no metaclass."""
    return str(vars(type)["__name__"].__get__(kind))


def _package_of(kind: type) -> str:
    module = vars(type)["__module__"].__get__(kind)
    return module.partition(".")[0] if type(module) is str else ""


def bases(value: object) -> Iterator[tuple[str, Any]]:
    """Its classes, the nearest first, each with a name such as ``pandas.DataFrame``."""
    for base in vars(type)["__mro__"].__get__(type(value)):
        yield f"{_package_of(base)}.{name_of(base)}", base


def summary(value: object) -> str:
    """Its size, if it has one, and how it begins."""
    return _joined(_sized(value))


def cell_text(value: Any) -> str:
    """As in a summary, but a string has no quotes."""
    if issubclass(type(value), str):
        return str.__getitem__(value, slice(MAX_EXCERPT))
    return _joined(_pieces(value, 0))


def _joined(pieces: Iterable[str]) -> str:
    text = ""
    try:
        for piece in pieces:
            text += piece
            if len(text) >= MAX_EXCERPT:
                break
    except Exception:
        # One odd value must not cost the whole list.
        return text[:MAX_EXCERPT] + "…"
    return text[:MAX_EXCERPT]


def _sized(value: object) -> Iterator[str]:
    for name, base in bases(value):
        if name in _BRACKETS:
            count = base.__len__(value)
            yield f"{count:,} item{'s' * (count != 1)}: " if count else ""
            break
        if name in _TYPED and (shape := _shape(value)):
            yield f"{shape}, {_inherited(value, 'dtype')}: "
            break
    yield from _pieces(value, 0)


def _pieces(value: object, depth: int) -> Iterator[str]:
    """It is lazy, so only as much of a value is read as is shown."""
    for name, base in bases(value):
        if name in _RULES:
            yield from _RULES[name](base, value, depth)
            return


def _listed(opener: str, items: Iterable[Iterable[str]], closer: str, depth: int) -> Iterator[str]:
    yield opener
    for index, item in enumerate(items):
        if depth >= MAX_DEPTH:
            yield "…"
            break
        yield ", " if index else ""
        yield from item
    yield closer


def _after(lead: Iterable[str], sign: str, value: object, depth: int) -> Iterator[str]:
    yield from lead
    yield sign
    yield from _pieces(value, depth + 1)


def _collection(base: Any, value: Any, depth: int) -> Iterable[str]:
    ends = _BRACKETS.get(f"{_package_of(base)}.{name_of(base)}", "[]")
    if issubclass(base, dict):
        pairs = base.items(value)
        items = (_after(_pieces(key, depth + 1), ": ", item, depth) for key, item in pairs)
    else:
        items = (_pieces(item, depth + 1) for item in base.__iter__(value))
    is_single = base is tuple and base.__len__(value) == 1
    return _listed(ends[0], items, "," * is_single + ends[1], depth)


def _array(base: Any, value: Any, depth: int) -> Iterable[str]:
    array = base.view(value, base)
    if "numpy.MaskedArray" in dict(bases(value)):
        return ["masked"]
    return _collection(base, array, depth) if array.ndim else _pieces(array[()], depth + 1)


def _column(base: Any, value: Any, depth: int) -> Iterable[str]:
    values = _inherited(value, "array") if base.__name__ == "Series" else value
    items = (_pieces(values[at], depth + 1) for at in range(len(values)))
    return _listed("[", items, "]", depth)


def _record(base: Any, value: Any, depth: int) -> Iterable[str]:
    """An item of a structured array, or else raw bytes."""
    names = value.dtype.names
    if names is None:
        return _pieces(base.tobytes(value), depth)
    return _listed("(", (_pieces(base.__getitem__(value, n), depth + 1) for n in names), ")", depth)


def _inherited(value: object, attribute: str) -> Any:
    """A property as a library of arrays has it, whatever a subclass has put in its place."""
    for name, base in bases(value):
        if name.partition(".")[0] in _WITH_SHAPES and hasattr(vars(base).get(attribute), "__get__"):
            return vars(base)[attribute].__get__(value)
    return ()


def _shape(value: object) -> str:
    return " x ".join(f"{size:,}" for size in _inherited(value, "shape"))


def _attributes(value: object) -> Iterator[tuple[Any, object]]:
    """Those that are stored in it. No property is read."""
    for _, base in bases(value):
        for name, slot in list(vars(type)["__dict__"].__get__(base).items()):
            if name == "__dict__" and type(slot) in (GetSetDescriptorType, MemberDescriptorType):
                yield from dict.items(slot.__get__(value))
            elif type(slot) is MemberDescriptorType and _package_of(base) != "builtins":
                try:
                    yield name, slot.__get__(value)
                except AttributeError:
                    continue


def _instance(base: Any, value: Any, depth: int) -> Iterable[str]:
    if shape := _shape(value):
        return [f"{name_of(type(value))} of {shape}" if depth else shape]
    public = ((k, v) for k, v in _attributes(value) if type(k) is str and not k.startswith("_"))
    items = (_after([name], "=", item, depth) for name, item in public)
    return _listed(f"{name_of(type(value))}(", items, ")", depth)


def _frame(base: Any, value: Any, depth: int) -> Iterator[str]:
    yield from _instance(base, value, depth)
    if not depth:
        yield ": "
        yield from _listed("", (_pieces(label, 1) for label in value.columns), "", 0)


def _function(base: Any, value: Any, depth: int) -> Iterable[str]:
    code = value.__code__
    named = code.co_argcount + code.co_kwonlyargcount
    names, rest = list(code.co_varnames[:named]), iter(code.co_varnames[named:])
    if code.co_flags & 4 or code.co_kwonlyargcount:
        names.insert(code.co_argcount, f"*{next(rest)}" if code.co_flags & 4 else "*")
    if code.co_flags & 8:
        names.append(f"**{next(rest)}")
    return [f"{value.__name__}({', '.join(names)})"]


def _exception(base: Any, value: Any, depth: int) -> Iterable[str]:
    items = (_pieces(item, depth + 1) for item in vars(base)["args"].__get__(value))
    return _listed(f"{name_of(type(value))}(", items, ")", depth)


def _integer(base: Any, value: Any, depth: int) -> Iterable[str]:
    if "enum.Enum" in dict(bases(value)):
        return _member(base, value, depth)
    bits = int.bit_length(value)
    return [int.__repr__(value) if bits < 256 else f"a number of {bits:,} bits"]


def _member(base: Any, value: Any, depth: int) -> Iterable[str]:
    stored = dict(_attributes(value))
    name = stored["_name_"]
    return (
        [f"{name_of(type(value))}.{name}"] if type(name) is str else _pieces(stored["_value_"], 1)
    )


def _quoted(base: Any, value: Any, depth: int) -> Iterable[str]:
    return [repr(base.__getitem__(value, slice(MAX_EXCERPT)))]


def _by_str(base: Any, value: Any, depth: int) -> Iterable[str]:
    # That of ``object`` would call the subclass's ``__repr__``.
    return [base.__repr__(value) if base.__str__ is object.__str__ else base.__str__(value)]


def _attribute(name: str) -> Rule:
    return lambda base, value, depth: [cell_text(base.__getattribute__(value, name))]


_BRACKETS = {
    **dict.fromkeys(("builtins.list", "collections.deque", "array.array"), "[]"),
    **dict.fromkeys(("builtins.dict_keys", "builtins.dict_values", "builtins.dict_items"), "[]"),
    **dict.fromkeys(("builtins.set", "builtins.frozenset"), "{}"),
    **dict.fromkeys(("builtins.dict", "collections.OrderedDict"), "{}"),
    "builtins.tuple": "()",
}
_PRINTED = """
    builtins.NoneType builtins.bool builtins.float builtins.complex builtins.range builtins.ellipsis
    datetime.datetime datetime.date datetime.time datetime.timedelta datetime.timezone
    zoneinfo.ZoneInfo decimal.Decimal fractions.Fraction pathlib.PurePath uuid.UUID
    ipaddress.IPv4Address ipaddress.IPv6Address numpy.dtype
    pandas.Timestamp pandas.Timedelta pandas.Period pandas.Interval pandas.NaTType pandas.NAType
"""
_FILES = "_io.TextIOWrapper _io.BufferedReader _io.BufferedWriter _io.BufferedRandom _io.FileIO"
_RULES: dict[str, Rule] = {
    **dict.fromkeys(_PRINTED.split(), _by_str),
    **dict.fromkeys((*_BRACKETS, "polars.Series"), _collection),
    **dict.fromkeys(("builtins.str", "builtins.bytes", "builtins.bytearray"), _quoted),
    **dict.fromkeys(("pandas.DataFrame", "polars.DataFrame"), _frame),
    **dict.fromkeys(("pandas.Series", "pandas.Index"), _column),
    "builtins.int": _integer,
    "builtins.function": _function,
    "builtins.type": lambda base, value, depth: [f"class {name_of(value)}"],
    "builtins.module": _attribute("__name__"),
    "builtins.builtin_function_or_method": _attribute("__name__"),
    "builtins.method": _attribute("__name__"),
    **dict.fromkeys(_FILES.split(), _attribute("name")),
    "builtins.generator": _attribute("__name__"),
    "builtins.BaseException": _exception,
    "builtins.object": _instance,
    "enum.Enum": _member,
    "re.Pattern": _attribute("pattern"),
    "numpy.ndarray": _array,
    "numpy.void": _record,
    "numpy.generic": lambda base, value, depth: [str(base.__array__(value)[()])],
    "polars.LazyFrame": lambda base, value, depth: ["not collected"],
}
