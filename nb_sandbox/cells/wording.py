"""``FlagWording``: a notice's fix as a flag, for a sandbox whose settings a command line gave."""

from __future__ import annotations

from ..config.flags import as_flag
from ..notices import ChangeOption, ChangeSetting, Fix, InstallPackage, ProvideFile, Wording

_NO_PACKAGES_SETTING = "On bubblewrap, install it in the Python that has nb-sandbox instead."


class FlagWording(Wording):
    """A fix that no setting can apply gets no advice."""

    def how(self, fix: Fix) -> str:
        setting = _as_setting(fix)
        return as_flag(setting.name, setting.value) if setting else ""

    def advice(self, template: str, fix: Fix) -> str:
        if _as_setting(fix) is None:
            return ""
        sentence = template.removesuffix(".").format(self.how(fix)) + "."
        if isinstance(fix, InstallPackage):
            return f"{sentence} {_NO_PACKAGES_SETTING}"
        return sentence


def as_argument(path: str) -> str:
    """Write a relative path so that it isn't taken for a flag."""
    return f"./{path}" if path.startswith("-") else path


def _as_setting(fix: Fix) -> ChangeSetting | None:
    match fix:
        case ChangeSetting():
            return fix
        case ChangeOption("timeout", seconds):
            return ChangeSetting("timeout", str(seconds))
        case InstallPackage(name):
            return ChangeSetting("packages", name)
        case ProvideFile(path):
            top = path.partition("/")[0]
            # A name such as "data:rw" would be read as another mount than the one that is meant.
            if not set(top) & set(",:="):
                return ChangeSetting("mounts", as_argument(top))
    return None
