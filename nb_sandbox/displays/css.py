"""Styles that reach nothing outside one output.

Rules are rewritten token by token: selectors go under the output's own class, and no value can
name a URL. Geometry is left free, because the box that html.py puts around the output clips it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import tinycss2

from .omissions import Omissions, Refused

# For all the styles of one output: room for a gradient over some 15,000 cells.
MAX_LENGTH, MAX_TOKENS = 2_000_000, 300_000
_MAX_NESTING = 4
_MAX_VALUE = 20_000
_MAX_SELECTOR_TOKENS = 40

_PROPERTY = re.compile(
    r"""(?:align|background|border|column|flex|font|grid|justify|list-style|margin|outline|overflow
          |padding|text|word)(?:-[a-z]+){0,3}
      | (?:(?:min|max)-)?(?:width|height) | (?:row-)?gap | color | opacity | visibility | display
      | position | top | right | bottom | left | z-index | float | clear | box-sizing | box-shadow
      | vertical-align | line-height | letter-spacing | white-space | writing-mode | direction
      | caption-side | empty-cells | table-layout | content | cursor | transform(?:-origin)?
      | object-fit | image-rendering""",
    re.VERBOSE,
)
_FUNCTION = re.compile(
    r"rgba?|hsla?|hwb|(?:ok)?(?:lab|lch)|color-mix|light-dark|calc|min|max|clamp|minmax|repeat|var"
    r"|(?:repeating-)?(?:linear|radial|conic)-gradient|(?:translate|rotate)[xyz]?"
)
_POSITIONS = frozenset({"static", "relative", "sticky", "absolute"})
_PSEUDO = re.compile(r"hover|empty|before|after|(?:first|last|only)-(?:child|of-type)")
_NTH = re.compile(r"nth-(?:last-)?(?:child|of-type)")
_NTH_ARGUMENT = re.compile(r"[0-9n +-]{1,20}|odd|even")
_TOKEN = re.compile(r"#?[A-Za-z_][A-Za-z0-9_]*|[0-9]+|\S")  # Near enough to count them.
_WORD = re.compile(r"[A-Za-z0-9_-]{1,100}")


class _Unsafe(Exception):
    pass


def private_name(name: str) -> str | None:
    """What a class or id is called in the page, where it can't be taken for one of Jupyter's."""
    if name == "dataframe":  # Front ends style tables by it.
        return name
    return f"sandboxed-{name}" if _WORD.fullmatch(name) else None


def value(source: str) -> str:
    """Return one property's value, for a widget that sets it by name. Raises ``Refused``."""
    if len(source) > _MAX_VALUE:
        raise Refused("some styles")
    try:
        return _value(tinycss2.parse_component_value_list(source, skip_comments=True), 0)
    except (_Unsafe, ValueError):
        raise Refused("some styles") from None


class Styles:
    """Cleans the styles of one output, within one budget."""

    def __init__(self, scope: str, omissions: Omissions) -> None:
        self._scope, self._omissions = scope, omissions
        self._length_left, self._tokens_left = MAX_LENGTH, MAX_TOKENS
        self._attributes: dict[str, str] = {}
        self._inline_left = MAX_LENGTH
        self._by_id: defaultdict[str, list[str]] = defaultdict(list)
        self._by_tag: defaultdict[str, set[str]] = defaultdict(set)
        """The kinds of property that all other rules set, by the tag they select, or "" for any."""

    def attribute(self, source: str) -> str:
        if source not in self._attributes:
            self._attributes[source] = self._declarations(self._tokens(source))
        return self._attributes[source]

    def sheet(self, source: str) -> str:
        rules = []
        for rule in tinycss2.parse_rule_list(self._tokens(source), skip_whitespace=True):
            if rule.type != "qualified-rule":
                self._note()
                continue
            selectors = list(self._selectors(rule.prelude))
            if selectors and (declarations := self._declarations(rule.content)):
                scoped = ",".join(f".{self._scope} {selector}" for selector in selectors)
                rules.append(f"{scoped}{{{declarations}}}")
                self._index(selectors, declarations)
        return "".join(rules)

    def inline(self, tag: str, name: str) -> str:
        """Return what the sheets set for this id, since an untrusted notebook loses its sheets.

        That is nothing if another rule, as for ``:hover``, might have to override it.
        """
        rules = self._by_id.pop(name, ())
        self._inline_left -= sum(map(len, rules))
        declarations = ";".join(rules) if self._inline_left >= 0 else ""
        is_contested = _kinds(declarations) & (self._by_tag[tag] | self._by_tag[""])
        return "" if is_contested else declarations

    def _index(self, selectors: Sequence[str], declarations: str) -> None:
        kinds = _kinds(declarations)
        for selector in selectors:
            if selector[0] == "#" and _WORD.fullmatch(selector[1:]):
                self._by_id[selector[1:]].append(declarations)
            else:
                last = re.split("[ >+~]", selector)[-1]
                self._by_tag[re.split("[.#:*]", last)[0].lower()] |= kinds

    def _note(self) -> None:
        self._omissions.add("some styles")

    def _tokens(self, source: str) -> list[Any]:
        self._length_left -= len(source)
        if self._length_left >= 0:
            self._tokens_left -= _TOKEN.subn("", source)[1]
        if min(self._length_left, self._tokens_left) < 0:
            self._omissions.add("styles past the limit for one output")
            return []
        try:
            return list(tinycss2.parse_component_value_list(source, skip_comments=True))
        except ValueError:  # An integer of more digits than Python converts.
            self._note()
            return []

    def _selectors(self, prelude: Sequence[Any]) -> Iterator[str]:
        start = 0
        for end in [*(i for i, token in enumerate(prelude) if token == ","), len(prelude)]:
            try:
                yield _selector(prelude[start:end])
            except _Unsafe:
                self._note()
            start = end + 1

    def _declarations(self, tokens: Sequence[Any]) -> str:
        kept = []
        for item in tinycss2.parse_declaration_list(tokens, skip_whitespace=True):
            try:
                kept.append(_declaration(item))
            except _Unsafe:
                self._note()
        return ";".join(kept)


def _kinds(declarations: str) -> set[str]:
    """The first word of each property, which it shares with its shorthand."""
    return set(re.findall("(?:^|;)([a-z]+)", declarations))


def _selector(tokens: Sequence[Any]) -> str:
    if len(tokens) > _MAX_SELECTOR_TOKENS:
        raise _Unsafe
    parts = [""]
    for token in tokens:
        parts.append(_selector_part(token, after=parts[-1]))
    selector = "".join(parts).strip()
    # After the scope, a leading `+` or `~` would select the output's neighbours.
    if not selector or selector[0] in ">+~":
        raise _Unsafe
    return selector


def _selector_part(token: Any, after: str) -> str:
    if after == ":":
        if token.type == "ident" and _PSEUDO.fullmatch(token.lower_value):
            return str(token.lower_value)
        if token.type == "function" and _NTH.fullmatch(token.lower_name):
            return f"{token.lower_name}({_nth_argument(token.arguments)})"
        if token == ":":
            return ":"
    elif after == ".":
        if token.type == "ident" and (name := private_name(token.value)):
            return name
    elif token.type == "whitespace":
        return " "
    elif token.type == "literal" and token.value in {".", ":", "*", ">", "+", "~"}:
        return str(token.value)
    elif token.type == "hash" and (name := private_name(token.value)):
        return f"#{name}"
    elif token.type == "ident":
        return _word(token.value)
    raise _Unsafe


def _nth_argument(tokens: Sequence[Any]) -> str:
    if any(
        token.type not in {"ident", "number", "dimension", "literal", "whitespace"}
        for token in tokens
    ):
        raise _Unsafe
    argument = "".join(token.serialize() for token in tokens).strip().lower()
    if not _NTH_ARGUMENT.fullmatch(argument):
        raise _Unsafe
    return argument


def _declaration(item: Any) -> str:
    if item.type != "declaration" or not _PROPERTY.fullmatch(item.lower_name):
        raise _Unsafe
    value = _value(item.value, 0)
    if item.lower_name == "position" and value.lower() not in _POSITIONS:
        raise _Unsafe
    return f"{item.lower_name}:{value}{' !important' if item.important else ''}"


def _value(tokens: Sequence[Any], depth: int) -> str:
    if depth > _MAX_NESTING:
        raise _Unsafe
    # With a space between them, no two tokens can be read back as one (`ur/**/l`, `/` and `*`).
    return " ".join(_value_part(token, depth) for token in tokens if token.type != "whitespace")


def _value_part(token: Any, depth: int) -> str:
    match token.type:
        case "ident":
            return _word(token.value)
        case "hash":
            return f"#{_word(token.value)}"
        case "number":
            return str(token.representation)
        case "percentage":
            return f"{token.representation}%"
        case "dimension":
            return f"{token.representation}{_word(token.unit)}"
        case "literal" if token.value in {",", "/", "+", "-", "*"}:
            return str(token.value)
        case "string":
            escaped = re.sub(r"[^\w .,-]", lambda char: f"\\{ord(char[0]):x} ", token.value)
            return f"'{escaped}'"
        case "function" if _FUNCTION.fullmatch(token.lower_name):
            return f"{token.lower_name}({_value(token.arguments, depth + 1)})"
    raise _Unsafe


def _word(text: str) -> str:
    if not _WORD.fullmatch(text):
        raise _Unsafe
    return text
