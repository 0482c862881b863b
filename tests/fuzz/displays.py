"""Fuzz `sanitize` and `TextFilter`: python -m tests.fuzz.displays -max_total_time=600"""

import base64
import contextlib
import json
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(
    include=["nb_sandbox", "tinycss2", "markdown_it", "mdit_py_plugins"]
):
    from nb_sandbox.displays import html, markdown  # noqa: F401  Otherwise loaded late, unseen.
    from tests.displays import hostile
    from tests.displays.checks import check_bundle, check_text

# An input's first byte says what the rest is.
KINDS = [
    *("text/html", "text/markdown", "text/latex", "image/svg+xml"),
    *("image/png", "style", "bundle", "stream"),
]


def check(data):
    if not data:
        return
    kind, content = KINDS[data[0] % len(KINDS)], data[1:]
    text = content.decode(errors="surrogateescape")
    if kind == "stream":
        check_text(text, range(0, len(text), data[0] // len(KINDS) + 1))
    elif kind == "style":
        check_bundle({"text/html": f"<style>{text}</style>x"})
    elif kind == "image/png":
        check_bundle({kind: base64.b64encode(content).decode()})
    elif kind == "bundle":
        document = None
        with contextlib.suppress(ValueError, RecursionError):
            document = json.loads(text)
        check_bundle(document, document)
    else:
        check_bundle({kind: text})


def seeds():
    for bundle in [*hostile.acting("http://127.0.0.1:9").values(), *hostile.painting().values()]:
        yield "bundle", json.dumps(bundle).encode()
        yield from ((mime, form.encode()) for mime, form in bundle.items() if mime in KINDS)
    yield "image/png", base64.b64decode(hostile.PIXEL)
    yield "image/png", b"\xff\xd8\xff\xe0\0\2\xff\xc0\0\x11\x08\0\1\0\1"
    yield "image/png", b"RIFF\0\0\0\0WEBPVP8X" + bytes(14)
    yield "style", b'#a .b>td:nth-child(2n+1)::after,*{content:"x";color:rgb(1 2 3/4%)!important}'
    yield "text/html", b'<table><tr><td><li><a href="https://a.b"><pre>$\\pi$<br></table>'
    yield (
        "text/markdown",
        b"# a\n> - *b* [c](https://d)\n\n|e|\n|-|\n\n$$f$$\n\\begin{align}\\end{align}",
    )
    yield "stream", b"\x1b[1;31ma\x1b]8;;b\x1b\\\x1bPc\x07\x1b[2K\r"


def main():
    with tempfile.TemporaryDirectory() as corpus:
        for number, (kind, content) in enumerate(seeds()):
            Path(corpus, str(number)).write_bytes(bytes([KINDS.index(kind)]) + content)
        atheris.Setup([*sys.argv, corpus], check)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
