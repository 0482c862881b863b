"""A notice's fix as a flag, for a sandbox whose settings a command line gave."""

from __future__ import annotations

from ...config.flags import as_flag
from ...notices import (
    AllowHost,
    ChangeOption,
    ChangeSetting,
    Fix,
    InstallPackage,
    ProvideFile,
    Wording,
)


class FlagWording(Wording):
    """A fix that no setting can apply gets no advice."""

    def how(self, fix: Fix) -> str:
        setting = _as_setting(fix)
        return as_flag(setting.name, setting.value) if setting else ""

    def advice(self, template: str, fix: Fix) -> str:
        return ending_with(template, self.how(fix)) if _as_setting(fix) else ""


def ending_with(template: str, typed: str) -> str:
    """Fill in a template so that nothing follows what is typed, not even a full stop."""
    template = template.removesuffix(".")
    if template.endswith("{}"):
        return template.format(typed)
    return f"{template.format('this')}: {typed}"


def as_argument(path: str) -> str:
    """Write a relative path so that it isn't taken for a flag."""
    return f"./{path}" if path.startswith("-") else path


def _as_setting(fix: Fix) -> ChangeSetting | None:
    match fix:
        case ChangeSetting():
            return fix
        case ChangeOption("timeout", seconds):
            return ChangeSetting("timeout", str(seconds))
        case AllowHost():
            return fix.setting
        case InstallPackage(name, present):
            return ChangeSetting("packages", tuple(dict.fromkeys([*present, name])))
        # A name such as "data:rw" would be read as another mount than the one that is meant.
        case ProvideFile(path, target, present) if not set(path + target) & set(",:="):
            inside = f":{target or path}" if target or "/" in path else ""
            return ChangeSetting("mounts", (*present, as_argument(path) + inside))
    return None
