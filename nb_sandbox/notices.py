"""``Notice``: something that nb-sandbox tells its user, as data.

A notice has a code for programs, a text for people, and perhaps a fix. How a fix is typed depends
on where the reader is, so each front end has a ``Wording`` of its own.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class ChangeSetting:
    """Give a setting of the whole sandbox this value."""

    name: str
    value: str | bool | tuple[str, ...]


@dataclass(frozen=True)
class AllowHost:
    """Add this entry to ``network``, which has ``present`` now."""

    entry: str
    present: tuple[str, ...] = ()

    @property
    def setting(self) -> ChangeSetting:
        return ChangeSetting("network", tuple(dict.fromkeys([*self.present, self.entry])))

    def with_warning(self, code: str, text: str) -> Notice:
        """Return the notice for an entry that leads to the host itself."""
        text += " That would reach this machine or its cloud account, outside the sandbox."
        return Notice(code, text, self, "If you are sure, allow it with {}.")


@dataclass(frozen=True)
class ChangeOption:
    """Repeat the call with this option, such as ``timeout`` or ``overwrite``."""

    name: str
    value: int | bool


@dataclass(frozen=True)
class InstallPackage:
    """``present`` is what ``packages`` has now, for a reader who can only change that setting."""

    name: str
    present: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class ProvideFile:
    """Give the sandbox this file. ``path`` starts at the notebook's folder.

    ``target`` is its path inside, if that differs. ``present`` is what ``mounts`` has now.
    """

    path: str
    target: str = ""
    present: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class PassVariable:
    """Copy this variable of the notebook's into the sandbox."""

    name: str


@dataclass(frozen=True)
class UseProxy:
    """Leave this variable in the sandbox, and use it through a proxy."""

    name: str


@dataclass(frozen=True)
class RunCommand:
    """Do this to the sandbox, such as ``diff``: a method in Python, and a command of the magic."""

    name: str


@dataclass(frozen=True)
class ReadJob:
    """Look at the output of the job that has this number."""

    number: int


Fix = (
    RunCommand
    | ReadJob
    | ChangeSetting
    | AllowHost
    | ChangeOption
    | InstallPackage
    | ProvideFile
    | PassVariable
    | UseProxy
)


class Wording:
    """Words a fix for a reader who writes Python. A front end's subclass words it for its own."""

    def how(self, fix: Fix) -> str:
        """Return what the reader types to apply the fix."""
        match fix:
            case ChangeSetting(name, value):
                return f"{name}={list(value) if isinstance(value, tuple) else value!r}"
            case AllowHost():
                return self.how(fix.setting)
            case ChangeOption(name, value):
                return f"{name}={value}"
            case RunCommand(name):
                return f"{name}()"
            case ReadJob(number):
                return f"job({number}).read()"
            case InstallPackage(name):
                return f"install({name!r})"
            case ProvideFile(path, target):
                return f"upload({path!r}, {target or path!r})"
            case PassVariable(name):
                return f"put({name!r}, {name})"
            case UseProxy(name):
                return f"proxy({name!r})"

    def advice(self, template: str, fix: Fix) -> str:
        """Return the sentence that follows a notice's text, or nothing if the reader can't act."""
        return template.format(self.how(fix))


@dataclass(frozen=True)
class Notice:
    """``str`` gives ``text``, and then ``template`` with the fix in place of its ``{}``."""

    code: str
    text: str
    fix: Fix | None = None
    template: str = "Use {}."
    advice: str | None = None
    """The template as ``worded`` filled it in. Until then, it reads as Python."""

    def worded(self, wording: Wording) -> Notice:
        """Return the same notice for this reader."""
        return replace(self, advice=wording.advice(self.template, self.fix)) if self.fix else self

    def __str__(self) -> str:
        advice = self.worded(Wording()).advice if self.advice is None else self.advice
        return f"{self.text} {advice}" if advice else self.text
