"""Which files are known to be plain data, and so are applied without being named."""

from __future__ import annotations

import re

_KINDS = frozenset(
    """
    txt md log csv tsv json jsonl ndjson geojson xlsx parquet feather arrow orc avro npy npz nc
    safetensors png jpg jpeg gif webp bmp tif tiff wav mp3 flac ogg mp4 mov webm
    """.split()  # noqa: SIM905
)
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst)$")

_SETTINGS = r"requirement|constraint|config|setting|(?<![a-z])(reqs?|deps|conf|cfg)(?![a-z])"
_OBEYED_FOLDER = re.compile(rf"{_SETTINGS}|\.(dist|egg)-info(/|$)")
_OBEYED_NAME = {
    # pytest runs the examples in test*.txt, and Binder installs from apt.txt and runtime.txt.
    "txt": re.compile(
        rf"{_SETTINGS}|^(test|cmake|conanfile|meson|entry_points)"
        r"|^(apt|runtime|packages|dependencies|pip|environment)\."
    ),
    "json": re.compile(
        rf"{_SETTINGS}|(^|[-_.])(rc|lock|tf|mcp|manifest|presets)\.json|(lint|babel|mocha|swc)rc\."
        r"|^(cmake|npm-|devcontainer|(package|composer|deno|bower|vcpkg|renovate|kernel|launch"
        r"|tasks|hooks|overrides|project|angular|nx|turbo|lerna|nodemon|vercel|firebase|cdk|app"
        r"|global|compile_commands|(docker-)?compose)\.)"
    ),
    # Coding agents take these as orders.
    "md": re.compile(r"^(agents?|claude|gemini|skill)\.|instructions"),
}


def is_plain_data(path: str) -> bool:
    """By its path alone. Text and JSON are not plain under a name that tools take orders from."""
    folder, _, name = path.casefold().rpartition("/")
    _, dot, kind = _COMPRESSED.sub("", name).rpartition(".")
    if not dot or kind not in _KINDS or not path.isprintable() or name.startswith(("-", ".")):
        return False
    obeyed = _OBEYED_NAME.get(kind)
    return not (obeyed and (obeyed.search(name) or _OBEYED_FOLDER.search(folder)))
