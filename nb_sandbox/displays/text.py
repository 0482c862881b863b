"""Text with no control sequence left but colours and what progress bars use."""

import re

_SURROGATE = re.compile("[\ud800-\udfff]")
_SUSPECT = re.compile("[\x00-\x07\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")

# Colours, erase in line, cursor up, cursor to column.
_KEPT = r"\[(?:[0-9;:]{0,64}m|[012]?K|[0-9]{0,2}A|[0-9]{0,3}G)"
# OSC, DCS, SOS, PM and APC. Their terminators are removed as controls in their own right. A line
# end closes one too, so that a stray opener can't hide the rest of the output.
_STRING = r"[\]PX^_][^\x07\x18\x1a\x1b\x9c\n]*"
_CSI = r"\[[0-?]{0,64}[ -/]{0,4}"
_ESCAPE = r"[ -/]{0,4}"

# Every ESC either starts a kept sequence or is removed, so a removal never splices a new one.
_REMOVED = re.compile(
    rf"\x1b(?!{_KEPT})(?:{_STRING}|{_CSI}[@-~]?|{_ESCAPE}[0-~]?)"
    r"|[\x00-\x07\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f-\x9f]+"
)
_LEFT = re.compile(rf"\x1b{_KEPT}|\x08")
_UNFINISHED = re.compile(rf"\x1b(?:(?P<string>{_STRING})|{_CSI}|{_ESCAPE})")


def encodable(text: str) -> str:
    """Replace lone surrogates, which JSON can carry in and UTF-8 can't carry out."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def plain(text: str) -> str:
    """Make a whole text safe to print."""
    if _SUSPECT.search(text) is None:
        return text
    return encodable(_REMOVED.sub("", text))


def as_terminal_shows(text: str) -> str:
    """A whole text with no colours, and of a line that was redrawn only its last state."""
    text = _LEFT.sub("", plain(text))
    if "\r" not in text:
        return text
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))


class TextFilter:
    """`plain` for one stream that arrives in chunks, however they are cut."""

    def __init__(self) -> None:
        self._held = ""

    def feed(self, text: str) -> str:
        """Return what can be shown now, holding back a sequence that the chunk leaves open."""
        text, self._held = self._held + text, ""
        start = text.rfind("\x1b")
        if start >= 0 and (unfinished := _UNFINISHED.fullmatch(text, start)):
            # A control string's payload is never shown, so its opener alone is held.
            self._held = "\x1b]" if unfinished["string"] else text[start:]
            text = text[:start]
        return plain(text)
