"""Runs a submitted script: as a program, or for tests in the Python that keeps its variables."""

from __future__ import annotations

import base64
import contextlib
import posixpath

from ...api.sandbox import Sandbox
from ...config.mounts import WORKSPACE
from ...displays import sanitize
from ...errors import PolicyError
from ...results import OnOutput, Output, Result
from . import inside
from .submission import Submission

MAX_PLOTS = 100
MAX_PLOT_SIZE = 10 << 20

_PLOTS, _BACKEND = "/tmp/.plots", "nb_sandbox_plots"
# In hex, as a forwarded value would be masked.
_PYTHON_PATH = "import os; print(os.environb.get(b'PYTHONPATH', b'').hex())"
_AS_A_CELL = """\
__file__ = {path!r}
__import__("sys").argv[:] = [__file__]
try:
    exec(compile(__import__("pathlib").Path(__file__).read_bytes(), __file__, "exec"))
except SystemExit as _exit:
    if _exit.code not in (None, 0):
        raise
"""


def run(
    box: Sandbox, script: Submission, seconds: float, on_output: OnOutput, *, for_tests: bool
) -> Result:
    assert script.script is not None
    cwd = script.folder or box.policy.cwd
    path = posixpath.join(cwd, script.name)
    mounted = any(f"{path}/".startswith(f"{mount.target}/") for mount in box.policy.mounts)
    # It runs from a file of its own name, which is never put on a mount.
    is_moved = not script.folder and (mounted or not path.startswith(f"{WORKSPACE}/"))
    if is_moved:
        path = f"/tmp/submission/{script.name}"
    box.write_file(path, script.script)
    is_bash = script.name.lower().endswith(".sh")
    if for_tests and not is_bash:
        return box.run(_AS_A_CELL.format(path=path), timeout=seconds, on_output=on_output)
    python, own_path = _python(box, is_bash)
    folders = [cwd if is_moved else "", own_path, _PLOTS]
    env = {"PYTHONPATH": ":".join(filter(None, folders))}
    if "MPLBACKEND" not in box.policy.env:
        env["MPLBACKEND"] = f"module://{_BACKEND}"
    box.write_file(f"{_PLOTS}/{_BACKEND}.py", inside.source("plots"))
    argv = ["bash" if is_bash else python, path]
    result = box.exec(argv, cwd=cwd, env=env, timeout=seconds, on_output=on_output)
    if result.status != "interrupted" and box.internal.is_running:
        _show_plots(box, on_output)
    return result


def _python(box: Sandbox, is_optional: bool) -> tuple[str, str]:
    """Return the name of the image's Python, and the PYTHONPATH that it would get."""
    for name in ("python", "python3"):
        # allow_commands may forbid it, and a bash script can do without.
        with contextlib.suppress(*([PolicyError] if is_optional else [])):
            result = box.exec([name, "-S", "-c", _PYTHON_PATH], timeout=60)
            if not result.error:
                return name, bytes.fromhex(result.stdout).decode(errors="replace")
    return "python3", box.policy.env.get("PYTHONPATH", "")


def _show_plots(box: Sandbox, on_output: OnOutput) -> None:
    # The script may have deleted or replaced any of it.
    with contextlib.suppress(OSError):
        entries = box.internal.list_folder(_PLOTS).entries
        for name in sorted(e.name for e in entries if e.name.endswith(".png"))[:MAX_PLOTS]:
            image = base64.b64encode(box.internal.read_up_to(f"{_PLOTS}/{name}", MAX_PLOT_SIZE))
            bundle = {"image/png": image.decode(), "text/plain": "<Figure>"}
            safe = sanitize(bundle, {}, interactive_html=False)
            on_output(Output("display", data=safe.data, metadata=safe.metadata))
