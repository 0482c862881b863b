"""``KernelWording``: a notice's fix for the sandboxed kernel, in which the magics do nothing."""

from __future__ import annotations

from ...config.flags import as_flag
from ...notices import ChangeOption, ChangeSetting, Fix, InstallPackage, ProvideFile, Wording

_WHO_CAN = "A notebook can't change that: see nb-sandbox setup --help, or your admin."


class KernelWording(Wording):
    def how(self, fix: Fix) -> str:
        match fix:
            case ChangeSetting(name, value):
                return f"the kernel's setting {as_flag(name, value)}"
            case ChangeOption(name, option):
                return f"the kernel's setting {as_flag(name, str(option))}"
            case ProvideFile(path):
                return f"the kernel's setting {as_flag('mounts', path.partition('/')[0])}"
            case InstallPackage(name):
                return (
                    f"the kernel's setting {as_flag('packages', name)} (on bubblewrap, install it "
                    "where nb-sandbox is)"
                )
        return super().how(fix)

    def advice(self, template: str, fix: Fix) -> str:
        return f"{super().advice(template, fix)}\n{_WHO_CAN}"
