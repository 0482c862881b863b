"""The guest's modules, packed for the first bytes on the pipe."""

from __future__ import annotations

import functools
import importlib.util
import marshal
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType

from ..guest import boot


@functools.cache
def bundle() -> bytes:
    root = Path(boot.__file__).parents[1]
    modules = {boot.PACKAGE: (True, "", b"")}
    for path in [*root.glob("guest/**/*.py"), *root.glob("protocol/**/*.py")]:
        package = path.name == "__init__.py"
        parts = (path.parent if package else path.with_suffix("")).relative_to(root).parts
        name = ".".join((boot.PACKAGE, *parts))
        modules[name] = (package, path.read_text("utf-8"), _bytecode(name, path))
    # Functions go in, and checkpoints are made, even where the image has no cloudpickle.
    spec = importlib.util.find_spec("cloudpickle")
    if spec and spec.origin:
        source = Path(spec.origin).with_name("cloudpickle.py").read_text("utf-8")
        modules[f"{boot.PACKAGE}.cloudpickle"] = (False, source, b"")
    return boot.pack({"python": boot.interpreter(), "modules": modules})


def _bytecode(name: str, path: Path) -> bytes:
    code = SourceFileLoader(name, str(path)).get_code(name)
    return marshal.dumps(_renamed(code, boot.FOLDER + name)) if code else b""


def _renamed(code: CodeType, name: str) -> CodeType:
    """The host's paths are none of the sandbox's business."""
    constants = (_renamed(c, name) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_filename=name, co_consts=tuple(constants))
