"""Outputs that need script: their form for the extension, and a frame for other editors."""

import json
import re
from html import escape
from importlib import resources

from .omissions import Refused
from .text import encodable, plain

MAX_LENGTH = 64_000_000

_ACTIVE = re.compile(r"<(?:script|audio|video|input|button|select)[\s/>]|\ssrcdoc=", re.IGNORECASE)
_TEXT_FALLBACK = re.compile(r"""class=["'](?:sk|xr)-text-repr-fallback""")


def is_needed(source: str) -> bool:
    """Whether HTML has parts that work only in a frame. A wrong answer either way is safe."""
    return _ACTIVE.search(source) is not None


def has_text_fallback(source: str) -> bool:
    """Whether HTML itself asks for its text form where it can't run (scikit-learn, xarray)."""
    return _TEXT_FALLBACK.search(source) is not None


def page(source: object, library: object = None) -> dict[str, str]:
    """It is as hostile as it came. No front end takes it for HTML, and ours asks the person."""
    if not (isinstance(source, str) and isinstance(library, str | None)):
        raise Refused("a malformed page")
    return {"html": encodable(source), **({"library": plain(library[:50])} if library else {})}


def around_script(source: str) -> str:
    """As in Jupyter, the script finds its place under the name ``element``."""
    return f'<div id="element"></div><script>(0, eval)({in_script(json.dumps(source))})</script>'


def in_script(document: str) -> str:
    """The same JSON, written so that no text in it can end the script element that holds it."""
    return document.replace("<", "\\u003c")


def isolate(source: str) -> str:
    """Put a page, unchanged, in a frame with no origin, inside another that holds the policy.

    A page's own policy doesn't stop it from navigating itself to any URL: only its parent's
    `frame-src` does. Hence the outer frame, which runs no script and which the page can't navigate.
    """
    if len(source) + 9 * sum(map(source.count, '&<>"')) > MAX_LENGTH:
        raise Refused(f"an interactive page of over {MAX_LENGTH // 10**6} MB")
    # The extension's frames have the same one.
    policy = resources.files(__package__).joinpath("page-policy.txt").read_text(encoding="ascii")
    inner = "<!DOCTYPE html><style>body{margin:0;font-family:sans-serif}</style>" + encodable(
        source
    )
    outer = (
        f'<!DOCTYPE html><meta http-equiv="Content-Security-Policy" content="{policy}">'
        "<style>html,body{height:100%;margin:0}</style>" + _frame(inner)
    )
    # Charts assume a white page, whatever the notebook's theme.
    box = "height:480px;padding-bottom:12px;resize:vertical;overflow:hidden;background:#fff"
    return f'<div style="{box}">{_frame(outer)}</div>'


def _frame(document: str) -> str:
    # Angle brackets too: some front ends look for script tags with a regular expression.
    quoted = escape(document, quote=False).replace('"', "&quot;")
    return (
        '<iframe sandbox="allow-scripts" referrerpolicy="no-referrer" title="Sandboxed output" '
        f'style="display:block;width:100%;height:100%;border:0" srcdoc="{quoted}"></iframe>'
    )
