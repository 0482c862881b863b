"""The isolated frame for outputs that need script."""

import re
from html import escape

from .omissions import Refused
from .text import encodable

MAX_LENGTH = 64_000_000
_DEFAULT_HEIGHT, _MAX_HEIGHT = 480, 2000

# Where Altair and Folium load their code, and Folium its OpenStreetMap and CARTO tiles.
LIBRARIES = (
    "https://cdn.jsdelivr.net/npm/",
    "https://cdn.jsdelivr.net/gh/python-visualization/",
    "https://cdnjs.cloudflare.com/ajax/libs/",
    "https://code.jquery.com",
)
TILES = (
    "https://tile.openstreetmap.org",
    "https://*.tile.openstreetmap.org",
    "https://*.basemaps.cartocdn.com",
)
_POLICY = "; ".join(
    " ".join(directive)
    for directive in [
        ("default-src", "'none'"),
        ("script-src", "'unsafe-inline'", "'unsafe-eval'", *LIBRARIES),
        ("style-src", "'unsafe-inline'", *LIBRARIES),
        ("font-src", "data:", *LIBRARIES),
        ("img-src", "data:", "blob:", *LIBRARIES, *TILES),
        ("media-src", "data:", "blob:"),
        ("connect-src", "data:", "blob:"),
        ("worker-src", "blob:"),
        ("frame-src", "'none'"),
        ("form-action", "'none'"),
        ("base-uri", "'none'"),
    ]
)

_ACTIVE = re.compile(r"<(?:script|audio|video|input|button|select)[\s/>]|\ssrcdoc=", re.IGNORECASE)
_TEXT_FALLBACK = re.compile(r"""class=["'](?:sk|xr)-text-repr-fallback""")
# The guest's charts.py starts a page with this. Nothing can size a frame from outside.
_HEIGHT = re.compile(r'<meta name="frame-height" content="([0-9]{1,9})">')


def is_needed(source: str) -> bool:
    """Whether HTML has parts that work only in a frame. A wrong answer either way is safe."""
    return _ACTIVE.search(source) is not None


def has_text_fallback(source: str) -> bool:
    """Whether HTML itself asks for its text form where it can't run (scikit-learn, xarray)."""
    return _TEXT_FALLBACK.search(source) is not None


def isolate(source: str) -> str:
    """Put a page, unchanged, in a frame with no origin, inside another that holds the policy.

    A page's own policy doesn't stop it from navigating itself to any URL: only its parent's
    `frame-src` does. Hence the outer frame, which runs no script and which the page can't navigate.
    """
    if len(source) + 9 * sum(map(source.count, '&<>"')) > MAX_LENGTH:
        raise Refused(f"an interactive page of over {MAX_LENGTH // 10**6} MB")
    hint = _HEIGHT.match(source)
    height = min(int(hint[1]), _MAX_HEIGHT) if hint else _DEFAULT_HEIGHT
    page = "<!DOCTYPE html><style>body{margin:0;font-family:sans-serif}</style>" + encodable(source)
    outer = (
        f'<!DOCTYPE html><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        "<style>html,body{height:100%;margin:0}</style>" + _frame(page)
    )
    # Charts assume a white page, whatever the notebook's theme.
    box = f"height:{height}px;padding-bottom:12px;resize:vertical;overflow:hidden;background:#fff"
    return f'<div style="{box}">{_frame(outer)}</div>'


def _frame(document: str) -> str:
    # Angle brackets too: some front ends look for script tags with a regular expression.
    quoted = escape(document, quote=False).replace('"', "&quot;")
    return (
        '<iframe sandbox="allow-scripts" referrerpolicy="no-referrer" title="Sandboxed output" '
        f'style="display:block;width:100%;height:100%;border:0" srcdoc="{quoted}"></iframe>'
    )
