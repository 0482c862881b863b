"""``KernelWording``: a notice's fix for the sandboxed kernel, in which few magics count."""

from __future__ import annotations

import shlex

from ...config import hosts
from ...control.cells.wording import FlagWording, ending_with
from ...errors import PolicyError
from ...notices import AllowHost, ChangeSetting, Fix, InstallPackage, ReadJob, RunCommand
from . import grantable

_ADMIN_CAN = "A notebook can't change that: see nb-sandbox setup --help, or ask your admin."
_YOU_CAN = "A cell can't ask for that. To set it yourself, see nb-sandbox setup --help."
_ONLY_HERE = "Run that only in this kernel, where it installs into the sandbox."


class KernelWording(FlagWording):
    """With ``asks``, what the person is about to be asked for gets no advice."""

    def __init__(self, asks: bool = False) -> None:
        self._asks = asks

    def how(self, fix: Fix) -> str:
        flag = super().how(fix)
        return _in_a_cell(fix) or (f"the kernel's setting {flag}" if flag else "")

    def advice(self, template: str, fix: Fix) -> str:
        if typed := _in_a_cell(fix):
            sentence = ending_with(template, typed)
            return f"{sentence}\n{_ONLY_HERE}" if isinstance(fix, InstallPackage) else sentence
        if self._asks and _is_asked_for(fix):
            return ""
        sentence = super().advice(template, fix)
        return f"{sentence}\n{_YOU_CAN if self._asks else _ADMIN_CAN}" if sentence else ""


def _in_a_cell(fix: Fix) -> str:
    if isinstance(fix, ReadJob):
        return f"%sandbox logs {fix.number}"
    if isinstance(fix, InstallPackage):
        return f"%pip install {shlex.quote(fix.name)}"
    return "%sandbox diff" if fix == RunCommand("diff") else ""


def _is_asked_for(fix: Fix) -> bool:
    if not isinstance(fix, AllowHost):
        return fix == ChangeSetting("project", True)
    try:
        return fix.entry in hosts.PRESETS or bool(grantable.public_host(fix.entry))
    except PolicyError:
        return False
