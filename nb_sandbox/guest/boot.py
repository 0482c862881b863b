"""The first code to run in the sandbox: it makes the bundle from the host importable."""

from __future__ import annotations

import builtins
import marshal
import sys
from importlib.machinery import ModuleSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

PACKAGE = "_nb_sandbox"
FOLDER = "<nb-sandbox>/"
"""What the file name of each of our frames starts with, so that tracebacks can leave them out."""

_BUILTINS = dict(vars(builtins))

PROGRAM = """\
import marshal, os, sys
if sys.version_info < (3, 8):
    sys.stderr.write("Its Python is older than 3.8. Set base_image to a newer image.\\n")
    sys.exit(127)
def read(size):
    data = bytearray(size)
    while size:
        size -= os.readv(0, [memoryview(data)[-size:]]) or sys.exit()
    return data
bundle = marshal.loads(read(int(read(10))))
exec(bundle["modules"]["_nb_sandbox.guest.boot"][1])
start(bundle, (sys.argv + ["supervisor"])[1])
"""


class Finder:
    """Imports from ``{name: (is a package, source, bytecode)}``."""

    def __init__(self, bundle: dict[str, Any]) -> None:
        self.bundle = bundle

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        entry = self.bundle["modules"].get(name)
        return ModuleSpec(name, self, is_package=entry[0]) if entry else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        _, source, bytecode = self.bundle["modules"][module.__name__]
        if bytecode and self.bundle["python"] == interpreter():
            code = marshal.loads(bytecode)
        else:
            code = compile(source, FOLDER + module.__name__, "exec", dont_inherit=True)
        # Our own copy of the built-ins, which no cell can patch.
        vars(module)["__builtins__"] = _BUILTINS
        exec(code, vars(module))


def interpreter() -> str:
    """Bytecode is used only where this is the same on both ends."""
    version = sys.version_info
    stage = "" if version.releaselevel == "final" else sys.hexversion
    return f"{sys.implementation.cache_tag}{stage}"


def pack(bundle: dict[str, Any]) -> bytes:
    """What ``PROGRAM`` reads. Version 4 of marshal's format is the same since Python 3.4."""
    data = marshal.dumps(bundle, 4)
    return b"%10d" % len(data) + data


def start(bundle: dict[str, Any], name: str) -> None:
    sys.meta_path.insert(0, Finder(bundle))
    __import__(f"{PACKAGE}.guest.{name}.server", fromlist=["main"]).main(bundle)
