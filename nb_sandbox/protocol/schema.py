"""``Message``: a frozen object with declared fields, and the one way to read one from JSON.

A field's declaration says what it may hold, how much of it is kept, and whether it is text for a
person, in which forwarded values are masked. It does without ``dataclasses`` and ``typing``, which
would double the time that the supervisor takes to start.
"""

from __future__ import annotations

from types import MappingProxyType

from .text import one_line
from .wire import ProtocolError, dump, load

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, ClassVar, Sequence, TypeVar

    from typing_extensions import dataclass_transform

    T = TypeVar("T")
    M = TypeVar("M", bound="Message")
else:

    def dataclass_transform(**options):
        return lambda cls: cls


_REQUIRED = object()


class Cleaner:
    """What is done to text as it is read. The host has its own, and the guest needs none."""

    def mask(self, text: str) -> str:
        return text

    def mask_cut_short(self, text: str) -> str:
        return text

    def printable(self, text: str) -> str:
        return text

    def mask_bundle(self, bundle: object) -> object:
        return bundle

    def mask_json(self, value: object) -> object:
        return value


NO_CLEANING = Cleaner()


class Field:
    def __init__(self, read: Callable[[Any, Cleaner], object], default: object) -> None:
        self.read, self.default = read, default


def expect(value: object, kind: type[T]) -> T:
    if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
        raise ProtocolError(f"a {type(value).__name__} in place of a {kind.__name__}")
    return value


def integer(minimum: int = 0, maximum: int = 1 << 62, *, default: object = _REQUIRED) -> Any:
    def read(value: Any, cleaner: Cleaner) -> object:
        if not minimum <= expect(value, int) <= maximum:
            raise ProtocolError("a number out of range")
        return value

    return Field(read, default)


def boolean(*, default: object = _REQUIRED) -> Any:
    return Field(lambda value, _: expect(value, bool), default)


def choice(*options: str, default: object = _REQUIRED) -> Any:
    def read(value: Any, cleaner: Cleaner) -> object:
        if value not in options:
            raise ProtocolError("a word that the protocol doesn't have")
        return value

    return Field(read, default)


def exact(limit: int = 4096, *, default: object = _REQUIRED) -> Any:
    """A name to use again, such as a path. It may hold anything, so escape it to show it."""
    return Field(lambda value, _: expect(value, str)[:limit], default)


def label(limit: int = 200, *, default: object = _REQUIRED) -> Any:
    """A name that is safe to show. It is not masked, since it is also compared with others."""
    return Field(lambda value, _: one_line(expect(value, str), limit), default)


def line(limit: int = 500, *, default: object = _REQUIRED) -> Any:
    """Masked text that is safe to show within a line of our own."""
    return Field(lambda value, cleaner: one_line(cleaner.mask(expect(value, str)), limit), default)


def excerpt(limit: int, *, default: object = _REQUIRED) -> Any:
    """A ``line`` that the guest may have cut short, even within a forwarded value."""

    def read(value: Any, cleaner: Cleaner) -> object:
        text = cleaner.mask_cut_short(expect(value, str))
        text = text if len(text) <= limit else text[: limit - 1] + "…"
        return one_line(text.replace("\n", "↵").replace("\t", " "), limit)

    return Field(read, default)


def paragraphs(limit: int, *, default: object = _REQUIRED) -> Any:
    """Masked text that is safe to print. It keeps its line ends and colours."""

    def read(value: Any, cleaner: Cleaner) -> object:
        return cleaner.printable(cleaner.mask(expect(value, str))[:limit])

    return Field(read, default)


def bundle() -> Any:
    """A MIME bundle with its text masked. Its shape is left for the sanitiser to judge."""
    return Field(lambda value, cleaner: cleaner.mask_bundle(value), _REQUIRED)


def document() -> Any:
    """Any JSON with its text masked. Its shape is left for the sanitiser to judge."""
    return Field(lambda value, cleaner: cleaner.mask_json(value), _REQUIRED)


def unchecked(*, default: object = _REQUIRED) -> Any:
    """Any JSON: for what the host sends, and for what goes to the sanitiser."""
    return Field(lambda value, _: value, default)


def optional(field: Field, *, default: object = _REQUIRED) -> Any:
    return Field(lambda value, c: None if value is None else field.read(value, c), default)


def sequence(item: Field, limit: int, *, default: object = _REQUIRED) -> Any:
    """Items past the limit are dropped."""

    def read(value: Any, cleaner: Cleaner) -> object:
        return tuple(item.read(each, cleaner) for each in expect(value, list)[:limit])

    return Field(read, default)


def mapping(key: Field, item: Field, limit: int, *, default: object = _REQUIRED) -> Any:
    def read(value: Any, cleaner: Cleaner) -> object:
        pairs = list(expect(value, dict).items())[:limit]
        return MappingProxyType({key.read(k, cleaner): item.read(v, cleaner) for k, v in pairs})

    return Field(read, default)


def nested(kind: type[Message], *, default: object = _REQUIRED) -> Any:
    return Field(lambda value, cleaner: from_json(value, [kind], cleaner), default)


@dataclass_transform(
    kw_only_default=True,
    frozen_default=True,
    field_specifiers=(
        integer,
        boolean,
        choice,
        exact,
        label,
        line,
        excerpt,
        paragraphs,
        bundle,
        document,
        unchecked,
        optional,
        sequence,
        mapping,
        nested,
    ),
)
class Message:
    """On the wire it is a JSON object of its fields, with its class's name under ``type``."""

    fields: ClassVar[dict[str, Field]] = {}
    _defaults: ClassVar[dict[str, object]] = {}

    def __init_subclass__(cls) -> None:
        own = {name: value for name, value in vars(cls).items() if isinstance(value, Field)}
        cls.fields = {**cls.fields, **own}
        cls._defaults = {k: f.default for k, f in cls.fields.items() if f.default is not _REQUIRED}

    def __init__(self, **values: object) -> None:
        vars(self).update(self._defaults, **values)
        if vars(self).keys() != self.fields.keys():
            raise TypeError(f"{type(self).__name__} has the fields {', '.join(self.fields)}")

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A message can't be changed.")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"

    def replace(self: M, **changes: object) -> M:
        return type(self)(**{**vars(self), **changes})

    def to_json(self) -> dict[str, Any]:
        return {"type": type(self).__name__, **vars(self)}

    def encode(self) -> bytes:
        return dump(self)


def from_json(data: object, kinds: Sequence[type[M]], cleaner: Cleaner = NO_CLEANING) -> M:
    """Read one of these kinds of message, or raise ``ProtocolError``."""
    values = expect(data, dict)
    named = values.get("type")
    for kind in kinds:
        if named == kind.__name__:
            fields = kind.fields.items()
            return kind(**{name: field.read(values.get(name), cleaner) for name, field in fields})
    raise ProtocolError("a message that nothing asked for")


def decode(
    payload: bytes | bytearray, kinds: Sequence[type[M]], cleaner: Cleaner = NO_CLEANING
) -> M:
    return from_json(load(payload), kinds, cleaner)
