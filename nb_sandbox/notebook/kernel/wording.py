"""``KernelWording``: a notice's fix for the sandboxed kernel, in which the magics do nothing."""

from __future__ import annotations

from ...cells.wording import FlagWording
from ...notices import Fix

_WHO_CAN = "A notebook can't change that: see nb-sandbox setup --help, or ask your admin."


class KernelWording(FlagWording):
    def how(self, fix: Fix) -> str:
        flag = super().how(fix)
        return f"the kernel's setting {flag}" if flag else ""

    def advice(self, template: str, fix: Fix) -> str:
        sentence = super().advice(template, fix)
        return f"{sentence}\n{_WHO_CAN}" if sentence else ""
