"""``Notice``: something that nb-sandbox tells its user, as data that also reads as text.

A notice has a code for programs, a text for people, and perhaps a fix. How a fix is typed depends
on where the reader is, so each front end has a ``Wording`` of its own.
"""

from __future__ import annotations

from dataclasses import dataclass, field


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


class Notice(str):
    """As a string it is ``text``, followed by ``advice`` with the fix in place of its ``{}``."""

    code: str
    text: str
    fix: Fix | None
    advice: str

    def __new__(
        cls,
        code: str,
        text: str,
        fix: Fix | None = None,
        advice: str = "Use {}.",
        wording: Wording | None = None,
    ) -> Notice:
        worded = (wording or Wording()).advice(advice, fix) if fix else ""
        notice = super().__new__(cls, f"{text} {worded}" if worded else text)
        notice.code, notice.text, notice.fix, notice.advice = code, text, fix, advice
        return notice

    def worded(self, wording: Wording) -> Notice:
        """Return the same notice for another reader."""
        return Notice(self.code, self.text, self.fix, self.advice, wording)

    def __reduce__(self) -> tuple[object, ...]:
        # A pickle of one must open where this package isn't installed, as in a sandbox.
        return str, (str(self),)

    def __copy__(self) -> Notice:
        return self

    def __deepcopy__(self, memo: object) -> Notice:
        return self
