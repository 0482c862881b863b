"""What the notebook's repository asks for, as choices and in the words of a question.

Its files may be a stranger's. Reading them takes modules that are slow to import.
"""

from __future__ import annotations

from pathlib import Path

from ..api.sandbox import Sandbox, parts_of
from ..config import hosts
from ..config.mounts import notebook_folder
from ..config.policy import SandboxPolicy
from ..config.repository import repository_root
from ..errors import BuildError, PolicyError
from ..notices import ChangeSetting, Notice
from ..protocol.text import one_line
from ..storage.record import Choice
from . import folders

ENVIRONMENT = ("requirements", "python", "pins", "build_network")
WITH_REQUIREMENTS = ChangeSetting("requirements", True)
WITHOUT_REQUIREMENTS = ChangeSetting("requirements", False)
MAX_PACKAGES, MAX_HOSTS = 12, 20


def nearest_file(named: str | None = None, *, distrusted: bool) -> Path | None:
    """Unless a setting has named it, only in a repository that could be the sandbox's project."""
    from ..packages.requirements import nearest

    if named:
        return nearest(Path(named)) if Path(named).is_dir() else Path(named)
    own = notebook_folder().resolve()
    is_fit = str(repository_root(own)) in folders.projects(distrusted=distrusted)
    return nearest(own) if is_fit else None


def find(policy: SandboxPolicy, *, distrusted: bool) -> Choice | None:
    """Its third field is the digest of what the files ask for, whatever the other settings are."""
    from ..packages.requirements import Requirements

    try:
        path = nearest_file(policy.requirements, distrusted=distrusted)
    except OSError as error:
        raise PolicyError(f"Can't read the repository's requirements: {error.strerror}.") from None
    if not path:
        return None
    bare = policy.replace(requirements=str(path), project=None, python=None, pins=True, packages=())
    return Choice("requirements", str(path), Requirements(bare).digest)


def describe(policy: SandboxPolicy) -> tuple[list[str], list[Choice]]:
    """Return the lines that say what would be built, and the further choices that it takes."""
    from ..packages.builder import lacking_hosts
    from ..packages.requirements import Requirements

    wanted, choices = Requirements(policy), []
    assert wanted.path
    try:
        python = f"3.{next(iter(wanted.pythons()))}"
        python += f", which suits {wanted.python_from}" * bool(wanted.python and not policy.python)
    except BuildError as error:
        refusal = error.args[0]
        choices.append(Choice("python", refusal.fix.value))
        python = f"{refusal.fix.value}, the nearest. {one_line(refusal.text, 200)}"
    name = one_line(wanted.path.name, 80) + ", unpinned" * (not policy.pins)
    lines = [f"    Python: {python}", f"    Packages of {name}: {_few(wanted.shown, MAX_PACKAGES)}"]
    entries = lacking_hosts(wanted, policy)
    if len(entries) > MAX_HOSTS:
        raise PolicyError(f"{name} names more than {MAX_HOSTS} hosts, too many to ask you about.")
    if closed := [each for each in entries if not is_open_to_builds(each)]:
        raise PolicyError(
            f"{name} names {closed[0]}, which is not public. Only the setting build_network, in a "
            "line of your own or the kernel's settings, can let a build reach it."
        )
    lines += [f"    Also from: {', '.join(entries)}"] * bool(entries)
    return lines, [*choices, *(Choice("build_network", each) for each in entries)]


def is_open_to_builds(entry: str) -> bool:
    """Whether a yes can allow it: a preset, or one exact public host."""
    try:
        rule = hosts.parse_entry(entry)[0]
    except ValueError:
        return False
    return entry in hosts.PRESETS or (not rule.wildcard and hosts.looks_public(rule.host))


def going_without(box: Sandbox, *, only_python: bool) -> Notice | None:
    """Say what it asks for, and what the running sandbox has in its place."""
    if not (path := nearest_file(distrusted=True)):
        return None
    from ..packages.guest import describe as describe_python
    from ..packages.requirements import Requirements

    wanted = Requirements(box.policy.replace(requirements=str(path), python=None, packages=()))
    has = describe_python(parts_of(box).runtime.ensure(), with_packages=False)
    fits = wanted.python.contains(f"3.{has.minor}.{has.micro}")
    if fits and (only_python or not wanted.shown):
        return None
    python = one_line(str(wanted.python).replace("==", "").replace(".*", ""), 40)
    asked = _few([f"Python {python}"] * bool(python) + wanted.shown, 4)
    text = (
        f"The repository asks for {asked}. This runs on Python 3.{has.minor}, without its "
        f"{one_line(path.name, 80)}."
    )
    return Notice("requirements_unused", text, WITH_REQUIREMENTS, "To have that, use {}")


def _few(names: list[str], limit: int) -> str:
    shown = [one_line(each, 60) for each in names[:limit]]
    return (", ".join(shown) or "none") + f" and {len(names) - limit} more" * (len(names) > limit)
